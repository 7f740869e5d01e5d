// Plugins have these structs compiled in, and none starts with its size, so their layouts can never change.
// tests/e2e/test_abi.py also compares every struct with the released headers.
#include <fieldprof/importer.h>
#include <fieldprof/map.h>

#define WORD sizeof(void *)
#define ALIGNED(size) (((size) + WORD - 1) / WORD * WORD)
// Checks the offset of the last field and the size of the whole.
#define FROZEN(type, last, offset, size) \
	_Static_assert(offsetof(struct type, last) == (offset) && sizeof(struct type) == (size), #type " is frozen")

FROZEN(fp_bytes, size, WORD, 2 * WORD);
FROZEN(fp_cursor, overrun, 2 * WORD + 1, 3 * WORD);
FROZEN(fp_map_slot, value, 12, 16);
FROZEN(fp_map, capacity, 2 * WORD, 3 * WORD);
FROZEN(fp_strings, texts, 3 * WORD, 6 * WORD);
FROZEN(fp_name, line, 2 * WORD, 3 * WORD);
FROZEN(fp_finding_stack, stack, WORD, 2 * WORD);
FROZEN(fp_finding_kind, summary, ALIGNED(WORD + 12) + WORD, ALIGNED(WORD + 12) + 2 * WORD);
FROZEN(fp_allocation, bytes, _Alignof(uint64_t), _Alignof(uint64_t) + 8);
FROZEN(fp_registers, slots, 24, 24 + 33 * 8);
