// Gathers each run's coverage from its events, facts and losses. The runs of one bundle may be different programs, so
// one of them cannot stand in for another, and a gap in any is a gap in all.
#include "analysis/findings/coverage.h"

#include "index/read/records.h"

enum gap { GAP_INCOMPLETE, GAP_LEAKS };

struct run_coverage *coverage_of(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct run_coverage *all = fp_alloc(profile->runs.count, sizeof(*all));
	FP_AUTO(fp_map_deinit) struct fp_map gaps = {0};
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	FP_AUTO_FREE loss_rows losses = {0};
	read_losses(profile, &strings, &losses);
	FP_EACH (row, &losses) {
		if (row->run && !selection->has_run[row->run])
			continue;
		if (row->loss.severity == FP_INCOMPLETE)
			*fp_map_at(&gaps, row->bundle_id, GAP_INCOMPLETE) = 1;
		else if (text_equal(row->loss.kind, FP_LOSS_LEAKS_UNLISTED))
			*fp_map_at(&gaps, row->bundle_id, GAP_LEAKS) = 1;
	}
	FP_EACH (event, &profile->events) {
		all[event->run].is_checked |= selection->has_run[event->run] && text_equal(event->name, FP_EVENT_ERRORS);
		all[event->run].lists_leaks |= text_equal(event->name, FP_EVENT_LEAKED);
	}
	for (uint32_t id = 1; id < profile->runs.count; id++) {
		const struct run *run = &profile->runs.items[id];
		const char *tool = facts_get(&run->facts, "tool");
		all[id].is_whole = !fp_map_get(&gaps, run->bundle_id, GAP_INCOMPLETE);
		all[id].lists_leaks &= !fp_map_get(&gaps, run->bundle_id, GAP_LEAKS);
		all[id].tool = tool ? tool : run->importer;
		all[id].unlisted_kinds = facts_get(&run->facts, FP_FACT_UNLISTED_KINDS);
	}
	return all;
}

bool coverage_omits(const struct run_coverage *coverage, const char *kind)
{
	struct fp_cursor kinds =
		fp_cursor_over(fp_bytes_of(coverage->unlisted_kinds ? coverage->unlisted_kinds : ""), false);
	while (kinds.left)
		if (fp_bytes_equal(fp_read_until(&kinds, ','), kind))
			return true;
	return false;
}
