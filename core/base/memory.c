// Implements allocation that ends the program on failure, and array growth.
#include "base/memory.h"

#include <fieldprof/array.h>

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define HUGE_PAGE (2 << 20)
#define LARGEST_ON_HEAP (16 << 20)
#define HEAP_STEP (64 << 20)

static void *present(void *memory)
{
	if (!memory) {
		fputs("fieldprof: out of memory\n", stderr);
		exit(2);
	}
	return memory;
}

void *on_huge_pages(void *memory, size_t size)
{
	size_t lead = (uintptr_t)memory % PAGE;
	if (memory && size >= HUGE_PAGE)
		madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
	return memory;
}

void heap_prefer_huge_pages(void)
{
	char *start = sbrk(0);
	mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
	mallopt(M_TOP_PAD, HEAP_STEP);
	void *volatile extends_heap = malloc(HUGE_PAGE);
	on_huge_pages(start, (size_t)((char *)sbrk(0) - start));
	free(extends_heap);
}

void *fp_alloc(size_t count, size_t size)
{
	return on_huge_pages(present(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *fp_realloc(void *memory, size_t count, size_t size)
{
	return on_huge_pages(present(reallocarray(memory, count ? count : 1, size ? size : 1)), count * size);
}

char *fp_strdup(const char *text)
{
	return text ? present(strdup(text)) : NULL;
}

char *fp_strndup(const char *text, size_t length)
{
	return present(strndup(length ? text : "", length));
}

char *fp_vformat(const char *format, va_list arguments)
{
	char *text = NULL;
	return present(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *fp_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = fp_vformat(format, arguments);
	va_end(arguments);
	return text;
}

void *fp_array_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (items && wanted <= *capacity)
		return items;
	*capacity = FP_MAX(wanted, *capacity * 2 + 8);
	return fp_realloc(items, *capacity, item_size);
}

void *fp_array_resize(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
	char *grown = fp_array_reserve(items, capacity, wanted, item_size);
	if (wanted > *count)
		memset(grown + *count * item_size, 0, (wanted - *count) * item_size);
	*count = wanted;
	return grown;
}
