// People get numbered sentences, the most urgent first. Scripts get records, the longest first.
#include "common/views/view_stalls.h"

#include "analysis/sched/stall_text.h"
#include "common/finding_text.h"
#include "common/wording.h"

// People see a smaller part of a missed cycle only in the sum of the rest.
#define SMALLEST_PART 0.02

#define cell_time(time) cell_amount((time), FP_UNIT_NANOSECONDS)
#define time_text(time) format_amount((uint64_t)(time), FP_UNIT_NANOSECONDS).text

static size_t count_shown(const struct stalls_view *view, size_t count)
{
	return view->limit ? FP_MIN(view->limit, count) : count;
}

static const char *hint_for(uint64_t count, size_t kept)
{
	return count > kept ? "narrow them down with --thread or --time" : "--limit 0 shows all";
}

static const char *moment_text(const struct stalls_view *view, uint32_t id, int64_t time)
{
	const struct profile *profile = view->selection->profile;
	const struct thread *thread = &profile->threads.items[id];
	const struct run *run = run_of_thread(profile, id);
	const char *text = view->wall_clock ? wall_clock_text(run, time, &view->document->strings) : NULL;
	if (!text)
		text = document_text(view->document, "%.6f s into the trace (timestamp %.6f)",
							 ((double)time - (double)run->first_time) / 1e9, (double)time / 1e9);
	return profile->runs.count > 2 ? document_text(view->document, "%s, in run %u", text, thread->run) : text;
}

#define MOMENT_KEYS "run", "tid", "thread", "start", "seconds", "wall_clock", "duration"

static void add_moment(const struct stalls_view *view, struct table *table, uint32_t id, int64_t start, int64_t end)
{
	const struct thread *thread = &view->selection->profile->threads.items[id];
	const struct run *run = run_of_thread(view->selection->profile, id);
	TABLE_ADD_CELLS(table, cell_number(thread->run), cell_number(thread->tid), cell_text(thread->name),
					cell_number(start), cell_real(((double)start - (double)run->first_time) / 1e9),
					cell_text(wall_clock_text(run, start, &view->document->strings)), cell_time(end - start));
}

static struct cell threads_cell(const struct stalls_view *view, const uint32_t *ids, size_t count, enum layout layout)
{
	struct table *table = document_nested_table(view->document, layout);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "tid", "thread");
	for (size_t i = 0; i < count; i++) {
		const struct thread *thread = &view->selection->profile->threads.items[ids[i]];
		TABLE_ADD_CELLS(table, cell_number(thread->tid), cell_text(thread->name));
	}
	return cell_table(table);
}

#define CAUSE_KEYS "cause", "culprit", "culprit_tid", "interrupt", "through"

static void add_cause(const struct stalls_view *view, struct table *table, const struct blame_part *part)
{
	TABLE_ADD_CELLS(table, cell_text(cause_name(part->cause)),
					threads_cell(view, &part->culprit, part->culprit != 0, LAYOUT_OBJECT),
					part->culprit ? cell_number(view->selection->profile->threads.items[part->culprit].tid) : cell_null,
					cell_text(view->selection->profile->labels.items[part->interrupt].name),
					threads_cell(view, part->chain, blame_through_count(part), LAYOUT_GRID));
}

static struct cell parts_cell(const struct stalls_view *view, const struct blame *blame)
{
	struct table *table = document_nested_table(view->document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "duration", "state", CAUSE_KEYS);
	FP_EACH (part, &blame->parts) {
		TABLE_ADD_CELLS(table, cell_time(part->time), cell_text(span_kind_name(part->state)));
		add_cause(view, table, part);
	}
	return cell_table(table);
}

static struct cell frames_cell(const struct stalls_view *view, uint32_t stack)
{
	FP_AUTO_FREE stack_frames frames = {0};
	struct table *table = document_nested_table(view->document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "function", "file", "line", "module", "inlined");
	stack_expand(view->selection->profile, stack, &frames);
	FP_EACH (frame, &frames)
		TABLE_ADD_CELLS(table, cell_function(frame->function), cell_path(frame->file),
						frame->line ? cell_number(frame->line) : cell_null, cell_path(frame->module),
						cell_flag(frame->is_inlined));
	return cell_table(table);
}

