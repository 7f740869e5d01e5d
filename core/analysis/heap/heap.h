// One process's heap over time, and the allocation tree of any of its snapshots.
#pragma once

#include "analysis/frames/stack_frames.h"
#include "analysis/selection.h"
#include "index/read/records.h"

struct heap {
	const struct profile *profile;
	uint32_t run;
	const char *time_unit; // "i" (instructions), "ms", "B" (bytes allocated and freed) or "dumps"
	snapshot_list snapshots;
	// `peak` is the snapshot that the tool marked, which need not be the largest. Either may be NULL.
	const struct heap_snapshot *peak, *largest;
};

typedef FP_ARRAY(struct heap_run) heap_runs;

static inline uint64_t snapshot_total(const struct heap_snapshot *snapshot)
{
	return snapshot->heap + snapshot->extra + snapshot->stacks;
}

// Lists the selected runs that are heap profiles, the largest first.
void heap_list_runs(const struct selection *selection, heap_runs *runs);
void heap_load(const struct profile *profile, uint32_t run, struct heap *heap);
void heap_deinit(struct heap *heap);
// Returns the marked peak, else the largest snapshot that has a tree, else the largest; NULL if there is none at all.
const struct heap_snapshot *heap_main_snapshot(const struct heap *heap);
// Formats a time such as "1.25 s", "3.4 MiB allocated and freed" or "12.3 M instructions". The caller frees it.
char *heap_time_text(const char *time_unit, uint64_t time);

// The root has no frame and all bytes. Its children are the allocation sites, and below each come its callers.
struct heap_node {
	uint32_t depth;
	uint64_t bytes;
	struct stack_frame frame;
};

// Nodes are in depth-first order, the heaviest branch first.
typedef FP_ARRAY(struct heap_node) heap_tree;

// Appends nothing for a snapshot that is not detailed.
void heap_tree_build(const struct heap *heap, const struct heap_snapshot *snapshot, heap_tree *tree);
// Does the same, but each branch starts at its allocation_site, so the frames of containers and wrappers are left out.
void heap_tree_of_own_sites(const struct heap *heap, const struct heap_snapshot *snapshot, heap_tree *tree);
