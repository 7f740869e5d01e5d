// Writes tables and trees in aligned columns that fit the terminal.
#include "common/wording.h"
#include "text/terminal.h"

#include <ctype.h>

#define GAP 2
#define NARROWEST_COLUMN 12
// Deeper levels of a tree start again at the left, behind their depth.
#define LEVELS_UNFITTED 60

struct shown_column {
	size_t index, width;
	bool is_numeric, can_shrink;
};

struct grid {
	const struct output *output;
	const struct table *table;
	FP_ARRAY(struct shown_column) columns;
	char **strings; // row by row, for the shown columns
	char **guides;  // per row of a tree
};

static bool is_tree_column(const struct grid *grid, const struct shown_column *column)
{
	return grid->guides && column->index == grid->table->tree_column;
}

// An only child stays in its parent's column, so that long chains of calls do not run off the screen.
static void draw_guides(struct grid *grid, size_t max_levels)
{
	const uint32_t *depths = grid->table->depths.items;
	size_t rows = table_rows(grid->table), deepest = 0;
	for (size_t row = 0; row < rows; row++)
		deepest = FP_MAX(deepest, depths[row]);
	FP_AUTO_FREE bool *has_next = fp_alloc(rows, sizeof(bool));
	FP_AUTO_FREE bool *seen = fp_alloc(deepest + 2, sizeof(bool));
	for (size_t row = rows; row--;) {
		has_next[row] = seen[depths[row]];
		seen[depths[row]] = true;
		seen[depths[row] + 1] = false;
	}
	// For each depth: how many levels of lines its rows' children stand behind. For each level: whether it goes on.
	FP_AUTO_FREE size_t *levels = fp_alloc(deepest + 1, sizeof(size_t));
	FP_AUTO_FREE bool *goes_on = fp_alloc(deepest + 1, sizeof(bool));
	for (size_t row = 0; row < rows; row++) {
		uint32_t depth = depths[row];
		bool is_only_child = depth && depths[row - 1] < depth && !has_next[row];
		size_t level = depth ? levels[depth - 1] : 0, first = level - level % max_levels;
		char *end = grid->guides[row] = fp_alloc(max_levels + 8, sizeof("│  "));
		if (first)
			end += sprintf(end, "[%zu]", first);
		for (size_t at = first; at < level; at++)
			end = stpcpy(end, goes_on[at] ? "│  " : "   ");
		stpcpy(end, !depth ? "" : is_only_child ? "↳ " : has_next[row] ? "├─ " : "└─ ");
		levels[depth] = level + (depth && !is_only_child);
		goes_on[level] = has_next[row];
	}
}

static void measure(struct grid *grid)
{
	const struct table *table = grid->table;
	size_t rows = table_rows(table);
	for (size_t index = 0; index < table->columns.count; index++)
		if (table->columns.items[index].audience & FOR_PEOPLE)
			FP_PUSH(&grid->columns,
					(struct shown_column){.index = index, .width = text_width(table->columns.items[index].heading)});
	FP_AUTO(table_names_deinit) struct table_names names;
	table_names_init(&names, table, grid->output->full_names);
	grid->strings = fp_alloc(rows * grid->columns.count, sizeof(char *));
	for (size_t row = 0; row < rows; row++)
		for (size_t i = 0; i < grid->columns.count; i++) {
			struct shown_column *column = &grid->columns.items[i];
			const struct cell *cell = table_cell(table, row, column->index);
			char *text = grid->strings[row * grid->columns.count + i] = cell_for_people(cell, &names);
			size_t width = text_width(text) + (is_tree_column(grid, column) ? text_width(grid->guides[row]) : 0);
			column->width = FP_MAX(column->width, width);
			column->is_numeric |= cell_is_numeric(cell);
			column->can_shrink |= cell->type == CELL_FUNCTION || cell->type == CELL_PATH;
		}
}

static void fit(struct grid *grid)
{
	size_t used = 0;
	FP_EACH (column, &grid->columns)
		used += column->width + (used ? GAP : 0);
	for (; grid->output->width && !grid->output->full_names && used > grid->output->width; used--) {
		struct shown_column *widest = NULL;
		FP_EACH (column, &grid->columns)
			if (column->can_shrink && column->width > NARROWEST_COLUMN && (!widest || column->width > widest->width))
				widest = column;
		if (!widest)
			return;
		widest->width--;
	}
}

static size_t room_for_text(const struct grid *grid, const struct shown_column *column, size_t row)
{
	size_t guide = is_tree_column(grid, column) ? text_width(grid->guides[row]) : 0;
	return FP_MAX(column->width, guide + NARROWEST_COLUMN) - guide;
}

// Returns `text` shortened so that the first place at which it differs from `other` stays in view.
static char *cut_at_difference(const char *text, const char *other, size_t room)
{
	size_t same = 0;
	while (text[same] && text[same] == other[same])
		same++;
	while (same && (isalnum((unsigned char)text[same - 1]) || text[same - 1] & 0x80))
		same--;
	FP_AUTO_FREE char *rest = fp_format("%s%s", same ? "…" : "", text + same);
	return text_width(rest) <= room ? FP_MOVE(rest) : fp_format("%.*s…", (int)text_fitting(rest, room - 1), rest);
}

