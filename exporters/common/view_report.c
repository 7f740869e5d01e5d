#include "common/view_report.h"

#include "common/views.h"

#define FUNCTIONS_SHOWN 15
#define FINDINGS_SHOWN 10
#define LEAST_HEAP_SHARE 0.02

// Puts the tables that are added next under a heading.
static void begin_section(struct document *document, const char *title)
{
	document_add_table(document, NULL, title, LAYOUT_GRID)->footnote = "";
}

static struct fp_error *view_runs_and_events(struct document *document, const struct selection *selection)
{
	FP_AUTO(selection_deinit) struct selection everything = {0};
	struct filter filter = selection->filter;
	filter.all_events = true;
	FP_TRY(selection_make(selection->profile, &filter, &everything));
	view_info(document, &everything);
	return NULL;
}

// The other commands' footnotes point at options that `report` does not have.
static void view_hottest(struct document *document, const struct selection *selection)
{
	const struct key_list keys = {{KEY_FUNCTION, KEY_MODULE}, 2, FUNCTION_KEYS};
	view_top(document, selection, &keys, false, FUNCTIONS_SHOWN);
	struct table *table = *FP_LAST(&document->tables);
	table->footnote = table->footnote ? "fieldprof top lists the rest." : NULL;
}

struct fp_error *view_report(struct document *document, const char *input_name, const struct report *report,
							 bool full_names)
{
	const struct selection *selection = report->selection;
	document->trust = report->trust;
	view_heading(document, input_name, selection);
	begin_section(document, "Recording");
	FP_TRY(view_runs_and_events(document, selection));
	if (selection->weight) {
		begin_section(document, document_text(document, "Hottest functions: %s", selection->event));
		view_hottest(document, selection);
	}
	if (report->findings->run_count || report->findings->all.count) {
		const struct findings_report findings = {report->findings, report->trust, report->sources};
		begin_section(document, "Findings");
		view_findings(document, &findings, (struct findings_view){FINDINGS_SHOWN, full_names});
	}
	if (report->heaps->count) {
		FP_AUTO(heap_deinit) struct heap heap = {0};
		heap_load(selection->profile, report->heaps->items[0].run, &heap);
		begin_section(document, "Heap");
		view_heap(document, &heap, report->heaps, (struct heap_view){heap_main_snapshot(&heap), LEAST_HEAP_SHARE});
	}
	begin_section(document, "Symbols and build IDs");
	view_symbols(document, selection, false);
	return db_status(selection->profile->db);
}
