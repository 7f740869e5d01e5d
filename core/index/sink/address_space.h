// An address space is the code that one process has mapped. It is a treap with copy-on-write nodes, so a fork shares
// its parent's maps, and a change takes logarithmic time.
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

// A pool holds the nodes of any number of address spaces.
typedef FP_ARRAY(struct map_node) map_pool;

struct address_space {
	uint32_t root;
	uint32_t last_shared; // its nodes up to this one may be other spaces' too
	uint32_t version;     // equal versions mean equal maps
};

// Adds a map in place of whatever it overlaps. A map with no module only removes. Returns false if nothing changed.
bool address_space_map(map_pool *pool, struct address_space *space, struct code_map map);
// The result is valid until the pool changes.
const struct code_map *address_space_find(const map_pool *pool, const struct address_space *space, uint64_t address);
struct address_space address_space_fork(const map_pool *pool, struct address_space *parent);
