// The rules of `diff --fail-on`. A rule passes only if both sides show what it is about.
#include "analysis/diff/comparison.h"
#include "analysis/frames/names.h"
#include "base/format.h"

// Below this share of named cost, an absence of change proves nothing.
#define LEAST_NAMED_SHARE 0.5

// A function that seems gone may be hiding in unnamed cost of this share of its old cost.
#define HIDING_SHARE 0.5

struct gate {
	struct comparison *comparison;
	const char *rule;
	const char *argument; // what follows the rule's name and its = or :, or NULL
};

#define FAIL(gate, ...) \
	FP_PUSH(&(gate)->comparison->failures, \
			(struct gate_failure){(gate)->rule, fp_intern_format(&(gate)->comparison->trust.strings, __VA_ARGS__)})

static void fail_for_growth(const struct gate *gate, const char *what, enum fp_unit unit, const uint64_t amounts[SIDES])
{
	FP_PUSH(
		&gate->comparison->failures,
		(struct gate_failure){
			gate->rule, fp_intern(&gate->comparison->trust.strings, what), true, {amounts[OLD], amounts[NEW]}, unit});
}

// A limit is the most growth that still passes a gate.
struct limit {
	double amount;
	bool is_share;
};

static struct fp_error *parse_limit(const struct gate *gate, const char *text, enum fp_unit unit, struct limit *limit)
{
	char *end = NULL;
	*limit = (struct limit){text ? strtod(text, &end) : 0, false};
	if (!text || (end > text && limit->amount == 0 && !*end))
		return NULL;
	limit->is_share = strcmp(end, "%") == 0;
	limit->amount /= 100;
	if (limit->is_share ? end > text && limit->amount >= 0 : parse_amount(text, unit, &limit->amount))
		return NULL;
	return fp_error_new("--fail-on %s: expected a limit such as 10%% or %s", gate->rule,
						unit == FP_UNIT_BYTES         ? "64K"
						: unit == FP_UNIT_NANOSECONDS ? "250ms"
													  : "5000");
}

static struct fp_error *check_growth(const struct gate *gate, const char *what, const char *limit_text,
									 enum fp_unit unit, const uint64_t amounts[SIDES])
{
	struct limit limit;
	FP_TRY(parse_limit(gate, limit_text, unit, &limit));
	if (!both_measured(amounts))
		FAIL(gate, "%s is not comparable, since the %s input does not show it", what,
			 side_name(amounts[NEW] == NOT_MEASURED ? NEW : OLD));
	else if ((double)amounts[NEW] - (double)amounts[OLD] > limit.amount * (limit.is_share ? (double)amounts[OLD] : 1))
		fail_for_growth(gate, what, unit, amounts);
	return NULL;
}

// Memory is counted exactly, so a new recording with far more than any old one fails the gate though it is an outlier.
static struct fp_error *check_memory(const struct gate *gate, const char *what, const uint64_t amounts[SIDES],
									 const struct fleet fleets[SIDES])
{
	FP_TRY(check_growth(gate, what, gate->argument, FP_UNIT_BYTES, amounts));
	double largest = 0;
	FP_EACH (recording, &fleets[OLD].recordings)
		largest = FP_MAX(largest, recording->amount);
	FP_EACH (recording, &fleets[NEW].recordings)
		if (recording->is_outlier && both_measured(amounts)) {
			FP_AUTO_FREE char *name = recording_name(&fleets[NEW], recording);
			FP_AUTO_FREE char *subject = fp_format("on %s, %s", name, what);
			FP_TRY(check_growth(
				gate, subject, gate->argument, FP_UNIT_BYTES,
				(const uint64_t[]){(uint64_t)FP_MIN(largest, 9e18), (uint64_t)FP_MIN(recording->amount, 9e18)}));
		}
	return NULL;
}

static struct fp_error *check_leaked_bytes(const struct gate *gate)
{
	const struct findings_diff *findings = &gate->comparison->findings;
	return check_memory(gate, "leaked memory", findings->lost_bytes, findings->leak_checks);
}

static struct fp_error *check_heap_peak(const struct gate *gate)
{
	return check_memory(gate, "the heap's peak", gate->comparison->heap.peak, gate->comparison->heap.fleets);
}

