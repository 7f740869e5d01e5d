// Lays out the sections of the Markdown report.
#include "common/views/view_report.h"

#include "common/views/view_crashes.h"
#include "common/views/view_findings.h"
#include "common/views/view_gauges.h"
#include "common/views/view_heap.h"
#include "common/views/view_summary.h"
#include "common/views/views.h"

#define FUNCTIONS_SHOWN 15
#define FINDINGS_SHOWN 10
#define CRASHES_SHOWN 10
#define LEAST_HEAP_SHARE 0.02

// Puts the tables that are added next under a heading. Its footnote stands right below that.
static struct table *begin_section(struct document *document, const char *title)
{
	struct table *section = document_add_table(document, NULL, title, LAYOUT_GRID);
	section->footnote = "";
	return section;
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

// The hints of other commands' tables point at options that `report` does not have.
static void refer_to_command(struct document *document, size_t first_table, const char *command)
{
	for (size_t i = first_table; i < document->tables.count; i++) {
		struct table *table = document->tables.items[i];
		if (table->hint)
			table->hint = document_text(document, "fieldprof %s %s", command, table->hint);
	}
}

static void view_hottest(struct document *document, const struct selection *selection)
{
	const struct key_list keys = {{KEY_FUNCTION, KEY_MODULE}, 2, FUNCTION_KEYS};
	size_t first = document->tables.count;
	begin_section(document, document_text(document, "Hottest functions: %s", selection->event));
	view_top(document, selection, &keys, false, FUNCTIONS_SHOWN);
	refer_to_command(document, first, "top");
}

// Derived events restate the findings and the heap, so they are not listed.
static struct fp_error *view_other_events(struct document *document, const struct selection *first)
{
	FP_EACH (event, &first->events) {
		if (first->filter.event || selection_sums(first, *event) ||
			(selection_flags_of(first, *event) & FP_EVENT_DERIVED))
			continue;
		FP_AUTO(selection_deinit) struct selection selection = {0};
		struct filter filter = first->filter;
		filter.event = *event;
		FP_TRY(selection_make(first->profile, &filter, &selection));
		if (selection.weight)
			view_hottest(document, &selection);
	}
	return NULL;
}

static void view_worst_findings(struct document *document, const struct report *report, bool full_names)
{
	const struct findings_report findings = {report->findings, report->trust, report->sources};
	size_t first = document->tables.count;
	struct table *section = begin_section(document, "Findings");
	view_findings(document, &findings, (struct findings_view){FINDINGS_SHOWN, full_names});
	section->footnote = document->subtitle;
	refer_to_command(document, first, "findings");
}

static void view_commonest_crashes(struct document *document, const struct report *report, bool full_names)
{
	size_t first = document->tables.count;
	begin_section(document, "Crashes")->footnote = crashes_verdict(document, report->summary->crashes);
	view_crashes_for_people(document, report->summary->crashes,
							&(struct crashes_view){CRASHES_SHOWN, full_names, .sources = report->sources});
	refer_to_command(document, first, "crashes");
}

static void view_largest_heap(struct document *document, const struct report *report)
{
	FP_AUTO(heap_deinit) struct heap heap = {0};
	size_t first = document->tables.count;
	struct table *section = begin_section(document, "Heap");
	heap_load(report->selection->profile, report->heaps->items[0].run, &heap);
	view_heap(document, &heap, report->heaps, (struct heap_view){heap_main_snapshot(&heap), LEAST_HEAP_SHARE});
	section->footnote = document->subtitle;
	refer_to_command(document, first, "heap");
}

// The conclusions above have said what grows.
static void view_watch(struct document *document, const struct selection *selection)
{
	FP_AUTO(gauges_deinit) struct gauges gauges;
	size_t first = document->tables.count;
	gauges_load(selection, &gauges);
	if (!gauges.all.count)
		return;
	begin_section(document, "Watch");
	view_gauge_levels(document, &gauges, false);
	refer_to_command(document, first, "heap");
}

struct fp_error *view_report(struct document *document, const char *input_name, const struct report *report,
							 bool full_names)
{
	const struct selection *selection = report->selection;
	document->trust = report->trust;
	view_heading(document, input_name, selection);
	view_summary(document, report->summary, CONCLUSIONS_SHOWN);
	refer_to_command(document, 0, "summary");
	const char *subtitle = document->subtitle;
	view_summary_evidence(document, report->summary, CONCLUSIONS_SHOWN, report->sources);
	if (report->summary->crashes->run_count)
		view_commonest_crashes(document, report, full_names);
	if (selection->weight && !(selection->flags & FP_EVENT_DERIVED))
		view_hottest(document, selection);
	FP_TRY(view_other_events(document, selection));
	if (report->findings->run_count || report->findings->all.count)
		view_worst_findings(document, report, full_names);
	if (report->heaps->count)
		view_largest_heap(document, report);
	view_watch(document, selection);
	begin_section(document, "Recording");
	FP_TRY(view_runs_and_events(document, selection));
	begin_section(document, "Symbols and build IDs");
	view_symbols(document, selection, false);
	document->subtitle = subtitle;
	return profile_status(selection->profile);
}
