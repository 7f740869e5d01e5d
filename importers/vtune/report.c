#include "report.h"

#include "columns.h"
#include "number.h"

#define ANY_RESULT "RESULT_DIR"
#define MAX_DEPTH 4096
#define ROUNDING_NANOSECONDS 10000000 // the GUI rounds each row to 1 ms

// A row, and the rows above it that it is indented under.
struct level {
	size_t indent;
	fp_location location; // 0 for the root "Total"
	fp_stack callees;     // the stack from the root down to it
	fp_thread thread;
	uint64_t unlisted; // of its total, what neither it nor the rows under it so far account for
};

struct report {
	struct fp_sink *sink;
	struct table table;
	struct columns columns;
	struct row row;
	uint8_t decimal_mark;      // 0 if no number shows it
	FP_ARRAY(fp_event) events; // one per measure
	FP_ARRAY(struct level) levels;
	FP_ARRAY(uint64_t) weights; // of each level, one per measure
	size_t skipped_indent;      // plus 1: rows under a skipped one go with it
	uint64_t rows, skipped, largest_total;
	char *first_fault;
};

static void report_deinit(struct report *report)
{
	table_deinit(&report->table);
	columns_deinit(&report->columns);
	FP_ARRAY_FREE(&report->row.cells);
	FP_ARRAY_FREE(&report->events);
	FP_ARRAY_FREE(&report->levels);
	FP_ARRAY_FREE(&report->weights);
	free(report->first_fault);
}

static bool has_role(const struct columns *columns, size_t column)
{
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (columns->of_role[role] == column + 1)
			return true;
	return false;
}

// One report has one locale, so any number that can be read only one way settles the others.
static void find_decimal_mark(struct report *report)
{
	struct table ahead = report->table;
	uint64_t points = 0, commas = 0;
	while (table_next(&ahead, &report->row))
		for (size_t column = 0; column < ahead.header.cells.count && !report->row.is_malformed; column++) {
			struct number number;
			if (has_role(&report->columns, column) || !number_split(report->row.cells.items[column].text, &number))
				continue;
			uint8_t mark = number_decimal_mark(&number);
			points += mark == '.';
			commas += mark == ',';
		}
	report->decimal_mark = points && !commas ? '.' : commas && !points ? ',' : 0;
	if (points && commas)
		fp_count_loss(
			report->sink,
			FP_INFO(
				fp_loss, .kind = "mixed-numbers", .severity = FP_INCOMPLETE, .count = FP_MIN(points, commas),
				.what =
					"numbers use \".\" or \",\" the other way round from the rest, as when a spreadsheet has changed them: amounts may be far off",
				.fix = "use the report as VTune wrote it"));
}

// Where nothing settles it, 1.234 is read as VTune writes: a time has a fraction, and a count has none.
static uint8_t decimal_mark_for(struct report *report, const struct number *number, bool is_time)
{
	uint8_t mark = number_decimal_mark(number), last = number_last_mark(number);
	if (mark || report->decimal_mark || !last)
		return mark ? mark : report->decimal_mark ? report->decimal_mark : '.';
	if (!is_time)
		return last == '.' ? ',' : '.';
	FP_AUTO_FREE char *what = fp_format(
		"times such as 1%c234 were read as 1234 ms, though nothing in the report shows whether \"%c\" marks decimals or thousands",
		last, last);
	fp_count_loss(report->sink,
				  FP_INFO(fp_loss, .kind = "ambiguous-numbers", .severity = FP_LOSS, .count = 1, .what = what,
						  .fix = "export with `vtune -report NAME -format csv`, which writes six decimals"));
	return last;
}

// NULL, or why the cell is no weight.
static const char *read_weight(struct report *report, const struct measure *measure, uint64_t *weight)
{
	struct fp_bytes text = report->row.cells.items[measure->column].text;
	bool is_time = measure->unit == FP_UNIT_NANOSECONDS;
	struct number number;
	*weight = 0;
	if (!text.size && measure == report->columns.measures.items)
		fp_count_loss(report->sink, FP_INFO(fp_loss, .kind = "empty-cells", .severity = FP_LOSS, .count = 1,
											.what = "rows have an empty cell for their cost, which was taken as 0"));
	if (!text.size)
		return NULL;
	if (!number_split(text, &number))
		return "is not an amount";
	if (fp_bytes_equal(number.unit, "%"))
		return "is a percentage, not an amount";
	double scale = is_time ? nanoseconds_in(number.unit) : !number.unit.size;
	if (scale == 0)
		return "has an unknown unit";
	return number_value(&number, decimal_mark_for(report, &number, is_time), scale, weight) ? NULL : "is not an amount";
}

