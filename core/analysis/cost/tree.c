// Grows call trees level by level from the stack tree. Only the branches that are heavy enough to be shown are ever
// expanded.
#include "analysis/cost/tree.h"

#include "analysis/frames/names.h"

// A flow is the weight that passes through one frame of a node of the stack tree.
struct flow {
	uint32_t node, depth;
	uint64_t weight, samples;
};

typedef FP_ARRAY(struct flow) flow_list;

// A branch collects the flows through nodes with the same label. It becomes one row.
struct branch {
	struct tree_row row;
	flow_list flows;
};

struct grower {
	const struct stack_tree *stacks;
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
	const struct stack_tree *stacks = grower->stacks;
	size_t first = grower->pending.count, kept = first;
	FP_EACH (flow, flows) {
		const struct stack_node *node = &stacks->nodes.items[flow->node];
		uint32_t label = stack_tree_label(stacks, node, flow->depth), *number = &grower->branch_of_label[label];
		if (!*number) {
			FP_PUSH(&grower->pending,
					(struct branch){.row = {depth, &stacks->labels.all.items[label], .is_inlined = true}});
			*number = (uint32_t)grower->pending.count;
		}
		struct branch *branch = &grower->pending.items[*number - 1];
		branch->row.is_inlined &= flow->depth + 1 < node->frame_count;
		branch->row.total += flow->weight;
		branch->row.samples += flow->samples;
		branch->row.self += !flow->depth && (!grower->goes_up || !depth) ? node->self : 0;
		FP_PUSH(&branch->flows, *flow);
	}
	bool is_too_deep = grower->options.max_depth && depth >= grower->options.max_depth;
	for (size_t i = first; i < grower->pending.count; i++) {
		struct branch *branch = &grower->pending.items[i];
		grower->branch_of_label[branch->row.label - stacks->labels.all.items] = 0;
		if (is_too_deep ||
			(double)branch->row.total < grower->options.min_share * (double)stacks->nodes.items[0].total) {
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

static struct flow all_of(const struct stack_tree *stacks, uint32_t node, uint32_t depth)
{
	return (struct flow){node, depth, stacks->nodes.items[node].total, stacks->nodes.items[node].total_samples};
}

static void add_callees(const struct stack_tree *stacks, struct flow flow, flow_list *flows)
{
	const struct stack_node *nodes = stacks->nodes.items;
	if (flow.depth--)
		FP_PUSH(flows, flow);
	else
		for (uint32_t child = flow.node + 1; child < nodes[flow.node].end; child = nodes[child].end)
			FP_PUSH(flows, all_of(stacks, child, nodes[child].frame_count - 1));
}

static void add_caller(const struct stack_tree *stacks, struct flow flow, flow_list *flows)
{
	const struct stack_node *node = &stacks->nodes.items[flow.node];
	if (++flow.depth < node->frame_count)
		FP_PUSH(flows, flow);
	else if (stacks->nodes.items[node->parent].parent)
		FP_PUSH(flows, (struct flow){node->parent, 0, flow.weight, flow.samples});
}

static void grow(const struct stack_tree *stacks, const flow_list *roots, bool goes_up, struct tree_options options,
				 struct tree *tree)
{
	struct grower grower = {stacks, options, goes_up, tree, fp_alloc(stacks->labels.all.count, sizeof(uint32_t)), {0}};
	FP_AUTO_FREE flow_list next = {0};
	add_level(&grower, roots, 0);
	while (grower.pending.count) {
		struct branch branch = grower.pending.items[--grower.pending.count];
		FP_PUSH(&tree->rows, branch.row);
		next.count = 0;
		FP_EACH (flow, &branch.flows)
			(goes_up ? add_caller : add_callees)(stacks, *flow, &next);
		FP_ARRAY_FREE(&branch.flows);
		add_level(&grower, &next, branch.row.depth + 1);
	}
	FP_ARRAY_FREE(&grower.pending);
	free(grower.branch_of_label);
}

void tree_top_down(const struct stack_tree *stacks, struct tree_options options, struct tree *tree)
{
	FP_AUTO_FREE flow_list roots = {0};
	if (stacks->nodes.count > 1)
		add_callees(stacks, all_of(stacks, 1, 0), &roots);
	grow(stacks, &roots, false, options, tree);
}

void tree_bottom_up(const struct stack_tree *stacks, struct tree_options options, struct tree *tree)
{
	FP_AUTO_FREE flow_list leaves = {0};
	for (uint32_t node = 1; node < stacks->nodes.count; node++)
		if (stacks->nodes.items[node].self_samples || stacks->nodes.items[node].self)
			FP_PUSH(&leaves,
					(struct flow){node, 0, stacks->nodes.items[node].self, stacks->nodes.items[node].self_samples});
	grow(stacks, &leaves, true, options, tree);
}

struct fp_error *no_such_function(const struct labels *labels, const char *typed)
{
	FP_EACH (label, &labels->all) {
		const char *function = label_function(label);
		FP_AUTO_FREE char *name = function ? short_name(function) : NULL;
		if (name && strcasestr(name, typed))
			return fp_error_new("no stack holds a function called %s; did you mean %s?", typed, name);
	}
	return fp_error_new("no stack holds a function called %s; `fieldprof top --limit 0` lists them", typed);
}

struct fp_error *tree_around(const struct stack_tree *stacks, const char *typed, struct tree_options options,
							 struct tree *callers, struct tree *callees)
{
	// For each label this holds 0 if the label does not match, and else the first node that is not below a call of it.
	FP_AUTO_FREE uint32_t *free_from = fp_alloc(stacks->labels.all.count, sizeof(uint32_t));
	for (size_t i = 0; i < stacks->labels.all.count; i++) {
		const char *function = label_function(&stacks->labels.all.items[i]);
		free_from[i] = function && name_matches(typed, function);
	}
	FP_AUTO_FREE flow_list outermost = {0};
	uint64_t weight = 0;
	for (uint32_t at = 1; at < stacks->nodes.count; at++) {
		const struct stack_node *node = &stacks->nodes.items[at];
		for (uint32_t depth = node->frame_count; depth--;) {
			uint32_t *from = &free_from[stack_tree_label(stacks, node, depth)];
			if (*from && at >= *from) {
				weight += FP_PUSH(&outermost, all_of(stacks, at, depth))->weight;
				*from = node->end;
			}
		}
	}
	if (!outermost.count)
		return no_such_function(&stacks->labels, typed);
	// The limit is relative to the function's own weight here, so that a light function still shows its callers.
	if (stacks->nodes.items[0].total)
		options.min_share *= (double)weight / (double)stacks->nodes.items[0].total;
	grow(stacks, &outermost, true, options, callers);
	grow(stacks, &outermost, false, options, callees);
	return NULL;
}

void tree_deinit(struct tree *tree)
{
	FP_ARRAY_FREE(&tree->rows);
}
