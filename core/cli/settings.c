// Declares and checks the options that several commands share.
#include "cli/settings.h"

#include "base/threads.h"
#include "index/plugins/importers.h"

#include <unistd.h>

struct settings settings = {.options_to_repeat = ""};

static const struct option_spec symbol_options[] = {
	{"symbols", 's', OPTION_LIST, &settings.index.symbols.symbols, "PATH",
	 "look for binaries and debug files in this file, folder, archive or package; repeatable"},
	{"sysroot", 0, OPTION_LIST, &settings.index.symbols.sysroots, "DIR",
	 "the board's root file system; files are looked for under their board paths"},
	{"kallsyms", 0, OPTION_TEXT, &settings.index.symbols.kallsyms, "FILE", "a copy of the board's /proc/kallsyms"},
	{"debuginfod", 0, OPTION_LIST, &settings.index.symbols.debuginfod, "URL",
	 "ask this server for what is found nowhere else; without it, none is ever asked"},
	{"source", 0, OPTION_LIST, &settings.sources.folders, "DIR", "look for source files in this folder; repeatable"},
	{"source-map", 0, OPTION_LIST, &settings.sources.maps, "OLD=NEW",
	 "source files that were compiled under OLD are now under NEW; repeatable"},
	{"image-path", 0, OPTION_LIST, &settings.image_paths, "DIR,...",
	 "as in opreport: more folders to search, inside an archive or on this host"},
	{"ignore-mtime", 0, OPTION_FLAG, &settings.index.symbols.ignore_mtime, NULL,
	 "use a binary whose modification time differs from an oprofile session's"},
	{"importer-option", 0, OPTION_LIST, &settings.importer_options, "KEY=VALUE",
	 "pass an option to the importers, as their manual pages describe; repeatable"},
	{"session", 0, OPTION_TEXT, &settings.session, "NAME", "the same as --importer-option session=NAME"},
	{0},
};

static const struct option_spec filter_options[] = {
	{"run", 0, OPTION_LIST, &settings.filter.runs, "N|KEY=GLOB",
	 "only these runs, as `info` lists them: 2, board=rover-*, site=lab; or all others: board!=rover-6"},
	{"event", 'e', OPTION_TEXT, &settings.filter.event, "NAME",
	 "this event, not the first recorded one; off-cpu is time off the CPU"},
	{"pid", 0, OPTION_LIST, &settings.filter.pids, "PID|NAME", "only this process; repeatable"},
	{"thread", 0, OPTION_LIST, &settings.filter.threads, "TID|NAME",
	 "only this thread; a name may be a glob; repeatable"},
	{"task", 0, OPTION_LIST, &settings.filter.tasks, "NAME",
	 "only this ITT task, with the tasks inside it; may be a glob; repeatable"},
	{"cpu", 0, OPTION_LIST, &settings.filter.cpus, "LIST", "only these CPUs, such as 0,2-3"},
	{"time", 0, OPTION_TEXT, &settings.filter.time, "A-B",
	 "only these seconds after the first sample; either end may be left out"},
	{"weight", 0, OPTION_TEXT, &settings.weight, "samples", "count samples, not the event's own unit"},
	{0},
};

static const struct option_spec frame_options[] = {
	{"focus", 0, OPTION_LIST, &settings.frames.focus, "GLOB",
	 "only the stacks that pass through such a function or module; repeatable"},
	{"ignore", 0, OPTION_LIST, &settings.frames.ignore, "GLOB",
	 "drop the stacks that pass through such a function or module; repeatable"},
	{"hide", 0, OPTION_LIST, &settings.frames.hide, "GLOB",
	 "remove such frames, and charge their cost to the caller; repeatable"},
	{"own-code", 0, OPTION_FLAG, &settings.frames.is_own_code_only, NULL,
	 "hide the kernel, the runtimes and the standard library"},
	{"own", 0, OPTION_LIST, &settings.naming.own, "GLOB",
	 "these modules or source paths, and no others, are your own code; repeatable"},
	{"fold-recursion", 0, OPTION_FLAG, &settings.folds_recursion, NULL,
	 "count a run of one function, or of one cycle of functions, once"},
	{0},
};

