// Opens the input, and chooses its caveats.
#include "cli/loaded_trace.h"

#include "analysis/sched/traces.h"
#include "base/format.h"

// These are notes for a profile, but change what a thread's states mean.
static bool limits_states(const struct caveat *caveat)
{
	return text_equal(caveat->kind, FP_LOSS_NO_WAKEUPS) || text_equal(caveat->kind, FP_LOSS_NO_BLOCKED_STATE);
}

// A report on nothing would read like a clean one.
static struct fp_error *check_filter(const struct selection *selection)
{
	const struct filter *filter = &selection->filter;
	if (filter->time && !selected_trace_length(selection)) {
		struct selection whole = *selection;
		whole.from = 0;
		whole.until = INT64_MAX;
		return fp_error_new("--time %s: there is only %s of trace, and times count from its start", filter->time,
							format_amount(selected_trace_length(&whole), FP_UNIT_NANOSECONDS).text);
	}
	if (filter->cpus.count && !selection_has_states(selection))
		return fp_error_new("--cpu %s: the trace shows no chosen thread there", filter->cpus.items[0]);
	return NULL;
}

struct fp_error *loaded_trace_open(const char *path, struct loaded_profile *loaded)
{
	FP_TRY(loaded_profile_open(path, &settings.index, &settings.filter, loaded));
	if (!selection_has_trace(&loaded->selection)) {
		warn_of(&loaded->trust, FP_INCOMPLETE);
		return fp_error_new("%s: there is no scheduling trace here; record one with `fieldprof-collect trace`, or with "
							"`fieldprof-collect perf --off-cpu`",
							path);
	}
	FP_TRY(check_filter(&loaded->selection));
	// A share is one of some event's samples, which these commands do not show.
	size_t kept = 0;
	FP_EACH (caveat, &loaded->trust.caveats) {
		caveat->severity = limits_states(caveat) ? FP_LOSS : caveat->severity;
		if (caveat->share < 0 || text_equal(caveat->kind, "refused-file"))
			loaded->trust.caveats.items[kept++] = *caveat;
	}
	loaded->trust.caveats.count = kept;
	return NULL;
}
