// Parses and checks the rules.
#include "analysis/sched/stall_gate.h"

#include "analysis/sched/stall_text.h"
#include "base/format.h"

#include <ctype.h>
#include <math.h>

#define time_text(time) format_amount((uint64_t)(time), FP_UNIT_NANOSECONDS).text

bool parse_duration(const char *text, int64_t *nanoseconds)
{
	static const struct {
		const char *name;
		double scale;
	} units[] = {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
	char *unit;
	double number = strtod(text, &unit);
	for (size_t i = 0; i < FP_COUNT(units) && (isdigit((unsigned char)*text) || *text == '.'); i++)
		if (unit != text && strcmp(unit + (*unit == ' '), units[i].name) == 0) {
			*nanoseconds = llround(fmin(number * units[i].scale, 1e18));
			return true;
		}
	return false;
}

struct fp_error *stall_gate_parse(const string_list *rules, struct stall_gate *gate)
{
	*gate = (struct stall_gate){-1, -1};
	FP_EACH (rule, rules) {
		int64_t *limit = starts_with(*rule, "latency=") ? &gate->latency
						 : starts_with(*rule, "stall=") ? &gate->stall
														: NULL;
		if (text_equal(*rule, "stall"))
			gate->stall = 0;
		else if (text_equal(*rule, "missed"))
			gate->on_missed_cycle = true;
		else if (!limit || !parse_duration(strchr(*rule, '=') + 1, limit))
			return fp_error_new(
				"--fail-on %s: expected latency=TIME, stall, stall=TIME or missed; a TIME is like 2ms or 500us", *rule);
	}
	return NULL;
}

struct latency_search {
	const struct selection *selection;
	struct span worst;
};

// A wake-up that the trace ends in counts as well, since its latency is at least that long.
static bool take_latency(void *context, const struct span *span)
{
	struct latency_search *search = context;
	if (span->kind == SPAN_RUNNABLE && (span->flags & SPAN_IS_LATENCY) && search->selection->has_thread[span->thread] &&
		span_length(span) >= span_length(&search->worst) && selected_part(search->selection, span) >= 0)
		search->worst = *span;
	return true;
}

static const char *latency_failure(const struct selection *selection, int64_t limit, struct fp_strings *strings)
{
	struct latency_search search = {selection};
	read_spans(selection->profile, SPANS_FORWARDS, take_latency, &search);
	if (!search.worst.thread)
		return "--fail-on latency: no wake-up was recorded, so it cannot pass";
	if (span_length(&search.worst) <= limit)
		return NULL;
	return fp_intern_format(strings, "--fail-on latency: %s waited %s for a CPU after a wake-up, and the limit is %s",
							thread_name_text(selection->profile, search.worst.thread, strings),
							time_text(span_length(&search.worst)), time_text(limit));
}

// What a ring overwrote lies before the trace, and is only a note.
static bool may_hide_stall(const struct caveat *caveat)
{
	return caveat->severity == FP_INCOMPLETE || (caveat->severity == FP_LOSS && starts_with(caveat->kind, "lost-"));
}

void stall_gate_check(const struct stall_gate *gate, const struct gate_evidence *evidence, struct fp_strings *strings,
					  string_list *failures)
{
	const char *late = gate->latency < 0 ? NULL : latency_failure(evidence->selection, gate->latency, strings);
	if (late)
		FP_PUSH(failures, late);
	if (gate->stall >= 0 && !selection_has_states(evidence->selection))
		FP_PUSH(failures, "--fail-on stall: the trace shows no state of a chosen thread, so it cannot pass");
	const struct stall *longest = gate->stall >= 0 && evidence->stalls->count ? evidence->stalls->all.items : NULL;
	if (longest && span_length(&longest->span) > gate->stall)
		FP_PUSH(failures, fp_intern_format(strings, "--fail-on stall: %s",
										   stall_text(evidence->selection->profile, longest, strings)));
	if (gate->on_missed_cycle && evidence->deadlines->missed_count)
		FP_PUSH(failures, fp_intern_format(strings, "--fail-on missed: %s of %s cycles missed the deadline",
										   format_count(evidence->deadlines->missed_count).text,
										   format_count(evidence->deadlines->cycles).text));
	FP_EACH (caveat, &evidence->trust->caveats)
		if ((gate->latency >= 0 || gate->stall >= 0 || gate->on_missed_cycle) && may_hide_stall(caveat))
			FP_PUSH(failures, fp_intern_format(strings, "--fail-on: the trace is incomplete (%s), so it cannot pass",
											   caveat->kind));
}
