// `fieldprof tree` shows a call tree.
#include "analysis/cost/arcs.h"
#include "cli/loaded_profile.h"
#include "common/views/views.h"

static bool bottom_up, is_unfolded;
static const char *function;
static double min_percent = 1;
static size_t max_depth;

static void add_pairs(struct document *document, const struct selection *selection, const struct call_graph *graph,
					  const struct tree *tree, bool of_callers)
{
	const char *title =
		document_text(document,
					  graph->has_calls ? "Total cost, and under it the cost of the calls %s each direct %s"
									   : "Self cost, and under it how often %s direct %s was on the stack",
					  !graph->has_calls ? "each"
					  : of_callers      ? "from"
										: "to",
					  of_callers ? "caller" : "callee");
	view_tree(document,
			  !function    ? "tree"
			  : of_callers ? "callers"
						   : "callees",
			  title, selection, tree, !graph->has_calls);
}

static struct fp_error *fill_from_arcs(struct document *document, const struct selection *selection,
									   const struct call_graph *graph, struct tree_options options)
{
	FP_AUTO(tree_deinit) struct tree up = {0}, down = {0};
	call_graph_tree(graph, function, true, options, &up);
	call_graph_tree(graph, function, false, options, &down);
	if (function && !up.rows.count)
		return no_such_function(&graph->labels, function);
	if (function || bottom_up)
		add_pairs(document, selection, graph, &up, true);
	if (function || !bottom_up)
		add_pairs(document, selection, graph, &down, false);
	return NULL;
}

static void say_what_is_folded(struct document *document, unsigned folds)
{
	static const struct {
		enum fold fold;
		const char *words;
	} kinds[] = {
		{FOLD_START_UP, "start-up frames"}, {FOLD_KERNEL, "runs of kernel frames"}, {FOLD_RECURSION, "recursion"}};
	FP_AUTO_FREE string_list folded = {0};
	for (size_t i = 0; i < FP_COUNT(kinds); i++)
		if (folds & kinds[i].fold)
			FP_PUSH(&folded, kinds[i].words);
	FP_AUTO_FREE char *list = join_strings(folded.items, folded.count, ", ");
	if (folded.count)
		document_add_lines(document, NULL)->footnote =
			document_text(document, "Folded: %s; --unfold shows every frame", list);
}

static struct fp_error *fill(struct document *document, const struct loaded_profile *loaded)
{
	const struct selection *selection = &loaded->selection;
	struct tree_options options = {min_percent / 100, max_depth};
	FP_AUTO(call_graph_deinit) struct call_graph graph;
	call_graph_load(selection, &graph);
	if (graph.arcs.count && (function || bottom_up || graph.has_calls))
		return mention_missing_names(loaded, fill_from_arcs(document, selection, &graph, options));

	FP_AUTO(stack_tree_deinit) struct stack_tree stacks;
	FP_AUTO(tree_deinit) struct tree up = {0}, down = {0};
	stack_tree_build(selection, FUNCTION_KEYS, &stacks);
	if (function) {
		FP_TRY(mention_missing_names(loaded, tree_around(&stacks, function, options, &up, &down)));
		view_tree(document, "callers", "Callers", selection, &up, true);
		view_tree(document, "callees", "Callees", selection, &down, false);
	} else if (bottom_up) {
		tree_bottom_up(&stacks, options, &up);
		view_tree(document, "tree", "Where the cost is, and under each function its callers", selection, &up, true);
	} else {
		tree_top_down(&stacks, options, &down);
		view_tree(document, "tree", NULL, selection, &down, false);
	}
	say_what_is_folded(document, loaded->filtered.folds & ~settings.frames.folds);
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	// A function that was asked for by name may be one that the other folds would remove.
	bool names_function = function || settings.frames.focus.count;
	if (!is_unfolded)
		settings.folds_for_people = FOLD_RECURSION | (names_function ? 0 : FOLD_START_UP | FOLD_KERNEL);
	return print_report(invocation, fill);
}

const struct command tree_command = {
	.name = "tree",
	.rank = 21,
	.summary = "show who calls whom, from the top or from the hot spots up",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details =
		"A line marked ↳ is the only child shown of the line above. Stacks that end early stand under [cut stack].\n",
	.examples = "  fieldprof tree slow.tar.gz --symbols rootfs-dbg/\n"
				"  fieldprof tree slow.tar.gz --symbols rootfs-dbg/ --bottom-up\n"
				"  fieldprof tree slow.tar.gz --function Planner::search\n"
				"  fieldprof tree stall.tar.gz --event off-cpu --thread control\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"bottom-up", 'b', OPTION_FLAG, &bottom_up, NULL, "start from where the cost is, and show callers"},
			{"function", 0, OPTION_TEXT, &function, "F",
			 "show the callers and callees of F; scopes and parameters may be left out"},
			{"unfold", 0, OPTION_FLAG, &is_unfolded, NULL,
			 "in text and Markdown, keep start-up frames, kernel frames and recursion too"},
			{"min", 0, OPTION_REAL, &min_percent, "PERCENT", "leave out lighter branches (default: 1)"},
			{"depth", 0, OPTION_COUNT, &max_depth, "N", "show N levels"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
