// Implements atomic replacement with O_TMPFILE, or with a hidden file where that is not supported.
#include "base/io/atomic_file.h"

#include "base/digest.h"
#include "base/io/files.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define HIDDEN_PREFIX ".fieldprof-"
#define HIDDEN_SUFFIX ".part"

static _Atomic(const char *) temporary_paths[16];

void atomic_files_remove_all(void)
{
	for (size_t i = 0; i < FP_COUNT(temporary_paths); i++) {
		const char *path = atomic_exchange(&temporary_paths[i], NULL);
		if (path)
			unlink(path);
	}
}

static void end_on_signal(int number)
{
	atomic_files_remove_all();
	signal(number, SIG_DFL);
	raise(number);
}

static void watch_for_the_end(void)
{
	static atomic_flag watching = ATOMIC_FLAG_INIT;
	static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
	if (atomic_flag_test_and_set(&watching))
		return;
	atexit(atomic_files_remove_all);
	for (size_t i = 0; i < FP_COUNT(endings); i++)
		if (signal(endings[i], end_on_signal) == SIG_IGN)
			signal(endings[i], SIG_IGN);
}

static void replace_entry(const char *old, const char *new)
{
	for (size_t i = 0; i < FP_COUNT(temporary_paths); i++) {
		const char *expected = old;
		if (atomic_compare_exchange_strong(&temporary_paths[i], &expected, new))
			return;
	}
}

bool is_temporary_name(const char *name)
{
	return starts_with(name, HIDDEN_PREFIX) && ends_with(name, HIDDEN_SUFFIX);
}

// A folder accepts only shared locks, but a writer can see the locks of others. So each writer takes its lock, checks
// for another, and backs off if there is one. The locked byte is derived from the target's name.
static bool lock_name(int folder, off_t byte)
{
	for (;;) {
		struct flock own = {.l_type = F_RDLCK, .l_start = byte, .l_len = 1}, other = own;
		other.l_type = F_WRLCK;
		if (fcntl(folder, F_OFD_SETLK, &own) != 0 || fcntl(folder, F_OFD_GETLK, &other) != 0)
			return false;
		if (other.l_type == F_UNLCK)
			return true;
		own.l_type = F_UNLCK;
		fcntl(folder, F_OFD_SETLK, &own);
		usleep(2000 + (unsigned)gettid() % 16 * 500);
	}
}

static bool open_nameless(struct atomic_file *atomic, const char *folder, off_t byte)
{
	FP_AUTO(close_fd) int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	FP_AUTO(close_fd) int lock = fd < 0 ? -1 : open(folder, O_RDONLY | O_CLOEXEC);
	FP_AUTO_FREE char *path = fp_format("/proc/self/fd/%d", fd);
	if (lock < 0 || access(path, F_OK) != 0 || !lock_name(lock, byte))
		return false;
	atomic->path = FP_MOVE(path);
	atomic->fd = fd;
	atomic->folder = lock;
	fd = lock = -1;
	return true;
}

static bool is_at(int fd, const char *path)
{
	struct stat held, named;
	return fstat(fd, &held) == 0 && lstat(path, &named) == 0 && named.st_ino == held.st_ino;
}

// Removes the temporary files that nobody has locked, which killed processes left behind.
static void sweep(const char *folder)
{
	DIR *listing = opendir(folder);
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!is_temporary_name(entry->d_name))
			continue;
		FP_AUTO_FREE char *path = fp_format("%s%s", folder, entry->d_name);
		FP_AUTO(close_fd) int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && is_at(fd, path))
			unlink(path);
	}
	if (listing)
		closedir(listing);
}

static bool open_hidden(struct atomic_file *atomic, const char *folder)
{
	sweep(folder);
	watch_for_the_end();
	// The writer that this one waited for has renamed or removed the file.
	do {
		close_fd(&atomic->fd);
		atomic->fd = open(atomic->hidden_name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
		if (atomic->fd < 0 || flock(atomic->fd, LOCK_EX) != 0)
			return false;
	} while (!is_at(atomic->fd, atomic->hidden_name));
	atomic->path = fp_strdup(atomic->hidden_name);
	replace_entry(NULL, atomic->path);
	return ftruncate(atomic->fd, 0) == 0;
}

struct fp_error *atomic_file_open(struct atomic_file *atomic, const char *target)
{
	// Write through a symbolic link, not over it.
	FP_AUTO_FREE char *real = realpath(target, NULL);
	const char *final = real ? real : target, *name = base_name(final);
	FP_AUTO_FREE char *folder = name > final ? fp_strndup(final, (size_t)(name - final)) : fp_strdup("./");
	struct digest key = digest_of(fp_bytes_of(name));
	key.hex[15] = 0;
	*atomic = (struct atomic_file){fp_strdup(final), .fd = -1, .folder = -1,
								   .hidden_name = fp_format("%s" HIDDEN_PREFIX "%s" HIDDEN_SUFFIX, folder, key.hex)};
	if (!open_nameless(atomic, folder, (off_t)strtoll(key.hex, NULL, 16)) && !open_hidden(atomic, folder)) {
		struct fp_error *error = fp_error_errno("cannot write %s", target);
		atomic_file_deinit(atomic);
		return error;
	}
	struct stat status;
	if (stat(final, &status) == 0)
		fchmod(atomic->fd, (status.st_mode & 0777) | 0600);
	return NULL;
}

static bool link_as(const struct atomic_file *atomic, const char *name)
{
	return linkat(AT_FDCWD, atomic->path, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

// link() cannot replace a file, so the file gets its hidden name and is then renamed. All signals are blocked in
// between.
static bool place_nameless(const struct atomic_file *atomic)
{
	unlink(atomic->hidden_name);
	if (link_as(atomic, atomic->target))
		return true;
	if (errno != EEXIST)
		return false;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	bool is_placed = link_as(atomic, atomic->hidden_name) && rename(atomic->hidden_name, atomic->target) == 0;
	int cause = errno;
	if (!is_placed)
		unlink(atomic->hidden_name);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = cause;
	return is_placed;
}

struct fp_error *atomic_file_commit(struct atomic_file *atomic)
{
	replace_entry(atomic->path, NULL);
	if (atomic->folder >= 0 ? !place_nameless(atomic) : rename(atomic->path, atomic->target) != 0)
		return fp_error_errno("cannot write %s", atomic->target);
	free(FP_MOVE(atomic->path));
	return NULL;
}

void atomic_file_deinit(struct atomic_file *atomic)
{
	if (atomic->path && atomic->folder < 0) {
		replace_entry(atomic->path, NULL);
		unlink(atomic->path);
	}
	if (atomic->target) {
		close_fd(&atomic->fd);
		close_fd(&atomic->folder);
	}
	free(atomic->path);
	free(atomic->target);
	free(atomic->hidden_name);
	*atomic = (struct atomic_file){0};
}
