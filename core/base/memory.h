// Asks for huge pages, which speed up large hash tables and large buffers.
#pragma once

#include <stddef.h>

// Call once, before any thread starts. Page faults would otherwise be a quarter of a report's time.
void heap_prefer_huge_pages(void);
// Returns `memory`, which may be NULL. fp_alloc and fp_realloc do this themselves.
void *on_huge_pages(void *memory, size_t size);
