// `fieldprof report` writes the HTML page or the Markdown report.
#include "cli/loaded_summary.h"
#include "common/views/view_report.h"

static bool no_source;

static bool writes_reports(const struct exporter *exporter)
{
	return exporter->write_report != NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	if (!settings.output && !settings.format)
		return fp_error_new("report needs -o FILE.html or -o FILE.md");
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_summary_deinit) struct loaded_summary loaded = {0};
	FP_TRY(destination_choose(writes_reports, input, &destination));
	FP_TRY(loaded_summary_open(input, &loaded));

	FP_AUTO(sources_destroy) struct sources *sources = sources_create(&settings.sources, &settings.index.symbols);
	struct report report = {&loaded.input.selection,    &loaded.input.trust, &loaded.findings, &loaded.heaps,
							no_source ? NULL : sources, &loaded.summary,     &settings.frames};
	FP_TRY(destination_open(&destination, &loaded.input.trust));
	FP_TRY(destination.exporter->write_report(&destination.output, &report));
	FP_TRY(profile_status(&loaded.input.profile));
	return destination_commit(&destination);
}

const struct command report_command = {
	.name = "report",
	.rank = 40,
	.summary = "write one HTML file with every view, or a ticket in Markdown",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details =
		"The HTML file needs no network and no other file. It holds every event unless --event names one, and the\n"
		"source lines around each frame unless --no-source is given.\n",
	.examples = "  fieldprof report slow.tar.gz --symbols rootfs-dbg/ -o report.html\n"
				"  fieldprof report leaky.tar.gz --symbols leaky-dbg/ --no-source -o ticket.md\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"no-source", 0, OPTION_FLAG, &no_source, NULL, "leave source text out"},
			{0},
		},
	.can_write = writes_reports,
	.run = run,
};
