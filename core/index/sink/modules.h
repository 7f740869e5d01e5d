// The modules of a sink, and the files that were found for them while importing.
#pragma once

#include "bundle/module_list.h"
#include "index/sink/state.h"
#include "symbols/match/finder.h"
#include "unwind/unwind.h"

struct sink_module {
	uint32_t run;
	struct module_identity identity;
	const char *content;        // the checksum of the bundle's copy, if that is known to be what ran
	symtab given;               // symbols from the tool
	struct module_files *files; // once it was needed
	fp_module parsed_as;        // with `files`: the first module of the same build, which may be this one
	struct unwind_tables *tables;
};

struct sink_modules {
	FP_ARRAY(struct sink_module) all;
	struct fp_map ids, by_build;
	struct module_list listed; // by the collector
	int binaries;              // a scratch file with those that importers offered, or -1
};

struct sink_modules *sink_modules_create(struct fp_sink *sink);
void sink_modules_stop(struct sink_modules *modules);
void sink_modules_destroy(struct sink_modules *modules);

// Does what fp_add_module does. `likely_build_id`, a text of the sink's or NULL, chooses a file without verifying it.
fp_module sink_add_module(struct fp_sink *sink, const struct fp_module_info *info, const char *likely_build_id);
// Adds what the run has said of its board by now.
void sink_complete_identity(const struct fp_sink *sink, struct sink_module *module);
// Returns the module's files, which are searched for on first use.
struct module_files *sink_module_files(struct fp_sink *sink, fp_module module);
// Returns the files in which to look up the module's code. They are another module's if that has the same build.
struct module_files *sink_parsed_files(struct fp_sink *sink, fp_module module);
// Starts reading kallsyms, because a stack has gone through the kernel.
void sink_expect_kernel(struct fp_sink *sink);
// Returns NULL if the module has no file to take tables from.
struct unwind_tables *sink_tables(struct fp_sink *sink, fp_module module);
