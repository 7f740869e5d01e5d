// Lays a comparison out as tables. An amount that a side cannot show is null for scripts and a question mark for
// people.
#include "common/views/view_diff.h"

#include "common/wording.h"

static const struct cell cell_unknown = {.type = CELL_NULL, .remark = "?"};

static struct cell cell_measured(uint64_t amount, enum fp_unit unit)
{
	return amount == NOT_MEASURED ? cell_unknown : cell_amount(amount, unit);
}

static struct cell cell_measured_share(uint64_t part, uint64_t whole)
{
	return part == NOT_MEASURED ? cell_unknown : cell_share(part, whole);
}

static struct cell cell_change(const uint64_t amounts[SIDES], enum fp_unit unit)
{
	if (!both_measured(amounts))
		return cell_unknown;
	return (struct cell){.type = CELL_CHANGE, .unit = unit, .number = (int64_t)(amounts[NEW] - amounts[OLD])};
}

// Returns a new string such as "+300 ms, +25.0%".
static char *growth_text(const uint64_t amounts[SIDES], enum fp_unit unit)
{
	struct cell difference = cell_change(amounts, unit);
	FP_AUTO_FREE char *change = cell_for_people(&difference, NULL);
	if (!both_measured(amounts))
		return fp_strdup("not comparable");
	return amounts[OLD] ? fp_format("%s, %+.1f%%", change, ((double)amounts[NEW] / (double)amounts[OLD] - 1) * 100)
						: FP_MOVE(change);
}

static struct formatted format_measured(uint64_t amount, enum fp_unit unit)
{
	return amount == NOT_MEASURED ? (struct formatted){"not measured"} : format_amount(amount, unit);
}

// Returns "1.2 s → 1.5 s (+300 ms, +25.0%)".
static const char *passage_text(struct document *document, const uint64_t amounts[SIDES], enum fp_unit unit)
{
	FP_AUTO_FREE char *growth = growth_text(amounts, unit);
	return document_text(document, "%s → %s (%s)", format_measured(amounts[OLD], unit).text,
						 format_measured(amounts[NEW], unit).text, growth);
}

char *gate_failure_sentence(const struct gate_failure *failure)
{
	if (!failure->has_amounts)
		return fp_format("--fail-on %s: %s", failure->rule, failure->what);
	FP_AUTO_FREE char *growth = growth_text(failure->amounts, failure->unit);
	return fp_format("--fail-on %s: %s grew from %s to %s (%s)", failure->rule, failure->what,
					 format_amount(failure->amounts[OLD], failure->unit).text,
					 format_amount(failure->amounts[NEW], failure->unit).text, growth);
}

static void add_sums(struct document *document, const char *name, const uint64_t amounts[SIDES])
{
	for (enum side side = OLD; side < SIDES; side++)
		document_add_field(document, document_text(document, "%s_%s", side_name(side), name),
						   cell_measured(amounts[side], FP_UNIT_COUNT));
}

static const char *costs_title(struct document *document, const struct cost_diff *diff)
{
	const struct selection *old = &diff->sides[OLD].selection;
	size_t counts[SIDES] = {fleet_size(&diff->fleets[OLD]), fleet_size(&diff->fleets[NEW])};
	const char *title = document_text(document, "%s: %s", old->event, passage_text(document, diff->weight, old->unit));
	if (cost_diff_has_spread(diff) && diff->p_value > FALSE_ALARM_RATE && !diff->lacks_sample_counts &&
		both_measured(diff->weight))
		title = document_text(document, "%s, within the spread between runs", title);
	if (diff->is_normalised)
		return document_text(document, "%s, the new side scaled by %.3g to the old one's length", title, diff->scale);
	if (diff->scale != 1)
		return document_text(document, "%s, the new side's %zu recordings scaled to the old one's %zu", title,
							 counts[NEW], counts[OLD]);
	return counts[OLD] > 1 ? document_text(document, "%s, summed over %zu recordings a side", title, counts[OLD])
						   : title;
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
		{"note", NULL, FOR_SCRIPTS},
		{NULL, "function", FOR_PEOPLE},
	};
	const struct cost_diff *diff = &comparison->costs;
	const struct selection *old = comparison->selections[OLD];
	enum fp_unit unit = old->unit;
	struct table *table = document_add_table(document, "functions", costs_title(document, diff), LAYOUT_GRID);
	table_add_columns(table, columns, FP_COUNT(columns));
	size_t flagged = 0;
	FP_EACH (change, &diff->functions) {
		flagged += change->is_flagged;
		if (limit && table_rows(table) >= limit && !change->is_flagged)
			break;
		const char *status = cost_status_name(change->status);
		const char *note = change->is_whole_module ? "its functions are not comparable" : NULL;
		struct cell function = cell_function(change->function);
		function.remark = note ? document_text(document, "(%s)", note) : NULL;
		TABLE_ADD_CELLS(
			table,
			cell_text(change->is_flagged ? document_text(document, "* %s", status)
					  : status           ? document_text(document, "  %s", status)
										 : NULL),
			cell_function(change->function), cell_text(status), cell_flag(change->is_flagged),
			cell_change(change->self, unit), cell_measured(change->self[OLD], unit),
			cell_measured(change->self[NEW], unit), cell_measured_share(change->self[OLD], diff->weight[OLD]),
			cell_measured_share(change->self[NEW], diff->weight[NEW]), cell_change(change->total, unit),
			cell_measured(change->total[OLD], FP_UNIT_COUNT), cell_measured(change->total[NEW], FP_UNIT_COUNT),
			cell_real(change->p_value), cell_text(note), function);
	}
	table->footnote =
		document_text(document, "* %zu of %zu functions changed in self cost by more than %s explains%s", flagged,
					  diff->tested, cost_diff_has_spread(diff) ? "the spread between runs" : "sampling noise",
					  table_rows(table) < diff->functions.count ? "; --limit 0 shows all" : "");
	if (diff->lacks_sample_counts)
		table->footnote = "An input has no sample counts, so no change could be tested against sampling noise";
	document_add_field(document, "event", cell_text(old->event));
	document_add_field(document, "unit", cell_text(unit_name(unit)));
	document_add_field(document, "scale", cell_real(diff->scale));
	add_sums(document, "weight", diff->weight);
	document_add_field(document, "p_value", cell_real(diff->p_value));
	add_sums(document, "recordings",
			 (const uint64_t[]){fleet_size(&diff->fleets[OLD]), fleet_size(&diff->fleets[NEW])});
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
	add_outliers(document, comparison);
	struct table *failures = document_nested_table(document, LAYOUT_GRID);
	table_add_column(failures, "what", NULL, FOR_ALL);
	FP_EACH (failure, &comparison->failures)
		table_add(failures, cell_text(document_keep(document, gate_failure_sentence(failure))));
	document_add_field(document, "failed_gates", cell_table(failures));
}
