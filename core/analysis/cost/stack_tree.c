// Builds the stack tree in a few passes over arrays, without hashing any stack.
//
// 1. Each cost gets a context node, for its values of the context keys (event, thread, CPU and so on).
// 2. For each context, each cost's stack is walked towards the root until it meets a stack that this context has
// already visited. The unvisited part becomes pending nodes.
// 3. Subtree sizes are summed backwards. A forward pass then gives each node its position in depth-first order.
// 4. Weights are added to the leaves and summed backwards. Meanwhile another thread labels the frames.
//
// For example, the stacks main>a>b (weight 3) and main>c (weight 2) in one context give the nodes root, context, main,
// a, b, c at positions 0 to 5. `main` has end 6 and total 5, and `a` has end 5 and total 3.
#include "analysis/cost/stack_tree.h"

#include "base/threads.h"

#define LOOK_AHEAD 12

// A pending node does not know its position in depth-first order yet. Its parent is always added before it.
struct pending_node {
	uint32_t parent;
	uint32_t content; // a location; for a context, its frame
	uint32_t size;    // of its subtree, and later the next free place in it
	uint32_t position;
};

// A visit remembers the pending node of a stack, for the context that reached the stack last.
struct visit {
	uint32_t context, added;
};

struct builder {
	const struct selection *selection;
	const struct profile *profile;
	key_set keys;
	struct stack_tree *tree;
	FP_ARRAY(struct pending_node) pending;
	struct visit *visits;
	FP_ARRAY(uint32_t) unvisited;
	struct fp_map contexts, context_by_label, cpus_and_tasks;
	bool *is_reached; // by location
};

static struct label keyed(struct label label, key_set keys)
{
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (!(keys & KEY_BIT(key)))
			label.values[key].number = 0;
	if (!(keys & KEY_BIT(KEY_FUNCTION)))
		label.range = (struct code_range){0};
	return label;
}

static uint32_t add_pending(struct builder *builder, uint32_t parent, uint32_t content)
{
	FP_PUSH(&builder->pending, (struct pending_node){parent, content, .size = 1});
	return (uint32_t)builder->pending.count - 1;
}

static uint32_t add_location(struct builder *builder, uint32_t parent, uint32_t location)
{
	builder->is_reached[location] = true;
	return add_pending(builder, parent, location);
}

// Returns one number for the cost's CPU and task.
static uint32_t cpu_and_task(struct builder *builder, const struct cost *cost)
{
	if (!(builder->keys & KEY_BIT(KEY_TASK)))
		return (uint32_t)cost->cpu;
	uint32_t *number = fp_map_at(&builder->cpus_and_tasks, (uint32_t)cost->cpu, cost->task);
	return *number ? *number : (*number = (uint32_t)builder->cpus_and_tasks.count);
}

struct label label_of_context(const struct selection *selection, const struct cost *cost, key_set keys)
{
	const struct profile *profile = selection->profile;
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
	label.values[KEY_TASK].text = fp_strings_text(&selection->tasks.names, cost->task);
	return keyed(label, keys);
}

static uint32_t add_context(struct builder *builder, const struct cost *cost)
{
	uint32_t *known = fp_map_at(&builder->contexts, fp_pair(cost->event, cost->thread), cpu_and_task(builder, cost));
	if (*known)
		return *known;
	struct label context = label_of_context(builder->selection, cost, builder->keys);
	uint32_t label = labels_add(&builder->tree->labels, &context),
			 *added = fp_map_at(&builder->context_by_label, label, 0);
	if (!*added) {
		*added = add_pending(builder, 0, (uint32_t)builder->tree->label_of_frame.count);
		FP_PUSH(&builder->tree->label_of_frame, label);
	}
	return *known = *added;
}

static uint32_t add_stack(struct builder *builder, uint32_t context, uint32_t stack)
{
	const struct stack *stacks = builder->profile->stacks.items;
	if (!stack && builder->visits[0].context != context)
		builder->visits[0] = (struct visit){context, add_location(builder, context, 0)};
	if (!stack)
		return builder->visits[0].added;
	for (; stack && builder->visits[stack].context != context; stack = stacks[stack].parent)
		FP_PUSH(&builder->unvisited, stack);
	uint32_t added = stack ? builder->visits[stack].added : context;
	while (builder->unvisited.count) {
		stack = builder->unvisited.items[--builder->unvisited.count];
		added = add_location(builder, added, stacks[stack].location);
		builder->visits[stack] = (struct visit){context, added};
	}
	return added;
}

// Adds the stacks one context at a time, so that a shared prefix is walked once per context.
static void add_stacks(struct builder *builder, const struct selection *selection)
{
	uint32_t *pending_of_cost = builder->tree->node_of_cost;
	FP_AUTO_FREE uint32_t *first_of_context = fp_alloc(builder->pending.count, sizeof(uint32_t));
	FP_AUTO_FREE uint32_t *next_of_cost = fp_alloc(selection->costs.count, sizeof(uint32_t));
	builder->visits = fp_alloc(builder->profile->stacks.count, sizeof(struct visit));
	for (uint32_t cost = (uint32_t)selection->costs.count; cost--;) {
		next_of_cost[cost] = first_of_context[pending_of_cost[cost]];
		first_of_context[pending_of_cost[cost]] = cost + 1;
	}
	for (uint32_t context = 1, end = (uint32_t)builder->pending.count; context < end; context++)
		for (uint32_t at = first_of_context[context]; at; at = next_of_cost[at - 1])
			pending_of_cost[at - 1] = add_stack(builder, context, selection->costs.items[at - 1].stack);
	free(builder->visits);
}

