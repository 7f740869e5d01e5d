// Checks each stored span against the profile.
#include "index/read/spans.h"

#include "base/bounds.h"

struct span_scan {
	const struct profile *profile;
	span_visitor *visit;
	void *context;
};

static bool check_span(const struct profile *profile, struct span *span)
{
	span->thread = PROFILE_ID(&profile->threads, span->thread);
	span->other = PROFILE_ID(&profile->threads, span->other);
	span->label = PROFILE_ID(&profile->labels, span->label);
	span->interrupt = PROFILE_ID(&profile->labels, span->interrupt);
	span->stack = PROFILE_ID(&profile->stacks, span->stack);
	if (span->cpu < 0 || span->cpu >= MAX_TRACE_CPUS)
		span->cpu = -1;
	bool has_label = span->kind == SPAN_INTERRUPT ? span->interrupt : span_is_state(span) || span->label;
	return span->thread && span->kind < SPAN_KINDS && has_label && span->start >= 0 && span->start <= span->end &&
		   span->end <= MAX_TRACE_TIME;
}

static bool take_batch(void *context, struct span_batch *batch)
{
	const struct span_scan *scan = context;
	for (struct span *span = batch->spans; span < batch->spans + batch->count; span++)
		if (check_span(scan->profile, span) && !scan->visit(scan->context, span))
			return false;
	return true;
}

void read_spans(const struct profile *profile, enum span_order order, span_visitor *visit, void *context)
{
	span_batches_scan(profile->db, order, take_batch, &(struct span_scan){profile, visit, context});
}

const char *span_kind_name(enum span_kind kind)
{
	static const char *const names[SPAN_KINDS] = {"running", "runnable", "sleeping", "blocked", "interrupt",
												  "slice",   "async",    "counter",  "message"};
	return names[kind];
}
