// What an input holds: its runs, and their events.
#include "common/views/views.h"
#include "common/wording.h"

// More runs than this are listed a line each.
#define RUNS_SHOWN_WHOLE 3

static const char *tags_of(struct document *document, const struct run *run)
{
	const char *tags = NULL;
	FP_EACH (fact, &run->facts)
		if (starts_with(fact->key, "tag."))
			tags = document_text(document, "%s%s%s=%s", tags ? tags : "", tags ? " " : "", fact->key + strlen("tag."),
								 fact->value);
	return tags;
}

static struct table *facts_of(struct document *document, const struct run *run)
{
	struct table *table = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_ALL, "key", "value");
	FP_EACH (fact, &run->facts)
		TABLE_ADD_CELLS(table, cell_text(fact->key), cell_text(fact->value));
	return table;
}

static void view_runs(struct document *document, const struct selection *selection, size_t count)
{
	static const struct {
		const char *key, *heading;
		bool is_brief;
	} facts[] = {
		{"board", "board", true},
		{"arch", "arch", true},
		{"kernel", "kernel", false},
		{"os", "OS", false},
		{"cpu", "CPU", false},
		{"time", "time", true},
		{"command", "command", false},
		{"exit_status", "exit status", false},
		{"tool_version", "tool version", false},
		{"note", "note", false},
	};
	bool is_whole = count <= RUNS_SHOWN_WHOLE;
	enum audience detail = is_whole ? FOR_ALL : FOR_SCRIPTS;
	struct table *table = document_add_table(document, "runs", NULL, is_whole ? LAYOUT_RECORDS : LAYOUT_GRID);
	table_add_column(table, "run", NULL, FOR_ALL);
	table_add_column(table, "importer", NULL, FOR_ALL);
	table_add_column(table, "bundle", "from", FOR_ALL);
	table_add_column(table, "source", NULL, detail);
	for (size_t i = 0; i < FP_COUNT(facts); i++)
		table_add_column(table, facts[i].key, facts[i].heading, facts[i].is_brief ? FOR_ALL : detail);
	table_add_column(table, "release", NULL, is_whole ? FOR_SCRIPTS : FOR_ALL);
	table_add_column(table, "tags", NULL, FOR_ALL);
	table_add_column(table, "duration", NULL, FOR_ALL);
	table_add_column(table, "facts", NULL, FOR_SCRIPTS);

	for (size_t id = 1; id < selection->profile->runs.count; id++) {
		const struct run *run = &selection->profile->runs.items[id];
		if (!selection->has_run[id])
			continue;
		table_add(table, cell_number(id));
		table_add(table, cell_text(run->importer));
		table_add(table, cell_path(run->bundle));
		table_add(table, cell_text(run->source));
		for (size_t i = 0; i < FP_COUNT(facts); i++)
			table_add(table, cell_text(facts_get(&run->facts, facts[i].key)));
		table_add(table, cell_text(run->release));
		table_add(table, cell_text(tags_of(document, run)));
		table_add(table,
				  run->has_times ? cell_amount(run->last_time - run->first_time, FP_UNIT_NANOSECONDS) : cell_null);
		table_add(table, cell_table(facts_of(document, run)));
	}
}

static void view_events(struct document *document, const struct selection *selection)
{
	FP_AUTO_FREE top_rows rows = {0};
	top_compute(selection, KEY_BIT(KEY_EVENT), false, &rows);
	struct table *table = document_add_table(document, "events", NULL, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_ALL, "event", "samples", "weight");
	table_add_column(table, "unit", NULL, FOR_SCRIPTS);
	FP_EACH (event, &selection->events) {
		struct top_row found = {0};
		FP_EACH (row, &rows)
			found = row->label.values[KEY_EVENT].text == *event ? *row : found;
		if (selection->filter.event && !selection_sums(selection, *event))
			continue;
		enum fp_unit unit = selection_unit_of(selection, *event);
		table_add(table, cell_text(*event));
		table_add(table, cell_count(found.samples));
		table_add(table, cell_amount(found.self, unit));
		table_add(table, cell_text(unit_name(unit)));
	}
}

void view_info(struct document *document, const struct selection *selection)
{
	size_t count = 0;
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		count += selection->has_run[id];
	view_runs(document, selection, count);
	view_events(document, selection);
}
