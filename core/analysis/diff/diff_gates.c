// Checks the rules of `diff --fail-on` against a comparison.
#include "analysis/diff/comparison.h"
#include "analysis/names.h"

#include <inttypes.h>

// Below this share of named cost, an absence of change proves nothing.
#define LEAST_NAMED_SHARE 0.5

// A function that seems gone may be hiding in unnamed cost of this share of its old cost.
#define HIDING_SHARE 0.5

struct gate {
	struct comparison *comparison;
	const char *rule;
};

#define FAIL(gate, format, ...) \
	FP_PUSH(&(gate)->comparison->failures, \
			fp_intern_format(&(gate)->comparison->trust.strings, "--fail-on %s: " format, (gate)->rule, __VA_ARGS__))

// A limit is the most growth that still passes a gate.
struct limit {
	double amount;
	bool is_share;
};

static struct fp_error *parse_limit(const struct gate *gate, const char *text, enum fp_unit unit, struct limit *limit)
{
	static const struct {
		enum fp_unit unit;
		const char *suffix;
		double factor;
	} units[] = {{FP_UNIT_BYTES, "", 1},        {FP_UNIT_BYTES, "K", 1 << 10},    {FP_UNIT_BYTES, "M", 1 << 20},
				 {FP_UNIT_BYTES, "G", 1 << 30}, {FP_UNIT_NANOSECONDS, "ms", 1e6}, {FP_UNIT_NANOSECONDS, "s", 1e9},
				 {FP_UNIT_COUNT, "", 1}};
	char *end = NULL;
	*limit = (struct limit){text ? strtod(text, &end) : 0, false};
	if (!text || (end > text && limit->amount == 0 && !*end))
		return NULL;
	limit->is_share = strcmp(end, "%") == 0;
	bool is_number = end > text && limit->amount >= 0;
	for (size_t i = 0; is_number && i < FP_COUNT(units); i++)
		if (limit->is_share || (units[i].unit == unit && strcasecmp(end, units[i].suffix) == 0)) {
			limit->amount *= limit->is_share ? 0.01 : units[i].factor;
			return NULL;
		}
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
	if ((double)amounts[NEW] - (double)amounts[OLD] > limit.amount * (limit.is_share ? (double)amounts[OLD] : 1))
		FAIL(gate, "%s grew from %" PRIu64 " to %" PRIu64 "%s", what, amounts[OLD], amounts[NEW],
			 unit == FP_UNIT_BYTES         ? " bytes"
			 : unit == FP_UNIT_NANOSECONDS ? " ns"
										   : "");
	return NULL;
}

static void check_new_findings(const struct gate *gate)
{
	const struct finding *worst = NULL;
	size_t count = 0, unnamed = 0;
	FP_EACH (change, &gate->comparison->findings.changes) {
		const struct finding *finding = change->finding;
		bool is_new = change->status == DIFF_NEW;
		unnamed += finding->level > LEVEL_NOTE && !finding->is_named && finding_main_stack(finding);
		if (is_new && finding->level > LEVEL_NOTE && !count++)
			worst = finding;
	}
	if (worst)
		FAIL(gate, "%zu new, the worst being %s in %s", count, worst->kind,
			 worst->site.function ? worst->site.function : "unnamed code");
	if (unnamed)
		FAIL(gate, "%zu findings have no names to be compared by; give both builds' debug files with --symbols",
			 unnamed);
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

static void check_slower(const struct gate *gate)
{
	if (gate->comparison->costs.lacks_sample_counts)
		FAIL(gate, "%s", "an input has no sample counts to test against noise; use function:NAME=LIMIT");
	FP_EACH (change, &gate->comparison->costs.functions)
		if (change->is_flagged && change->self[NEW] > change->self[OLD])
			FAIL(gate, "the self cost of %s grew from %" PRIu64 " to %" PRIu64, change->function, change->self[OLD],
				 change->self[NEW]);
}

static struct fp_error *check_function(const struct gate *gate, const char *argument)
{
	const char *equals = strrchr(argument, '=');
	if (!equals)
		return fp_error_new("--fail-on %s: expected function:NAME=LIMIT", gate->rule);
	FP_AUTO_FREE char *name = fp_strndup(argument, (size_t)(equals - argument));
	bool is_found = false;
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
			FAIL(gate, "an incomplete run cannot pass: %s", caveat->what);
}

struct fp_error *comparison_check_gate(struct comparison *comparison, const char *rule)
{
	struct gate gate = {comparison, rule};
	struct fp_bytes name = {(const uint8_t *)rule, strcspn(rule, "=:")};
	const char *argument = rule[name.size] ? rule + name.size + 1 : NULL;
	bool of_leaks = fp_bytes_equal(name, "leaked-bytes"), of_findings = of_leaks || strcmp(rule, "new-findings") == 0;
	bool of_heap = fp_bytes_equal(name, "heap-peak"), of_function = fp_bytes_equal(name, "function") && argument;
	if (!of_findings && !of_heap && !of_function && strcmp(rule, "slower") != 0)
		return fp_error_new(
			"--fail-on %s: expected new-findings, leaked-bytes=LIMIT, heap-peak=LIMIT, function:NAME=LIMIT or slower",
			rule);
	if (!(of_findings ? comparison->has_findings : of_heap ? comparison->has_heap : comparison->has_costs))
		return fp_error_new("--fail-on %s: it needs %s in both inputs", rule,
							of_findings ? "a Memcheck run"
							: of_heap   ? "a Massif run"
										: "a CPU profile");

	check_wholeness(&gate, of_findings);
	const struct findings *findings = comparison->findings.sides;
	if (of_leaks && !(findings[OLD].has_leak_check && findings[NEW].has_leak_check))
		FAIL(&gate, "the %s input had no leak check", side_name(findings[OLD].has_leak_check ? NEW : OLD));
	if (of_leaks)
		return check_growth(&gate, "leaked memory", argument, FP_UNIT_BYTES, comparison->findings.lost_bytes);
	if (of_heap)
		return check_growth(&gate, "the heap's peak", argument, FP_UNIT_BYTES, comparison->heap.peak);
	if (of_findings) {
		check_new_findings(&gate);
		return NULL;
	}
	check_names(&gate);
	if (of_function)
		return check_function(&gate, argument);
	check_slower(&gate);
	return NULL;
}
