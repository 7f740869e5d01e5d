// Lays a comparison out: the verdict, and then a table for each thing that was compared.
#include "common/views/view_diff.h"

#include "common/views/diff_cells.h"
#include "common/views/diff_verdict.h"
#include "common/views/view_cost_diff.h"
#include "common/wording.h"

char *gate_failure_sentence(const struct gate_failure *failure)
{
	if (!failure->has_amounts)
		return fp_format("--fail-on %s: %s", failure->rule, failure->what);
	FP_AUTO_FREE char *growth = growth_text(failure->amounts, failure->unit);
	return fp_format("--fail-on %s: %s grew from %s to %s (%s)", failure->rule, failure->what,
					 format_amount(failure->amounts[OLD], failure->unit).text,
					 format_amount(failure->amounts[NEW], failure->unit).text, growth);
}

// Shows how often an error occurred, as "1 → 500".
static struct cell cell_counts(struct document *document, const struct finding_change *change)
{
	struct formatted counts[SIDES];
	for (enum side side = OLD; side < SIDES; side++)
		counts[side] =
			change->count[side] == NOT_MEASURED ? (struct formatted){"?"} : format_count(change->count[side]);
	if (finding_is_leak(change->finding) || (change->count[OLD] == NOT_MEASURED && change->count[NEW] == NOT_MEASURED))
		return cell_null;
	return cell_text(document_text(document, "%s → %s", counts[OLD].text, counts[NEW].text));
}

static void view_findings_diff(struct document *document, const struct findings_diff *diff, size_t limit)
{
	static const struct column columns[] = {
		{"status", NULL, FOR_ALL},        {"kind", NULL, FOR_ALL},          {"bytes_change", "bytes Δ", FOR_ALL},
		{NULL, "count", FOR_PEOPLE},      {"old_bytes", NULL, FOR_SCRIPTS}, {"new_bytes", NULL, FOR_SCRIPTS},
		{"old_count", NULL, FOR_SCRIPTS}, {"new_count", NULL, FOR_SCRIPTS}, {"function", NULL, FOR_ALL},
		{"file", NULL, FOR_ALL},          {"line", NULL, FOR_ALL},          {"fingerprint", NULL, FOR_SCRIPTS},
		{"what", NULL, FOR_SCRIPTS},
	};
	const uint64_t *lost = diff->lost_bytes;
	const char *per =
		diff->bundles[OLD] + diff->bundles[NEW] > 2
			? document_text(document, " per bundle, of %zu and %zu", diff->bundles[OLD], diff->bundles[NEW])
			: "";
	const char *title = "Findings:";
	for (enum diff_status status = 0; status < DIFF_STATUSES; status++)
		if (status != DIFF_NOT_COMPARABLE || diff->with_status[status])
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
						finding_is_leak(finding) ? cell_change(change->bytes, FP_UNIT_BYTES) : cell_null,
						cell_counts(document, change), cell_measured(change->bytes[OLD], FP_UNIT_COUNT),
						cell_measured(change->bytes[NEW], FP_UNIT_COUNT),
						cell_measured(change->count[OLD], FP_UNIT_COUNT),
						cell_measured(change->count[NEW], FP_UNIT_COUNT), function, cell_path(finding->site.file),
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
											{"function", "allocated in", FOR_ALL},
											{"status", NULL, FOR_SCRIPTS}};
	struct table *table = document_add_table(
		document, "sites", document_text(document, "Heap peak: %s", passage_text(document, diff->peak, FP_UNIT_BYTES)),
		LAYOUT_GRID);
	table_add_columns(table, columns, FP_COUNT(columns));
	size_t unchanged = 0, compared = 0;
	FP_EACH (site, &diff->sites)
		compared += both_measured(site->bytes);
	for (size_t i = 0; i < diff->sites.count; i++) {
		const struct site_change *site = &diff->sites.items[i];
		const char *status = i < compared ? NULL : "not comparable";
		struct cell function = cell_function(site->function), change = cell_change(site->bytes, FP_UNIT_BYTES);
		function.remark = site->function ? NULL : "[small or unnamed sites, and those outside your code]";
		change.remark = status;
		// The largest growth is first, and the largest shrinkage is the last of those that are comparable.
		bool is_minor = status ? i - compared >= limit
							   : site->bytes[OLD] == site->bytes[NEW] || (i >= limit && compared - i > limit);
		if (limit && is_minor)
			unchanged++;
		else
			TABLE_ADD_CELLS(table, change, cell_measured(site->bytes[OLD], FP_UNIT_BYTES),
							cell_measured(site->bytes[NEW], FP_UNIT_BYTES), function, cell_text(status));
	}
	table->footnote = document_text(document, "%zu sites with little or no change are not shown", unchanged);
	if (!unchanged)
		table->footnote = table_rows(table) ? NULL : "there are no sites to compare";
	add_sums(document, "heap_peak", diff->peak);
}

