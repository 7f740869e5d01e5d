// The code that one process has mapped. A fork shares its parent's maps, and a change takes logarithmic time however
// many there are: it is a treap whose shared nodes are copied on writing.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/importer.h>

struct code_map {
	uint64_t start, last; // both inclusive, so that a map can reach the top of memory
	uint64_t offset;
	fp_module module;
};

struct map_node {
	struct code_map map;
	uint32_t below, above; // index + 1, or 0
	uint32_t priority;
};

// The nodes of any number of spaces.
typedef FP_ARRAY(struct map_node) map_pool;

struct address_space {
	uint32_t root;
	uint32_t last_shared; // its nodes up to this one may be other spaces' too
	uint32_t version;     // equal versions mean equal maps
};

// Replaces whatever `map` overlaps; one with no module only does that. False if nothing changed.
bool address_space_map(map_pool *pool, struct address_space *space, struct code_map map);
// Valid until the pool changes.
const struct code_map *address_space_find(const map_pool *pool, const struct address_space *space, uint64_t address);
struct address_space address_space_fork(const map_pool *pool, struct address_space *parent);
