// Implements the treap of maps by splitting and joining.
#include "index/sink/address_space.h"

struct edit {
	map_pool *pool;
	uint32_t last_shared;
};

struct halves {
	uint32_t below, rest;
};

#define NODE(edit, id) ((edit).pool->items[(id)-1])

static uint32_t add_node(struct edit edit, struct map_node node)
{
	FP_PUSH(edit.pool, node);
	return (uint32_t)edit.pool->count;
}

static uint32_t writable(struct edit edit, uint32_t id)
{
	return id > edit.last_shared ? id : add_node(edit, NODE(edit, id));
}

// The pool's address seeds the priorities, so that no input can force an unbalanced tree.
static uint32_t add_map(struct edit edit, struct code_map map)
{
	uint64_t chance = ((uintptr_t)edit.pool + edit.pool->count) * 0x9e3779b97f4a7c15U;
	chance = (chance ^ chance >> 29) * 0xd6e8feb86659fd93U;
	return add_node(edit, (struct map_node){map, .priority = (uint32_t)(chance >> 32)});
}

static struct halves split(struct edit edit, uint32_t id, uint64_t start)
{
	if (!id)
		return (struct halves){0};
	id = writable(edit, id);
	bool is_below = NODE(edit, id).map.start < start;
	struct halves inner = split(edit, is_below ? NODE(edit, id).above : NODE(edit, id).below, start);
	if (is_below)
		NODE(edit, id).above = inner.below;
	else
		NODE(edit, id).below = inner.rest;
	return is_below ? (struct halves){id, inner.rest} : (struct halves){inner.below, id};
}

static uint32_t join(struct edit edit, uint32_t low, uint32_t high)
{
	if (!low || !high)
		return low ? low : high;
	bool is_low_on_top = NODE(edit, low).priority > NODE(edit, high).priority;
	uint32_t top = writable(edit, is_low_on_top ? low : high);
	uint32_t child = is_low_on_top ? join(edit, NODE(edit, top).above, high) : join(edit, low, NODE(edit, top).below);
	*(is_low_on_top ? &NODE(edit, top).above : &NODE(edit, top).below) = child;
	return top;
}

// Returns the last map that starts at or before `address`.
static const struct code_map *find_floor(const map_pool *pool, uint32_t id, uint64_t address)
{
	const struct code_map *floor = NULL;
	while (id) {
		const struct map_node *node = &pool->items[id - 1];
		floor = node->map.start <= address ? &node->map : floor;
		id = node->map.start <= address ? node->above : node->below;
	}
	return floor;
}

const struct code_map *address_space_find(const map_pool *pool, const struct address_space *space, uint64_t address)
{
	const struct code_map *map = find_floor(pool, space->root, address);
	return map && map->last >= address ? map : NULL;
}

bool address_space_map(map_pool *pool, struct address_space *space, struct code_map map)
{
	const struct code_map *lowest = address_space_find(pool, space, map.start);
	const struct code_map *highest = find_floor(pool, space->root, map.last);
	if (!map.module && (!highest || highest->last < map.start))
		return false;

	// The pieces are the remainder of the overlapped map below, the new map, and the remainder above.
	struct code_map pieces[3] = {{0}, map, {0}};
	if (lowest && lowest->start < map.start)
		pieces[0] = (struct code_map){lowest->start, map.start - 1, lowest->offset, lowest->module};
	if (highest && highest->last > map.last)
		pieces[2] = (struct code_map){map.last + 1, highest->last, highest->offset + (map.last + 1 - highest->start),
									  highest->module};

	struct edit edit = {pool, space->last_shared};
	struct halves halves = split(edit, space->root, lowest ? lowest->start : map.start);
	uint32_t root = halves.below, above = map.last < UINT64_MAX ? split(edit, halves.rest, map.last + 1).rest : 0;
	for (size_t i = 0; i < FP_COUNT(pieces); i++)
		if (pieces[i].module)
			root = join(edit, root, add_map(edit, pieces[i]));
	space->root = join(edit, root, above);
	return true;
}

struct address_space address_space_fork(const map_pool *pool, struct address_space *parent)
{
	parent->last_shared = (uint32_t)pool->count;
	return *parent;
}
