// A growable array of any type. A zeroed one is empty.
#ifndef FIELDPROF_ARRAY_H
#define FIELDPROF_ARRAY_H

#include <fieldprof/memory.h>

#define FP_ARRAY(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}

// Returns `items` with room for `wanted` elements.
void *fp_array_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size) __attribute__((returns_nonnull));
// As fp_array_reserve, and sets `count`, zeroing the elements that this adds.
void *fp_array_resize(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
	__attribute__((returns_nonnull));

// Appends a value, which is evaluated before the array moves, and yields its address.
#define FP_PUSH(array, ...) \
	({ \
		__auto_type fp_into = (array); \
		__typeof__(*fp_into->items) fp_item = (__VA_ARGS__); \
		if (fp_into->count >= fp_into->capacity || !fp_into->items) \
			fp_into->items = \
				fp_array_reserve(fp_into->items, &fp_into->capacity, fp_into->count + 1, sizeof(fp_item)); \
		fp_into->items[fp_into->count] = fp_item; \
		&fp_into->items[fp_into->count++]; \
	})

#define FP_RESIZE(array, wanted) \
	((array)->items = \
		 fp_array_resize((array)->items, &(array)->count, &(array)->capacity, (wanted), sizeof(*(array)->items)))

#define FP_LAST(array) (&(array)->items[(array)->count - 1])

// `item` points at each element in turn. The array must not grow meanwhile.
#define FP_EACH(item, array) \
	for (__typeof__(*(array)->items) *item = (array)->items; item && item < (array)->items + (array)->count; item++)

#define FP_SORT(array, compare) \
	((array)->count ? qsort((array)->items, (array)->count, sizeof(*(array)->items), (compare)) : (void)0)

// In an array sorted by `field`: the number of elements whose field is at most `key`.
#define FP_UPPER_BOUND(array, field, key) \
	({ \
		size_t fp_low = 0, fp_high = (array)->count; \
		while (fp_low < fp_high) { \
			size_t fp_middle = fp_low + (fp_high - fp_low) / 2; \
			if ((array)->items[fp_middle].field <= (key)) \
				fp_low = fp_middle + 1; \
			else \
				fp_high = fp_middle; \
		} \
		fp_low; \
	})

#define FP_ARRAY_FREE(array) (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

// For a local array: `items` is the first member.
#define FP_AUTO_ARRAY(type) FP_AUTO_FREE FP_ARRAY(type)

#endif
