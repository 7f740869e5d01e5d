// Implements the open-addressing hash map and the string table.
#include "base/map.h"

#include <string.h>
#include <sys/auxv.h>

// The seed differs from run to run, so that no input can be built to collide. Nothing may depend on the order of slots.
static uint64_t seed;

__attribute__((constructor)) static void choose_seed(void)
{
	memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof(seed));
}

static inline uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15U;
	value = (value ^ value >> 29) * 0xd6e8feb86659fd93U;
	return value ^ value >> 32;
}

static inline size_t first_slot(const struct fp_map *map, uint64_t key, uint32_t subkey)
{
	return mix((key ^ seed) + subkey * (seed | 1)) & (map->capacity - 1);
}

static inline struct fp_map_slot *slot_for(const struct fp_map *map, uint64_t key, uint32_t subkey)
{
	for (size_t at = first_slot(map, key, subkey);; at = (at + 1) & (map->capacity - 1)) {
		struct fp_map_slot *slot = &map->slots[at];
		if (!slot->value || (slot->key == key && slot->subkey == subkey))
			return slot;
	}
}

static void grow(struct fp_map *map)
{
	struct fp_map old = *map;
	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->slots = fp_alloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*slot_for(map, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
	free(old.slots);
}

void map_prefetch(const struct fp_map *map, uint64_t key, uint32_t subkey)
{
	if (!map->capacity)
		return;
	// A search often runs on into the next line of the cache.
	size_t at = first_slot(map, key, subkey);
	__builtin_prefetch(&map->slots[at]);
	__builtin_prefetch(&map->slots[(at + 2) & (map->capacity - 1)]);
}

uint32_t fp_map_get(const struct fp_map *map, uint64_t key, uint32_t subkey)
{
	return map->capacity ? slot_for(map, key, subkey)->value : 0;
}

uint32_t *fp_map_at(struct fp_map *map, uint64_t key, uint32_t subkey)
{
	if (map->count * 3 >= map->capacity * 2)
		grow(map);
	struct fp_map_slot *slot = slot_for(map, key, subkey);
	if (!slot->value) {
		slot->key = key;
		slot->subkey = subkey;
		map->count++;
	}
	return &slot->value;
}

void fp_map_deinit(struct fp_map *map)
{
	free(map->slots);
	*map = (struct fp_map){0};
}

static uint64_t hash_text(const char *text, size_t length)
{
	uint64_t hash = seed ^ length;
	uint64_t word;
	// A copy of a constant size is one load.
	for (; length >= sizeof(word); text += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = mix(hash ^ word);
	}
	for (word = 0; length--;)
		word = word << 8 | (uint8_t)text[length];
	return mix(hash ^ word);
}

// Strings that share a hash take successive subkeys. Returns the id, or 0 with the first free subkey.
static uint32_t find_text(const struct fp_strings *strings, const char *text, size_t length, uint64_t hash,
						  uint32_t *subkey)
{
	for (*subkey = 0;; ++*subkey) {
		uint32_t id = fp_map_get(&strings->by_hash, hash, *subkey);
		const char *known = fp_strings_text(strings, id);
		if (!known || (strncmp(known, text, length) == 0 && !known[length]))
			return id;
	}
}

uint32_t fp_strings_add(struct fp_strings *strings, const char *text, size_t length)
{
	text = length ? text : "";
	length = strnlen(text, length);
	uint64_t hash = hash_text(text, length);
	uint32_t subkey;
	uint32_t id = find_text(strings, text, length, hash, &subkey);
	if (id)
		return id;
	FP_PUSH(&strings->texts, fp_strndup(text, length));
	return *fp_map_at(&strings->by_hash, hash, subkey) = (uint32_t)strings->texts.count;
}

uint32_t fp_strings_id(struct fp_strings *strings, const char *text)
{
	return text ? fp_strings_add(strings, text, strlen(text)) : 0;
}

uint32_t fp_strings_find(const struct fp_strings *strings, const char *text)
{
	uint32_t subkey;
	return text ? find_text(strings, text, strlen(text), hash_text(text, strlen(text)), &subkey) : 0;
}

const char *fp_strings_text(const struct fp_strings *strings, uint32_t id)
{
	return id && id <= strings->texts.count ? strings->texts.items[id - 1] : NULL;
}

const char *fp_intern(struct fp_strings *strings, const char *text)
{
	return fp_strings_text(strings, fp_strings_id(strings, text));
}

const char *fp_intern_format(struct fp_strings *strings, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = fp_vformat(format, arguments);
	va_end(arguments);
	const char *kept = fp_intern(strings, text);
	free(text);
	return kept;
}

void fp_strings_deinit(struct fp_strings *strings)
{
	FP_EACH (text, &strings->texts)
		free(*text);
	FP_ARRAY_FREE(&strings->texts);
	fp_map_deinit(&strings->by_hash);
}
