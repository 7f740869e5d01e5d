// What a watch found, in the sentences that the summary, the gate and the page share. The caller frees each.
#pragma once

#include "analysis/heap/gauges.h"

// Returns "planner (pid 812)", or "the system".
char *gauge_owner_text(const struct gauges *gauges, const struct gauge *gauge);
// Says what grows, how fast, and when it reaches its limit.
char *gauge_headline(const struct gauges *gauges, const struct gauge *gauge);
// Says what was watched and for how long, and that nothing grows if that is so.
char *gauges_overview(const struct gauges *gauges);
