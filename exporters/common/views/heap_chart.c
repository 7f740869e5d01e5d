// Draws the heap's size over time in block characters.
#include "common/views/heap_chart.h"

#include "common/wording.h"

#include <math.h>

#define ROWS 10
#define EIGHTHS 8
#define LABEL 9
#define FEWEST_COLUMNS 30
#define USUAL_COLUMNS 68
#define MOST_COLUMNS 120

struct chart {
	const struct heap *heap;
	size_t columns;
	uint64_t end; // time
	uint64_t totals[MOST_COLUMNS];
};

static size_t column_of(const struct chart *chart, const struct heap_snapshot *snapshot)
{
	return chart->end ? (size_t)((double)snapshot->time / (double)chart->end * (double)(chart->columns - 1)) : 0;
}

// A column shows its largest snapshot, so that no spike is lost, and one without any shows the last before it.
static void fill_columns(struct chart *chart)
{
	size_t next = 0;
	uint64_t level = 0;
	FP_EACH (snapshot, &chart->heap->snapshots)
		chart->end = FP_MAX(chart->end, snapshot->time);
	FP_EACH (snapshot, &chart->heap->snapshots) {
		size_t column = column_of(chart, snapshot);
		for (; next < column; next++)
			chart->totals[next] = level;
		next = FP_MAX(next, column + 1);
		level = snapshot_total(snapshot);
		chart->totals[column] = FP_MAX(chart->totals[column], level);
	}
}

static const char *draw_row(struct document *document, const struct chart *chart, int row)
{
	static const char *const blocks[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	uint64_t most = snapshot_total(chart->heap->largest);
	char bars[MOST_COLUMNS * sizeof("█")], *end = bars, *drawn = bars;
	for (size_t column = 0; column < chart->columns; column++) {
		int height = (int)ceil((double)chart->totals[column] / (double)most * ROWS * EIGHTHS) - row * EIGHTHS;
		end = stpcpy(end, blocks[FP_MAX(FP_MIN(height, EIGHTHS), 0)]);
		drawn = height > 0 ? end : drawn;
	}
	*drawn = 0;
	struct formatted label = row == ROWS - 1       ? format_amount(most, FP_UNIT_BYTES)
							 : row == ROWS / 2 - 1 ? format_amount(most / 2, FP_UNIT_BYTES)
												   : (struct formatted){""};
	return document_text(document, "%*s %s%s", LABEL, label.text, *label.text ? "┤" : "│", bars);
}

static const char *draw_axis(struct document *document, const struct chart *chart, const struct heap_snapshot *shown)
{
	const char *marks[MOST_COLUMNS] = {0};
	char axis[MOST_COLUMNS * sizeof("─")] = "", *end = axis;
	FP_EACH (snapshot, &chart->heap->snapshots)
		if (snapshot->is_detailed)
			marks[column_of(chart, snapshot)] = "┴";
	if (shown)
		marks[column_of(chart, shown)] = "▲";
	for (size_t column = 0; column < chart->columns; column++)
		end = stpcpy(end, marks[column] ? marks[column] : "─");
	return document_text(document, "%*s └%s", LABEL, "0", axis);
}

void view_heap_chart(struct document *document, const struct heap *heap, const struct heap_snapshot *shown,
					 unsigned width)
{
	if (!heap->largest || !snapshot_total(heap->largest))
		return;
	struct chart chart = {heap, width ? FP_MIN(FP_MAX(width, FEWEST_COLUMNS + LABEL + 3) - LABEL - 3, MOST_COLUMNS)
									  : USUAL_COLUMNS};
	struct table *table = document_add_lines(document, NULL);
	fill_columns(&chart);
	for (int row = ROWS; row--;)
		table_add(table, cell_text(draw_row(document, &chart, row)));
	table_add(table, cell_text(draw_axis(document, &chart, shown)));
	table_add(table, cell_text(document_text(document, "%*s%*s", LABEL + 3, "0", (int)chart.columns - 1,
											 document_keep(document, heap_time_text(heap->time_unit, chart.end)))));
	table->footnote =
		document_text(document, "%zu snapshot%s; ┴ has a tree%s; --list numbers them", heap->snapshots.count,
					  plural(heap->snapshots.count), shown ? ", ▲ is the one below" : "");
}
