// Runs an optional program of the host. No shell is involved, so arguments stay text.
#pragma once

#include <fieldprof/error.h>

struct tool_result {
	int status;      // its exit status; -1 if it is not installed
	char *complaint; // the first line of its standard error
};

// Its standard output goes to `output`. `input` becomes its standard input, unless it is -1.
struct fp_error *tool_run(const char *const *arguments, int input, int output, struct tool_result *result);
void tool_result_deinit(struct tool_result *result);
