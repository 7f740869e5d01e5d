#include "index/address_space.h"

bool address_space_map(struct address_space *space, struct code_map map)
{
	size_t first = FP_UPPER_BOUND(&space->maps, start, map.start), end = FP_UPPER_BOUND(&space->maps, start, map.last);
	if (first && space->maps.items[first - 1].last >= map.start)
		first--;
	if (first == end && !map.module)
		return false;

	struct code_map pieces[3];
	size_t count = 0;
	if (first < end && space->maps.items[first].start < map.start) {
		pieces[count] = space->maps.items[first];
		pieces[count++].last = map.start - 1;
	}
	if (map.module)
		pieces[count++] = map;
	if (first < end && space->maps.items[end - 1].last > map.last) {
		struct code_map *upper = &pieces[count++];
		*upper = space->maps.items[end - 1];
		upper->offset += map.last + 1 - upper->start;
		upper->start = map.last + 1;
	}

	size_t after = space->maps.count - end, total = first + count + after;
	FP_RESIZE(&space->maps, FP_MAX(total, space->maps.count));
	memmove(&space->maps.items[first + count], &space->maps.items[end], after * sizeof(map));
	memcpy(&space->maps.items[first], pieces, count * sizeof(map));
	space->maps.count = total;
	return true;
}

const struct code_map *address_space_find(const struct address_space *space, uint64_t address)
{
	size_t before = FP_UPPER_BOUND(&space->maps, start, address);
	return before && space->maps.items[before - 1].last >= address ? &space->maps.items[before - 1] : NULL;
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
	to->maps.count = 0;
	FP_EACH (map, &from->maps)
		FP_PUSH(&to->maps, *map);
	to->version = from->version;
}
