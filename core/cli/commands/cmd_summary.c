// `fieldprof summary` says what went wrong, the worst first.
#include "cli/loaded_summary.h"
#include "common/views/view_summary.h"
#include "common/views/views.h"

static size_t limit = CONCLUSIONS_SHOWN;

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_summary_deinit) struct loaded_summary loaded = {0};
	FP_AUTO(document_deinit) struct document document = {.trust = &loaded.input.trust};
	FP_TRY(destination_choose(writes_documents, input, &destination));
	// Every format gets the same conclusions, so names are merged for all.
	settings.is_for_people = true;
	FP_TRY(loaded_summary_open(input, &loaded));
	view_title(&document, input, &loaded.input.selection);
	view_summary(&document, &loaded.summary, limit);
	return destination_write(&destination, &document);
}

const struct command summary_command = {
	.name = "summary",
	.rank = 1,
	.summary = "say what went wrong, the worst first, at a line of your own code; start here",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details = "`fieldprof INPUT` is the same. Library and kernel cost is charged to the own function that caused it.\n"
			   "Each conclusion has the path that explains it, and a command that shows more.\n",
	.examples = "  fieldprof slow.tar.gz --symbols rootfs-dbg/\n"
				"  fieldprof summary fleet.db --run 'release!=1.4' --format markdown\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"limit", 'n', OPTION_COUNT, &limit, "N",
			 "show N conclusions in text and Markdown (default: 5); 0 shows all"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
