// The rules of `stalls --fail-on`.
#pragma once

#include "analysis/sched/deadlines.h"
#include "analysis/sched/stalls.h"
#include "analysis/trust.h"

// The longest that passes, or -1 if there is no such rule.
struct stall_gate {
	int64_t latency, stall;
	bool on_missed_cycle;
};

// Reads a time such as "10ms", "250us" or "1.5s".
bool parse_duration(const char *text, int64_t *nanoseconds);
struct fp_error *stall_gate_parse(const string_list *rules, struct stall_gate *gate);

struct gate_evidence {
	const struct selection *selection;
	const struct trust *trust;
	const struct stalls *stalls;       // if there is a rule about them
	const struct deadlines *deadlines; // likewise
};

// Appends a sentence for each rule that fails. A trace that lacks what a rule is about never passes it.
void stall_gate_check(const struct stall_gate *gate, const struct gate_evidence *evidence, struct fp_strings *strings,
					  string_list *failures);