static struct fp_error *check_total_cost(const struct gate *gate)
{
	return check_growth(gate, "the whole cost", gate->argument, gate->comparison->selections[OLD]->unit,
						gate->comparison->costs.weight);
}

// Fails for the findings whose status is at least as bad as `mildest`.
static void check_findings(const struct gate *gate, enum diff_status mildest)
{
	const struct finding *worst = NULL;
	size_t count = 0, unnamed = 0, unchecked = 0;
	FP_EACH (change, &gate->comparison->findings.changes) {
		const struct finding *finding = change->finding;
		if (finding->level == FP_LEVEL_NOTE)
			continue;
		unnamed += (!finding->is_named && finding_main_stack(finding)) || change->obstacle == OBSTACLE_UNNAMED;
		unchecked += change->obstacle == OBSTACLE_UNCHECKED;
		if (change->status <= mildest && !count++)
			worst = finding;
	}
	if (worst)
		FAIL(gate, "%zu new%s, the worst being %s in %s", count, mildest == DIFF_GROWN ? " or grown" : "", worst->kind,
			 worst->site.function ? worst->site.function : "unnamed code");
	if (unnamed)
		FAIL(gate, "%zu findings have no names to be compared by; give both builds' debug files with --symbols",
			 unnamed);
	if (unchecked)
		FAIL(gate, "%zu findings are not comparable, since one input did not look for their kind or did not list it",
			 unchecked);
}

static struct fp_error *check_new_findings(const struct gate *gate)
{
	check_findings(gate, DIFF_NEW);
	return NULL;
}

static struct fp_error *check_grown_findings(const struct gate *gate)
{
	check_findings(gate, DIFF_GROWN);
	return NULL;
}

static struct fp_error *check_new_crashes(const struct gate *gate)
{
	const struct crashes_diff *diff = &gate->comparison->crashes;
	size_t unnamed = 0;
	FP_EACH (change, &diff->changes)
		unnamed += change->status == CRASH_NOT_COMPARABLE && change->count[NEW];
	if (diff->with_status[CRASH_NEW])
		FAIL(gate, "%zu new, the commonest being %s", diff->with_status[CRASH_NEW], diff->changes.items->group->title);
	if (unnamed)
		FAIL(gate, "%zu may be new, and names are missing to tell; give both builds' debug files with --symbols",
			 unnamed);
	return NULL;
}

static void check_names(const struct gate *gate)
{
	for (enum side side = OLD; side < SIDES; side++)
		if (!gate->comparison->selections[side]->weight)
			FAIL(gate, "the %s input has no samples to compare", side_name(side));
		else if (gate->comparison->trusts[side]->named_share < LEAST_NAMED_SHARE)
			FAIL(gate,
				 "only %.0f%% of the %s input's cost has names to be compared by; give its debug files with --symbols",
				 gate->comparison->trusts[side]->named_share * 100, side_name(side));
}

static struct fp_error *check_slower(const struct gate *gate)
{
	check_names(gate);
	if (gate->comparison->costs.lacks_sample_counts)
		FAIL(gate, "an input has no sample counts to test against noise; use function:NAME=LIMIT");
	FP_EACH (change, &gate->comparison->costs.functions)
		if (change->is_flagged && change->self[NEW] > change->self[OLD]) {
			FP_AUTO_FREE char *what = fp_format("the self cost of %s", change->function);
			fail_for_growth(gate, what, gate->comparison->selections[OLD]->unit, change->self);
		}
	return NULL;
}

