// The places in the user's own code at which threads sleep or block, from the stacks with which they left the CPU.
#pragma once

#include "analysis/frames/stack_frames.h"
#include "analysis/sched/traces.h"

struct wait_site {
	struct stack_frame frame;
	const char *callee;        // the function or system call in which it waits, or NULL
	uint32_t thread;           // of the longest wait
	FP_ARRAY(int64_t) lengths; // in rising order
	int64_t median, worst;
	uint64_t total;
};

typedef FP_ARRAY(struct wait_site) wait_sites;

// Lists them by how far their worst wait exceeds their median. A wait that has no end is left out.
void wait_sites_find(const struct selection *selection, wait_sites *sites);
void wait_sites_deinit(wait_sites *sites);
