// Follows the heap through its allocations and frees: each site's totals, the peak, and snapshots over time.
// A site is one distinct stack that allocates.
#pragma once

#include "heaptrack/live_blocks.h"

#include <fieldprof/array.h>
#include <fieldprof/importer.h>

struct usage {
	uint64_t bytes, blocks;
};

struct site {
	struct usage live, at_peak;
	uint64_t peak_number; // if this is not the history's, the site has not changed since the peak
	uint64_t allocations, allocated_bytes, temporary;
	uint32_t trace;
	fp_stack stack;
};

struct moment {
	uint64_t time, bytes;
	FP_ARRAY(struct fp_allocation) allocations; // until they are reported, each `stack` is the index of a site
};

// A zeroed one is empty. Times are in milliseconds.
struct history {
	FP_ARRAY(struct site) sites;
	uint64_t time, bytes;
	uint64_t earlier_times[2]; // the latest first
	uint64_t peak_time, peak_bytes, peak_number;
	bool is_peak_new;    // it came after the last time stamp; like all else, it is dated by the next
	struct block latest; // the last allocation, if nothing was freed since
	bool has_latest;
	FP_ARRAY(struct moment) moments;
	uint64_t interval, next_time, random;
};

// A site's share of the peak is copied only when the site next changes, so a new peak costs nothing.
static inline struct site *site_to_change(struct history *history, uint32_t index)
{
	struct site *site = &history->sites.items[index];
	if (site->peak_number != history->peak_number) {
		site->peak_number = history->peak_number;
		site->at_peak = site->live;
	}
	return site;
}

static inline void history_allocate(struct history *history, struct block block)
{
	struct site *site = site_to_change(history, block.site);
	site->allocations++;
	site->allocated_bytes += block.size;
	site->live.blocks++;
	site->live.bytes += block.size;
	history->bytes += block.size;
	history->latest = block;
	history->has_latest = true;
	if (history->bytes > history->peak_bytes) {
		history->peak_bytes = history->bytes;
		history->peak_time = history->time;
		history->is_peak_new = true;
		history->peak_number++;
	}
}

// Returns false if the site holds no such block. As in heaptrack's own reports, an allocation is temporary if the very
// next event frees a block of its size and stack.
static inline bool history_free(struct history *history, struct block block)
{
	struct site *site = site_to_change(history, block.site);
	if (!site->live.blocks || site->live.bytes < block.size)
		return false;
	site->temporary += history->has_latest && history->latest.site == block.site && history->latest.size == block.size;
	site->live.blocks--;
	site->live.bytes -= block.size;
	history->bytes -= block.size;
	history->has_latest = false;
	return true;
}

void history_set_time(struct history *history, uint64_t time);
// Adds the events, their samples and the snapshots to the current run. Each site must have its `stack`.
void history_report(struct history *history, struct fp_sink *sink, fp_thread thread);
void history_deinit(struct history *history);