static struct fp_error *check_function(const struct gate *gate)
{
	const char *argument = gate->argument, *equals = argument ? strrchr(argument, '=') : NULL;
	if (!equals)
		return fp_error_new("--fail-on %s: expected function:NAME=LIMIT", gate->rule);
	FP_AUTO_FREE char *name = fp_strndup(argument, (size_t)(equals - argument));
	bool is_found = false;
	check_names(gate);
	FP_EACH (function, &gate->comparison->costs.common.uncompared.texts)
		if (name_matches(name, *function)) {
			is_found = true;
			FAIL(
				gate,
				"%s is not comparable, since one input has no names in its module; give its debug files with --symbols",
				*function);
		}
	FP_EACH (change, &gate->comparison->costs.functions)
		if (name_matches(name, change->function)) {
			is_found = true;
			const struct comparison *comparison = gate->comparison;
			double unnamed = (1 - comparison->trusts[NEW]->named_share) * (double)comparison->costs.weight[NEW];
			if (!change->total[NEW] && unnamed > HIDING_SHARE * (double)change->total[OLD])
				FAIL(
					gate,
					"%s seems gone, but may be in the new input's cost that has no names; give its debug files with --symbols",
					change->function);
			if (both_measured(comparison->costs.weight) && !both_measured(change->total))
				FAIL(gate, "the total cost of %s is not comparable, since one input has no call stacks",
					 change->function);
			else
				FP_TRY(check_growth(gate, change->function, equals + 1, gate->comparison->selections[OLD]->unit,
									change->total));
		}
	if (!is_found)
		FAIL(gate, "neither input has a function %s; it may be misspelt, inlined, or without its debug file", name);
	return NULL;
}

static const char *failed_exit_status(const struct selection *selection)
{
	for (size_t id = 1; id < selection->profile->runs.count; id++) {
		const char *status = facts_get(&selection->profile->runs.items[id].facts, "exit_status");
		// From 128 up it is a signal: a crash, which is a caveat already, or the way the recording was stopped.
		if (selection->has_run[id] && status && strtol(status, NULL, 10) > 0 && strtol(status, NULL, 10) < 128)
			return status;
	}
	return NULL;
}

static void check_wholeness(const struct gate *gate, bool needs_leaks)
{
	const char *status = failed_exit_status(gate->comparison->selections[NEW]);
	if (status && !failed_exit_status(gate->comparison->selections[OLD]))
		FAIL(gate, "the new program ended with status %s, so it may not have done the same work", status);
	FP_EACH (caveat, &gate->comparison->trust.caveats)
		if (caveat->severity == FP_INCOMPLETE || (needs_leaks && strcmp(caveat->kind, FP_LOSS_LEAKS_UNLISTED) == 0))
			FAIL(gate, "an incomplete run cannot pass: %.0llu%s%s", (unsigned long long)caveat->count,
				 caveat->count ? " " : "", caveat->what);
}

enum subject { OF_COSTS, OF_FINDINGS, OF_HEAP, OF_CRASHES };

static const struct rule {
	const char *name;
	enum subject subject;
	bool takes_argument;
	struct fp_error *(*check)(const struct gate *gate);
} rules[] = {
	{"new-findings", OF_FINDINGS, false, check_new_findings},
	{"grown-findings", OF_FINDINGS, false, check_grown_findings},
	{"new-crashes", OF_CRASHES, false, check_new_crashes},
	{"leaked-bytes", OF_FINDINGS, true, check_leaked_bytes},
	{"heap-peak", OF_HEAP, true, check_heap_peak},
	{"total-cost", OF_COSTS, true, check_total_cost},
	{"function", OF_COSTS, true, check_function},
	{"slower", OF_COSTS, false, check_slower},
};

struct fp_error *comparison_check_gate(struct comparison *comparison, const char *rule)
{
	static const char *const needs[] = {"a CPU profile", "a run that was checked for errors", "a heap profile",
										"cores, snapshots or a kernel log"};
	const bool has[] = {comparison->has_costs, comparison->has_findings, comparison->has_heap, comparison->has_crashes};
	struct fp_bytes name = {(const uint8_t *)rule, strcspn(rule, "=:")};
	struct gate gate = {comparison, rule, rule[name.size] ? rule + name.size + 1 : NULL};
	for (const struct rule *known = rules; known < rules + FP_COUNT(rules); known++) {
		if (!fp_bytes_equal(name, known->name) || (gate.argument && !known->takes_argument))
			continue;
		if (!has[known->subject])
			return fp_error_new("--fail-on %s: it needs %s in both inputs", rule, needs[known->subject]);
		check_wholeness(&gate, known->subject == OF_FINDINGS);
		return known->check(&gate);
	}
	return fp_error_new(
		"--fail-on %s: expected new-findings, grown-findings, new-crashes, leaked-bytes=LIMIT, heap-peak=LIMIT, "
		"total-cost=LIMIT, function:NAME=LIMIT or slower",
		rule);
}