// NULL if it is absent or not known.
static char *text_of(const struct report *report, enum role role)
{
	size_t number = report->columns.of_role[role];
	struct cell cell = number ? report->row.cells.items[number - 1] : (struct cell){0};
	return cell.text.size && !fp_bytes_equal(cell.text, "[Unknown]") ? cell_dup(cell) : NULL;
}

static int32_t integer_of(const struct report *report, enum role role)
{
	FP_AUTO_FREE char *text = text_of(report, role);
	struct number number;
	uint64_t value;
	bool is_read = text && number_split(fp_bytes_of(text), &number) && !number.unit.size &&
				   number_value(&number, number_last_mark(&number) == '.' ? ',' : '.', 1, &value);
	return is_read && value <= INT32_MAX ? (int32_t)value : -1;
}

static fp_location location_of_row(const struct report *report)
{
	FP_AUTO_FREE char *function = text_of(report, FUNCTION), *path = text_of(report, MODULE),
					  *file = text_of(report, SOURCE_FILE);
	int32_t line = integer_of(report, SOURCE_LINE);
	fp_module module =
		path ? fp_add_module(report->sink, FP_INFO(fp_module_info, .kind = FP_MODULE_OTHER, .path = path)) : 0;
	if (function && fp_bytes_start_with(fp_bytes_of(function), "func@0x"))
		fp_count_loss(
			report->sink,
			FP_INFO(fp_loss, .kind = "address-names", .severity = FP_LOSS, .count = 1,
					.what = "rows are called func@ADDRESS, as VTune had no symbol for them",
					.fix = "give VTune the debug files with -search-dir, finalize the result again, and export it"));
	struct fp_name name = {function, file, (uint32_t)FP_MAX(line, 0)};
	return fp_add_location(report->sink,
						   FP_INFO(fp_location_info, .module = module, .names = &name, .name_count = function || file));
}

static fp_thread thread_of_row(const struct report *report)
{
	FP_AUTO_FREE char *process = text_of(report, PROCESS), *name = text_of(report, THREAD);
	int32_t pid = integer_of(report, PID), tid = integer_of(report, TID);
	return process || name || pid >= 0 || tid >= 0 ? fp_add_thread(report->sink, pid, tid, process, name) : 0;
}

static fp_stack stack_of_last_level(const struct report *report)
{
	if (report->columns.shape != CALLERS)
		return FP_LAST(&report->levels)->callees;
	fp_stack stack = 0;
	for (size_t depth = report->levels.count; depth--;)
		if (!depth || depth >= report->columns.first_caller_depth)
			stack = fp_push_frame(report->sink, stack, report->levels.items[depth].location);
	return stack;
}

// By now the rows under a level have been taken off its totals. Reports do not say how many samples there were.
static void close_levels(struct report *report, size_t indent)
{
	size_t count = report->columns.measures.count;
	for (; report->levels.count && FP_LAST(&report->levels)->indent >= indent; report->levels.count--) {
		fp_stack stack = stack_of_last_level(report);
		if (FP_LAST(&report->levels)->unlisted > FP_MAX(report->largest_total / 100, ROUNDING_NANOSECONDS))
			fp_count_loss(
				report->sink,
				FP_INFO(fp_loss, .kind = "collapsed-rows", .severity = FP_INCOMPLETE, .count = 1,
						.what =
							"rows have a total that the rows under them do not add up to; the difference is missing",
						.fix = "expand all rows before copying, or export with `vtune -report top-down`"));
		for (size_t i = 0; i < count; i++) {
			uint64_t weight = report->weights.items[(report->levels.count - 1) * count + i];
			if (weight)
				fp_add_sample(report->sink, FP_INFO(fp_sample, .event = report->events.items[i],
													.thread = FP_LAST(&report->levels)->thread, .stack = stack,
													.cpu = -1, .time = FP_NO_TIME, .weight = weight));
		}
	}
}

// A further event whose cell cannot be read does not cost the row its first one.
static char *read_weights(struct report *report, uint64_t *weights)
{
	FP_EACH (measure, &report->columns.measures) {
		const char *fault = read_weight(report, measure, weights++);
		struct fp_bytes text = report->row.cells.items[measure->column].text;
		if (fault && measure == report->columns.measures.items)
			return fp_format("\"%.*s\" %s", (int)FP_MIN(text.size, 40), text.data, fault);
		FP_AUTO_FREE char *what =
			fault ? fp_format("cells of the event %s are no amounts, and were skipped", measure->name) : NULL;
		if (what)
			fp_count_loss(report->sink,
						  FP_INFO(fp_loss, .kind = "bad-cells", .severity = FP_LOSS, .count = 1, .what = what));
	}
	return NULL;
}

