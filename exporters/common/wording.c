// Formats counts, amounts, shares and names for people.
#include "common/wording.h"

#include <inttypes.h>
#include <stdio.h>

#define TAB_WIDTH 4

const char *unit_name(enum fp_unit unit)
{
	return unit == FP_UNIT_NANOSECONDS ? "nanoseconds" : unit == FP_UNIT_BYTES ? "bytes" : "count";
}

const char *severity_name(enum fp_severity severity)
{
	return severity == FP_INCOMPLETE ? "incomplete" : severity == FP_LOSS ? "loss" : "note";
}

char *source_line_text(struct fp_bytes line, size_t most_bytes)
{
	FP_AUTO_FREE char *shown = fp_alloc(most_bytes + TAB_WIDTH, 1);
	size_t length = 0, at = 0;
	for (; at < line.size && length < most_bytes; at++)
		do
			shown[length++] = line.data[at] == '\t' ? ' ' : (char)line.data[at];
		while (line.data[at] == '\t' && length % TAB_WIDTH);
	return fp_format("%.*s%s", (int)length, shown, at < line.size ? "…" : "");
}

char *caveat_sentence(const struct caveat *caveat)
{
	if (caveat->share >= 0)
		return fp_format("%s %s", format_share(caveat->share).text, caveat->what);
	// `what` is worded for several.
	if (caveat->count == 1)
		return fp_format("%s (1 case)", caveat->what);
	return caveat->count ? fp_format("%s %s", format_count(caveat->count).text, caveat->what) : fp_strdup(caveat->what);
}

void table_names_init(struct table_names *names, const struct table *table, bool full_names)
{
	*names = (struct table_names){.paths.kind = NAMES_OF_PATHS};
	FP_EACH (cell, &table->cells)
		if (!full_names && (cell->type == CELL_FUNCTION || cell->type == CELL_PATH))
			distinct_names_add(cell->type == CELL_PATH ? &names->paths : &names->functions, cell->text);
}

void table_names_deinit(struct table_names *names)
{
	distinct_names_deinit(&names->functions);
	distinct_names_deinit(&names->paths);
}

static char *value_for_people(const struct cell *cell, struct table_names *names)
{
	switch (cell->type) {
	case CELL_TEXT:
	case CELL_COMMAND:
		return fp_strdup(cell->text);
	case CELL_FUNCTION:
		return fp_strdup(names ? distinct_name(&names->functions, cell->text) : cell->text);
	case CELL_PATH:
		return fp_strdup(names ? distinct_name(&names->paths, cell->text) : cell->text);
	case CELL_NUMBER:
		return fp_format("%" PRId64, cell->number);
	case CELL_COUNT:
		return fp_strdup(format_count((uint64_t)cell->number).text);
	case CELL_AMOUNT:
		return fp_strdup(format_amount((uint64_t)cell->number, cell->unit).text);
	case CELL_CHANGE:
		return fp_format(
			"%s%s",
			cell->number > 0 ? "+"
			: cell->number   ? "-"
							 : "",
			format_amount(cell->number < 0 ? -(uint64_t)cell->number : (uint64_t)cell->number, cell->unit).text);
	case CELL_REAL:
		return fp_format("%.10g", cell->real);
	case CELL_SHARE:
		return fp_strdup(format_share(cell->real).text);
	case CELL_FLAG:
		return fp_strdup(cell->number ? "yes" : "no");
	default:
		return fp_strdup("");
	}
}

char *cell_for_people(const struct cell *cell, struct table_names *names)
{
	FP_AUTO_FREE char *value = value_for_people(cell, names);
	FP_AUTO_FREE char *whole = cell->remark ? fp_format("%s%s%s", value, *value ? " " : "", cell->remark) : NULL;
	return text_printable(whole ? whole : value);
}

bool cell_is_numeric(const struct cell *cell)
{
	return cell->type >= CELL_NUMBER && cell->type <= CELL_SHARE;
}

char *frame_name(const char *function, const char *module)
{
	if (function)
		return fp_strdup(function);
	const char *name = module && *base_name(module) ? base_name(module) : "unknown";
	return *name == '[' ? fp_strdup(name) : fp_format("[%s]", name);
}

char *label_name(const struct label *label)
{
	return frame_name(label_function(label), label->values[KEY_MODULE].text);
}

char *thread_title(const struct label *label)
{
	FP_AUTO_FREE char *name = frame_name(label->values[KEY_THREAD].text, NULL);
	uint64_t tid = label->values[KEY_TID].number;
	return tid ? fp_format("%s (tid %" PRIu64 ")", name, tid - 1) : FP_MOVE(name);
}

void table_note_left_out(struct document *document, struct table *table, size_t count, const char *things,
						 const char *hint)
{
	if (!count)
		return;
	table->footnote = document_text(document, "… and %s %s", format_count(count).text, things);
	table->hint = hint;
	table->left_out = count;
}