static void view_crashes_diff(struct document *document, const struct crashes_diff *diff)
{
	static const struct column columns[] = {
		{"status", NULL, FOR_ALL},      {"old_count", "old", FOR_ALL}, {"new_count", "new", FOR_ALL},
		{"fingerprint", NULL, FOR_ALL}, {"title", "bug", FOR_ALL},     {"function", NULL, FOR_SCRIPTS},
		{"file", NULL, FOR_SCRIPTS},    {"line", NULL, FOR_SCRIPTS},
	};
	struct table *table = document_add_table(document, "crashes", "Crashes, by bug", LAYOUT_GRID);
	table_add_columns(table, columns, FP_COUNT(columns));
	FP_EACH (change, &diff->changes) {
		const struct crash *crash = change->group->example;
		TABLE_ADD_CELLS(table, cell_text(crash_status_name(change->status)), cell_count(change->count[OLD]),
						cell_count(change->count[NEW]), cell_text(change->group->fingerprint),
						cell_text(change->group->title), cell_function(crash->site.function),
						cell_path(crash->site.file), crash->site.line ? cell_number(crash->site.line) : cell_null);
	}
	table->footnote = diff->changes.count ? NULL : "neither input has any";
}

static void add_outliers(struct document *document, const struct comparison *comparison)
{
	struct table *table = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_ALL, "side", "board", "bundle", "source", "measure", "ratio");
	FP_EACH (outlier, &comparison->outliers)
		TABLE_ADD_CELLS(table, cell_text(side_name(outlier->side)), cell_text(outlier->run->board),
						cell_text(outlier->run->bundle), cell_text(outlier->run->source), cell_text(outlier->measure),
						cell_real(outlier->ratio));
	document_add_field(document, "outliers", cell_table(table));
}

void view_comparison(struct document *document, const struct comparison *comparison, const struct diff_view *view)
{
	size_t limit = view->limit;
	FP_AUTO_FREE char *old = diff_side_title(comparison, OLD), *new = diff_side_title(comparison, NEW);
	document->title = document->is_for_people
						  ? document_text(document, "%s → %s", old, new)
						  : document_text(document, "%s → %s", comparison->names[OLD], comparison->names[NEW]);
	document->subtitle = document_keep(document, diff_verdict(comparison));
	document_add_field(document, "verdict", cell_text(document->subtitle));
	document->trust = &comparison->trust;
	if (comparison->has_crashes)
		view_crashes_diff(document, &comparison->crashes);
	if (comparison->has_costs)
		view_cost_diff(document, comparison, limit, view->shows_noise);
	if (comparison->has_findings)
		view_findings_diff(document, &comparison->findings, limit);
	if (comparison->has_heap)
		view_heap_diff(document, &comparison->heap, limit);
	add_outliers(document, comparison);
	struct table *failures = document_nested_table(document, LAYOUT_GRID);
	table_add_column(failures, "what", NULL, FOR_ALL);
	FP_EACH (failure, &comparison->failures)
		table_add(failures, cell_text(document_keep(document, gate_failure_sentence(failure))));
	document_add_field(document, "failed_gates", cell_table(failures));
}
