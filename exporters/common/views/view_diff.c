// Lays out a comparison: its gates, functions, findings and heap sites.
#include "common/views/view_diff.h"

#include "common/wording.h"

static const char *amount_text(struct document *document, uint64_t amount, enum fp_unit unit)
{
	return document_text(document, "%s", format_amount(amount, unit).text);
}

static struct cell cell_change(const uint64_t amounts[SIDES], enum fp_unit unit)
{
	return (struct cell){.type = CELL_CHANGE, .unit = unit, .number = (int64_t)(amounts[NEW] - amounts[OLD])};
}

// Formats a change such as "1.2 s → 1.5 s (+300 ms, +25%)".
static const char *passage_text(struct document *document, const uint64_t amounts[SIDES], enum fp_unit unit)
{
	struct cell difference = cell_change(amounts, unit);
	FP_AUTO_FREE char *change = cell_for_people(&difference, false);
	const char *share =
		amounts[OLD] ? document_text(document, ", %+.1f%%", ((double)amounts[NEW] / (double)amounts[OLD] - 1) * 100)
					 : "";
	return document_text(document, "%s → %s (%s%s)", amount_text(document, amounts[OLD], unit),
						 amount_text(document, amounts[NEW], unit), change, share);
}

static void add_sums(struct document *document, const char *name, const uint64_t amounts[SIDES])
{
	for (enum side side = OLD; side < SIDES; side++)
		document_add_field(document, document_text(document, "%s_%s", side_name(side), name),
						   cell_count(amounts[side]));
}

static const char *status_of(const struct function_change *change)
{
	if (!change->total[OLD] || !change->total[NEW])
		return change->total[NEW] ? "new" : "gone";
	return !change->is_flagged ? NULL : change->self[NEW] > change->self[OLD] ? "slower" : "faster";
}

static void view_costs(struct document *document, const struct comparison *comparison, size_t limit)
{
	static const struct column columns[] = {
		{NULL, "", FOR_PEOPLE},
		{"function", NULL, FOR_SCRIPTS},
		{"status", NULL, FOR_SCRIPTS},
		{"flagged", NULL, FOR_SCRIPTS},
		{"self_change", "self Δ", FOR_ALL},
		{"old_self", "old", FOR_ALL},
		{"new_self", "new", FOR_ALL},
		{"old_share", "old %", FOR_ALL},
		{"new_share", "new %", FOR_ALL},
		{"total_change", "total Δ", FOR_ALL},
		{"old_total", NULL, FOR_SCRIPTS},
		{"new_total", NULL, FOR_SCRIPTS},
		{"p_value", NULL, FOR_SCRIPTS},
		{NULL, "function", FOR_PEOPLE},
	};
	const struct cost_diff *diff = &comparison->costs;
	const struct selection *old = comparison->selections[OLD];
	enum fp_unit unit = old->unit;
	const char *scaled =
		diff->is_normalised
			? document_text(document, ", the new side scaled by %.3g to the old one's length", diff->scale)
		: diff->scale != 1 ? document_text(document, ", the new side's %zu bundles scaled to the old one's %zu",
										   diff->bundles[NEW], diff->bundles[OLD])
						   : "";
	struct table *table = document_add_table(
		document, "functions",
		document_text(document, "%s: %s%s", old->event, passage_text(document, diff->weight, unit), scaled),
		LAYOUT_GRID);
	table_add_columns(table, columns, FP_COUNT(columns));
	size_t flagged = 0;
	FP_EACH (change, &diff->functions) {
		flagged += change->is_flagged;
		if (limit && table_rows(table) >= limit && !change->is_flagged)
			break;
		const char *status = status_of(change);
		TABLE_ADD_CELLS(table,
						cell_text(change->is_flagged ? document_text(document, "* %s", status)
								  : status           ? document_text(document, "  %s", status)
													 : NULL),
						cell_function(change->function), cell_text(status), cell_flag(change->is_flagged),
						cell_change(change->self, unit), cell_amount(change->self[OLD], unit),
						cell_amount(change->self[NEW], unit), cell_share(change->self[OLD], diff->weight[OLD]),
						cell_share(change->self[NEW], diff->weight[NEW]), cell_change(change->total, unit),
						cell_count(change->total[OLD]), cell_count(change->total[NEW]), cell_real(change->p_value),
						cell_function(change->function));
	}
	table->footnote =
		document_text(document, "* %zu of %zu functions changed in self cost by more than sampling noise explains%s",
					  flagged, diff->tested, table_rows(table) < diff->functions.count ? "; --limit 0 shows all" : "");
	if (diff->lacks_sample_counts)
		table->footnote = "An input has no sample counts, so no change could be tested against sampling noise";
	document_add_field(document, "event", cell_text(old->event));
	document_add_field(document, "unit", cell_text(unit_name(unit)));
	document_add_field(document, "scale", cell_real(diff->scale));
	add_sums(document, "weight", diff->weight);
}

