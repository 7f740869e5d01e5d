// Checks the rule of `heap --fail-on`.
#include "analysis/heap/growth_gate.h"

#include "analysis/heap/gauge_words.h"
#include "base/format.h"

#include <math.h>

#define FAIL(gate, ...) fp_intern_format(&(gate)->failures, __VA_ARGS__)

struct fp_error *growth_gate_parse(struct growth_gate *gate)
{
	if (text_equal(gate->rule, "growth") ||
		(starts_with(gate->rule, "growth=") &&
		 parse_amount(gate->rule + strlen("growth="), FP_UNIT_BYTES, &gate->most_bytes)))
		return NULL;
	return fp_error_new("--fail-on %s: expected growth, or the bytes allowed in an hour, as in growth=64K", gate->rule);
}

static void check_run(struct growth_gate *gate, const struct heap_growth *growth, uint32_t run)
{
	const struct growing_site *fastest = NULL;
	struct growing_site all = {0};
	FP_EACH (site, &growth->sites)
		if (site->run == run) {
			fastest = fastest ? fastest : site;
			all.time_unit = site->time_unit;
			all.trend.rate += site->trend.rate;
		}
	if (!fastest || bytes_per_hour(&all) <= gate->most_bytes)
		return;
	FP_AUTO_FREE char *rate = growth_rate_text(&all);
	bool lacks_clock = gate->most_bytes > 0 && isnan(bytes_per_hour(&all));
	FAIL(gate, "the heap of run %u keeps growing by %s, fastest in %s%s", run, rate,
		 fastest->site.function ? fastest->site.function : "unnamed code",
		 lacks_clock ? ", and the run has no clock by which to apply the limit" : "");
}

void growth_gate_check_heaps(struct growth_gate *gate, const struct heap_growth *growth, const heap_runs *runs)
{
	FP_EACH (run, &growth->judged_runs)
		check_run(gate, growth, *run);
	size_t unjudged = runs->count - growth->judged_runs.count;
	if (unjudged)
		FAIL(gate, "%zu of %zu heap profiles cannot pass: it takes %d detailed snapshots to see growth", unjudged,
			 runs->count, FEWEST_TREND_POINTS);
}

void growth_gate_check_gauges(struct growth_gate *gate, const struct gauges *gauges)
{
	FP_EACH (gauge, &gauges->all) {
		if (!gauge->is_reported || (gauge->unit == FP_UNIT_BYTES && gauge_hourly_rate(gauge) <= gate->most_bytes))
			continue;
		FP_AUTO_FREE char *headline = gauge_headline(gauges, gauge);
		FAIL(gate, "%s", headline);
	}
	if (!gauges_show_trends(gauges))
		FAIL(gate, "the watch cannot pass: it takes %d samples of a process to see growth", FEWEST_READINGS);
}

void growth_gate_check_trust(struct growth_gate *gate, const struct trust *trust)
{
	FP_EACH (caveat, &trust->caveats)
		if (caveat->severity == FP_INCOMPLETE)
			FAIL(gate, "the run is incomplete (%s), so it cannot pass", caveat->kind);
}

void growth_gate_deinit(struct growth_gate *gate)
{
	fp_strings_deinit(&gate->failures);
}
