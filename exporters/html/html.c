// One page that holds its data, its code and its style. The views are computed in the browser.
#include "common/exporter.h"
#include "common/views/view_report.h"
#include "html/assemble.h"
#include "html/parts.h"

static void page_deinit(struct page *page)
{
	payload_deinit(&page->payload);
	stack_table_deinit(&page->stacks);
}

static struct fp_error *finish(struct page *page, struct sources *sources, FILE *file)
{
	stack_table_write(&page->stacks, &page->payload, sources);
	FP_TRY(payload_close(&page->payload));
	return assemble_page(file, &page->payload);
}

// Writes the command line's filters, which the page cannot undo and so must state.
static void write_filters(struct json *json, const struct filter *filter, const struct frame_filter *frames)
{
	const struct {
		const char *option;
		const string_list *values;
	} lists[] = {{"run", &filter->runs},      {"pid", &filter->pids},   {"thread", &filter->threads},
				 {"cpu", &filter->cpus},      {"task", &filter->tasks}, {"focus", &frames->focus},
				 {"ignore", &frames->ignore}, {"hide", &frames->hide}};
	json_open(json, "filters", '[');
	for (size_t i = 0; i < FP_COUNT(lists); i++)
		FP_EACH (value, lists[i].values) {
			FP_AUTO_FREE char *words = fp_format("--%s %s", lists[i].option, *value);
			json_text(json, NULL, words);
		}
	if (filter->time) {
		FP_AUTO_FREE char *words = fp_format("--time %s", filter->time);
		json_text(json, NULL, words);
	}
	if (frames->is_own_code_only)
		json_text(json, NULL, "--own-code");
	if (frames->folds & FOLD_RECURSION)
		json_text(json, NULL, "--fold-recursion");
	json_close(json, ']');
}

static struct fp_error *write_report(const struct output *output, const struct report *report)
{
	FP_AUTO(page_deinit) struct page page = {0};
	const char *name = base_name(output->input_name);
	FP_TRY(payload_open(&page.payload));
	json_text(&page.payload.json, "title", *name ? name : output->input_name);
	json_flag(&page.payload.json, "hasFullNames", output->full_names);
	write_filters(&page.payload.json, &report->selection->filter, report->frames);
	write_runs(&page, report->selection);
	write_threads(&page, report->selection);
	write_markers(&page, report->selection);
	write_trust(&page, report->trust);
	write_trust_by_run(&page, report->selection, report->selection->has_run);
	write_summary(&page, report->summary);
	FP_TRY(write_events(&page, report->selection));
	write_crashes(&page, report->summary->crashes);
	write_findings(&page, report->findings);
	write_heaps(&page, report->selection->profile, report->heaps);
	write_growth(&page, report->selection->profile, report->heaps);
	write_watch(&page, report->selection);
	write_trace(&page, report->selection);
	return finish(&page, report->sources, output->file);
}

// Returns how long the folder is that two paths share.
static size_t shared_folder(const char *a, const char *b)
{
	size_t length = 0;
	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		length = a[i] == '/' && a[i + 1] && b[i + 1] ? i + 1 : length;
	return length;
}

static struct fp_error *write_comparison(const struct output *output, const struct comparison *comparison)
{
	FP_AUTO(page_deinit) struct page page = {0};
	size_t shared = shared_folder(comparison->names[OLD], comparison->names[NEW]);
	FP_AUTO_FREE char *title = fp_format("%s → %s", comparison->names[OLD] + shared, comparison->names[NEW] + shared);
	FP_TRY(payload_open(&page.payload));
	json_text(&page.payload.json, "title", title);
	json_flag(&page.payload.json, "hasFullNames", output->full_names);
	write_trust(&page, &comparison->trust);
	write_changes(&page, comparison);
	return finish(&page, NULL, output->file);
}

const struct exporter html_exporter = {
	.name = "html",
	.summary = "one page with every view, which works offline",
	.extension = ".html",
	.is_for_people = true,
	.holds_trust = true,
	.is_binary = true,
	.write_report = write_report,
	.write_comparison = write_comparison,
};
