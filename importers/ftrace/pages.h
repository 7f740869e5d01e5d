// Reads the pages of ftrace's ring buffer, as tracefs and trace.dat hold them.
#pragma once

#include "common/tracepoints/formats.h"
#include "common/tracepoints/scheduler.h"
#include "compression.h"

struct page_layout {
	uint32_t size, data_offset;
	unsigned word_size; // of the kernel's long
	bool big_endian;
};

// Fills in all but the byte order, from the text of `header_page`.
struct fp_error *read_page_layout(struct fp_bytes header_page, struct page_layout *layout);
// Returns whether the page that `bytes` begin with says that it holds no more than it has room for.
bool page_is_plausible(const struct page_layout *layout, struct fp_bytes bytes);

// The pages of one CPU, in a mapped file.
struct cpu_pages {
	int32_t cpu;
	struct fp_bytes bytes; // if they are compressed: a count of blocks, and the blocks
	bool is_cut;           // more should follow
};

struct ring {
	struct page_layout layout;
	enum compression compression;
	const struct event_formats *formats;
	struct fp_bytes kallsyms;
	FP_ARRAY(struct cpu_pages) cpus;
};

// Gives the scheduler the events of all CPUs, in time order.
void read_ring(const struct ring *ring, struct scheduler *scheduler);
