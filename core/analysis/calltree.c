#include "analysis/calltree.h"

// Which node a stack was, in the context that was last at it.
struct placement {
	uint32_t context, node;
};

struct builder {
	const struct profile *profile;
	key_set keys;
	struct calltree *tree;
	struct fp_map children;
	uint32_t *label_of_frame; // index + 1
	struct placement *placements;
	FP_ARRAY(uint32_t) unplaced;
	struct fp_map context_nodes, cpus_and_tasks;
	const struct fp_strings *task_names;
};

static uint32_t keyed_label(struct builder *builder, struct label *label)
{
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (!(builder->keys & KEY_BIT(key)))
			label->values[key].number = 0;
	return labels_add(&builder->tree->labels, label);
}

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t label, bool is_inlined)
{
	struct calltree *tree = builder->tree;
	uint32_t *child = fp_map_at(&builder->children, parent, label);
	if (!*child) {
		*child = (uint32_t)tree->nodes.count;
		FP_PUSH(&tree->nodes, (struct call_node){.parent = parent,
												 .next_sibling = tree->nodes.items[parent].first_child,
												 .label = label,
												 .is_inlined = is_inlined});
		tree->nodes.items[parent].first_child = *child;
	} else if (!is_inlined) {
		tree->nodes.items[*child].is_inlined = false;
	}
	return *child;
}

// One number for the cost's CPU and task.
static uint32_t cpu_and_task(struct builder *builder, const struct cost *cost)
{
	if (!(builder->keys & KEY_BIT(KEY_TASK)))
		return (uint32_t)cost->cpu;
	uint32_t *number = fp_map_at(&builder->cpus_and_tasks, (uint32_t)cost->cpu, cost->task);
	return *number ? *number : (*number = (uint32_t)builder->cpus_and_tasks.count);
}

static uint32_t context_node(struct builder *builder, const struct cost *cost)
{
	const struct profile *profile = builder->profile;
	uint32_t *node =
		fp_map_at(&builder->context_nodes, fp_pair(cost->event, cost->thread), cpu_and_task(builder, cost));
	if (*node)
		return *node;
	const struct event *event = &profile->events.items[cost->event];
	const struct thread *thread = &profile->threads.items[cost->thread];
	struct label label = {0};
	label.values[KEY_EVENT].text = event->name;
	label.values[KEY_RUN].number = event->run + 1ULL;
	label.values[KEY_BOARD].text = profile->runs.items[event->run].board;
	label.values[KEY_RELEASE].text = profile->runs.items[event->run].release;
	label.values[KEY_PID].number = (uint32_t)thread->pid + 1U;
	label.values[KEY_PROCESS].text = thread->process;
	label.values[KEY_TID].number = (uint32_t)thread->tid + 1U;
	label.values[KEY_THREAD].text = thread->name;
	label.values[KEY_CPU].number = (uint32_t)cost->cpu + 1U;
	label.values[KEY_TASK].text = fp_strings_text(builder->task_names, cost->task);
	return *node = child_of(builder, 0, keyed_label(builder, &label), false);
}

static uint32_t frame_label(struct builder *builder, const struct location *location, uint32_t index)
{
	if (!builder->label_of_frame[index]) {
		const struct frame *frame = &builder->profile->frames.items[index];
		struct label label = {.is_cut_mark = location->kind == FP_AT_CUT};
		label.values[KEY_MODULE].text = builder->profile->modules.items[location->module].path;
		label.values[KEY_FUNCTION].text = frame->function;
		label.values[KEY_FILE].text = frame->file;
		label.values[KEY_LINE].number = frame->line ? frame->line + 1ULL : 0;
		label.values[KEY_BUILD].number = location->module ? location->module + 1ULL : 0;
		builder->label_of_frame[index] = keyed_label(builder, &label) + 1;
	}
	return builder->label_of_frame[index] - 1;
}

static uint32_t push_location(struct builder *builder, uint32_t node, const struct location *location)
{
	for (uint32_t depth = location->frame_count; depth--;)
		node = child_of(builder, node, frame_label(builder, location, location->first_frame + depth),
						depth + 1 < location->frame_count);
	return node;
}

static uint32_t place_stack(struct builder *builder, uint32_t context, uint32_t stack)
{
	const struct profile *profile = builder->profile;
	if (!stack)
		return push_location(builder, context, &profile->locations.items[0]);
	for (; stack && builder->placements[stack].context != context; stack = profile->stacks.items[stack].parent)
		FP_PUSH(&builder->unplaced, stack);
	uint32_t node = stack ? builder->placements[stack].node : context;
	while (builder->unplaced.count) {
		stack = builder->unplaced.items[--builder->unplaced.count];
		node = push_location(builder, node, leaf_of(profile, stack));
		builder->placements[stack] = (struct placement){context, node};
	}
	return node;
}

// One context at a time, so that each stack is walked once for it.
static void place_costs(struct builder *builder, const struct selection *selection)
{
	struct calltree *tree = builder->tree;
	FP_AUTO_FREE uint32_t *first_of_context = fp_alloc(tree->nodes.count, sizeof(uint32_t));
	FP_AUTO_FREE uint32_t *next_of_cost = fp_alloc(selection->costs.count, sizeof(uint32_t));
	for (uint32_t cost = (uint32_t)selection->costs.count; cost--;) {
		next_of_cost[cost] = first_of_context[tree->node_of_cost[cost]];
		first_of_context[tree->node_of_cost[cost]] = cost + 1;
	}
	for (uint32_t context = 1, end = (uint32_t)tree->nodes.count; context < end; context++)
		for (uint32_t at = first_of_context[context]; at; at = next_of_cost[at - 1])
			tree->node_of_cost[at - 1] = place_stack(builder, context, selection->costs.items[at - 1].stack);
}

void calltree_build(const struct selection *selection, key_set keys, struct calltree *tree)
{
	const struct profile *profile = selection->profile;
	*tree = (struct calltree){.node_of_cost = fp_alloc(selection->costs.count, sizeof(uint32_t))};
	struct builder builder = {
		.profile = profile,
		.keys = keys,
		.tree = tree,
		.task_names = &selection->tasks.names,
		.label_of_frame = fp_alloc(profile->frames.count, sizeof(uint32_t)),
		.placements = fp_alloc(profile->stacks.count, sizeof(struct placement)),
	};
	FP_PUSH(&tree->nodes, (struct call_node){.label = labels_add(&tree->labels, &(struct label){0})});
	for (size_t i = 0; i < selection->costs.count; i++)
		tree->node_of_cost[i] = context_node(&builder, &selection->costs.items[i]);
	if (keys & ~CONTEXT_KEYS)
		place_costs(&builder, selection);

	for (size_t i = 0; i < selection->costs.count; i++) {
		tree->nodes.items[tree->node_of_cost[i]].self += selection->costs.items[i].weight;
		tree->nodes.items[tree->node_of_cost[i]].self_samples += selection->costs.items[i].samples;
	}
	for (size_t i = tree->nodes.count; --i;) {
		struct call_node *node = &tree->nodes.items[i], *parent = &tree->nodes.items[node->parent];
		node->total += node->self;
		node->total_samples += node->self_samples;
		parent->total += node->total;
		parent->total_samples += node->total_samples;
	}
	fp_map_deinit(&builder.children);
	fp_map_deinit(&builder.context_nodes);
	fp_map_deinit(&builder.cpus_and_tasks);
	FP_ARRAY_FREE(&builder.unplaced);
	free(builder.label_of_frame);
	free(builder.placements);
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
