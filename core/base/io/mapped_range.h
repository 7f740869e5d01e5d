// Turns the SIGBUS of a mapped file that has shrunk, or whose disk fails, into a message and exit status 2.
#pragma once

#include <stddef.h>

struct mapped_range *mapped_range_watch(void *base, size_t length, const char *name);
// The pages are read from the file again when they are next touched.
void mapped_range_drop_pages(const struct mapped_range *range);
void mapped_range_unmap(struct mapped_range *range);
