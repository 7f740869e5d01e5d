// A selection is the weight that passes the user's filters. Every analysis starts from one.
#pragma once

#include "analysis/tasks.h"
#include "index/read/weights.h"

// Within a list, any entry may match.
struct filter {
	string_list runs; // numbers, or KEY=GLOB on a run's facts; different keys must all match, and no negated entry may
	string_list pids, cpus;
	string_list threads; // names (globs) or ids
	string_list tasks;   // names (globs) of the innermost task or one around it
	const char *event;
	const char *time; // "A-B", in seconds from each run's first sample
	bool all_events;  // for reports that keep events apart themselves
	bool by_task;     // tell the costs of different tasks apart
	bool by_samples;  // weigh each sample 1
};

typedef FP_ARRAY(struct cost) cost_list;

struct selection {
	const struct profile *profile;
	struct filter filter;
	const char *event;  // the chosen one, or with `all_events` the default; NULL if the runs have no event
	enum fp_unit unit;  // of the weights
	unsigned flags;     // of enum fp_event_flag
	string_list events; // all that the chosen runs have, in order
	bool *has_run, *has_event, *has_thread; // by id
	bool *is_summed;                        // by event id: it is `event`, or a part of that
	char *whole_event; // holds `event` if that is a sum of parts, and no run has an event of that name
	FP_ARRAY(int32_t) cpus;
	struct tasks tasks;       // loaded only if the filter concerns tasks
	int64_t from, until;      // nanoseconds after a run's first sample
	cost_list costs;          // the same context and stack may come more than once
	uint64_t samples, weight; // sums, of `event` alone
	bool has_charged_calls;   // `costs` were restated by charge_calls
};

// Fails if the filter is malformed or names something that is not there. The error then lists what is.
struct fp_error *selection_make(const struct profile *profile, const struct filter *filter,
								struct selection *selection);
void selection_deinit(struct selection *selection);

// Returns whether weight with this event, thread and CPU passes the filter. The time range is not checked.
bool selection_admits(const struct selection *selection, uint32_t event, uint32_t thread, int32_t cpu);
// Visits the chosen samples that have times, in the order of their import. `time` is on the run's clock.
struct fp_error *selection_each_sample(const struct selection *selection, sample_visitor *visit, void *context);
// Returns whether one of `events` is `event`, or a part of it.
bool selection_sums(const struct selection *selection, const char *name);
enum fp_unit selection_unit_of(const struct selection *selection, const char *event);
unsigned selection_flags_of(const struct selection *selection, const char *event);
// Visits the arcs that pass the filter.
void selection_each_arc(const struct selection *selection, arc_visitor *visit, void *context);
// Returns a flag per run that says whether the run has the selected event. The caller frees it.
bool *selection_runs_with_event(const struct selection *selection);
// Returns whether any chosen stack was recorded with a caller.
bool selection_has_callers(const struct selection *selection);
