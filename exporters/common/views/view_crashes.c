// Crashes: the list of bugs if there are several, and then one crash of each, with its source, stack and threads.
#include "common/views/view_crashes.h"

#include "analysis/crashes/headline.h"
#include "analysis/crashes/thread_stack.h"
#include "analysis/frames/activity_names.h"
#include "common/crash_text.h"
#include "common/finding_text.h"
#include "common/views/source_excerpt.h"
#include "common/wording.h"

#define NAMES_LISTED 6
#define THREADS_LISTED 12
#define STACKS_OF_CYCLE 8
#define REGISTERS_IN_A_LINE 4

struct layout_job {
	struct document *document;
	const struct profile *profile;
	const struct crashes_view *view;
};

const char *crashes_verdict(struct document *document, const struct crashes *crashes)
{
	const char *counts = document_keep(document, crashes_count_text(crashes));
	if (crashes->groups.count != 1)
		return document_text(document, "%s.", counts);
	return document_text(document, crashes->all.count > 1 ? "%s. %s." : "%s.", crashes->groups.items->example->headline,
						 counts);
}

static void add_line(struct table *table, const char *line)
{
	table_add(table, cell_text(line));
}

static void add_registers(const struct layout_job *job, struct table *table, const char *registers)
{
	add_line(table, "");
	for (struct fp_cursor rest = fp_cursor_over(fp_bytes_of(registers), false); rest.left;) {
		const char *line = "";
		for (int i = 0; i < REGISTERS_IN_A_LINE && rest.left; i++) {
			FP_AUTO_FREE char *name = fp_bytes_dup(fp_read_until(&rest, '=')),
							  *value = fp_bytes_dup(fp_read_until(&rest, ' '));
			line = document_text(job->document, "%s%8s %-*s", line, name,
								 i + 1 < REGISTERS_IN_A_LINE && rest.left ? 18 : 0, value);
		}
		add_line(table, line);
	}
}

static void add_source(const struct layout_job *job, struct table *table, const struct crash *crash, size_t number)
{
	FP_AUTO_FREE stack_frames frames = {0};
	thread_frames(job->profile, crash->record.threads.items[number].stack, false, &frames);
	const struct stack_frame *site = number == crash->culprit ? &crash->site : best_site(&frames);
	if (site)
		add_source_excerpt(job->document, table, job->view->sources, site);
}

static void add_stack(const struct layout_job *job, const struct crash *crash, size_t number, bool with_source)
{
	const struct fp_crash_thread *thread = &crash->record.threads.items[number];
	FP_AUTO_FREE string_list lines = {0};
	struct table *table =
		document_add_lines(job->document, document_keep(job->document, crash_stack_title(job->profile, crash, number)));
	struct shown_stack stack = crash_shown_stack(job->profile, thread, job->view->shows_whole_stacks);
	crash_stack_lines(&stack, job->view->full_names, &job->document->strings, &lines);
	FP_ARRAY_FREE(&stack.frames);
	FP_EACH (line, &lines)
		add_line(table, *line);
	if (with_source)
		add_source(job, table, crash, number);
	if (job->view->shows_registers && thread->registers)
		add_registers(job, table, thread->registers);
}

// Threads that stand at the same place and wait for the same thread share a row.
struct alike_threads {
	size_t first, count;
};

static void add_brief_row(const struct layout_job *job, struct table *table, const struct crash *crash,
						  struct alike_threads alike)
{
	struct document *document = job->document;
	const struct fp_crash_thread *thread = &crash->record.threads.items[alike.first];
	const struct thread *named = crash_thread(job->profile, crash, alike.first);
	FP_AUTO_FREE stack_frames frames = {0};
	thread_frames(job->profile, thread->stack, true, &frames);
	const struct stack_frame *site = best_site(&frames);
	const char *called = called_by_site(&frames);
	const char *function = site ? document_keep(document, frame_function_text(site, false)) : NULL;
	TABLE_ADD_CELLS(
		table,
		cell_text(document_text(document, alike.count > 1 ? "%d and %zu more" : "%d", named->tid, alike.count - 1)),
		cell_text(named->name), cell_function(site && !frame_is_own(site) ? without_alias_prefix(function) : function),
		site ? cell_path(document_text(document, "%s%s", document_keep(document, frame_place_text(site, false)),
									   frame_is_guessed(job->profile, thread, site) ? " (guessed)" : ""))
			 : cell_null,
		called ? cell_function(called) : cell_text(thread->wait_channel ? thread->wait_channel : thread->state),
		thread->wait ? cell_text(document_text(document, thread->wait == FP_WAIT_JOIN ? "%d to end" : "mutex of %d",
											   thread->waits_for))
					 : cell_null);
}

static void add_other_threads(const struct layout_job *job, const struct crash *crash, const bool *is_shown)
{
	FP_AUTO(fp_map_deinit) struct fp_map numbers = {0};
	FP_AUTO_ARRAY(struct alike_threads) rows = {0};
	bool has_names = false, has_waits = false;
	for (size_t i = 0; i < crash->record.threads.count; i++) {
		const struct fp_crash_thread *thread = &crash->record.threads.items[i];
		if (is_shown[i])
			continue;
		uint32_t *number = fp_map_at(&numbers, thread->stack, (uint32_t)thread->waits_for);
		if (!*number) {
			FP_PUSH(&rows, (struct alike_threads){i});
			*number = (uint32_t)rows.count;
		}
		rows.items[*number - 1].count++;
		has_names |= crash_thread(job->profile, crash, i)->name != NULL;
		has_waits |= thread->wait != FP_WAIT_NONE;
	}
	struct table *table = document_add_table(job->document, NULL, "Other threads", LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "thread");
	TABLE_ADD_KEYS(table, has_names ? FOR_PEOPLE : FOR_NOBODY, "name");
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "function", "where", "in");
	TABLE_ADD_KEYS(table, has_waits ? FOR_PEOPLE : FOR_NOBODY, "waits for");
	for (size_t i = 0; i < FP_MIN(rows.count, THREADS_LISTED); i++)
		add_brief_row(job, table, crash, rows.items[i]);
	table_note_left_out(job->document, table, rows.count - FP_MIN(rows.count, THREADS_LISTED), "more",
						"--stacks shows all");
}

