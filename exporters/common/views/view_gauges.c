// Lays out what keeps growing in a watch, and then each gauge with a small chart.
#include "common/views/view_gauges.h"

#include "analysis/heap/gauge_words.h"
#include "common/wording.h"

#include <math.h>

#define CHART_COLUMNS 24
#define LEVELS 8
#define PROCESSES_SHOWN 3

#define amount_cell(gauge, amount) cell_amount(whole_amount(amount), (gauge)->unit)

// The chart spans the gauge's own lowest and highest readings. A change of under 1% is drawn flat.
static const char *small_chart(struct document *document, const time_series *series)
{
	static const char *const blocks[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	char chart[CHART_COLUMNS * sizeof("█")] = "", *end = chart;
	double lowest = INFINITY, highest = 0;
	FP_EACH (point, series) {
		lowest = fmin(lowest, point->value);
		highest = fmax(highest, point->value);
	}
	size_t columns = FP_MIN(series->count, CHART_COLUMNS);
	for (size_t column = 0; column < columns; column++) {
		double value = 0;
		for (size_t i = column * series->count / columns; i < (column + 1) * series->count / columns; i++)
			value = fmax(value, series->items[i].value);
		end = stpcpy(end,
					 blocks[(int)((value - lowest) / fmax(highest - lowest, fmax(highest / 100, 1)) * (LEVELS - 1))]);
	}
	return document_text(document, "%s", chart);
}

static void add_for_scripts(struct document *document, const struct gauges *gauges, bool shows_only_growth)
{
	struct table *table = document_add_table(document, "gauges", NULL, LAYOUT_GRID);
	table->audience = FOR_SCRIPTS;
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "run", "pid", "process", "gauge", "whole", "unit", "samples", "first", "last",
				   "growing", "per_hour", "limit", "seconds_to_limit", "next_recording");
	FP_EACH (gauge, &gauges->all) {
		const struct thread *thread = &gauges->profile->threads.items[gauge->thread];
		double seconds = gauge_seconds_to_limit(gauge);
		if (shows_only_growth && !gauge->is_reported)
			continue;
		TABLE_ADD_CELLS(
			table, cell_number(gauge->run), gauge->thread ? cell_number(thread->pid) : cell_null,
			cell_text(thread->process), cell_text(gauge->name), cell_text(gauge->whole_name),
			cell_text(unit_name(gauge->unit)), cell_count(gauge->series.count),
			amount_cell(gauge, gauge->series.items[0].value), amount_cell(gauge, FP_LAST(&gauge->series)->value),
			gauge->series.count < FEWEST_READINGS ? cell_null : cell_flag(gauge->keeps_growing),
			gauge->keeps_growing ? cell_real(gauge_hourly_rate(gauge)) : cell_null,
			gauge->limit ? cell_count(gauge->limit) : cell_null, isinf(seconds) ? cell_null : cell_real(seconds),
			cell_text(gauge->is_reported ? gauge_next_recording(gauge) : NULL));
	}
}

static void add_growth(struct document *document, const struct gauges *gauges)
{
	struct table *table = document_add_table(document, NULL, NULL, LAYOUT_LIST);
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "conclusion", "record next");
	FP_EACH (gauge, &gauges->reported) {
		FP_AUTO_FREE char *headline = gauge_headline(gauges, *gauge);
		TABLE_ADD_CELLS(table, cell_text(document_text(document, "%s.", headline)),
						cell_command(gauge_next_recording(*gauge)));
	}
}

// A part is shown if it grows, or if it is one of a process's few and not empty.
static bool is_worth_a_row(const struct gauge *gauge)
{
	return !gauge->whole_name || gauge->keeps_growing || (gauge->thread && FP_LAST(&gauge->series)->value > 0);
}

static void add_owner(struct document *document, const struct gauges *gauges, const struct gauge *first,
					  const struct gauge *end)
{
	struct table *table =
		document_add_table(document, NULL, document_keep(document, gauge_owner_text(gauges, first)), LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "gauge", "first", "last", "over time", "growth an hour");
	for (const struct gauge *gauge = first; gauge < end; gauge++)
		if (is_worth_a_row(gauge))
			TABLE_ADD_CELLS(
				table, cell_text(document_text(document, "%s%s", gauge->whole_name ? "  " : "", gauge->name)),
				amount_cell(gauge, gauge->series.items[0].value), amount_cell(gauge, FP_LAST(&gauge->series)->value),
				cell_text(small_chart(document, &gauge->series)),
				cell_text(
					gauge->keeps_growing
						? document_text(document, "%s", format_estimate(gauge_hourly_rate(gauge), gauge->unit).text)
						: ""));
}

enum owners { GROWING_OWNERS, OTHER_OWNERS, SYSTEM_UNLESS_GROWING };

// Returns how many processes it left out that do not grow.
static size_t add_owners(struct document *document, const struct gauges *gauges, enum owners wanted)
{
	const struct gauge *last = gauges->all.items + gauges->all.count;
	size_t left_out = 0;
	for (const struct gauge *first = gauges->all.items, *end = first; first < last; first = end) {
		bool grows = false;
		for (; end < last && end->thread == first->thread && end->run == first->run; end++)
			grows |= end->is_reported;
		if (grows != (wanted == GROWING_OWNERS))
			continue;
		if (wanted == SYSTEM_UNLESS_GROWING && first->thread)
			left_out++;
		else
			add_owner(document, gauges, first, end);
	}
	return left_out;
}

void view_gauge_levels(struct document *document, const struct gauges *gauges, bool lists_all)
{
	size_t processes = 0;
	FP_EACH (gauge, &gauges->all)
		processes += gauge->thread && (gauge == gauges->all.items || gauge[-1].thread != gauge->thread);
	add_owners(document, gauges, GROWING_OWNERS);
	size_t left_out =
		add_owners(document, gauges, lists_all || processes <= PROCESSES_SHOWN ? OTHER_OWNERS : SYSTEM_UNLESS_GROWING);
	table_note_left_out(document, *FP_LAST(&document->tables), left_out, "other processes", "--list shows all");
}

void view_gauges(struct document *document, const struct gauges *gauges, bool shows_only_growth, bool lists_all)
{
	const char *overview = document_keep(document, gauges_overview(gauges));
	document->subtitle =
		document->subtitle ? document_text(document, "%s. %s", document->subtitle, overview) : overview;
	add_for_scripts(document, gauges, shows_only_growth);
	add_growth(document, gauges);
	if (!shows_only_growth)
		view_gauge_levels(document, gauges, lists_all);
}
