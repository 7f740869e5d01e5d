// `fieldprof top` shows a flat profile.
#include "cli/loaded_profile.h"
#include "common/views/views.h"

static const char *by = "function,module", *sort = "self";
static size_t limit = 25;
static struct key_list keys;

static struct fp_error *fill(struct document *document, const struct loaded_profile *loaded)
{
	view_top(document, &loaded->selection, &keys, strcmp(sort, "total") == 0, limit);
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	FP_TRY(key_list_parse(by, &keys));
	if (strcmp(sort, "self") != 0 && strcmp(sort, "total") != 0)
		return fp_error_new("--sort %s: expected self or total", sort);
	settings.filter.all_events = keys.set & KEY_BIT(KEY_EVENT);
	settings.filter.by_task = keys.set & KEY_BIT(KEY_TASK);
	return print_report(invocation, fill);
}

const struct command top_command = {
	.name = "top",
	.rank = 20,
	.summary = "list where the cost is: functions, lines, threads or modules",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details = "Self is the cost of a row's own code. Total adds all that it called, once however deep the recursion.\n"
			   "Keys: event run board release pid process tid thread cpu task module function file line.\n",
	.examples = "  fieldprof top slow.tar.gz --symbols rootfs-dbg/\n"
				"  fieldprof top slow.tar.gz --by function,line --thread planner\n"
				"  fieldprof top perf.data --sysroot rootfs/ --by thread,module --format csv\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"by", 0, OPTION_TEXT, &by, "KEY,...", "what makes a row (default: function,module)"},
			{"limit", 'n', OPTION_COUNT, &limit, "N", "show N rows (default: 25); 0 shows all"},
			{"sort", 0, OPTION_TEXT, &sort, "self|total", "which cost orders the rows (default: self)"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
