// `heap --fail-on`: which growth fails a build, and when its absence proves nothing.
#pragma once

#include "analysis/heap/gauges.h"
#include "analysis/heap/growth.h"
#include "analysis/trust.h"

// Set `rule`, and zero the rest.
struct growth_gate {
	const char *rule;  // "growth", or "growth=SIZE"
	double most_bytes; // that all sites of a run together may gain in an hour
	struct fp_strings failures;
};

struct fp_error *growth_gate_parse(struct growth_gate *gate);
void growth_gate_check_heaps(struct growth_gate *gate, const struct heap_growth *growth, const heap_runs *runs);
// The limit applies to memory; any growth of a count fails.
void growth_gate_check_gauges(struct growth_gate *gate, const struct gauges *gauges);
void growth_gate_check_trust(struct growth_gate *gate, const struct trust *trust);
void growth_gate_deinit(struct growth_gate *gate);
