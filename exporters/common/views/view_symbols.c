// Each module: which build ran, which file gave its names or why none did, and its share of the cost.
#include "common/views/views.h"
#include "index/read/modules.h"

struct module_row {
	const struct module *module;
	uint32_t id;
	uint64_t self, total;
};

typedef FP_ARRAY(struct module_row) module_rows;

static int compare_rows(const void *left, const void *right)
{
	const struct module_row *a = left, *b = right;
	if (a->self != b->self || a->total != b->total)
		return a->self != b->self ? FP_COMPARE(b->self, a->self) : FP_COMPARE(b->total, a->total);
	return a->module->path != b->module->path ? text_compare(a->module->path, b->module->path)
											  : FP_COMPARE(a->id, b->id);
}

static void list_modules(const struct selection *selection, module_rows *rows)
{
	const struct profile *profile = selection->profile;
	const struct filter *filter = &selection->filter;
	FP_AUTO_FREE top_rows weights = {0};
	FP_AUTO_FREE struct module_row *by_id = fp_alloc(profile->modules.count, sizeof(*by_id));
	top_compute(selection, KEY_BIT(KEY_BUILD), false, &weights);
	FP_EACH (weight, &weights)
		if (weight->label.values[KEY_BUILD].number)
			by_id[weight->label.values[KEY_BUILD].number - 1] =
				(struct module_row){.id = 1, .self = weight->self, .total = weight->total};
	// Unfiltered, modules without weight are listed too: they may hold another event's, or a finding's frames.
	bool is_filtered = filter->runs.count || filter_narrows_runs(filter);
	for (uint32_t id = 1; id < profile->modules.count; id++)
		if (profile->modules.items[id].path && (by_id[id].id || !is_filtered))
			FP_PUSH(rows, (struct module_row){&profile->modules.items[id], id, by_id[id].self, by_id[id].total});
	FP_SORT(rows, compare_rows);
}

static struct table *candidates_of(struct document *document, const struct profile *profile, uint32_t module)
{
	struct table *table = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_ALL, "file", "used", "why");
	FP_AUTO_FREE verdict_list verdicts = {0};
	read_candidates(profile, module, &document->strings, &verdicts);
	FP_EACH (verdict, &verdicts)
		TABLE_ADD_CELLS(table, cell_text(verdict->file), cell_flag(verdict->is_used), cell_text(verdict->why));
	return table;
}

static void add_line(struct table *record, const char *heading, const char *text)
{
	table_add_column(record, NULL, heading, FOR_PEOPLE);
	table_add(record, cell_text(text));
}

static void explain_module(struct document *document, const struct module *module, const struct table *candidates,
						   bool with_candidates)
{
	struct table *record = document_add_table(document, NULL, NULL, LAYOUT_RECORDS);
	record->audience = FOR_PEOPLE;
	add_line(record, "module", module->path);
	add_line(record, "  names", with_candidates ? NULL : module->file);
	for (size_t row = 0; with_candidates && row < table_rows(candidates); row++)
		add_line(record, table_cell(candidates, row, 1)->number ? "  used" : "  refused",
				 document_text(document, "%s: %s", table_cell(candidates, row, 0)->text,
							   table_cell(candidates, row, 2)->text));
	add_line(record, "  lacks", module->reason);
	add_line(record, "  fix", module_fix(module));
}

void view_symbols(struct document *document, const struct selection *selection, bool with_candidates)
{
	FP_AUTO_FREE module_rows rows = {0};
	list_modules(selection, &rows);
	struct table *table = document_add_table(document, "modules", NULL, LAYOUT_GRID);
	static const struct column columns[] = {
		{NULL, "self", FOR_PEOPLE},        {NULL, "total", FOR_PEOPLE},  {NULL, "module", FOR_PEOPLE},
		{"path", NULL, FOR_SCRIPTS},       {"status", NULL, FOR_ALL},    {"verified", NULL, FOR_ALL},
		{"build_id", "build ID", FOR_ALL}, {"file", NULL, FOR_SCRIPTS},  {"reason", NULL, FOR_SCRIPTS},
		{"self", NULL, FOR_SCRIPTS},       {"total", NULL, FOR_SCRIPTS}, {"candidates", NULL, FOR_SCRIPTS},
	};
	table_add_columns(table, columns, FP_COUNT(columns));
	FP_EACH (row, &rows) {
		const struct module *module = row->module;
		const struct table *candidates = candidates_of(document, selection->profile, row->id);
		TABLE_ADD_CELLS(table, selection->event ? cell_share(row->self, selection->weight) : cell_null,
						cell_share(row->total, selection->weight), cell_path(module->path), cell_text(module->path),
						cell_text(symbol_status_name(module->status)), cell_flag(module->verified),
						cell_text(module->build_id), cell_text(module->file), cell_text(module->reason),
						cell_count(row->self), cell_count(row->total), cell_table(candidates));
		if (module->kind != FP_MODULE_OTHER)
			explain_module(document, module, candidates, with_candidates);
	}
}
