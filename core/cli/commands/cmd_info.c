// `fieldprof info` lists an input's runs, events and caveats.
#include "cli/loaded_profile.h"
#include "common/views/views.h"

static struct fp_error *fill(struct document *document, const struct loaded_profile *loaded)
{
	document->lists_all_caveats = true;
	view_info(document, &loaded->selection);
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	settings.filter.all_events = true;
	return print_report(invocation, fill);
}

const struct command info_command = {
	.name = "info",
	.rank = 10,
	.summary = "say what an input holds, and how far to trust it",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.examples = "  fieldprof info slow.tar.gz\n"
				"  fieldprof info fleet.db --run board=rover-1*\n",
	.groups = OPTIONS_OF_REPORTS,
	.can_write = writes_documents,
	.run = run,
};
