// Lays out the changes in cost: by own function first, and then by the function in which the samples fell.
#include "common/views/view_cost_diff.h"

#include "common/views/diff_cells.h"
#include "common/wording.h"

struct row_choice {
	size_t limit;
	bool shows_noise;
};

static bool is_listed(const struct table *table, const struct function_change *change, struct row_choice rows)
{
	return change->is_flagged || (rows.shows_noise && (!rows.limit || table_rows(table) < rows.limit));
}

static struct cell cell_status(struct document *document, const struct function_change *change)
{
	const char *status = cost_status_name(change->status);
	return cell_text(status ? document_text(document, "%c %s", change->is_flagged ? '*' : ' ', status) : NULL);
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

static void view_functions(struct document *document, const struct comparison *comparison, struct row_choice rows)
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
		if (!is_listed(table, change, rows))
			continue;
		const char *status = cost_status_name(change->status);
		const char *note = change->is_whole_module ? "its functions are not comparable" : NULL;
		struct cell function = cell_function(change->function);
		function.remark = note ? document_text(document, "(%s)", note) : NULL;
		TABLE_ADD_CELLS(
			table, cell_status(document, change), cell_function(change->function), cell_text(status),
			cell_flag(change->is_flagged), cell_change(change->self, unit), cell_measured(change->self[OLD], unit),
			cell_measured(change->self[NEW], unit), cell_measured_share(change->self[OLD], diff->weight[OLD]),
			cell_measured_share(change->self[NEW], diff->weight[NEW]), cell_change(change->total, unit),
			cell_measured(change->total[OLD], FP_UNIT_COUNT), cell_measured(change->total[NEW], FP_UNIT_COUNT),
			cell_real(change->p_value), cell_text(note), function);
	}
	table->footnote =
		document_text(document, "* %zu of %zu functions changed in self cost by more than %s explains", flagged,
					  diff->tested, cost_diff_has_spread(diff) ? "the spread between runs" : "sampling noise");
	if (diff->is_exact && !cost_diff_has_spread(diff))
		table->footnote = document_text(document, "* %zu of %zu functions changed in self cost; the counts are exact",
										flagged, diff->tested);
	if (table_rows(table) < diff->functions.count)
		table->hint = rows.shows_noise ? "--limit 0 shows all" : "--noise lists the others";
	if (diff->lacks_sample_counts)
		table->footnote = "An input has no sample counts, so no change could be tested against sampling noise";
}

static void view_own_functions(struct document *document, const struct comparison *comparison, struct row_choice rows)
{
	static const struct column columns[] = {
		{NULL, "", FOR_PEOPLE},
		{"status", NULL, FOR_SCRIPTS},
		{"flagged", NULL, FOR_SCRIPTS},
		{"self_change", "Δ", FOR_ALL},
		{"old_self", "old", FOR_ALL},
		{"new_self", "new", FOR_ALL},
		{"total_change", "total Δ", FOR_ALL},
		{"function", NULL, FOR_ALL},
		{"file", NULL, FOR_SCRIPTS},
		{"line", NULL, FOR_SCRIPTS},
		{NULL, "where", FOR_PEOPLE},
	};
	enum fp_unit unit = comparison->selections[OLD]->unit;
	struct table *table =
		document->is_for_people
			? document_add_table(document, NULL, "Own functions, with the library and kernel cost that they cause",
								 LAYOUT_GRID)
			: document_nested_table(document, LAYOUT_GRID);
	table_add_columns(table, columns, FP_COUNT(columns));
	FP_EACH (change, &comparison->own.costs.functions) {
		if (!is_listed(table, change, rows))
			continue;
		const struct hot_site *site = own_diff_site(&comparison->own, change);
		struct stack_frame frame = site ? site->frame : (struct stack_frame){0};
		bool has_line = frame.file && frame.line;
		TABLE_ADD_CELLS(
			table, cell_status(document, change), cell_text(cost_status_name(change->status)),
			cell_flag(change->is_flagged), cell_change(change->self, unit), cell_measured(change->self[OLD], unit),
			cell_measured(change->self[NEW], unit), cell_change(change->total, unit), cell_function(change->function),
			cell_path(frame.file), has_line ? cell_number(frame.line) : cell_null,
			cell_text(has_line ? document_text(document, "%s:%u", base_name(frame.file), frame.line) : NULL));
	}
	document_add_field(document, "own_functions", cell_table(table));
}

void view_cost_diff(struct document *document, const struct comparison *comparison, size_t limit, bool shows_noise)
{
	const struct cost_diff *diff = &comparison->costs;
	const struct selection *old = comparison->selections[OLD];
	enum fp_unit unit = old->unit;
	// Without sample counts nothing is flagged, and the rows are all there is to show.
	struct row_choice rows = {limit, shows_noise || !document->is_for_people || !diff->tested};
	if (comparison->has_own_costs)
		view_own_functions(document, comparison, rows);
	view_functions(document, comparison, rows);
	document_add_field(document, "event", cell_text(old->event));
	document_add_field(document, "unit", cell_text(unit_name(unit)));
	document_add_field(document, "exact", cell_flag(diff->is_exact));
	document_add_field(document, "scale", cell_real(diff->scale));
	add_sums(document, "weight", diff->weight);
	document_add_field(document, "p_value", cell_real(diff->p_value));
	add_sums(document, "recordings",
			 (const uint64_t[]){fleet_size(&diff->fleets[OLD]), fleet_size(&diff->fleets[NEW])});
}
