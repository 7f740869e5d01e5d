// Spawns a program and collects its exit status and first error line.
#include "base/io/tool.h"

#include "base/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct fp_error *tool_run(const char *const *arguments, int input, int output, struct tool_result *result)
{
	FP_AUTO(close_fd) int complaints = memfd_create("complaints", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	if (input >= 0)
		posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
	pid_t child;
	int status, failure = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	*result = (struct tool_result){.status = -1};
	errno = failure;
	if (failure == ENOENT)
		return NULL;
	if (failure || waitpid(child, &status, 0) < 0)
		return fp_error_errno("cannot run %s", arguments[0]);
	char text[256];
	ssize_t count = pread(complaints, text, sizeof(text) - 1, 0);
	text[FP_MAX(count, 0)] = 0;
	*result = (struct tool_result){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
								   fp_strndup(text, strcspn(text, "\n"))};
	return NULL;
}

void tool_result_deinit(struct tool_result *result)
{
	free(FP_MOVE(result->complaint));
}
