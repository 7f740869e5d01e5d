// Flat profiles and trees.
#include "analysis/frames/names.h"
#include "common/views/views.h"
#include "common/wording.h"

static struct cell cell_of_key(const struct label *label, enum key key)
{
	union key_value value = label->values[key];
	if (key == KEY_FUNCTION && label->range.name)
		return (struct cell){.type = CELL_NULL, .remark = label->range.name};
	if (!value.number)
		return (struct cell){.type = CELL_NULL,
							 .remark = key == KEY_LINE || label->is_truncation_mark ? NULL : "[unknown]"};
	if (key_is_number(key))
		return cell_number(value.number - 1);
	return typed_text(key == KEY_FUNCTION                    ? CELL_FUNCTION
					  : key == KEY_MODULE || key == KEY_FILE ? CELL_PATH
															 : CELL_TEXT,
					  value.text);
}

// Scripts tell ranges of code without a name apart by the address at which each starts.
static struct cell cell_of_range(struct document *document, const struct label *label)
{
	return label->range.name ? cell_text(document_text(document, "%#jx", (uintmax_t)label->range.start)) : cell_null;
}

static const char *amount_heading(const struct selection *selection)
{
	if (selection->filter.all_events && selection->events.count > 1)
		return "weight";
	if (selection->unit != FP_UNIT_COUNT)
		return selection->unit == FP_UNIT_NANOSECONDS ? "time" : "bytes";
	return selection->filter.by_samples || !selection->event ? "samples" : selection->event;
}

static const char *inlined_remark(struct document *document, const struct top_row *row)
{
	FP_AUTO_FREE char *host = row->host ? plain_name(row->host) : NULL;
	return host ? document_text(document, "(inlined in %s)", host) : "(inlined)";
}

void view_top(struct document *document, const struct selection *selection, const struct key_list *keys, bool by_total,
			  size_t limit)
{
	FP_AUTO_FREE top_rows rows = {0};
	top_compute(selection, keys->set, by_total, &rows);
	struct table *table = document_add_table(document, "rows", NULL, LAYOUT_GRID);
	bool has_frames = keys->set & ~CONTEXT_KEYS;
	table_add_column(table, NULL, "self", FOR_PEOPLE);
	table_add_column(table, NULL, amount_heading(selection), FOR_PEOPLE);
	table_add_column(table, NULL, "total", has_frames ? FOR_PEOPLE : FOR_NOBODY);
	table_add_column(table, NULL, counted_things(selection),
					 selection->filter.by_samples || !counted_things(selection) ? FOR_NOBODY : FOR_PEOPLE);
	bool has_calls = false;
	FP_EACH (row, &rows)
		has_calls |= row->calls > 0;
	table_add_column(table, "calls", NULL, has_calls ? FOR_ALL : FOR_NOBODY);
	for (size_t i = 0; i < keys->count; i++)
		table_add_column(table, key_name(keys->keys[i]), NULL, FOR_ALL);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "samples", "self", "total");
	bool has_ranges = false;
	FP_EACH (row, &rows)
		has_ranges |= row->label.range.name != NULL;
	table_add_column(table, "address", NULL, has_ranges ? FOR_SCRIPTS : FOR_NOBODY);

	size_t shown_of_event = 0, left_out = 0;
	FP_EACH (row, &rows) {
		if (row > rows.items && row->event_number != row[-1].event_number)
			shown_of_event = 0;
		if (document->is_for_people && !(by_total ? row->total : row->self) && !row->samples)
			continue;
		if (limit && ++shown_of_event > limit) {
			left_out++;
			continue;
		}
		const char *event = row->label.values[KEY_EVENT].text;
		table_add(table, cell_share(row->self, row->of_event));
		table_add(table, cell_amount(row->self, event ? selection_unit_of(selection, event) : selection->unit));
		table_add(table, cell_share(row->total, row->of_event));
		table_add(table, cell_count(row->samples));
		table_add(table, row->calls ? cell_count(row->calls) : (struct cell){.remark = ""});
		for (size_t i = 0; i < keys->count; i++) {
			struct cell cell = cell_of_key(&row->label, keys->keys[i]);
			if (cell.type == CELL_FUNCTION && row->is_inlined)
				cell.remark = inlined_remark(document, row);
			table_add(table, cell);
		}
		table_add(table, cell_count(row->samples));
		table_add(table, cell_count(row->self));
		table_add(table, cell_count(row->total));
		table_add(table, cell_of_range(document, &row->label));
	}
	table_note_left_out(document, table, left_out, "more", "--limit 0 shows all");
}

void view_tree(struct document *document, const char *key, const char *title, const struct selection *selection,
			   const struct tree *tree, bool goes_up)
{
	struct table *table = document_add_table(document, key, title, LAYOUT_TREE);
	table_add_column(table, NULL, goes_up ? "share" : "total", FOR_PEOPLE);
	table_add_column(table, NULL, amount_heading(selection), FOR_PEOPLE);
	table_add_column(table, NULL, "self", goes_up ? FOR_NOBODY : FOR_PEOPLE);
	table_add_column(table, "calls", NULL, selection->flags & FP_EVENT_CALLS ? FOR_ALL : FOR_NOBODY);
	table->tree_column = table->columns.count;
	table_add_column(table, "function", NULL, FOR_ALL);
	table_add_column(table, "module", NULL, FOR_ALL);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "inlined", "samples", "self", "total");
	bool has_ranges = false;
	FP_EACH (row, &tree->rows)
		has_ranges |= row->label->range.name != NULL;
	table_add_column(table, "address", NULL, has_ranges ? FOR_SCRIPTS : FOR_NOBODY);

	FP_EACH (row, &tree->rows) {
		struct cell function = cell_of_key(row->label, KEY_FUNCTION);
		if (row->is_inlined)
			function.remark = function.type == CELL_NULL ? "[unknown] (inlined)" : "(inlined)";
		FP_PUSH(&table->depths, row->depth);
		table_add(table, cell_share(row->total, selection->weight));
		table_add(table, cell_amount(row->total, selection->unit));
		table_add(table, row->self ? cell_share(row->self, selection->weight) : cell_null);
		table_add(table, cell_count(row->samples));
		table_add(table, function);
		table_add(table, cell_of_key(row->label, KEY_MODULE));
		table_add(table, cell_flag(row->is_inlined));
		table_add(table, cell_count(row->samples));
		table_add(table, cell_count(row->self));
		table_add(table, cell_count(row->total));
		table_add(table, cell_of_range(document, row->label));
	}
	table_note_left_out(document, table, tree->branches_left_out, "lighter or deeper branches", "--min 0 shows all");
}
