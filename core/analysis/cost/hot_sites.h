// The own functions that cost most, each with the library and kernel cost that it causes.
#pragma once

#include "analysis/frames/attribution.h"
#include "analysis/frames/stack_frames.h"
#include "analysis/selection.h"

// A part of a site's cost: its own code, or one callee.
struct site_part {
	enum activity activity;
	const char *callee; // as in struct attribution
	bool is_own;
	uint64_t weight;
};

// Cost without any own frame has a site too: the function in which the samples fell, or the whole kernel.
struct hot_site {
	struct stack_frame frame; // at the costliest line
	bool is_whole_kernel;
	uint64_t weight, samples;
	FP_ARRAY(struct site_part) parts; // the heaviest first
	FP_ARRAY(uint32_t) costs;         // indexes into the selection's
};

struct hot_sites {
	const struct selection *selection;
	struct attribution *attributions;
	FP_ARRAY(struct hot_site) all; // the heaviest first
	uint64_t weight, samples;      // of all sites
	uint64_t idle_weight;          // of the idle task, which is in no site
};

// Only the costs for which `admits` holds count. It may be NULL.
void hot_sites_find(const struct selection *selection, bool (*admits)(const struct attribution *),
					struct hot_sites *sites);
void hot_sites_deinit(struct hot_sites *sites);

struct site_evidence {
	uint32_t stack;     // a typical one: at the costliest line, in the heaviest part, under the heaviest callers
	double path_share;  // of the site's cost that comes through the same callers
	const char *thread; // the name of the threads that have most of it, or NULL
};

struct site_evidence hot_site_evidence(const struct hot_sites *sites, const struct hot_site *site);
// Returns a phrase such as "mostly allocating and copying: operator new, memmove". The caller frees it.
char *hot_site_activities(const struct hot_site *site);