static void add_threads(const struct layout_job *job, const struct crash *crash, bool is_alone)
{
	FP_AUTO_FREE bool *is_shown = fp_alloc(crash->record.threads.count, sizeof(bool));
	add_stack(job, crash, crash->culprit, true);
	is_shown[crash->culprit] = true;
	for (size_t i = 1; crash->cause == CAUSE_DEADLOCK && i < FP_MIN(crash->cycle.count, STACKS_OF_CYCLE); i++) {
		add_stack(job, crash, crash->cycle.items[i], true);
		is_shown[crash->cycle.items[i]] = true;
	}
	for (size_t i = 0; job->view->shows_whole_stacks && i < crash->record.threads.count; i++)
		if (!is_shown[i])
			add_stack(job, crash, i, false);
	if (is_alone && !job->view->shows_whole_stacks)
		add_other_threads(job, crash, is_shown);
}

// Returns "3 times, on rover-1, rover-2, in release 1.4, from TIME to TIME".
static const char *spread_of(struct document *document, const struct crash_group *group)
{
	FP_AUTO_FREE char *boards = names_text(&group->boards, NAMES_LISTED),
					  *releases = names_text(&group->releases, NAMES_LISTED);
	FP_AUTO_FREE char *first = crash_time_text(group->first_seen), *last = crash_time_text(group->last_seen);
	const char *text =
		group->members.count > 1 ? document_text(document, "; %s times", format_count(group->members.count).text) : "";
	if (boards && group->members.count > 1)
		text = document_text(document, "%s; boards: %s", text, boards);
	if (releases)
		text = document_text(document, "%s; release%s: %s", text, plural(group->releases.texts.count), releases);
	return first && last && group->members.count > 1
			   ? document_text(document, "%s; first seen %s, last %s", text, first, last)
			   : text;
}

static void add_paragraph(struct document *document, const char *title, const char *text)
{
	struct table *table = document_add_table(document, NULL, title, LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	table->footnote = text;
}

static void add_group(const struct layout_job *job, const struct crash_group *group, const char *title)
{
	struct document *document = job->document;
	const struct crash *crash = group->example;
	const char *message = crash->record.details.message;
	const char *circumstances = document_keep(document, crash_circumstances(job->profile, crash));
	add_paragraph(document, title,
				  message ? document_text(document, "%s Message: %s", circumstances, message) : circumstances);
	add_threads(job, crash, !title);
	add_paragraph(document, NULL,
				  document_text(document, "fingerprint %s%s%s", group->fingerprint,
								crash->is_named ? "" : " (of this build only: names are missing)",
								spread_of(document, group)));
}

static struct cell day_cell(struct document *document, int64_t time)
{
	FP_AUTO_FREE char *text = crash_time_text(time);
	return text ? cell_text(document_text(document, "%.*s", (int)strcspn(text, "T"), text)) : cell_null;
}

static void add_overview(struct document *document, const struct crashes *crashes, size_t shown)
{
	bool has_boards = false, has_releases = false, has_times = false;
	FP_EACH (group, &crashes->groups) {
		has_boards |= group->boards.texts.count > 0;
		has_releases |= group->releases.texts.count > 0;
		has_times |= group->last_seen != 0;
	}
	struct table *table = document_add_table(document, NULL, NULL, LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "#", "count");
	TABLE_ADD_KEYS(table, has_boards ? FOR_PEOPLE : FOR_NOBODY, "boards");
	TABLE_ADD_KEYS(table, has_releases ? FOR_PEOPLE : FOR_NOBODY, "releases");
	TABLE_ADD_KEYS(table, has_times ? FOR_PEOPLE : FOR_NOBODY, "first seen", "last seen");
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "bug");
	for (size_t i = 0; i < shown; i++) {
		const struct crash_group *group = &crashes->groups.items[i];
		TABLE_ADD_CELLS(table, cell_number(i + 1), cell_count(group->members.count),
						group->boards.texts.count ? cell_count(group->boards.texts.count) : cell_null,
						cell_text(document_keep(document, names_text(&group->releases, 2))),
						day_cell(document, group->first_seen), day_cell(document, group->last_seen),
						cell_text(group->title));
	}
	table_note_left_out(document, table, crashes->groups.count - shown, "more", "--limit 0 shows all");
}

void view_crashes_for_people(struct document *document, const struct crashes *crashes, const struct crashes_view *view)
{
	const struct layout_job job = {document, crashes->profile, view};
	size_t count = crashes->groups.count, shown = view->limit ? FP_MIN(view->limit, count) : count;
	if (count > 1)
		add_overview(document, crashes, shown);
	for (size_t i = 0; i < shown; i++) {
		const struct crash_group *group = &crashes->groups.items[i];
		add_group(&job, group, count > 1 ? document_text(document, "#%zu %s.", i + 1, group->example->headline) : NULL);
	}
	if (count > 1 && !view->shows_whole_stacks)
		add_paragraph(document, NULL, "`fieldprof crashes --group FINGERPRINT` shows one bug with its other threads.");
}
