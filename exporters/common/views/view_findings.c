// Findings: an overview, then each with its stacks and source.
#include "common/views/view_findings.h"

#include "common/views/source_excerpt.h"
#include "common/wording.h"

#define NAMES_LISTED 8

static struct cell known_count(uint64_t count)
{
	return count ? cell_count(count) : cell_null;
}

static void add_place(struct table *table, const struct stack_frame *frame)
{
	table_add(table, cell_function(frame->function));
	table_add(table, cell_path(frame->file));
	table_add(table, frame->line ? cell_number(frame->line) : cell_null);
	table_add(table, cell_path(frame->module));
}

static struct table *stacks_table(struct document *document, const struct profile *profile,
								  const struct finding *finding)
{
	FP_AUTO_FREE stack_frames frames = {0};
	struct table *stacks = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(stacks, FOR_SCRIPTS, "title", "frames");
	FP_EACH (stack, &finding->stacks) {
		struct table *table = document_nested_table(document, LAYOUT_GRID);
		TABLE_ADD_KEYS(table, FOR_SCRIPTS, "function", "file", "line", "module", "inlined", "inferred", "address");
		stack_expand(profile, stack->stack, &frames);
		FP_EACH (frame, &frames) {
			add_place(table, frame);
			table_add(table, cell_flag(frame->is_inlined));
			table_add(table, cell_flag(frame->is_inferred));
			table_add(table, cell_text(document_text(document, "0x%llx", (unsigned long long)frame->address)));
		}
		table_add(stacks, cell_text(stack->title));
		table_add(stacks, cell_table(table));
	}
	return stacks;
}

static struct table *occurrences_table(struct document *document, const struct profile *profile,
									   const struct finding *finding)
{
	struct table *table = document_nested_table(document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "run", "bundle", "board", "release", "pid", "tid", "thread", "count", "bytes",
				   "blocks");
	FP_EACH (occurrence, &finding->occurrences) {
		const struct run *run = &profile->runs.items[occurrence->run];
		const struct thread *thread = &profile->threads.items[occurrence->thread];
		TABLE_ADD_CELLS(table, cell_number(occurrence->run), cell_text(run->bundle), cell_text(run->board),
						cell_text(run->release), thread->pid < 0 ? cell_null : cell_number(thread->pid),
						thread->tid < 0 ? cell_null : cell_number(thread->tid), cell_text(thread->name),
						known_count(occurrence->count), cell_count(occurrence->bytes), cell_count(occurrence->blocks));
	}
	return table;
}

static const char *board_of(const struct run *run)
{
	return run->board;
}

static const char *release_of(const struct run *run)
{
	return run->release;
}

// Returns the distinct values over the finding's runs, at most `limit` of them; NULL if there are none.
static const char *list_of(struct document *document, const struct profile *profile, const struct finding *finding,
						   const char *(*value_of)(const struct run *run), size_t limit)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings values = {0};
	FP_EACH (occurrence, &finding->occurrences)
		fp_strings_id(&values, value_of(&profile->runs.items[occurrence->run]));
	if (!values.texts.count)
		return NULL;
	FP_AUTO_FREE char *list = join_strings((const char **)values.texts.items, FP_MIN(values.texts.count, limit), ", ");
	return values.texts.count > limit ? document_text(document, "%s and %zu more", list, values.texts.count - limit)
									  : fp_intern(&document->strings, list);
}

static void add_for_scripts(struct document *document, const struct findings *findings)
{
	const struct profile *profile = findings->profile;
	struct table *table = document_add_table(document, "findings", NULL, LAYOUT_GRID);
	table->audience = FOR_SCRIPTS;
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "kind", "level", "what", "count", "bytes", "indirect_bytes", "blocks",
				   "function", "file", "line", "module", "fingerprint", "ordinal", "named", "boards", "releases");
	// CSV would write their headings if there is no row to show that they are nested.
	TABLE_ADD_KEYS(table, findings->all.count ? FOR_SCRIPTS : FOR_NOBODY, "runs", "stacks");
	FP_EACH (finding, &findings->all) {
		table_add(table, cell_text(finding->kind));
		table_add(table, cell_text(level_name(finding->level)));
		table_add(table, cell_text(finding->what));
		table_add(table, known_count(finding->count));
		table_add(table, cell_count(finding->bytes));
		table_add(table, cell_count(finding->indirect_bytes));
		table_add(table, cell_count(finding->blocks));
		add_place(table, &finding->site);
		table_add(table, cell_text(finding->fingerprint.text));
		table_add(table, cell_number(finding->ordinal));
		table_add(table, cell_flag(finding->is_named));
		table_add(table, cell_text(list_of(document, profile, finding, board_of, SIZE_MAX)));
		table_add(table, cell_text(list_of(document, profile, finding, release_of, SIZE_MAX)));
		table_add(table, cell_table(occurrences_table(document, profile, finding)));
		table_add(table, cell_table(stacks_table(document, profile, finding)));
	}
}

