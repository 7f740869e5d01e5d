#include "analysis/tree.h"

#include "analysis/names.h"

// Weight that is passing through a node of the calltree.
struct flow {
	uint32_t node;
	uint64_t weight, samples;
};

typedef FP_ARRAY(struct flow) flow_list;

// The flows through nodes with one label, which make one row.
struct branch {
	struct tree_row row;
	flow_list flows;
};

struct grower {
	const struct calltree *calls;
	struct tree_options options;
	bool goes_up;
	struct tree *tree;
	uint32_t *branch_of_label;       // index + 1, while one level is being grouped
	FP_ARRAY(struct branch) pending; // the next row is last
};

static int compare_lightest_first(const void *left, const void *right)
{
	const struct tree_row *a = &((const struct branch *)left)->row, *b = &((const struct branch *)right)->row;
	return a->total != b->total ? FP_COMPARE(a->total, b->total) : label_compare(b->label, a->label);
}

static void add_level(struct grower *grower, const flow_list *flows, uint32_t depth)
{
	const struct calltree *calls = grower->calls;
	size_t first = grower->pending.count, kept = first;
	FP_EACH (flow, flows) {
		const struct call_node *node = &calls->nodes.items[flow->node];
		uint32_t *number = &grower->branch_of_label[node->label];
		if (!*number) {
			FP_PUSH(&grower->pending,
					(struct branch){.row = {depth, calltree_label(calls, flow->node), .is_inlined = true}});
			*number = (uint32_t)grower->pending.count;
		}
		struct branch *branch = &grower->pending.items[*number - 1];
		branch->row.is_inlined &= node->is_inlined;
		branch->row.total += flow->weight;
		branch->row.samples += flow->samples;
		branch->row.self += !grower->goes_up || !depth ? node->self : 0;
		FP_PUSH(&branch->flows, *flow);
	}
	FP_EACH (flow, flows)
		grower->branch_of_label[calls->nodes.items[flow->node].label] = 0;

	bool is_too_deep = grower->options.max_depth && depth >= grower->options.max_depth;
	for (size_t i = first; i < grower->pending.count; i++) {
		struct branch *branch = &grower->pending.items[i];
		if (is_too_deep ||
			(double)branch->row.total < grower->options.min_share * (double)calls->nodes.items[0].total) {
			grower->tree->branches_left_out++;
			FP_ARRAY_FREE(&branch->flows);
		} else {
			grower->pending.items[kept++] = *branch;
		}
	}
	grower->pending.count = kept;
	if (kept > first)
		qsort(&grower->pending.items[first], kept - first, sizeof(struct branch), compare_lightest_first);
}

static bool is_frame(const struct calltree *calls, uint32_t node)
{
	return calls->nodes.items[node].parent != 0;
}

static struct flow all_of(const struct calltree *calls, uint32_t node)
{
	return (struct flow){node, calls->nodes.items[node].total, calls->nodes.items[node].total_samples};
}

static void add_children(const struct calltree *calls, uint32_t node, flow_list *flows)
{
	for (uint32_t child = calls->nodes.items[node].first_child; child; child = calls->nodes.items[child].next_sibling)
		FP_PUSH(flows, all_of(calls, child));
}

static void grow(const struct calltree *calls, const flow_list *roots, bool goes_up, struct tree_options options,
				 struct tree *tree)
{
	struct grower grower = {calls, options, goes_up, tree, fp_alloc(calls->labels.all.count, sizeof(uint32_t)), {0}};
	FP_AUTO_FREE flow_list next = {0};
	add_level(&grower, roots, 0);
	while (grower.pending.count) {
		struct branch branch = grower.pending.items[--grower.pending.count];
		FP_PUSH(&tree->rows, branch.row);
		next.count = 0;
		FP_EACH (flow, &branch.flows) {
			uint32_t parent = calls->nodes.items[flow->node].parent;
			if (!goes_up)
				add_children(calls, flow->node, &next);
			else if (is_frame(calls, parent))
				FP_PUSH(&next, (struct flow){parent, flow->weight, flow->samples});
		}
		FP_ARRAY_FREE(&branch.flows);
		add_level(&grower, &next, branch.row.depth + 1);
	}
	FP_ARRAY_FREE(&grower.pending);
	free(grower.branch_of_label);
}

void tree_top_down(const struct calltree *calls, struct tree_options options, struct tree *tree)
{
	FP_AUTO_FREE flow_list roots = {0};
	if (calls->nodes.count > 1)
		add_children(calls, 1, &roots);
	grow(calls, &roots, false, options, tree);
}

void tree_bottom_up(const struct calltree *calls, struct tree_options options, struct tree *tree)
{
	FP_AUTO_FREE flow_list leaves = {0};
	for (uint32_t node = 1; node < calls->nodes.count; node++)
		if (calls->nodes.items[node].self_samples || calls->nodes.items[node].self)
			FP_PUSH(&leaves, (struct flow){node, calls->nodes.items[node].self, calls->nodes.items[node].self_samples});
	grow(calls, &leaves, true, options, tree);
}

struct fp_error *no_such_function(const struct labels *labels, const char *typed)
{
	FP_EACH (label, &labels->all) {
		const char *function = label->values[KEY_FUNCTION].text;
		FP_AUTO_FREE char *name = function ? short_name(function) : NULL;
		if (name && strcasestr(name, typed))
			return fp_error_new("no stack holds a function called %s; did you mean %s?", typed, name);
	}
	return fp_error_new("no stack holds a function called %s; `fieldprof top --limit 0` lists them", typed);
}

struct fp_error *tree_around(const struct calltree *calls, const char *typed, struct tree_options options,
							 struct tree *callers, struct tree *callees)
{
	// Per label: 0 if it is not meant, else 1 more than the times it is on the stack.
	FP_AUTO_FREE uint32_t *marks = fp_alloc(calls->labels.all.count, sizeof(uint32_t));
	for (size_t i = 0; i < calls->labels.all.count; i++) {
		const char *function = calls->labels.all.items[i].values[KEY_FUNCTION].text;
		marks[i] = function && name_matches(typed, function);
	}
	FP_AUTO_FREE flow_list outermost = {0};
	uint64_t weight = 0;
	for (struct tree_walk walk = {.tree = calls}; tree_walk_next(&walk);) {
		uint32_t *mark = &marks[calls->nodes.items[walk.node].label];
		if (*mark == 1 && !walk.is_leaving)
			weight += FP_PUSH(&outermost, all_of(calls, walk.node))->weight;
		if (*mark)
			*mark += walk.is_leaving ? -1U : 1;
	}
	if (!outermost.count)
		return no_such_function(&calls->labels, typed);
	// Here the limit is a share of the function's own weight: a light function is asked for by name for a reason.
	if (calls->nodes.items[0].total)
		options.min_share *= (double)weight / (double)calls->nodes.items[0].total;
	grow(calls, &outermost, true, options, callers);
	grow(calls, &outermost, false, options, callees);
	return NULL;
}

void tree_deinit(struct tree *tree)
{
	FP_ARRAY_FREE(&tree->rows);
}