static const struct option_spec naming_options[] = {
	{"no-inline", 0, OPTION_FLAG, &settings.naming.no_inline, NULL,
	 "physical frames only: inlined code counts for its host function"},
	{"no-demangle", 0, OPTION_FLAG, &settings.naming.no_demangle, NULL, "names as in the symbol table"},
	{"full-names", 0, OPTION_FLAG, &settings.full_names, NULL, "whole names and paths in text and Markdown too"},
	{0},
};

static const struct option_spec output_options[] = {
	{"format", 'f', OPTION_TEXT, &settings.format, "FORMAT",
	 "one of the formats below; else the output's extension decides"},
	{"output", 'o', OPTION_TEXT, &settings.output, "FILE", "write there, not to standard output"},
	{0},
};

static const struct option_spec general_options[] = {
	{"plugin", 0, OPTION_LIST, &settings.plugins, "FILE.so", "load an importer; repeatable"},
	{"jobs", 'j', OPTION_COUNT, &settings.jobs, "N", "use N threads (default: one per core)"},
	{"help", 'h', OPTION_FLAG, &settings.wants_help, NULL, "show this"},
	{0},
};

const struct option_set option_sets[] = {
	{OPTIONS_SYMBOLS, "Symbols", symbol_options},
	{OPTIONS_FILTERS, "Filters", filter_options},
	{OPTIONS_FRAMES, "Frames", frame_options},
	{OPTIONS_NAMING, "Names", naming_options},
	{OPTIONS_OUTPUT, "Output", output_options},
	{0, "General", general_options},
	{0},
};

// Makes a path absolute. A path that does not exist stays as it was typed, for the error message that follows.
static void settle_path(const char **path)
{
	FP_AUTO_FREE char *whole = *path ? realpath(*path, NULL) : NULL;
	if (whole)
		*path = fp_intern(&settings.strings, whole);
}

void settings_settle_paths(struct symbol_options *options)
{
	FP_EACH (path, &options->symbols)
		settle_path(path);
	FP_EACH (path, &options->sysroots)
		settle_path(path);
	settle_path(&options->kallsyms);
}

// opreport's --image-path may name folders inside an archive. They need no handling, because all of an archive is
// searched.
static void take_image_paths(void)
{
	FP_EACH (list, &settings.image_paths) {
		FP_AUTO_FREE char *copy = fp_strdup(*list);
		for (char *rest = copy, *folder; (folder = strsep(&rest, ","));)
			if (access(folder, F_OK) == 0)
				FP_PUSH(&settings.index.symbols.symbols, fp_intern(&settings.strings, folder));
	}
}

struct fp_error *settings_finish(void)
{
	FP_TRY(importers_load_plugins(&settings.plugins));
	take_image_paths();
	if (settings.session)
		facts_set(&settings.index.for_importers, "session", settings.session);
	FP_EACH (option, &settings.importer_options) {
		FP_AUTO_FREE char *key = fp_strndup(*option, strcspn(*option, "="));
		if (!*key || !strchr(*option, '='))
			return fp_error_new("--importer-option %s: expected KEY=VALUE", *option);
		facts_set(&settings.index.for_importers, key, strchr(*option, '=') + 1);
	}
	settings.frames.folds = settings.folds_recursion ? FOLD_RECURSION : 0;
	settings.filter.by_samples = text_equal(settings.weight, "samples");
	if (settings.weight && !settings.filter.by_samples && strcmp(settings.weight, "period") != 0)
		return fp_error_new("--weight %s: expected samples, or period (the default)", settings.weight);
	FP_EACH (server, &settings.index.symbols.debuginfod)
		if (!starts_with(*server, "http://") && !starts_with(*server, "https://"))
			return fp_error_new("--debuginfod %s: expected a URL that starts with http:// or https://", *server);
	jobs_set((unsigned)FP_MIN(settings.jobs, 1024));
	settings_settle_paths(&settings.index.symbols);
	return source_options_check(&settings.sources);
}
