// A command. The file cmd_NAME.c defines one of these, called NAME_command.
#pragma once

#include "base/text.h"

struct exporter;

enum option_type { OPTION_FLAG, OPTION_TEXT, OPTION_LIST, OPTION_COUNT, OPTION_REAL };

// One table serves both parsing and --help. It ends with an entry that has no name.
struct option_spec {
	const char *name;
	char letter; // or 0
	enum option_type type;
	void *target;      // bool, const char *, string_list, size_t or double, by type
	const char *value; // what help calls it
	const char *help;
};

// The sets of options in settings.c.
enum option_group {
	OPTIONS_SYMBOLS = 1,
	OPTIONS_FILTERS = 2,
	OPTIONS_NAMING = 4,
	OPTIONS_OUTPUT = 8,
	OPTIONS_FRAMES = 16,
	OPTIONS_OF_REPORTS = OPTIONS_SYMBOLS | OPTIONS_FILTERS | OPTIONS_FRAMES | OPTIONS_NAMING | OPTIONS_OUTPUT,
};

enum exit_status { EXIT_DONE, EXIT_CHECK_FAILED, EXIT_UNUSABLE };

struct invocation {
	string_list arguments;
	enum exit_status status; // a command may raise it; returning an error makes it EXIT_UNUSABLE
};

#define ANY_NUMBER SIZE_MAX

struct command {
	const char *name;
	unsigned rank; // its place in the list of commands
	const char *summary;
	const char *arguments; // as in the usage line
	size_t least_arguments, most_arguments;
	const char *details, *examples; // lines with their ends; `details` may be NULL
	unsigned groups;
	const struct option_spec *options;
	bool (*can_write)(const struct exporter *exporter); // which formats it takes; NULL for none
	bool passes_options_on;                             // all from the first argument on are arguments
	struct fp_error *(*run)(struct invocation *invocation);
};

// NULL-terminated. The Makefile writes the list from the files.
extern const struct command *const built_in_commands[];
