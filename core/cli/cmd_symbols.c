#include "cli/reading.h"
#include "common/views.h"

static bool is_verbose;

static struct fp_error *fill(struct document *document, const struct reading *reading)
{
	view_symbols(document, &reading->selection, is_verbose);
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	return print_report(invocation, fill);
}

const struct command symbols_command = {
	.name = "symbols",
	.rank = 12,
	.summary = "list each module's build ID, the file that names it, or why none does",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details =
		"Status: debug (names, lines and inlines), symtab (names), dynsym (exported names only), mismatch (only\n"
		"another build was found) or missing. Verified means that the file is proven to be the build that ran.\n",
	.examples = "  fieldprof symbols slow.tar.gz\n"
				"  fieldprof symbols slow.tar.gz --symbols rootfs-dbg/ -v\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"verbose", 'v', OPTION_FLAG, &is_verbose, NULL,
			 "list every file that was considered, and why it was used or refused"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
