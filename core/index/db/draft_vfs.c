// Implements the minimal SQLite VFS over one file descriptor.
#include "index/db/draft_vfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

struct draft_file {
	sqlite3_file file;
	int fd;
};

static sqlite3_vfs vfs, *usual;

static int fd_of(sqlite3_file *file)
{
	return ((struct draft_file *)file)->fd;
}

static int close_file(sqlite3_file *file)
{
	close(fd_of(file));
	return SQLITE_OK;
}

static int read_file_at(sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset)
{
	ssize_t count = pread(fd_of(file), buffer, (size_t)size, offset);
	if (count < 0)
		return SQLITE_IOERR_READ;
	memset((char *)buffer + count, 0, (size_t)(size - count));
	return count < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_file_at(sqlite3_file *file, const void *buffer, int size, sqlite3_int64 offset)
{
	for (ssize_t done = 0, count; done < size; done += count)
		if ((count = pwrite(fd_of(file), (const char *)buffer + done, (size_t)(size - done), offset + done)) < 0)
			return errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? SQLITE_FULL : SQLITE_IOERR_WRITE;
	return SQLITE_OK;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
	return ftruncate(fd_of(file), size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int size_of_file(sqlite3_file *file, sqlite3_int64 *size)
{
	*size = lseek(fd_of(file), 0, SEEK_END);
	return *size < 0 ? SQLITE_IOERR_FSTAT : SQLITE_OK;
}

static int do_nothing(sqlite3_file *file, int how)
{
	(void)file, (void)how;
	return SQLITE_OK;
}

static int is_reserved(sqlite3_file *file, int *result)
{
	(void)file;
	*result = 0;
	return SQLITE_OK;
}

static int control(sqlite3_file *file, int operation, void *argument)
{
	(void)file, (void)operation, (void)argument;
	return SQLITE_NOTFOUND;
}

static int no_preference(sqlite3_file *file)
{
	(void)file;
	return 0;
}

static int open_file(sqlite3_vfs *own, const char *path, sqlite3_file *file, int flags, int *granted)
{
	static const sqlite3_io_methods methods = {
		.iVersion = 1,
		.xClose = close_file,
		.xRead = read_file_at,
		.xWrite = write_file_at,
		.xTruncate = truncate_file,
		.xSync = do_nothing,
		.xFileSize = size_of_file,
		.xLock = do_nothing,
		.xUnlock = do_nothing,
		.xCheckReservedLock = is_reserved,
		.xFileControl = control,
		.xSectorSize = no_preference,
		.xDeviceCharacteristics = no_preference,
	};
	(void)own;
	if (!path)
		return usual->xOpen(usual, path, file, flags, granted);
	int fd = flags & SQLITE_OPEN_MAIN_DB ? open(path, O_RDWR | O_CLOEXEC) : -1;
	*(struct draft_file *)file = (struct draft_file){{fd < 0 ? NULL : &methods}, fd};
	if (granted)
		*granted = flags;
	return fd < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

static int find_no_file(sqlite3_vfs *own, const char *path, int flags, int *result)
{
	(void)own, (void)path, (void)flags;
	*result = 0;
	return SQLITE_OK;
}

static int delete_no_file(sqlite3_vfs *own, const char *path, int syncs)
{
	(void)own, (void)path, (void)syncs;
	return SQLITE_OK;
}

static int keep_path(sqlite3_vfs *own, const char *path, int size, char *whole)
{
	(void)own;
	sqlite3_snprintf(size, whole, "%s", path);
	return strlen(path) < (size_t)size ? SQLITE_OK : SQLITE_CANTOPEN;
}

static void register_vfs(void)
{
	usual = sqlite3_vfs_find(NULL);
	vfs = *usual;
	vfs.zName = "draft";
	vfs.mxPathname = PATH_MAX;
	vfs.xOpen = open_file;
	vfs.xAccess = find_no_file;
	vfs.xDelete = delete_no_file;
	vfs.xFullPathname = keep_path;
	sqlite3_vfs_register(&vfs, false);
}

const char *draft_vfs(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, register_vfs);
	return vfs.zName;
}
