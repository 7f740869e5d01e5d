// The options that several commands share.
#pragma once

#include "analysis/frames/frame_filter.h"
#include "analysis/selection.h"
#include "cli/command.h"
#include "index/db/writer.h"
#include "symbols/sources.h"

struct settings {
	struct index_options index;
	struct source_options sources;
	struct filter filter;
	struct frame_filter frames;
	struct naming_options naming;
	bool folds_recursion;
	bool is_for_people;            // the chosen format is
	unsigned folds_for_people;     // that a command adds to the frame filters for such a format
	const char *options_to_repeat; // those that a suggested command needs too, as a shell takes them
	string_list image_paths, plugins, importer_options;
	const char *session, *weight, *format, *output;
	bool full_names, wants_help;
	size_t jobs;
	struct fp_strings strings;
};

extern struct settings settings;

struct option_set {
	unsigned group; // 0 for what every command takes
	const char *title;
	const struct option_spec *options;
};

// Ends with an entry that has no options.
extern const struct option_set option_sets[];

// Checks and applies what was parsed.
struct fp_error *settings_finish(void);
// Makes the paths absolute, so that what an index records about them holds in any working folder.
void settings_settle_paths(struct symbol_options *options);
