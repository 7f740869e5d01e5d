// `fieldprof diff` opens each side with its own symbols and runs, compares them, and checks the gates.
#include "base/console.h"
#include "cli/loaded_profile.h"
#include "common/views/view_diff.h"

// These options apply to one side only, in addition to those that apply to both.
#include <math.h>

#define USUAL_LEAST_CHANGE 0.1

static struct {
	string_list symbols, sysroots, runs;
	const char *kallsyms;
} own[SIDES];

static string_list rules;
static bool normalise;
static double least_percent = NAN;
static const char *sort = "self";
static struct diff_view view = {.limit = 25};

static bool can_write(const struct exporter *exporter)
{
	return exporter->write_document || exporter->write_comparison;
}

static void append_all(string_list *list, const string_list *more)
{
	FP_EACH (text, more)
		FP_PUSH(list, *text);
}

static struct fp_error *open_side(enum side side, const char *path, struct loaded_profile *loaded)
{
	struct index_options options = settings.index;
	struct filter filter = settings.filter;
	append_all(&own[side].symbols, &options.symbols.symbols);
	append_all(&own[side].sysroots, &options.symbols.sysroots);
	append_all(&own[side].runs, &filter.runs);
	options.symbols.symbols = own[side].symbols;
	options.symbols.sysroots = own[side].sysroots;
	options.symbols.kallsyms = own[side].kallsyms ? own[side].kallsyms : options.symbols.kallsyms;
	filter.runs = own[side].runs;
	settings_settle_paths(&options.symbols);
	struct fp_error *error = loaded_profile_open(path, &options, &filter, loaded);
	return error && loaded->db ? fp_error_wrap(error, "%s", path) : error;
}

static const char *name_of_side(enum side side, const char *path)
{
	for (size_t i = 0; i < own[side].runs.count; i++)
		path = fp_intern_format(&settings.strings, "%s [%s]", path, own[side].runs.items[i]);
	return path;
}

static struct fp_error *write_comparison(struct destination *destination, const struct comparison *comparison)
{
	if (destination->exporter->write_comparison) {
		FP_TRY(destination_open(destination, &comparison->trust));
		FP_TRY(destination->exporter->write_comparison(&destination->output, comparison));
		return destination_commit(destination);
	}
	FP_AUTO(document_deinit) struct document document = {.is_for_people = settings.is_for_people};
	view_comparison(&document, comparison, &view);
	return destination_write(destination, &document);
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *old_path = invocation->arguments.items[0], *new_path = *FP_LAST(&invocation->arguments);
	if (invocation->arguments.count == 1 && !(own[OLD].runs.count && own[NEW].runs.count))
		return fp_error_new("diff needs OLD and NEW, or one index with --old-run and --new-run");
	bool sorts_by_total = text_equal(sort, "total");
	if (!sorts_by_total && !text_equal(sort, "self"))
		return fp_error_new("--sort %s: expected self or total", sort);
	// Only self costs are tested, so the order by total has no rows to leave out as noise.
	view.shows_noise |= sorts_by_total || !view.limit;
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile old = {0}, new = {0};
	FP_TRY(destination_choose(can_write, old_path, &destination));
	FP_TRY(destination_choose(can_write, new_path, &destination));
	FP_TRY(open_side(OLD, old_path, &old));
	FP_TRY(open_side(NEW, new_path, &new));

	FP_AUTO(comparison_deinit)
	struct comparison comparison = {{name_of_side(OLD, old_path), name_of_side(NEW, new_path)},
									{&old.selection, &new.selection},
									{&old.trust, &new.trust},
									{&old.profile, &new.profile},
									&settings.frames};
	struct cost_diff_options options = {normalise, least_percent / 100, least_percent / 100, sorts_by_total};
	if (isnan(least_percent)) {
		options.least_change = USUAL_LEAST_CHANGE;
		options.least_exact_change = 0;
	}
	FP_TRY(comparison_compute(&comparison, options));
	FP_TRY(db_status(old.db));
	FP_TRY(db_status(new.db));
	FP_EACH (rule, &rules)
		FP_TRY(comparison_check_gate(&comparison, *rule));
	FP_TRY(write_comparison(&destination, &comparison));
	FP_EACH (failure, &comparison.failures) {
		FP_AUTO_FREE char *sentence = gate_failure_sentence(failure);
		console_say("%s", sentence);
	}
	invocation->status = comparison.failures.count ? EXIT_CHECK_FAILED : EXIT_DONE;
	return NULL;
}

const struct command diff_command = {
	.name = "diff",
	.rank = 35,
	.summary = "compare two builds: cost by function, findings, crashes, and the heap's peak",
	.arguments = "OLD NEW",
	.least_arguments = 1,
	.most_arguments = 2,
	.details =
		"Each side is resolved against its own symbols, so one --symbols folder may hold both builds'.\n"
		"Rules for --fail-on, which ends with status 1; a LIMIT is the growth that passes, such as 10%, 64K or 250ms:\n"
		"  total-cost=LIMIT   function:NAME=LIMIT   slower\n"
		"  new-findings   grown-findings   new-crashes   leaked-bytes=LIMIT   heap-peak=LIMIT\n"
		"A run that is incomplete, or has no names to compare, never passes.\n",
	.examples = "  fieldprof diff v1.tar.gz v2.tar.gz --symbols releases/\n"
				"  fieldprof diff v1.tar.gz v2.tar.gz --fail-on new-findings --fail-on leaked-bytes=0\n"
				"  fieldprof diff fleet.db --old-run release=1.4 --new-run release=1.5 --normalise\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"fail-on", 0, OPTION_LIST, &rules, "RULE", "a gate, as above; repeatable"},
			{"normalise", 0, OPTION_FLAG, &normalise, NULL, "scale the new side's cost to the old one's run length"},
			{"min-change", 0, OPTION_REAL, &least_percent, "PERCENT",
			 "flag no smaller change in a cost or count (default: 10, or 0 for exact costs)"},
			{"noise", 0, OPTION_FLAG, &view.shows_noise, NULL, "also list functions whose change may be noise"},
			{"sort", 0, OPTION_TEXT, &sort, "self|total", "order functions by their change in this cost"},
			{"limit", 'n', OPTION_COUNT, &view.limit, "N",
			 "show N rows besides what changed (default: 25); 0 shows all"},
			{"old-symbols", 0, OPTION_LIST, &own[OLD].symbols, "PATH", "--symbols for OLD alone"},
			{"new-symbols", 0, OPTION_LIST, &own[NEW].symbols, "PATH", "--symbols for NEW alone"},
			{"old-sysroot", 0, OPTION_LIST, &own[OLD].sysroots, "DIR", "--sysroot for OLD alone"},
			{"new-sysroot", 0, OPTION_LIST, &own[NEW].sysroots, "DIR", "--sysroot for NEW alone"},
			{"old-kallsyms", 0, OPTION_TEXT, &own[OLD].kallsyms, "FILE", "--kallsyms for OLD alone"},
			{"new-kallsyms", 0, OPTION_TEXT, &own[NEW].kallsyms, "FILE", "--kallsyms for NEW alone"},
			{"old-run", 0, OPTION_LIST, &own[OLD].runs, "N|KEY=GLOB", "--run for OLD alone"},
			{"new-run", 0, OPTION_LIST, &own[NEW].runs, "N|KEY=GLOB", "--run for NEW alone"},
			{0},
		},
	.can_write = can_write,
	.run = run,
};