// Notes in `rivals`, for each row whose shown text stands for several whole ones, another of those.
static void find_rivals(char *const *shown, char *const *whole, size_t stride, size_t rows, const char **rivals)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings seen = {0};
	FP_AUTO_FREE const char *(*meanings)[2] = fp_alloc(rows + 1, sizeof(*meanings));
	for (size_t row = 0; row < rows; row++) {
		const char **meaning = meanings[fp_strings_id(&seen, shown[row])];
		meaning[meaning[0] && strcmp(meaning[0], whole[row * stride]) != 0] = whole[row * stride];
	}
	for (size_t row = 0; row < rows; row++) {
		const char **meaning = meanings[fp_strings_id(&seen, shown[row])];
		rivals[row] = meaning[1] ? meaning[strcmp(meaning[0], whole[row * stride]) == 0] : NULL;
	}
}

// Texts lose their middle to fit the column. Those that would then look alike show where they differ instead, and if
// that is not enough, they stay whole and run over.
static void cut_to_fit(struct grid *grid, const struct shown_column *column)
{
	size_t rows = table_rows(grid->table), stride = grid->columns.count;
	char **whole = grid->strings + (column - grid->columns.items);
	FP_AUTO_FREE char **shown = fp_alloc(rows, sizeof(char *));
	FP_AUTO_FREE const char **rivals = fp_alloc(rows, sizeof(char *));
	for (size_t row = 0; row < rows; row++)
		shown[row] = text_cut(whole[row * stride], room_for_text(grid, column, row));
	for (int attempt = 0; attempt < 2; attempt++) {
		find_rivals(shown, whole, stride, rows, rivals);
		for (size_t row = 0; row < rows; row++)
			if (rivals[row]) {
				free(shown[row]);
				shown[row] =
					attempt ? fp_strdup(whole[row * stride])
							: cut_at_difference(whole[row * stride], rivals[row], room_for_text(grid, column, row));
			}
	}
	for (size_t row = 0; row < rows; row++) {
		free(whole[row * stride]);
		whole[row * stride] = shown[row];
	}
}

static enum style style_of(const struct cell *cell)
{
	if (cell->type == CELL_SHARE)
		return cell->real >= 0.1    ? STYLE_RED
			   : cell->real >= 0.02 ? STYLE_YELLOW
			   : cell->real > 0     ? STYLE_PLAIN
									: STYLE_DIM;
	return cell->type == CELL_PATH ? STYLE_CYAN : cell->type == CELL_NULL ? STYLE_DIM : STYLE_PLAIN;
}

// Row -1 has the headings. Padding is owed until something follows it, so no line ends in spaces.
static void write_row(const struct grid *grid, ptrdiff_t row)
{
	size_t owed = 0;
	for (size_t i = 0; i < grid->columns.count; i++) {
		const struct shown_column *column = &grid->columns.items[i];
		const char *guide = row >= 0 && is_tree_column(grid, column) ? grid->guides[row] : "";
		FP_AUTO_FREE char *whole_heading =
			row < 0 ? text_printable(grid->table->columns.items[column->index].heading) : NULL;
		FP_AUTO_FREE char *heading = row < 0 ? text_cut(whole_heading, FP_MAX(column->width, NARROWEST_COLUMN)) : NULL;
		const char *text = heading ? heading : grid->strings[(size_t)row * grid->columns.count + i];
		size_t width = text_width(guide) + text_width(text), padding = column->width - FP_MIN(width, column->width);
		owed += column->is_numeric ? padding : 0;
		if (width) {
			put_spaces(grid->output, owed);
			owed = 0;
		}
		put_styled(grid->output, STYLE_DIM, guide);
		put_styled(grid->output, row < 0 ? STYLE_BOLD : style_of(table_cell(grid->table, (size_t)row, column->index)),
				   text);
		owed += GAP + (column->is_numeric ? 0 : padding);
	}
	fputc('\n', grid->output->file);
}

void write_grid(const struct output *output, const struct table *table)
{
	size_t rows = table_rows(table);
	struct grid grid = {.output = output, .table = table};
	if (table->layout == LAYOUT_TREE) {
		grid.guides = fp_alloc(rows, sizeof(char *));
		draw_guides(&grid, output->width ? FP_MAX(output->width / 12, 4) : LEVELS_UNFITTED);
	}
	measure(&grid);
	fit(&grid);
	FP_EACH (column, &grid.columns)
		if (column->can_shrink)
			cut_to_fit(&grid, column);
	for (ptrdiff_t row = -1; row < (ptrdiff_t)rows; row++)
		write_row(&grid, row);
	for (size_t i = 0; i < rows * grid.columns.count; i++)
		free(grid.strings[i]);
	for (size_t row = 0; grid.guides && row < rows; row++)
		free(grid.guides[row]);
	free(grid.strings);
	free(grid.guides);
	FP_ARRAY_FREE(&grid.columns);
}
