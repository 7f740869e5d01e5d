// Lays out the growing sites with their call paths, and two snapshots side by side.
#include "common/views/view_growth.h"

#include "analysis/heap/sites.h"
#include "common/finding_text.h"
#include "common/wording.h"

#include <math.h>

#define PATHS_SHOWN 3

#define bytes_cell(bytes) cell_amount(whole_amount(bytes), FP_UNIT_BYTES)

static void add_site_columns(struct table *table)
{
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "function", "file", "line", "module");
	table_add_column(table, "site", "function", FOR_PEOPLE);
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "where");
}

static void add_site_cells(struct document *document, struct table *table, const struct stack_frame *site)
{
	bool has_place = site->file || site->module;
	TABLE_ADD_CELLS(table, cell_function(site->function), cell_path(site->file),
					site->line ? cell_number(site->line) : cell_null, cell_path(site->module),
					cell_function(document_keep(document, frame_function_text(site, false))),
					has_place ? cell_path(document_keep(document, frame_place_text(site, false))) : cell_null);
}

const char *growth_verdict(struct document *document, const struct heap_growth *growth, const heap_runs *runs)
{
	size_t count = growth->sites.count, unjudged = runs->count - growth->judged_runs.count;
	if (!growth->judged_runs.count)
		return document_text(
			document,
			"Growth is not known: it takes %d detailed snapshots to tell. `fieldprof-collect heaptrack` "
			"and `massif` record enough",
			FEWEST_TREND_POINTS);
	const char *verdict = !count       ? "No allocation site keeps growing"
						  : count == 1 ? "1 allocation site keeps growing"
									   : document_text(document, "%zu allocation sites keep growing", count);
	return unjudged ? document_text(document, "%s; %zu of %zu heap profiles have too few detailed snapshots to tell",
									verdict, unjudged, runs->count)
					: verdict;
}

static void add_call_path(struct document *document, const struct profile *profile, const struct growing_site *site)
{
	FP_AUTO_FREE string_list lines = {0};
	FP_AUTO_FREE char *function = frame_function_text(&site->site, true);
	const char *share = site->path_share < 0.995
							? document_text(document, "%s of the growth", format_percent(site->path_share).text)
							: "The growth";
	struct table *table =
		document_add_lines(document, document_text(document, "%s in %s comes through", share, function));
	stack_lines_from_own(profile, stack_shown(profile, site->stack), &document->strings, &lines);
	FP_EACH (line, &lines)
		table_add(table, cell_text(*line));
}

void view_growth(struct document *document, const struct profile *profile, const struct heap_growth *growth,
				 const heap_runs *runs)
{
	struct table *table = document_add_table(document, "growth", NULL, LAYOUT_GRID);
	document_add_field(document, "growth_is_known", cell_flag(growth->judged_runs.count == runs->count));
	table_add_column(table, "rate", "grows by", FOR_PEOPLE);
	TABLE_ADD_KEYS(table, FOR_ALL, "first", "last");
	add_site_columns(table);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "bytes_per_hour", "bytes_per_time_unit");
	TABLE_ADD_KEYS(table, runs->count > 1 ? FOR_ALL : FOR_SCRIPTS, "run");
	FP_EACH (site, &growth->sites) {
		double hourly = bytes_per_hour(site);
		TABLE_ADD_CELLS(table, cell_text(document_keep(document, growth_rate_text(site))),
						bytes_cell(site->trend.first.value), bytes_cell(site->trend.last.value));
		add_site_cells(document, table, &site->site);
		TABLE_ADD_CELLS(table, isnan(hourly) ? cell_null : bytes_cell(hourly), cell_real(site->trend.rate),
						cell_number(site->run));
	}
	for (size_t i = 0; i < FP_MIN(growth->sites.count, PATHS_SHOWN); i++)
		if (growth->sites.items[i].stack)
			add_call_path(document, profile, &growth->sites.items[i]);
}

static double size_of_change(const struct site_difference *difference)
{
	return fabs((double)difference->after - (double)difference->before);
}

void view_snapshot_changes(struct document *document, const struct heap *heap, const struct heap_snapshot *before,
						   const struct heap_snapshot *after, double min_share)
{
	FP_AUTO_FREE site_differences differences = {0};
	struct table *table = document_add_table(document, "changes", NULL, LAYOUT_GRID);
	double all_changes = 0;
	size_t left_out = 0;
	heap_compare_snapshots(heap, before, after, &differences);
	document->subtitle =
		document_text(document, "The heap held %s in snapshot %u, after %s, and %s in snapshot %u, after %s",
					  format_amount(before->heap, FP_UNIT_BYTES).text, before->number,
					  document_keep(document, heap_time_text(heap->time_unit, before->time)),
					  format_amount(after->heap, FP_UNIT_BYTES).text, after->number,
					  document_keep(document, heap_time_text(heap->time_unit, after->time)));
	document_add_field(document, "compared_with", cell_number(before->number));
	TABLE_ADD_KEYS(table, FOR_ALL, "change", "before", "after");
	add_site_columns(table);
	FP_EACH (difference, &differences)
		all_changes += size_of_change(difference);
	FP_EACH (difference, &differences) {
		if (document->is_for_people && size_of_change(difference) < min_share * all_changes) {
			left_out++;
			continue;
		}
		TABLE_ADD_CELLS(
			table,
			(struct cell){CELL_CHANGE, FP_UNIT_BYTES, .number = (int64_t)(difference->after - difference->before)},
			cell_amount(difference->before, FP_UNIT_BYTES), cell_amount(difference->after, FP_UNIT_BYTES));
		add_site_cells(document, table, &difference->site);
	}
	table_note_left_out(document, table, left_out, "smaller changes", "--min 0 shows all");
	if (!differences.count)
		table->footnote = "No site differs";
}