// Known only where a tree has a column of totals beside the self cost.
static uint64_t cost_of_callees(struct report *report, uint64_t self)
{
	struct measure totals = report->columns.measures.items[0];
	uint64_t total;
	if (report->columns.shape != CALLEES || !totals.total_column)
		return 0;
	totals.column = totals.total_column - 1;
	return read_weight(report, &totals, &total) ? 0 : total - FP_MIN(total, self);
}

static bool is_total_row(const struct report *report)
{
	FP_AUTO_FREE char *function = text_of(report, FUNCTION), *module = text_of(report, MODULE);
	return !report->levels.count && !module && function && strcasecmp(function, "Total") == 0;
}

// NULL, or why the row was skipped.
static char *open_level(struct report *report, size_t indent)
{
	size_t depth = report->levels.count, count = report->columns.measures.count;
	if (report->row.is_malformed)
		return fp_strdup("its cells do not match the header's");
	if (depth == MAX_DEPTH)
		return fp_strdup("it is nested too deeply");
	bool is_root = is_total_row(report);
	if (is_root && report->columns.shape != CALLEES) {
		fp_count_loss(report->sink,
					  FP_INFO(fp_loss, .kind = "total-row", .what = "the row Total is no function, and was left out"));
		return NULL;
	}
	FP_RESIZE(&report->weights, (depth + 1) * count);
	uint64_t *weights = report->weights.items + depth * count;
	char *fault = read_weights(report, weights);
	if (fault)
		return fault;
	for (size_t i = 0; depth && i < count; i++) {
		uint64_t *above = weights - count + i;
		if (report->columns.measures.items[i].is_total)
			*above -= FP_MIN(*above, weights[i]);
	}
	struct level level = {
		.indent = indent, .thread = thread_of_row(report), .unlisted = cost_of_callees(report, *weights)};
	if (depth) {
		uint64_t *unlisted = &FP_LAST(&report->levels)->unlisted;
		*unlisted -= FP_MIN(*unlisted, *weights + level.unlisted);
	}
	if (!is_root) {
		level.location = location_of_row(report);
		if (report->columns.shape != CALLERS)
			level.callees = fp_push_frame(report->sink, depth ? FP_LAST(&report->levels)->callees : 0, level.location);
	}
	report->largest_total = FP_MAX(report->largest_total, *weights + level.unlisted);
	FP_PUSH(&report->levels, level);
	report->rows++;
	return NULL;
}

static void read_rows(struct report *report)
{
	while (table_next(&report->table, &report->row)) {
		const struct cell *function = &report->row.cells.items[report->columns.of_role[FUNCTION] - 1];
		size_t indent = report->columns.shape == FLAT ? 0 : function->indent;
		if (report->skipped_indent && indent >= report->skipped_indent) {
			report->skipped++;
			continue;
		}
		close_levels(report, indent);
		FP_AUTO_FREE char *fault = open_level(report, indent);
		report->skipped_indent = fault ? indent + 1 : 0;
		if (fault && !report->skipped++)
			report->first_fault = fp_format("line %zu: %s", report->table.line_number, fault);
	}
	close_levels(report, 0);
}

struct fp_error *import_report(struct fp_sink *sink, struct fp_file *file)
{
	struct fp_bytes text;
	FP_TRY(fp_file_contents(file, &text));
	FP_AUTO(report_deinit) struct report report = {.sink = sink};
	if (!table_open(text, is_measure_title, &report.table))
		return fp_error_new("a VTune report whose header cannot be read; export " REPORT_COMMAND, ANY_RESULT);
	columns_find(&report.table.header, &report.columns);
	if (!report.columns.of_role[FUNCTION] || report.columns.lists_stacks)
		return fp_error_new("a VTune %s; export " REPORT_COMMAND,
							report.columns.lists_stacks ? "callstacks report, which is not read"
														: "report with no function column",
							ANY_RESULT);
	fp_begin_run(sink, fp_file_path(file));
	find_decimal_mark(&report);
	FP_EACH (measure, &report.columns.measures)
		FP_PUSH(&report.events, fp_add_event(sink, measure->name, measure->unit));
	read_rows(&report);
	if (!report.rows)
		return fp_error_new("a VTune report with no row that can be read%s%s; export " REPORT_COMMAND,
							report.skipped ? ": " : "", report.skipped ? report.first_fault : "", ANY_RESULT);
	FP_AUTO_FREE char *what =
		report.skipped ? fp_format("rows were skipped; the first is %s", report.first_fault) : NULL;
	if (what)
		fp_count_loss(sink,
					  FP_INFO(fp_loss, .kind = "bad-rows", .severity = FP_INCOMPLETE, .count = report.skipped,
							  .what = what, .fix = "export the report again, with `-format csv -csv-delimiter tab`"));
	return NULL;
}
