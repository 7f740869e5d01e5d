// Puts into sentences what got worse and what got better.
#include "common/views/diff_verdict.h"

#include "common/views/diff_cells.h"
#include "common/wording.h"

#include <math.h>

#define DATE_LENGTH 10
// A smaller change in the whole cost or in the heap's peak is no change to speak of.
#define NOTICEABLE 0.02

// Returns the only text after its label, or else how many there are.
static const char *one_or_count(struct document *words, const struct fp_strings *texts, const char *label,
								const char *things)
{
	size_t count = texts->texts.count;
	return !count       ? NULL
		   : count == 1 ? document_text(words, "%s%s", label, texts->texts.items[0])
						: document_text(words, "%zu %s", count, things);
}

char *diff_side_title(const struct comparison *comparison, enum side side)
{
	const struct selection *selection = comparison->selections[side];
	FP_AUTO(document_deinit) struct document words = {0};
	FP_AUTO(fp_strings_deinit) struct fp_strings boards = {0}, releases = {0}, facts = {0};
	const char *first = NULL, *last = NULL;
	for (size_t id = 1; id < selection->profile->runs.count; id++) {
		const struct run *run = &selection->profile->runs.items[id];
		const char *time = facts_get(&run->facts, "time");
		if (!selection->has_run[id])
			continue;
		fp_strings_id(&boards, run->board);
		fp_strings_id(&releases, run->release);
		first = time && (!first || strcmp(time, first) < 0) ? time : first;
		last = time && (!last || strcmp(time, last) > 0) ? time : last;
	}
	fp_strings_id(&facts, one_or_count(&words, &boards, "", "boards"));
	fp_strings_id(&facts, one_or_count(&words, &releases, "release ", "releases"));
	if (first && last && strncmp(first, last, DATE_LENGTH) != 0)
		fp_intern_format(&facts, "%.*s to %.*s", DATE_LENGTH, first, DATE_LENGTH, last);
	else if (first)
		fp_intern_format(&facts, "%.*s", DATE_LENGTH, first);
	FP_AUTO_FREE char *list = join_strings((const char **)facts.texts.items, facts.texts.count, ", ");
	return facts.texts.count ? fp_format("%s (%s)", comparison->names[side], list) : fp_strdup(comparison->names[side]);
}

static double growth(const uint64_t amounts[SIDES])
{
	return (double)amounts[NEW] - (double)amounts[OLD];
}

static bool is_noticeable(const uint64_t amounts[SIDES])
{
	return fabs(growth(amounts)) > NOTICEABLE * (double)amounts[OLD];
}

// Returns the flagged function that moved furthest in the given direction, or NULL.
static const struct function_change *largest_change(const struct cost_diff *diff, double direction)
{
	const struct function_change *largest = NULL;
	FP_EACH (change, &diff->functions)
		if (change->is_flagged && growth(change->self) * direction > (largest ? growth(largest->self) * direction : 0))
			largest = change;
	return largest;
}

static const char *function_sentence(struct document *words, const struct comparison *comparison,
									 const struct function_change *change)
{
	const struct hot_site *site = comparison->has_own_costs ? own_diff_site(&comparison->own, change) : NULL;
	struct cell name = cell_function(change->function);
	const char *place = document_keep(words, cell_for_people(&name, NULL));
	if (site && site->frame.file && site->frame.line)
		place = document_text(words, "%s (%s:%u)", place, base_name(site->frame.file), site->frame.line);
	bool is_rise = growth(change->self) > 0;
	const char *what = is_rise && site && frame_is_own(&site->frame) && !site->parts.items->is_own
						   ? document_text(words, ", now %s", document_keep(words, hot_site_activities(site)))
						   : "";
	return document_text(words, "The largest %s is in %s, %s%s", is_rise ? "rise" : "fall", place,
						 passage_text(words, change->self, comparison->selections[OLD]->unit), what);
}

