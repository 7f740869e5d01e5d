// Runs the comparisons that apply to two selections, and merges their caveats.
#include "analysis/diff/comparison.h"

const char *side_name(enum side side)
{
	return side == OLD ? "old" : "new";
}

static void merge_trust(struct comparison *comparison)
{
	struct trust *merged = &comparison->trust;
	merged->named_share = 1;
	for (int severity = FP_INCOMPLETE; severity >= FP_NOTE; severity--)
		for (enum side side = OLD; side < SIDES; side++) {
			const struct trust *trust = comparison->trusts[side];
			merged->is_incomplete |= trust->is_incomplete;
			merged->named_share = FP_MIN(merged->named_share, trust->named_share);
			merged->truncated_share = FP_MAX(merged->truncated_share, trust->truncated_share);
			FP_EACH (caveat, &trust->caveats)
				if ((int)caveat->severity == severity)
					FP_PUSH(&merged->caveats, *caveat)->what =
						fp_intern_format(&merged->strings, "%s (%s input)", caveat->what, side_name(side));
		}
}

// Leaked and allocated bytes are exact: they have their own comparisons, and no noise to test against.
static bool is_sampled(const struct comparison *comparison)
{
	const struct selection *old = comparison->selections[OLD];
	bool is_exact = old->event && (old->unit == FP_UNIT_BYTES || strcmp(old->event, FP_EVENT_ERRORS) == 0);
	return !(comparison->has_findings || comparison->has_heap) ||
		   (old->samples && !is_exact && !old->filter.by_samples);
}

struct fp_error *comparison_compute(struct comparison *comparison, struct cost_diff_options options)
{
	const struct selection *old = comparison->selections[OLD], *new = comparison->selections[NEW];
	merge_trust(comparison);
	comparison->has_findings = findings_diff_compute(old, new, &comparison->findings);
	comparison->has_heap = heap_diff_compute(old, new, &comparison->heap);
	comparison->has_costs = is_sampled(comparison);
	return comparison->has_costs ? cost_diff_compute(old, new, options, &comparison->costs) : NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	trust_deinit(&comparison->trust);
	cost_diff_deinit(&comparison->costs);
	findings_diff_deinit(&comparison->findings);
	heap_diff_deinit(&comparison->heap);
	FP_ARRAY_FREE(&comparison->failures);
}
