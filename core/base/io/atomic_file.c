// Implements atomic replacement with a locked, hidden file beside the target, and rename().
#include "base/io/atomic_file.h"

#include "base/digest.h"
#include "base/io/files.h"
#include "base/text.h"

#include <fieldprof/map.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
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

// A large folder, such as one of the store's, is not listed again for every file that is written to it.
static bool is_first_write_to(const char *folder)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct fp_strings folders;
	pthread_mutex_lock(&lock);
	bool is_first = !fp_strings_find(&folders, folder);
	fp_strings_id(&folders, folder);
	pthread_mutex_unlock(&lock);
	return is_first;
}

static bool open_locked(struct atomic_file *atomic, const char *path)
{
	// The writer that this one waited for has renamed or removed the file.
	do {
		close_fd(&atomic->fd);
		atomic->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
		if (atomic->fd < 0 || flock(atomic->fd, LOCK_EX) != 0)
			return false;
	} while (!is_at(atomic->fd, path));
	atomic->path = fp_strdup(path);
	replace_entry(NULL, atomic->path);
	return ftruncate(atomic->fd, 0) == 0;
}

struct fp_error *atomic_file_open(struct atomic_file *atomic, const char *target)
{
	// Write through a symbolic link, not over it.
	FP_AUTO_FREE char *real = realpath(target, NULL);
	const char *final = real ? real : target, *name = base_name(final);
	FP_AUTO_FREE char *folder = name > final ? fp_strndup(final, (size_t)(name - final)) : fp_strdup("./");
	FP_AUTO_FREE char *hidden =
		fp_format("%s" HIDDEN_PREFIX "%.15s" HIDDEN_SUFFIX, folder, digest_of(fp_bytes_of(name)).hex);
	*atomic = (struct atomic_file){fp_strdup(final), .fd = -1};
	if (is_first_write_to(folder))
		sweep(folder);
	watch_for_the_end();
	if (!open_locked(atomic, hidden)) {
		struct fp_error *error = fp_error_errno("cannot write %s", target);
		atomic_file_deinit(atomic);
		return error;
	}
	struct stat status;
	if (stat(final, &status) == 0)
		fchmod(atomic->fd, (status.st_mode & 0777) | 0600);
	return NULL;
}

struct fp_error *atomic_file_commit(struct atomic_file *atomic)
{
	replace_entry(atomic->path, NULL);
	if (rename(atomic->path, atomic->target) != 0)
		return fp_error_errno("cannot write %s", atomic->target);
	free(FP_MOVE(atomic->path));
	return NULL;
}

void atomic_file_deinit(struct atomic_file *atomic)
{
	if (atomic->path) {
		replace_entry(atomic->path, NULL);
		unlink(atomic->path);
	}
	if (atomic->target)
		close_fd(&atomic->fd);
	free(atomic->path);
	free(atomic->target);
	*atomic = (struct atomic_file){0};
}
