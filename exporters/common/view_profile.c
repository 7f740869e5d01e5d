// The heading, flat profiles and trees.
#include "common/memory_views.h"
#include "common/views.h"
#include "common/wording.h"

static const char *title_of(struct document *document, const char *input_name, const struct selection *selection)
{
	const struct run *only = NULL;
	size_t count = 0;
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (selection->has_run[id]) {
			only = &selection->profile->runs.items[id];
			count++;
		}
	if (count != 1)
		return document_text(document, "%s: %zu runs", input_name, count);
	const char *arch = facts_get(&only->facts, "arch"), *time = facts_get(&only->facts, "time");
	return document_text(document, "%s: %s%s%s%s%s%s%s", input_name, only->importer, only->board ? " on " : "",
						 only->board ? only->board : "", arch ? " (" : "", arch ? arch : "", arch ? ")" : "",
						 time ? document_text(document, ", %s", time) : "");
}

// The note and tags, where the chosen runs agree on them.
static const char *notes_of(struct document *document, const struct selection *selection)
{
	const char *notes = NULL;
	for (size_t id = 1; id < selection->profile->runs.count; id++) {
		const char *own = "";
		if (!selection->has_run[id])
			continue;
		FP_EACH (fact, &selection->profile->runs.items[id].facts) {
			if (strcmp(fact->key, "note") == 0)
				own = document_text(document, "%s%s\"%s\"", own, *own ? " " : "", fact->value);
			else if (starts_with(fact->key, "tag."))
				own =
					document_text(document, "%s%s%s=%s", own, *own ? " " : "", fact->key + strlen("tag."), fact->value);
		}
		if (notes && strcmp(notes, own) != 0)
			return NULL;
		notes = own;
	}
	return notes && *notes ? notes : NULL;
}

// What the event's samples count, in the plural; NULL if they count nothing.
static const char *counted_things(const struct selection *selection)
{
	if (text_equal(selection->event, FP_EVENT_PEAK_HEAP) || (selection->weight && !selection->samples))
		return NULL;
	return selection->unit == FP_UNIT_BYTES                ? "blocks"
		   : text_equal(selection->event, FP_EVENT_ERRORS) ? "occurrences"
														   : "samples";
}

static const char *amount_of(struct document *document, const struct selection *selection)
{
	const char *things = counted_things(selection);
	struct words weight = words_of_amount(selection->weight, selection->unit);
	if (!things)
		return document_text(document, "%s", weight.text);
	const char *count = document_text(document, "%s %.*s", words_of_count(selection->samples).text,
									  (int)strlen(things) - (selection->samples == 1), things);
	if (selection->unit == FP_UNIT_BYTES)
		return document_text(document, "%s in %s", weight.text, count);
	if (selection->weight == selection->samples)
		return count;
	return document_text(document, "%s, %s%s", count, weight.text, selection->unit == FP_UNIT_COUNT ? " events" : "");
}

static const char *summary_of(struct document *document, const struct selection *selection)
{
	const struct filter *filter = &selection->filter;
	bool is_filtered =
		filter->pids.count || filter->threads.count || filter->cpus.count || filter->time || filter->tasks.count;
	const char *summary = document_text(document, "%s: %s", selection->event, amount_of(document, selection));
	if (is_filtered)
		summary = document_text(document, "%s, after filtering", summary);
	const char *others = "";
	FP_EACH (event, &selection->events)
		if (*event != selection->event && !filter->event && strlen(others) < 200)
			others = document_text(document, "%s%s%s", others, *others ? ", " : "", *event);
	return *others ? document_text(document, "%s (--event also takes %s)", summary, others) : summary;
}

void view_title(struct document *document, const char *input_name, const struct selection *selection)
{
	const char *notes = notes_of(document, selection);
	document->title = title_of(document, input_name, selection);
	if (notes)
		document->title = document_text(document, "%s, %s", document->title, notes);
	document_add_field(document, "notes", cell_text(notes));
}

