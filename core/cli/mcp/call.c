// Starts this program again with a tool's command line, and turns what it wrote into a result.
#include "cli/mcp/call.h"

#include "base/io/files.h"
#include "cli/mcp/shorten.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_MESSAGES 4000

struct fp_error *call_start(struct call *call)
{
	FP_AUTO(close_fd) int output = -1, messages = -1;
	FP_AUTO_FREE string_list arguments = {0};
	int ends[2];
	FP_TRY(open_scratch(&output));
	FP_TRY(open_scratch(&messages));
	if (pipe2(ends, O_CLOEXEC) != 0)
		return fp_error_errno("cannot start the command");
	FP_PUSH(&arguments, (const char *)"fieldprof");
	FP_EACH (word, &call->request.words)
		FP_PUSH(&arguments, *word);
	FP_PUSH(&arguments, (const char *)NULL);

	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	// Duplicating a descriptor onto itself keeps it open in the new program.
	posix_spawn_file_actions_adddup2(&actions, ends[1], ends[1]);
	int failure = posix_spawn(&call->pid, "/proc/self/exe", &actions, NULL, (char *const *)arguments.items, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (failure) {
		close(ends[0]);
		call->pid = 0;
		return fp_error_new("cannot start the command: %s", strerror(failure));
	}
	call->lifeline = ends[0];
	call->output = output;
	call->messages = messages;
	output = messages = -1;
	return NULL;
}

static int reap(struct call *call)
{
	int status = 0;
	waitpid(call->pid, &status, 0);
	close(call->lifeline);
	call->pid = 0;
	return status;
}

static json_t *text_block(const char *text)
{
	return json_pack("{s:s, s:s}", "type", "text", "text", text);
}

json_t *call_failure(const char *message)
{
	return json_pack("{s:[o*], s:b}", "content", text_block(message), "isError", true);
}

// Messages are valid UTF-8, so they are cut at the end of a line.
static char *read_messages(int fd)
{
	char *text = fp_alloc(LONGEST_MESSAGES + 1, 1);
	char *end = pread(fd, text, LONGEST_MESSAGES, 0) > 0 ? strrchr(text, '\n') : NULL;
	*(end ? end : text) = '\0';
	return text;
}

static json_t *read_output(int fd, json_error_t *error)
{
	FILE *file = lseek(fd, 0, SEEK_SET) == 0 ? fdopen(dup(fd), "r") : NULL;
	json_t *output = json_loadf(file, JSON_ALLOW_NUL, error);
	if (file)
		fclose(file);
	return output;
}

json_t *call_finish(struct call *call)
{
	FP_AUTO(close_fd) int output = call->output, messages = call->messages;
	int status = reap(call);
	FP_AUTO_FREE char *said = read_messages(messages);
	// A failed gate or check is an answer, not an error.
	if (!WIFEXITED(status) || WEXITSTATUS(status) > EXIT_CHECK_FAILED)
		return call_failure(*said ? said : "the command ended without an answer");
	json_error_t error;
	json_auto_t *whole = read_output(output, &error);
	json_t *result = json_is_object(whole) ? shortened(whole, call->request.max_bytes) : NULL;
	if (!result) {
		FP_AUTO_FREE char *why =
			fp_format("the result cannot be given: %s. Ask a narrower question, with filters or a smaller depth",
					  whole ? "it is larger than max_bytes, however short its lists" : error.text);
		return call_failure(why);
	}
	FP_AUTO_FREE char *text = json_dumps(result, JSON_COMPACT | JSON_REAL_PRECISION(15));
	return json_pack("{s:[o, o*], s:o}", "content", text_block(text), *said ? text_block(said) : NULL,
					 "structuredContent", result);
}

void call_deinit(struct call *call)
{
	if (call->pid) {
		// The command removes its temporary files on this signal.
		kill(call->pid, SIGTERM);
		reap(call);
		close(call->output);
		close(call->messages);
	}
	json_decref(call->id);
	tool_request_deinit(&call->request);
}
