// Presents the commands that only read as tools, from their own descriptions and option tables.
#pragma once

#include "cli/command.h"

#include <fieldprof/map.h>
#include <jansson.h>

// What was fixed when the server started.
struct tool_limits {
	const char *root; // a real path
	double sql_seconds;
};

struct tool_request {
	string_list words; // of the command line, after the program's name
	size_t max_bytes;  // of the result
	struct fp_strings strings;
};

json_t *tools_describe(void);
// Returns NULL if no tool has this name.
const struct command *tool_named(const char *name);
// Checks a call's arguments, which may be NULL, and turns them into a command line.
struct fp_error *tool_request_make(const struct command *tool, json_t *arguments, const struct tool_limits *limits,
								   struct tool_request *request);
void tool_request_deinit(struct tool_request *request);
