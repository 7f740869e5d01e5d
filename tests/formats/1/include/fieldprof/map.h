// Hash tables for interning: integer keys to ids, and strings to ids. Zeroed ones are empty; id 0 means absent.
#ifndef FIELDPROF_MAP_H
#define FIELDPROF_MAP_H

#include <fieldprof/array.h>

#include <stdint.h>

struct fp_map_slot {
	uint64_t key;
	uint32_t subkey;
	uint32_t value;
};

struct fp_map {
	struct fp_map_slot *slots;
	size_t count, capacity;
};

uint32_t fp_map_get(const struct fp_map *map, uint64_t key, uint32_t subkey);
// The value's place, valid until the next call. If it holds 0 the key is new, and the caller must store another value.
uint32_t *fp_map_at(struct fp_map *map, uint64_t key, uint32_t subkey) __attribute__((returns_nonnull));
void fp_map_deinit(struct fp_map *map);

static inline uint64_t fp_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

// Owns one copy of each distinct string. Ids count from 1, in order of arrival.
struct fp_strings {
	struct fp_map by_hash;
	FP_ARRAY(char *) texts;
};

uint32_t fp_strings_add(struct fp_strings *strings, const char *text, size_t length);
// NULL gives 0.
uint32_t fp_strings_id(struct fp_strings *strings, const char *text);
uint32_t fp_strings_find(const struct fp_strings *strings, const char *text);
// 0 gives NULL.
const char *fp_strings_text(const struct fp_strings *strings, uint32_t id);
// The table's copy: equal strings give equal pointers, valid until deinit. NULL stays NULL.
const char *fp_intern(struct fp_strings *strings, const char *text);
const char *fp_intern_format(struct fp_strings *strings, const char *format, ...) FP_PRINTF(2);
void fp_strings_deinit(struct fp_strings *strings);

#endif
