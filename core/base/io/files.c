// Opens, reads and walks files, without ever blocking on a FIFO or a device.
#include "base/io/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_LINKS 40

void close_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

struct fp_error *open_regular(const char *path, int *fd, struct stat *status)
{
	// The type is checked before opening, because opening a device can have side effects.
	if (stat(path, status) != 0)
		return fp_error_errno("%s", path);
	if (!S_ISREG(status->st_mode))
		return fp_error_new("%s: not a regular file", path);
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return *fd < 0 ? fp_error_errno("%s", path) : NULL;
}

struct fp_error *read_file(const char *path, char **contents, size_t *size)
{
	FP_AUTO(close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fp_error_errno("%s", path);
	FP_AUTO_ARRAY(char) text = {0};
	for (;;) {
		text.items = fp_array_reserve(text.items, &text.capacity, text.count + 65536, 1);
		ssize_t count = read(fd, text.items + text.count, text.capacity - text.count - 1);
		if (count < 0)
			return fp_error_errno("%s", path);
		if (!count)
			break;
		text.count += (size_t)count;
	}
	text.items[text.count] = 0;
	*size = text.count;
	*contents = FP_MOVE(text.items);
	return NULL;
}

bool file_starts_with(const char *path, const char *magic)
{
	FP_AUTO(close_fd) int fd = -1;
	struct stat status;
	uint8_t head[32];
	fp_error_free(open_regular(path, &fd, &status));
	ssize_t size = fd < 0 ? 0 : read(fd, head, sizeof(head));
	return size > 0 && fp_bytes_start_with((struct fp_bytes){head, (size_t)size}, magic);
}

struct fp_error *write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, (const char *)data + done, size - done);
		if (count < 0)
			return fp_error_errno("cannot write");
		done += (size_t)count;
	}
	return NULL;
}

struct fp_error *append_sparse(int fd, struct fp_bytes bytes)
{
	if (!bytes.size || bytes.data[0] || memcmp(bytes.data, bytes.data + 1, bytes.size - 1) != 0)
		return write_all(fd, bytes.data, bytes.size);
	off_t end = lseek(fd, (off_t)bytes.size, SEEK_CUR);
	return end < 0 || ftruncate(fd, end) != 0 ? fp_error_errno("cannot write") : NULL;
}

struct fp_error *check_folder(const char *path, int rights)
{
	FP_AUTO_FREE char *as_folder = fp_format("%s/.", path);
	return access(as_folder, rights) == 0 ? NULL : fp_error_new("%s", strerror(errno));
}

struct fp_error *make_parents(const char *path, mode_t mode)
{
	FP_AUTO_FREE char *prefix = fp_strdup(path);
	for (char *slash = prefix; (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		if (mkdir(prefix, mode) != 0 && errno != EEXIST)
			return fp_error_errno("cannot create %s", prefix);
		*slash = '/';
	}
	return NULL;
}

struct fp_error *open_scratch(int *fd)
{
	// /tmp is often memory, and recordings are large.
	const char *folder = getenv("TMPDIR");
	if (!folder || !*folder)
		folder = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
	if ((*fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) >= 0)
		return NULL;
	FP_AUTO_FREE char *path = fp_format("%s/fieldprof-XXXXXX", folder);
	*fd = mkostemp(path, O_CLOEXEC);
	if (*fd < 0)
		return fp_error_errno("cannot create a temporary file in %s (set TMPDIR)", folder);
	unlink(path);
	return NULL;
}

char *xdg_folder(const char *variable, const char *below_home)
{
	const char *base = getenv(variable), *home = getenv("HOME");
	if (base && *base)
		return fp_format("%s/fieldprof", base);
	return home && *home ? fp_format("%s/%s/fieldprof", home, below_home) : NULL;
}

char *path_in_root(const char *root, const char *path)
{
	size_t root_length = strlen(root);
	while (root_length && root[root_length - 1] == '/')
		root_length--;
	FP_AUTO_FREE char *done = fp_strndup(root, root_length);
	FP_AUTO_FREE char *pending = fp_strdup(path);
	char *rest = pending;
	for (int links = 0; rest;) {
		const char *component = strsep(&rest, "/");
		if (strcmp(component, "..") == 0) {
			char *slash = strrchr(done + root_length, '/');
			if (slash)
				*slash = 0;
		}
		if (!*component || strcmp(component, ".") == 0 || strcmp(component, "..") == 0)
			continue;
		FP_AUTO_FREE char *next = fp_format("%s/%s", done, component);
		char target[PATH_MAX];
		ssize_t length = readlink(next, target, sizeof(target));
		if (length < 0 && errno != EINVAL)
			return NULL;
		if (length < 0) {
			free(done);
			done = FP_MOVE(next);
			continue;
		}
		if (++links > MAX_LINKS)
			return NULL;
		if (target[0] == '/')
			done[root_length] = 0;
		rest = fp_format("%.*s/%s", (int)length, target, rest ? rest : "");
		free(pending);
		pending = rest;
	}
	return FP_MOVE(done);
}

struct file_signature signature_of_status(const struct stat *status)
{
	struct file_signature stamp;
	snprintf(stamp.text, sizeof(stamp.text), "%jx-%jx-%jx.%lx-%jx.%lx", (uintmax_t)status->st_ino,
			 (uintmax_t)status->st_size, (uintmax_t)status->st_mtim.tv_sec, (unsigned long)status->st_mtim.tv_nsec,
			 (uintmax_t)status->st_ctim.tv_sec, (unsigned long)status->st_ctim.tv_nsec);
	return stamp;
}

struct file_signature signature_of_path(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 ? signature_of_status(&status) : (struct file_signature){0};
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

struct fp_error *walk_folder(const char *folder, file_visitor *visit, void *context, size_t *unreadable)
{
	FP_TRY(fp_error_wrap(check_folder(folder, R_OK | X_OK), "%s", folder));
	char *roots[] = {(char *)folder, NULL};
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
	if (!walk)
		return fp_error_errno("%s", folder);
	size_t prefix = strlen(folder);
	for (FTSENT *entry; (entry = fts_read(walk));) {
		if (unreadable && (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR))
			++*unreadable;
		if (entry->fts_info != FTS_F || entry->fts_level == 0)
			continue;
		const char *relative = entry->fts_path + prefix;
		visit(context, entry->fts_path, relative + strspn(relative, "/"), entry->fts_statp);
	}
	fts_close(walk);
	return NULL;
}
