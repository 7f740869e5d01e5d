#include "base/draft.h"

#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

static _Atomic(const char *) open_drafts[16];

static void remove_open_drafts(void)
{
	for (size_t i = 0; i < FP_COUNT(open_drafts); i++) {
		const char *path = atomic_exchange(&open_drafts[i], NULL);
		if (path)
			unlink(path);
	}
}

static void end_on_signal(int number)
{
	remove_open_drafts();
	signal(number, SIG_DFL);
	raise(number);
}

static void watch_for_the_end(void)
{
	static atomic_flag watching = ATOMIC_FLAG_INIT;
	static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
	if (atomic_flag_test_and_set(&watching))
		return;
	atexit(remove_open_drafts);
	for (size_t i = 0; i < FP_COUNT(endings); i++)
		if (signal(endings[i], end_on_signal) == SIG_IGN)
			signal(endings[i], SIG_IGN);
}

static void replace_entry(const char *old, const char *new)
{
	for (size_t i = 0; i < FP_COUNT(open_drafts); i++) {
		const char *expected = old;
		if (atomic_compare_exchange_strong(&open_drafts[i], &expected, new))
			return;
	}
}

struct fp_error *draft_open(struct draft *draft, const char *target)
{
	// Write through a symbolic link, not over it.
	FP_AUTO_FREE char *real = realpath(target, NULL);
	const char *final = real ? real : target, *name = base_name(final);
	FP_AUTO_FREE char *path = fp_format("%.*s.%s.part", (int)(name - final), final, name);
	for (;;) {
		FP_AUTO(close_fd) int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
		struct stat held, named;
		if (fd < 0 || flock(fd, LOCK_EX) != 0 || fstat(fd, &held) != 0)
			return fp_error_errno("cannot write %s", target);
		// The writer we waited for has renamed or removed the file that we hold.
		if (lstat(path, &named) != 0 || named.st_ino != held.st_ino)
			continue;
		if (held.st_size && ftruncate(fd, 0) != 0)
			return fp_error_errno("cannot write %s", target);
		if (stat(final, &named) == 0)
			fchmod(fd, (named.st_mode & 0777) | 0600);
		*draft = (struct draft){fp_strdup(final), FP_MOVE(path), fd};
		fd = -1;
		watch_for_the_end();
		replace_entry(NULL, draft->path);
		return NULL;
	}
}

struct fp_error *draft_copy(struct draft *draft, const char *path)
{
	FP_AUTO(close_fd) int source = -1;
	struct stat status;
	FP_TRY(open_regular(path, &source, &status));
	ssize_t count;
	while ((count = sendfile(draft->fd, source, NULL, 1 << 30)) > 0)
		continue;
	return count < 0 ? fp_error_errno("cannot write %s", draft->target) : NULL;
}

struct fp_error *draft_commit(struct draft *draft)
{
	replace_entry(draft->path, NULL);
	if (rename(draft->path, draft->target) != 0)
		return fp_error_errno("cannot write %s", draft->target);
	free(FP_MOVE(draft->path));
	return NULL;
}

void draft_deinit(struct draft *draft)
{
	if (draft->path) {
		replace_entry(draft->path, NULL);
		unlink(draft->path);
	}
	if (draft->target)
		close(draft->fd);
	free(draft->path);
	free(draft->target);
	*draft = (struct draft){0};
}
