// One call of a tool, run as a process of its own. It can so be cancelled, and no input can end the server.
#pragma once

#include "cli/mcp/tools.h"

#include <sys/types.h>

struct call {
	json_t *id;
	bool is_stateless; // it came under a revision without `initialize`
	struct tool_request request;
	pid_t pid;            // 0 until it is started
	int output, messages; // nameless files
	int lifeline;         // a pipe that reads as ended once the process has
};

struct fp_error *call_start(struct call *call);
// Waits for the process, and returns the tool's result.
json_t *call_finish(struct call *call);
// Returns the result of a call that failed.
json_t *call_failure(const char *message);
// Ends the process if it still runs.
void call_deinit(struct call *call);
