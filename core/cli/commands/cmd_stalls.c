// `fieldprof stalls` lists the unusually long waits and runs, or the cycles that missed a deadline, with their
// culprits.
#include "analysis/sched/stall_gate.h"
#include "base/console.h"
#include "cli/loaded_trace.h"
#include "common/views/view_stalls.h"
#include "common/views/views.h"

static const char *deadline_text, *slice, *least_text;
static string_list fail_on;
static bool wall_clock;
static size_t limit = 10;

struct request {
	int64_t deadline, least_excess; // 0 if not given
	struct stall_gate gate;
};

static struct fp_error *read_time_option(const char *option, const char *text, int64_t *time)
{
	if (text && (!parse_duration(text, time) || !*time))
		return fp_error_new("--%s %s: expected a time such as 10ms, 500us or 1.5s", option, text);
	return NULL;
}

static struct fp_error *read_request(struct request *request)
{
	FP_TRY(read_time_option("deadline", deadline_text, &request->deadline));
	FP_TRY(read_time_option("min", least_text, &request->least_excess));
	FP_TRY(stall_gate_parse(&fail_on, &request->gate));
	if (!request->deadline && (slice || request->gate.on_missed_cycle))
		return fp_error_new("%s needs --deadline", slice ? "--slice" : "--fail-on missed");
	return NULL;
}

static struct fp_error *check_wall_clock(const struct selection *selection)
{
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (!wall_clock ||
			(selection->has_run[id] && facts_get(&selection->profile->runs.items[id].facts, FP_FACT_WALL_CLOCK_OFFSET)))
			return NULL;
	return fp_error_new(
		"--wall-clock: the recording does not say how its clock relates to the time of day; record as root "
		"with fieldprof-collect, or with `perf record -k mono` or `trace-cmd record --date`");
}

static struct fp_error *no_cycles(void)
{
	if (slice)
		return fp_error_new("no slice matches --slice %s; the view `markers` of `fieldprof sql` lists them", slice);
	return fp_error_new(
		"--deadline: no whole cycle was found; name the loop's thread with --thread, or its slice with --slice");
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	struct request request = {0};
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(baseline_deinit) struct baseline baseline = {0};
	FP_AUTO(stalls_deinit) struct stalls stalls = {0};
	FP_AUTO(deadlines_deinit) struct deadlines deadlines = {0};
	FP_AUTO(wait_sites_deinit) wait_sites sites = {0};
	FP_AUTO(document_deinit) struct document document = {.trust = &loaded.trust};
	FP_AUTO_FREE string_list failures = {0};
	const struct selection *selection = &loaded.selection;
	FP_TRY(read_request(&request));
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(loaded_trace_open(input, &loaded));
	FP_TRY(check_wall_clock(selection));
	baseline_learn(selection, &baseline);
	if (!request.deadline || request.gate.stall >= 0)
		stalls_find(selection, &baseline, request.least_excess, &stalls);

	struct stalls_view view = {&document, selection, limit, wall_clock};
	view_title(&document, input, selection);
	if (request.deadline) {
		deadlines_check(selection, &baseline, request.deadline, slice, &deadlines);
		view_deadlines(&view, &deadlines);
	} else {
		wait_sites_find(selection, &sites);
		view_stalls(&view, &stalls);
		view_wait_sites(&view, &sites);
	}
	stall_gate_check(&request.gate, &(struct gate_evidence){selection, &loaded.trust, &stalls, &deadlines},
					 &document.strings, &failures);
	FP_TRY(profile_status(&loaded.profile));
	if (request.deadline && !deadlines.cycles)
		return no_cycles();
	FP_TRY(destination_write(&destination, &document));
	FP_EACH (failure, &failures)
		console_say("%s", *failure);
	invocation->status = failures.count ? EXIT_CHECK_FAILED : EXIT_DONE;
	return NULL;
}

const struct command stalls_command = {
	.name = "stalls",
	.rank = 25,
	.summary = "list the unusually long waits and runs, or the missed deadlines, and who caused each",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details =
		"A stall is a wait or a run that is unusual for its thread. Its culprit is whoever held the CPU, or the end\n"
		"of the chain of wakers. It needs a scheduling trace, or a recording by `perf --off-cpu`.\n"
		"Rules for --fail-on, which ends with status 1:\n"
		"  latency=TIME   a wake-up waited longer for a CPU\n"
		"  stall   stall=TIME   there is a stall, or a longer one\n"
		"  missed   a cycle missed --deadline\n"
		"A trace that has lost events in its middle never passes.\n",
	.examples = "  fieldprof stalls late.tar.gz\n"
				"  fieldprof stalls late.tar.gz --deadline 10ms --thread control --wall-clock\n"
				"  fieldprof stalls late.tar.gz --thread control --fail-on latency=2ms\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"deadline", 0, OPTION_TEXT, &deadline_text, "TIME",
			 "list the cycles that took longer, of --thread, of --slice or of every loop"},
			{"slice", 0, OPTION_TEXT, &slice, "NAME", "each slice of this name is a cycle; may be a glob"},
			{"min", 0, OPTION_TEXT, &least_text, "TIME",
			 "a stall is this much longer than usual (default: 5ms, or half of a faster loop's period)"},
			{"wall-clock", 0, OPTION_FLAG, &wall_clock, NULL, "show the board's time of day, to match a log"},
			{"fail-on", 0, OPTION_LIST, &fail_on, "RULE", "a gate, as above; repeatable"},
			{"limit", 'n', OPTION_COUNT, &limit, "N", "show N stalls or cycles (default: 10); 0 shows all"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