static void add_overview(struct document *document, const struct findings *findings, size_t shown)
{
	struct table *table = document_add_table(document, NULL, NULL, LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "#", "kind", "times", "bytes", "function", "where");
	TABLE_ADD_KEYS(table, findings->run_count > 1 ? FOR_PEOPLE : FOR_NOBODY, "runs", "boards", "releases");
	for (size_t i = 0; i < shown; i++) {
		const struct finding *finding = &findings->all.items[i];
		table_add(table, cell_number(i + 1));
		table_add(table, cell_text(finding->kind));
		table_add(table, known_count(finding->count));
		table_add(table, finding_is_leak(finding) ? cell_amount(finding->bytes, FP_UNIT_BYTES) : cell_null);
		table_add(table, finding_main_stack(finding)
							 ? cell_function(document_keep(document, frame_function_text(&finding->site, false)))
							 : cell_null);
		table_add(table, finding_main_stack(finding)
							 ? cell_path(document_keep(document, frame_place_text(&finding->site, false)))
							 : cell_null);
		table_add(table, cell_count(finding->occurrences.count));
		table_add(table, cell_text(list_of(document, findings->profile, finding, board_of, 2)));
		table_add(table, cell_text(list_of(document, findings->profile, finding, release_of, 2)));
	}
	table_note_left_out(document, table, findings->all.count - shown, "more", "--limit 0 shows all");
}

static const char *occurrence_of(struct document *document, const struct findings *findings,
								 const struct finding *finding)
{
	const struct thread *thread = &findings->profile->threads.items[finding->occurrences.items->thread];
	const char *boards = list_of(document, findings->profile, finding, board_of, NAMES_LISTED),
			   *releases = list_of(document, findings->profile, finding, release_of, NAMES_LISTED);
	if (findings->run_count > 1)
		return document_text(document, ", in %zu of %zu runs%s%s%s%s", finding->occurrences.count, findings->run_count,
							 boards ? "; boards: " : "", boards ? boards : "", releases ? "; releases: " : "",
							 releases ? releases : "");
	const char *process = thread->pid < 0 ? "" : document_text(document, ", process %d", thread->pid);
	if (thread->tid <= 1)
		return process;
	bool has_name = thread->name && thread->name != thread->process;
	return document_text(document, "%s, thread %d%s%s", process, thread->tid, has_name ? " " : "",
						 has_name ? thread->name : "");
}

static void add_details(struct document *document, const struct findings_report *report, size_t index, bool is_short)
{
	const struct finding *finding = &report->findings->all.items[index];
	FP_AUTO_FREE char *message = finding_message(finding);
	FP_AUTO_FREE string_list lines = {0};
	const char *times =
		finding->count > 1 ? document_text(document, " (%s times)", format_count(finding->count).text) : "";
	struct table *table = document_add_lines(
		document, document_text(document, "#%zu %s: %s%s", index + 1, level_name(finding->level), message, times));
	finding_stack_lines(report->findings->profile, finding, is_short, &document->strings, &lines);
	FP_EACH (line, &lines)
		table_add(table, cell_text(*line));
	add_source_excerpt(document, table, report->sources, &finding->site);
	table->footnote = document_text(document, "fingerprint %s%s%s", finding->fingerprint.text,
									finding->is_named ? "" : " (of this build only: names are missing)",
									occurrence_of(document, report->findings, finding));
}

static const char *summary_of(struct document *document, const struct findings_report *report)
{
	const struct findings *findings = report->findings;
	const char *summary = findings->all.count
							  ? document_text(document, "%s finding%s", format_count(findings->all.count).text,
											  findings->all.count == 1 ? "" : "s")
							  : "No findings";
	if (findings->suppressed)
		summary = document_text(document, "%s, %s suppressed", summary, format_count(findings->suppressed).text);
	if (findings->dropped)
		summary = document_text(document, "%s, %s left out by --focus or --ignore", summary,
								format_count(findings->dropped).text);
	if (findings->lost_bytes || findings->possibly_lost_bytes || findings->reachable_bytes)
		summary = document_text(document, "%s; %s lost, %s possibly lost, %s still reachable", summary,
								format_amount(findings->lost_bytes, FP_UNIT_BYTES).text,
								format_amount(findings->possibly_lost_bytes, FP_UNIT_BYTES).text,
								format_amount(findings->reachable_bytes, FP_UNIT_BYTES).text);
	return report->trust->is_incomplete ? document_text(document, "%s, but the run is INCOMPLETE", summary) : summary;
}

void view_findings(struct document *document, const struct findings_report *report, struct findings_view view)
{
	const struct findings *findings = report->findings;
	size_t shown = view.limit ? FP_MIN(view.limit, findings->all.count) : findings->all.count;
	document->subtitle = summary_of(document, report);
	document_add_field(document, "lost_bytes", cell_count(findings->lost_bytes));
	document_add_field(document, "possibly_lost_bytes", cell_count(findings->possibly_lost_bytes));
	document_add_field(document, "reachable_bytes", cell_count(findings->reachable_bytes));
	document_add_field(document, "suppressed", cell_count(findings->suppressed));
	add_for_scripts(document, findings);
	add_overview(document, findings, shown);
	for (size_t i = 0; i < shown; i++)
		add_details(document, report, i, !view.full_names);
}