static void add_stalls_for_scripts(const struct stalls_view *view, const struct stalls *stalls)
{
	const struct profile *profile = view->selection->profile;
	struct table *table = document_add_table(view->document, "stalls", NULL, LAYOUT_GRID);
	table->audience = FOR_SCRIPTS;
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, MOMENT_KEYS, "state", "state_time", "usual", "unfinished", "secondary", "slice",
				   "explanation", CAUSE_KEYS, "frames", "culprit_frames");
	for (size_t i = 0; i < count_shown(view, stalls->all.count); i++) {
		const struct stall *stall = &stalls->all.items[i];
		const struct span *span = &stall->span;
		add_moment(view, table, span->thread, span->start, span->end);
		TABLE_ADD_CELLS(table, cell_text(span_kind_name(span->kind)), cell_time(stall->state_time),
						stall->usual < 0 ? cell_null : cell_time(stall->usual), cell_flag(span->flags & SPAN_IS_OPEN),
						cell_flag(stall->is_secondary), cell_text(profile->labels.items[span->label].name),
						cell_text(stall_cause_text(profile, stall, &view->document->strings)));
		add_cause(view, table, stall_cause(stall));
		TABLE_ADD_CELLS(table, frames_cell(view, span->stack), frames_cell(view, stall->culprit_stack));
	}
}

static const char *victim_text(const struct stalls_view *view, const struct stall *stall)
{
	struct document *document = view->document;
	const char *priority = priority_text(stall->span.priority, &document->strings);
	const char *text =
		document_text(document, "tid %d", view->selection->profile->threads.items[stall->span.thread].tid);
	if (priority)
		text = document_text(document, "%s, %s", text, priority);
	if (stall->period)
		text = document_text(document, "%s, a loop of %s", text, time_text(stall->period));
	if (stall->usual > 0)
		text = document_text(document, "%s; this usually takes %s%s", text,
							 stall->span.kind == SPAN_RUNNING ? "up to " : "", time_text(stall->usual));
	return text;
}

static void add_stalls_for_people(const struct stalls_view *view, const struct stalls *stalls)
{
	const struct profile *profile = view->selection->profile;
	struct fp_strings *strings = &view->document->strings;
	struct table *table = document_add_table(view->document, NULL, NULL, LAYOUT_LIST);
	size_t primary = stalls->ranked.count - stalls->secondary_count;
	size_t shown = view->limit ? count_shown(view, primary) : stalls->ranked.count;
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "stall", "cause", "culprit in", "thread", "at");
	for (size_t i = 0; i < shown; i++) {
		const struct stall *stall = stalls->ranked.items[i];
		bool has_other_culprit = stall_cause(stall)->culprit != stall->span.thread;
		TABLE_ADD_CELLS(table, cell_text(document_text(view->document, "%s.", stall_text(profile, stall, strings))),
						cell_text(stall_cause_text(profile, stall, strings)),
						cell_text(has_other_culprit ? stack_site_text(profile, stall->culprit_stack, strings) : NULL),
						cell_text(victim_text(view, stall)),
						cell_text(moment_text(view, stall->span.thread, stall->span.start)));
	}
	table_note_left_out(
		view->document, table, stalls->count - shown,
		shown == primary && stalls->count == stalls->all.count ? "in threads that these waited for or held up" : "more",
		hint_for(stalls->count, stalls->all.count));
}

void view_stalls(const struct stalls_view *view, const struct stalls *stalls)
{
	struct formatted length = format_amount(selected_trace_length(view->selection), FP_UNIT_NANOSECONDS);
	uint64_t primary = stalls->count - stalls->secondary_count;
	view->document->subtitle =
		primary
			? document_text(view->document, "%s stall%s in %s of trace%s", format_count(primary).text, plural(primary),
							length.text, primary > 1 ? ", those of real-time threads and loops first" : "")
			: document_text(view->document,
							"No stall in %s of trace: no wait or run is unusual for its thread. --deadline checks "
							"against a fixed limit instead.",
							length.text);
	if (!primary && !selection_has_states(view->selection))
		view->document->subtitle = "Stalls are not known: the trace shows no state of a chosen thread.";
	document_add_field(view->document, "stall_count", cell_count(stalls->count));
	add_stalls_for_scripts(view, stalls);
	add_stalls_for_people(view, stalls);
}