static const char *costs_verdict(struct document *words, const struct comparison *comparison)
{
	const struct cost_diff *costs = &comparison->costs;
	const struct cost_diff *functions = comparison->has_own_costs ? &comparison->own.costs : costs;
	const struct selection *old = comparison->selections[OLD];
	if (!both_measured(costs->weight))
		return "The costs cannot be compared";
	const char *whole = document_text(words, "%s %s", old->event, passage_text(words, costs->weight, old->unit));
	if (costs->lacks_sample_counts)
		return document_text(words, "Not tested against noise: %s", whole);
	bool has_moved =
		costs->p_value <= FALSE_ALARM_RATE &&
		(is_noticeable(costs->weight) || (costs->is_exact && (largest_change(costs, 1) || largest_change(costs, -1))));
	double direction = has_moved && growth(costs->weight) < 0 ? -1 : 1;
	const struct function_change *change = largest_change(functions, direction);
	change = change || has_moved ? change : largest_change(functions, -direction);
	const char *verdict = has_moved                            ? direction > 0 ? "Slower" : "Faster"
						  : change || largest_change(costs, 1) ? "The cost moved, but its sum is much the same"
						  : costs->is_exact                    ? "No function changed"
															   : "No change beyond noise";
	return document_text(words, "%s: %s%s%s", verdict, whole, change ? ". " : "",
						 change ? function_sentence(words, comparison, change) : "");
}

static const char *findings_verdict(struct document *words, const struct findings_diff *diff)
{
	const size_t *counts = diff->with_status;
	FP_AUTO_FREE string_list parts = {0};
	for (enum diff_status status = 0; status < DIFF_STATUSES; status++)
		if (counts[status] && status != DIFF_REMAINING)
			FP_PUSH(&parts, document_text(words, "%zu %s", counts[status], diff_status_name(status)));
	if (!parts.count)
		return "No finding is new, and none is fixed";
	return document_text(words, "Findings: %s", document_keep(words, join_strings(parts.items, parts.count, ", ")));
}

static const char *crashes_verdict(struct document *words, const struct crashes_diff *diff)
{
	FP_AUTO_FREE string_list parts = {0};
	for (enum crash_status status = 0; status < CRASH_REMAINING; status++)
		if (diff->with_status[status])
			FP_PUSH(&parts, document_text(words, "%zu %s", diff->with_status[status], crash_status_name(status)));
	if (!parts.count)
		return "No crash is new, and none is gone";
	const char *counts = document_keep(words, join_strings(parts.items, parts.count, ", "));
	return diff->with_status[CRASH_NEW]
			   ? document_text(words, "Crashes: %s. New: %s", counts, diff->changes.items->group->title)
			   : document_text(words, "Crashes: %s", counts);
}

static const char *heap_verdict(struct document *words, const struct heap_diff *diff)
{
	if (!both_measured(diff->peak))
		return "The heaps cannot be compared";
	return document_text(words, "The heap's peak %s: %s",
						 !is_noticeable(diff->peak) ? "is much the same"
						 : growth(diff->peak) > 0   ? "grew"
													: "shrank",
						 passage_text(words, diff->peak, FP_UNIT_BYTES));
}

char *diff_verdict(const struct comparison *comparison)
{
	FP_AUTO(document_deinit) struct document words = {0};
	FP_AUTO_FREE string_list sentences = {0};
	if (comparison->has_crashes)
		FP_PUSH(&sentences, crashes_verdict(&words, &comparison->crashes));
	if (comparison->has_findings)
		FP_PUSH(&sentences, findings_verdict(&words, &comparison->findings));
	if (comparison->has_costs)
		FP_PUSH(&sentences, costs_verdict(&words, comparison));
	if (comparison->has_heap)
		FP_PUSH(&sentences, heap_verdict(&words, &comparison->heap));
	return fp_format("%s.", document_keep(&words, join_strings(sentences.items, sentences.count, ". ")));
}
