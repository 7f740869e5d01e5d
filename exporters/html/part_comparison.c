// Writes a comparison into the page's data. An amount that a side cannot show is null.
#include "common/views/diff_verdict.h"
#include "common/views/view_diff.h"
#include "common/wording.h"
#include "html/parts.h"

static void write_pair(struct json *json, const char *key, const uint64_t amounts[SIDES])
{
	json_open(json, key, '[');
	for (enum side side = OLD; side < SIDES; side++)
		if (amounts[side] == NOT_MEASURED)
			json_text(json, NULL, NULL);
		else
			json_unsigned(json, NULL, amounts[side]);
	json_close(json, ']');
}

static void write_function_id(struct page *page, const char *name)
{
	json_unsigned(&page->payload.json, "fn", stack_table_function(&page->stacks, (struct table_function){name}));
}

static void write_functions(struct page *page, const char *key, const struct cost_diff *diff)
{
	struct json *json = &page->payload.json;
	json_open(json, key, '[');
	FP_EACH (change, &diff->functions) {
		json_open(json, NULL, '{');
		write_function_id(page, change->function);
		write_pair(json, "self", change->self);
		write_pair(json, "total", change->total);
		json_flag(json, "isFlagged", change->is_flagged);
		json_text(json, "status", cost_status_name(change->status));
		json_flag(json, "isWholeModule", change->is_whole_module);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_costs(struct page *page, const struct cost_diff *diff, const struct cost_diff *own)
{
	struct json *json = &page->payload.json;
	json_open(json, "costs", '{');
	json_text(json, "event", diff->sides[OLD].selection.event);
	json_text(json, "unit", unit_name(diff->sides[OLD].selection.unit));
	json_double(json, "scale", diff->scale);
	json_flag(json, "isNormalised", diff->is_normalised);
	json_flag(json, "hasSpread", cost_diff_has_spread(diff));
	json_unsigned(json, "tested", diff->tested);
	write_pair(json, "weight", diff->weight);
	json_open(json, "stacks", '[');
	for (enum side side = OLD; side < SIDES; side++) {
		const struct selection *selection = &diff->sides[side].selection;
		struct packed stacks = {0};
		FP_EACH (cost, &selection->costs) {
			packed_add(&stacks, stack_table_node(&page->stacks, selection->profile, cost->stack));
			packed_add(&stacks, cost->weight);
		}
		payload_take_column(&page->payload, NULL, &stacks);
	}
	json_close(json, ']');
	write_functions(page, "functions", diff);
	if (own)
		write_functions(page, "ownFunctions", own);
	json_close(json, '}');
}

static void write_statuses(struct page *page, const struct findings_diff *diff)
{
	struct json *json = &page->payload.json;
	json_open(json, "findings", '{');
	write_pair(json, "lost", diff->lost_bytes);
	json_open(json, "all", '[');
	FP_EACH (change, &diff->changes) {
		json_open(json, NULL, '{');
		json_text(json, "fate", diff_status_name(change->status));
		write_pair(json, "bytesBySide", change->bytes);
		write_pair(json, "countBySide", change->count);
		write_finding(page, diff->sides[change->side].profile, change->finding);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_peak(struct page *page, const struct heap_diff *diff)
{
	struct json *json = &page->payload.json;
	json_open(json, "heap", '{');
	write_pair(json, "peak", diff->peak);
	json_open(json, "sites", '[');
	FP_EACH (site, &diff->sites) {
		json_open(json, NULL, '{');
		write_function_id(page,
						  site->function ? site->function : "[small or unnamed sites, and those outside your code]");
		write_pair(json, "bytes", site->bytes);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

void write_changes(struct page *page, const struct comparison *comparison)
{
	struct json *json = &page->payload.json;
	json_open(json, "comparison", '{');
	FP_AUTO_FREE char *verdict = diff_verdict(comparison);
	json_text(json, "verdict", verdict);
	json_open(json, "sides", '[');
	for (enum side side = OLD; side < SIDES; side++) {
		FP_AUTO_FREE char *title = diff_side_title(comparison, side);
		json_text(json, NULL, title);
	}
	json_close(json, ']');
	json_open(json, "failedGates", '[');
	FP_EACH (failure, &comparison->failures) {
		FP_AUTO_FREE char *sentence = gate_failure_sentence(failure);
		json_text(json, NULL, sentence);
	}
	json_close(json, ']');
	if (comparison->has_costs)
		write_costs(page, &comparison->costs, comparison->has_own_costs ? &comparison->own.costs : NULL);
	if (comparison->has_crashes)
		write_crash_changes(page, &comparison->crashes);
	if (comparison->has_findings)
		write_statuses(page, &comparison->findings);
	if (comparison->has_heap)
		write_peak(page, &comparison->heap);
	json_close(json, '}');
}
