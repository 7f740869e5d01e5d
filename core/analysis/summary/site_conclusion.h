// Turns a hot site into a conclusion. The CPU and the waits share this.
#pragma once

#include "analysis/cost/hot_sites.h"
#include "analysis/summary/conclusion.h"

// Adds a conclusion with the site's evidence and its spread over a fleet. In a recording it holds where the site has
// more than `least_share` of all sites' weight.
struct conclusion *summary_add_site(struct summary *summary, enum conclusion_kind kind, const char *headline,
									const struct hot_sites *sites, const struct hot_site *site, double least_share);
// Selects the first event that has one of `flags` and samples. Leaves `selection` zeroed if there is none, or if the
// user chose another.
struct fp_error *summary_select_event(const struct summary *summary, unsigned flags, struct selection *selection);
