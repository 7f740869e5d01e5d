// `fieldprof findings` lists errors and leaks, and checks gates.
#include "analysis/findings/finding_gate.h"
#include "analysis/findings/suppressions.h"
#include "base/console.h"
#include "cli/loaded_profile.h"
#include "common/views/view_findings.h"
#include "common/views/views.h"

static string_list suppression_files, fail_on;
static size_t limit = 25;

static bool can_write(const struct exporter *exporter)
{
	return exporter->write_findings || exporter->write_document;
}

static struct fp_error *write_report(struct destination *destination, const struct loaded_profile *loaded,
									 const struct findings *findings)
{
	FP_AUTO(sources_destroy) struct sources *sources = sources_create(&settings.sources, &settings.index.symbols);
	struct findings_report report = {findings, &loaded->trust, sources, &settings.sources};
	if (destination->exporter->write_findings) {
		FP_TRY(destination_open(destination, &loaded->trust));
		destination->exporter->write_findings(&destination->output, &report);
		return destination_commit(destination);
	}
	FP_AUTO(document_deinit) struct document document = {.trust = &loaded->trust};
	view_title(&document, destination->output.input_name, &loaded->selection);
	view_findings(&document, &report, (struct findings_view){limit, settings.full_names});
	return destination_write(destination, &document);
}

static void say_unused(const struct suppressions *suppressions)
{
	const char *first = NULL;
	size_t count = 0;
	FP_EACH (entry, &suppressions->all)
		if (!entry->uses && !count++)
			first = entry->name;
	if (count)
		console_say("note: %zu of %zu suppressions matched nothing, such as %s", count, suppressions->all.count, first);
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(suppressions_deinit) struct suppressions suppressions = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(findings_deinit) struct findings findings = {0};
	FP_AUTO_FREE string_list failures = {0};
	FP_TRY(destination_choose(can_write, input, &destination));
	FP_EACH (path, &suppression_files)
		FP_TRY(suppressions_read(&suppressions, *path));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	struct finding_filter filter = {suppressions_match, &suppressions};
	findings_collect(&loaded.selection, suppressions.all.count ? &filter : NULL, &findings);
	FP_TRY(profile_status(&loaded.profile));
	if (!findings.run_count && !findings.all.count) {
		warn_of(&loaded.trust, FP_INCOMPLETE);
		return fp_error_new("%s: no run here was checked for errors; record one with `fieldprof-collect memcheck`",
							input);
	}
	FP_TRY(finding_gate_check(&fail_on, &findings, &loaded.trust, &failures));
	FP_TRY(write_report(&destination, &loaded, &findings));
	say_unused(&suppressions);
	FP_EACH (failure, &failures)
		console_say("%s", *failure);
	invocation->status = failures.count ? EXIT_CHECK_FAILED : EXIT_DONE;
	return NULL;
}

const struct command findings_command = {
	.name = "findings",
	.rank = 30,
	.summary = "list memory errors and leaks, the worst first, at their source lines",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details =
		"Each finding stands at the first frame in your own code. Its fingerprint survives a rebuild and shifted lines.\n"
		"With several runs, a finding is listed once, with the boards and releases on which it occurs.\n"
		"--fail-on takes kinds, such as InvalidWrite, and the groups errors, leaks and any, which leave out notes.\n"
		"An incomplete run never passes it.\n",
	.examples = "  fieldprof findings leaky.tar.gz --symbols leaky-dbg/ --source leaky/\n"
				"  fieldprof findings leaky.tar.gz --symbols leaky-dbg/ --format suppressions -o known.supp\n"
				"  fieldprof findings leaky.tar.gz --symbols leaky-dbg/ --suppressions known.supp --fail-on any\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"suppressions", 0, OPTION_LIST, &suppression_files, "FILE",
			 "apply a Valgrind suppression file; repeatable"},
			{"fail-on", 0, OPTION_LIST, &fail_on, "KIND,...", "exit with status 1 if there is such a finding"},
			{"limit", 'n', OPTION_COUNT, &limit, "N",
			 "show N findings in text and Markdown (default: 25); 0 shows all"},
			{0},
		},
	.can_write = can_write,
	.run = run,
};
