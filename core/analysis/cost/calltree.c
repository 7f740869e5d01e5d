// Merges a stack tree by label, and walks the result.
#include "analysis/cost/calltree.h"

#include "analysis/cost/stack_tree.h"

static uint32_t child_of(struct calltree *tree, struct fp_map *children, uint32_t parent, uint32_t label,
						 bool is_inlined)
{
	uint32_t *child = fp_map_at(children, parent, label);
	if (!*child) {
		*child = (uint32_t)tree->nodes.count;
		FP_PUSH(&tree->nodes, (struct call_node){.parent = parent,
												 .next_sibling = tree->nodes.items[parent].first_child,
												 .label = label,
												 .is_inlined = true});
		tree->nodes.items[parent].first_child = *child;
	}
	tree->nodes.items[*child].is_inlined &= is_inlined;
	return *child;
}

void calltree_build(const struct selection *selection, key_set keys, struct calltree *tree)
{
	FP_AUTO(stack_tree_deinit) struct stack_tree stacks;
	stack_tree_build(selection, keys, &stacks);
	FP_AUTO(fp_map_deinit) struct fp_map children = {0};
	FP_AUTO_FREE uint32_t *merged_into = fp_alloc(stacks.nodes.count, sizeof(uint32_t));
	*tree = (struct calltree){.labels = stacks.labels, .node_of_cost = FP_MOVE(stacks.node_of_cost)};
	stacks.labels = (struct labels){0};
	FP_PUSH(&tree->nodes,
			(struct call_node){.total = stacks.nodes.items->total, .total_samples = stacks.nodes.items->total_samples});
	for (size_t i = 1; i < stacks.nodes.count; i++) {
		const struct stack_node *stack = &stacks.nodes.items[i];
		uint32_t node = merged_into[stack->parent];
		for (uint32_t depth = stack->frame_count; depth--;) {
			node = child_of(tree, &children, node, stack_tree_label(&stacks, stack, depth),
							depth + 1 < stack->frame_count);
			tree->nodes.items[node].total += stack->total;
			tree->nodes.items[node].total_samples += stack->total_samples;
		}
		tree->nodes.items[node].self += stack->self;
		tree->nodes.items[node].self_samples += stack->self_samples;
		merged_into[i] = node;
	}
	for (size_t i = 0; i < selection->costs.count; i++)
		tree->node_of_cost[i] = merged_into[tree->node_of_cost[i]];
}

void calltree_deinit(struct calltree *tree)
{
	FP_ARRAY_FREE(&tree->nodes);
	labels_deinit(&tree->labels);
	free(FP_MOVE(tree->node_of_cost));
}

static int compare_nodes(const void *a, const void *b, void *tree)
{
	return label_compare(calltree_label(tree, *(const uint32_t *)a), calltree_label(tree, *(const uint32_t *)b));
}

void calltree_sort(struct calltree *tree)
{
	FP_AUTO_ARRAY(uint32_t) children = {0};
	FP_EACH (parent, &tree->nodes) {
		children.count = 0;
		for (uint32_t child = parent->first_child; child; child = tree->nodes.items[child].next_sibling)
			FP_PUSH(&children, child);
		if (children.count < 2)
			continue;
		qsort_r(children.items, children.count, sizeof(uint32_t), compare_nodes, tree);
		parent->first_child = 0;
		while (children.count--) {
			tree->nodes.items[children.items[children.count]].next_sibling = parent->first_child;
			parent->first_child = children.items[children.count];
		}
	}
}

bool tree_walk_next(struct tree_walk *walk)
{
	const struct call_node *node = &walk->tree->nodes.items[walk->node];
	if (!walk->is_leaving && node->first_child) {
		walk->node = node->first_child;
		walk->depth++;
	} else if (!walk->is_leaving) {
		walk->is_leaving = true;
	} else if (node->next_sibling) {
		walk->node = node->next_sibling;
		walk->is_leaving = false;
	} else {
		walk->node = node->parent;
		walk->depth--;
	}
	return walk->node != 0;
}