void view_heading(struct document *document, const char *input_name, const struct selection *selection)
{
	view_title(document, input_name, selection);
	if (selection->filter.all_events && !selection->filter.event && selection->events.count > 1)
		return;
	document->subtitle = selection->event ? summary_of(document, selection) : NULL;
	document_add_field(document, "event", cell_text(selection->event));
	document_add_field(document, "unit", cell_text(unit_name(selection->unit)));
	document_add_field(document, "samples", cell_count(selection->samples));
	document_add_field(document, "weight", cell_count(selection->weight));
}

struct cell cell_of_key(const struct label *label, enum key key)
{
	union key_value value = label->values[key];
	if (!value.number)
		return (struct cell){.type = CELL_NULL, .remark = key == KEY_LINE || label->is_cut_mark ? NULL : "[unknown]"};
	if (key_is_number(key))
		return cell_number(value.number - 1);
	return typed_text(key == KEY_FUNCTION                    ? CELL_FUNCTION
					  : key == KEY_MODULE || key == KEY_FILE ? CELL_PATH
															 : CELL_TEXT,
					  value.text);
}

static const char *amount_heading(const struct selection *selection)
{
	if (selection->filter.all_events && selection->events.count > 1)
		return "weight";
	return selection->unit == FP_UNIT_NANOSECONDS ? "time" : selection->unit == FP_UNIT_BYTES ? "bytes" : "count";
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
	for (size_t i = 0; i < keys->count; i++)
		table_add_column(table, key_name(keys->keys[i]), NULL, FOR_ALL);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "samples", "self", "total");

	size_t shown_of_event = 0, left_out = 0;
	FP_EACH (row, &rows) {
		shown_of_event = row > rows.items && row->event_number == row[-1].event_number ? shown_of_event + 1 : 1;
		if (limit && shown_of_event > limit) {
			left_out++;
			continue;
		}
		const char *event = row->label.values[KEY_EVENT].text;
		table_add(table, cell_share(row->self, row->of_event));
		table_add(table, cell_amount(row->self, event ? selection_unit_of(selection, event) : selection->unit));
		table_add(table, cell_share(row->total, row->of_event));
		table_add(table, cell_count(row->samples));
		for (size_t i = 0; i < keys->count; i++)
			table_add(table, cell_of_key(&row->label, keys->keys[i]));
		table_add(table, cell_count(row->samples));
		table_add(table, cell_count(row->self));
		table_add(table, cell_count(row->total));
	}
	if (left_out)
		table->footnote = document_text(document, "… and %s more; --limit 0 shows all", words_of_count(left_out).text);
}

void view_tree(struct document *document, const char *key, const char *title, const struct selection *selection,
			   const struct tree *tree, bool goes_up)
{
	struct table *table = document_add_table(document, key, title, LAYOUT_TREE);
	table_add_column(table, NULL, goes_up ? "share" : "total", FOR_PEOPLE);
	table_add_column(table, NULL, amount_heading(selection), FOR_PEOPLE);
	table_add_column(table, NULL, "self", goes_up ? FOR_NOBODY : FOR_PEOPLE);
	table->tree_column = table->columns.count;
	table_add_column(table, "function", NULL, FOR_ALL);
	table_add_column(table, "module", NULL, FOR_ALL);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "inlined", "samples", "self", "total");

	FP_EACH (row, &tree->rows) {
		struct cell function = cell_of_key(row->label, KEY_FUNCTION);
		if (row->is_inlined)
			function.remark = function.type == CELL_NULL ? "[unknown] (inlined)" : "(inlined)";
		FP_PUSH(&table->depths, row->depth);
		table_add(table, cell_share(row->total, selection->weight));
		table_add(table, cell_amount(row->total, selection->unit));
		table_add(table, row->self ? cell_share(row->self, selection->weight) : cell_null);
		table_add(table, function);
		table_add(table, cell_of_key(row->label, KEY_MODULE));
		table_add(table, cell_flag(row->is_inlined));
		table_add(table, cell_count(row->samples));
		table_add(table, cell_count(row->self));
		table_add(table, cell_count(row->total));
	}
	if (tree->branches_left_out)
		table->footnote = document_text(document, "… and %s lighter or deeper branches; --min 0 shows all",
										words_of_count(tree->branches_left_out).text);
}