static void view_findings_diff(struct document *document, const struct findings_diff *diff, size_t limit)
{
	static const struct column columns[] = {
		{"status", NULL, FOR_ALL},
		{"kind", NULL, FOR_ALL},
		{"bytes_change", "bytes Δ", FOR_ALL},
		{"old_bytes", NULL, FOR_SCRIPTS},
		{"new_bytes", NULL, FOR_SCRIPTS},
		{"old_count", NULL, FOR_SCRIPTS},
		{"new_count", NULL, FOR_SCRIPTS},
		{"function", NULL, FOR_ALL},
		{"file", NULL, FOR_ALL},
		{"line", NULL, FOR_ALL},
		{"fingerprint", NULL, FOR_SCRIPTS},
		{"what", NULL, FOR_SCRIPTS},
	};
	const uint64_t *lost = diff->lost_bytes;
	const char *per =
		diff->bundles[OLD] + diff->bundles[NEW] > 2
			? document_text(document, " per bundle, of %zu and %zu", diff->bundles[OLD], diff->bundles[NEW])
			: "";
	const char *title = "Findings:";
	for (enum diff_status status = 0; status < DIFF_STATUSES; status++)
		title = document_text(document, "%s %zu %s%s", title, diff->with_status[status], diff_status_name(status),
							  status + 1 < DIFF_STATUSES ? "," : ".");
	struct table *table = document_add_table(
		document, "findings",
		document_text(document, "%s Leaked%s: %s", title, per, passage_text(document, lost, FP_UNIT_BYTES)),
		LAYOUT_GRID);
	table_add_columns(table, columns, FP_COUNT(columns));
	FP_EACH (change, &diff->changes) {
		const struct finding *finding = change->finding;
		if (limit && table_rows(table) >= limit && change->status == DIFF_REMAINING)
			break;
		struct cell function = cell_function(finding->site.function);
		function.remark = finding->site.function ? NULL : "[unknown]";
		TABLE_ADD_CELLS(table, cell_text(diff_status_name(change->status)), cell_text(finding->kind),
						kind_is_leak(finding->kind) ? cell_change(change->bytes, FP_UNIT_BYTES) : cell_null,
						cell_count(change->bytes[OLD]), cell_count(change->bytes[NEW]), cell_count(change->count[OLD]),
						cell_count(change->count[NEW]), function, cell_path(finding->site.file),
						finding->site.line ? cell_number(finding->site.line) : cell_null,
						cell_text(finding->fingerprint.text), cell_text(finding->what));
	}
	if (table_rows(table) < diff->changes.count || !diff->changes.count)
		table->footnote = diff->changes.count ? "… and more that remain; --limit 0 shows all" : "neither input has any";
	add_sums(document, "leaked_bytes", lost);
}

static void view_heap_diff(struct document *document, const struct heap_diff *diff, size_t limit)
{
	static const struct column columns[] = {{"bytes_change", "Δ", FOR_ALL},
											{"old_bytes", "old", FOR_ALL},
											{"new_bytes", "new", FOR_ALL},
											{"function", "allocated in", FOR_ALL}};
	struct table *table = document_add_table(
		document, "sites", document_text(document, "Heap peak: %s", passage_text(document, diff->peak, FP_UNIT_BYTES)),
		LAYOUT_GRID);
	table_add_columns(table, columns, FP_COUNT(columns));
	size_t unchanged = 0;
	for (size_t i = 0; i < diff->sites.count; i++) {
		const struct site_change *site = &diff->sites.items[i];
		struct cell function = cell_function(site->function);
		function.remark = site->function ? NULL : "[small sites, and those outside your code]";
		// The largest growth is first and the largest shrinkage last.
		if (limit && (site->bytes[OLD] == site->bytes[NEW] || (i >= limit && diff->sites.count - i > limit)))
			unchanged++;
		else
			TABLE_ADD_CELLS(table, cell_change(site->bytes, FP_UNIT_BYTES),
							cell_amount(site->bytes[OLD], FP_UNIT_BYTES), cell_amount(site->bytes[NEW], FP_UNIT_BYTES),
							function);
	}
	table->footnote = document_text(document, "%zu sites with little or no change are not shown", unchanged);
	if (!unchanged && table_rows(table))
		table->footnote = NULL;
	add_sums(document, "heap_peak", diff->peak);
}

void view_comparison(struct document *document, const struct comparison *comparison, size_t limit)
{
	document->title = document_text(document, "%s → %s", comparison->names[OLD], comparison->names[NEW]);
	document->trust = &comparison->trust;
	if (comparison->has_costs)
		view_costs(document, comparison, limit);
	if (comparison->has_findings)
		view_findings_diff(document, &comparison->findings, limit);
	if (comparison->has_heap)
		view_heap_diff(document, &comparison->heap, limit);
	struct table *failures = document_nested_table(document, LAYOUT_GRID);
	table_add_column(failures, "what", NULL, FOR_ALL);
	FP_EACH (failure, &comparison->failures)
		table_add(failures, cell_text(*failure));
	document_add_field(document, "failed_gates", cell_table(failures));
}