struct label label_of_frame(const struct profile *profile, const struct location *location, uint32_t depth,
							key_set keys)
{
	const struct frame *frame = frames_of(profile, location) + depth;
	const struct module *module = &profile->modules.items[location->module];
	struct label label = {.range = frame->range, .is_truncation_mark = location->kind == FP_AT_CUT};
	bool is_shared = module->shared_name && (keys & KEY_BIT(KEY_FUNCTION));
	label.values[KEY_MODULE].text = is_shared ? module->shared_name : module->path;
	label.values[KEY_FUNCTION].text = frame->function;
	label.values[KEY_FILE].text = frame->file;
	label.values[KEY_LINE].number = frame->line ? frame->line + 1ULL : 0;
	label.values[KEY_BUILD].number = location->module ? location->module + 1ULL : 0;
	return keyed(label, keys);
}

static void label_frames(struct builder *builder, const struct location *location)
{
	for (uint32_t depth = 0; depth < location->frame_count; depth++) {
		struct label label = label_of_frame(builder->profile, location, depth, builder->keys);
		builder->tree->label_of_frame.items[location->first_frame + depth] = labels_add(&builder->tree->labels, &label);
	}
}

static void lay_out(struct builder *builder)
{
	struct stack_tree *tree = builder->tree;
	struct pending_node *pending = builder->pending.items;
	for (size_t i = builder->pending.count; --i;)
		pending[pending[i].parent].size += pending[i].size;
	tree->nodes.count = tree->nodes.capacity = builder->pending.count;
	tree->nodes.items = fp_realloc(NULL, tree->nodes.count, sizeof(struct stack_node));
	tree->nodes.items[0] = (struct stack_node){.end = pending[0].size};
	pending[0].size = 1;
	for (struct pending_node *added = pending + 1; added < pending + builder->pending.count; added++) {
		if (added + LOOK_AHEAD < pending + builder->pending.count)
			__builtin_prefetch(&pending[added[LOOK_AHEAD].parent], 1);
		struct pending_node *parent = &pending[added->parent];
		added->position = parent->size;
		parent->size += added->size;
		struct stack_node node = {parent->position, added->position + added->size, added->content, 1};
		added->size = added->position + 1;
		if (added->parent) {
			const struct location *location = &builder->profile->locations.items[added->content];
			node.first_frame = location->first_frame;
			node.frame_count = location->frame_count;
		}
		tree->nodes.items[added->position] = node;
	}
}

static void add_weights(struct builder *builder, const struct selection *selection)
{
	struct stack_tree *tree = builder->tree;
	for (size_t i = 0; i < selection->costs.count; i++)
		tree->node_of_cost[i] = builder->pending.items[tree->node_of_cost[i]].position;
	for (size_t i = 0; i < selection->costs.count; i++) {
		if (i + LOOK_AHEAD < selection->costs.count)
			__builtin_prefetch(&tree->nodes.items[tree->node_of_cost[i + LOOK_AHEAD]].self, 1);
		tree->nodes.items[tree->node_of_cost[i]].self += selection->costs.items[i].weight;
		tree->nodes.items[tree->node_of_cost[i]].self_samples += selection->costs.items[i].samples;
	}
	for (size_t i = tree->nodes.count; --i;) {
		struct stack_node *node = &tree->nodes.items[i], *parent = &tree->nodes.items[node->parent];
		node->total += node->self;
		node->total_samples += node->self_samples;
		parent->total += node->total;
		parent->total_samples += node->total_samples;
	}
}

// Layout and labelling share no data, so they run in parallel.
static void finish_part(void *context, size_t part)
{
	struct builder *builder = context;
	if (part == 0) {
		lay_out(builder);
		add_weights(builder, builder->selection);
		return;
	}
	for (size_t id = 0; id < builder->profile->locations.count; id++)
		if (builder->is_reached[id])
			label_frames(builder, &builder->profile->locations.items[id]);
}

void stack_tree_build(const struct selection *selection, key_set keys, struct stack_tree *tree)
{
	*tree = (struct stack_tree){.node_of_cost = fp_alloc(selection->costs.count, sizeof(uint32_t))};
	FP_AUTO_FREE bool *is_reached = fp_alloc(selection->profile->locations.count, sizeof(bool));
	struct builder builder = {selection, selection->profile, keys, tree, .is_reached = is_reached};
	FP_RESIZE(&tree->label_of_frame, selection->profile->frames.count);
	labels_add(&tree->labels, &(struct label){0});
	builder.pending.items = fp_array_reserve(NULL, &builder.pending.capacity, selection->profile->stacks.count + 1,
											 sizeof(struct pending_node));
	add_pending(&builder, 0, 0);
	for (size_t i = 0; i < selection->costs.count; i++)
		tree->node_of_cost[i] = add_context(&builder, &selection->costs.items[i]);
	if (keys & ~CONTEXT_KEYS)
		add_stacks(&builder, selection);
	parallel_for(2, finish_part, &builder);
	fp_map_deinit(&builder.contexts);
	fp_map_deinit(&builder.context_by_label);
	fp_map_deinit(&builder.cpus_and_tasks);
	FP_ARRAY_FREE(&builder.unvisited);
	FP_ARRAY_FREE(&builder.pending);
}

void stack_tree_deinit(struct stack_tree *tree)
{
	FP_ARRAY_FREE(&tree->nodes);
	FP_ARRAY_FREE(&tree->label_of_frame);
	labels_deinit(&tree->labels);
	free(FP_MOVE(tree->node_of_cost));
}