static void add_cycles_for_scripts(const struct stalls_view *view, const struct deadlines *deadlines)
{
	struct table *table = document_add_table(view->document, "missed", NULL, LAYOUT_GRID);
	table->audience = FOR_SCRIPTS;
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, MOMENT_KEYS, "cycle", "unfinished", "running", "runnable", "sleeping", "blocked",
				   "parts");
	for (size_t i = 0; i < count_shown(view, deadlines->missed.count); i++) {
		const struct missed_cycle *cycle = &deadlines->missed.items[i];
		int64_t times[THREAD_STATES] = {0};
		FP_EACH (part, &cycle->blame.parts)
			times[part->state] += part->time;
		add_moment(view, table, cycle->blame.thread, cycle->blame.start, cycle->blame.end);
		TABLE_ADD_CELLS(table, cell_count(cycle->number), cell_flag(cycle->is_open), cell_time(times[SPAN_RUNNING]),
						cell_time(times[SPAN_RUNNABLE]), cell_time(times[SPAN_SLEEPING]),
						cell_time(times[SPAN_BLOCKED]), parts_cell(view, &cycle->blame));
	}
}

static struct table *add_cycle_for_people(const struct stalls_view *view, const struct missed_cycle *cycle)
{
	const struct profile *profile = view->selection->profile;
	struct document *document = view->document;
	const struct blame *blame = &cycle->blame;
	int64_t length = blame->end - blame->start, rest = length;
	const char *title =
		document_text(document, "Cycle %s of %s took %s%s, from %s", format_count(cycle->number).text,
					  thread_name_text(profile, blame->thread, &document->strings), cycle->is_open ? "at least " : "",
					  time_text(length), moment_text(view, blame->thread, blame->start));
	struct table *table = document_add_table(document, NULL, title, LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "time", "state", "cause");
	FP_EACH (part, &blame->parts)
		if ((double)part->time >= SMALLEST_PART * (double)length) {
			TABLE_ADD_CELLS(table, cell_time(part->time), cell_text(span_kind_name(part->state)),
							cell_text(blame_part_text(profile, part, &document->strings)));
			rest -= part->time;
		}
	if (rest)
		TABLE_ADD_CELLS(table, cell_time(rest), cell_text(""), cell_text("smaller parts"));
	return table;
}

void view_deadlines(const struct stalls_view *view, const struct deadlines *deadlines)
{
	struct document *document = view->document;
	size_t shown = count_shown(view, deadlines->missed.count);
	document->subtitle = document_text(document, "%s of %s cycle%s missed the deadline of %s; the longest took %s",
									   deadlines->missed_count ? format_count(deadlines->missed_count).text : "None",
									   format_count(deadlines->cycles).text, plural(deadlines->cycles),
									   time_text(deadlines->deadline), time_text(deadlines->longest));
	document_add_field(document, "deadline", cell_time(deadlines->deadline));
	document_add_field(document, "cycles", cell_count(deadlines->cycles));
	document_add_field(document, "missed_count", cell_count(deadlines->missed_count));
	document_add_field(document, "longest_cycle", cell_time(deadlines->longest));
	add_cycles_for_scripts(view, deadlines);
	for (size_t i = 0; i < shown; i++) {
		struct table *table = add_cycle_for_people(view, &deadlines->missed.items[i]);
		if (i + 1 == shown)
			table_note_left_out(document, table, deadlines->missed_count - shown, "shorter missed cycles",
								hint_for(deadlines->missed_count, deadlines->missed.count));
	}
}

void view_wait_sites(const struct stalls_view *view, const wait_sites *sites)
{
	static const struct column columns[] = {{"count", "waits", FOR_ALL},     {"median", NULL, FOR_ALL},
											{"worst", NULL, FOR_ALL},        {"total", NULL, FOR_ALL},
											{"function", NULL, FOR_ALL},     {NULL, "where", FOR_PEOPLE},
											{"file", NULL, FOR_SCRIPTS},     {"line", NULL, FOR_SCRIPTS},
											{"callee", "waits in", FOR_ALL}, {"thread", "worst in", FOR_ALL}};
	struct document *document = view->document;
	struct table *table =
		document_add_table(document, "wait_sites", "Where own code waits, the most uneven first", LAYOUT_GRID);
	size_t shown = count_shown(view, sites->count);
	table_add_columns(table, columns, FP_COUNT(columns));
	for (size_t i = 0; i < shown; i++) {
		const struct wait_site *site = &sites->items[i];
		const struct stack_frame *frame = &site->frame;
		TABLE_ADD_CELLS(table, cell_count(site->lengths.count), cell_time(site->median), cell_time(site->worst),
						cell_time(site->total), cell_function(stack_frame_title(frame)),
						cell_path(document_keep(document, frame_place_text(frame, false))), cell_path(frame->file),
						frame->line ? cell_number(frame->line) : cell_null, cell_function(site->callee),
						cell_text(view->selection->profile->threads.items[site->thread].name));
	}
	table_note_left_out(document, table, sites->count - shown, "more sites", "--limit 0 shows all");
}
