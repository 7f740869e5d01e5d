// Scripts get one table of threads. People get two narrower ones: where the time went, and the wake-ups.
#include "common/views/view_threads.h"

#include "common/wording.h"

#define INTERRUPTS_SHOWN 10

#define cell_time(time) cell_amount((time), FP_UNIT_NANOSECONDS)

struct threads_view {
	struct document *document;
	const struct profile *profile;
	bool has_wakeups, has_blocked_state;
};

static bool has_caveat(const struct document *document, const char *kind)
{
	FP_EACH (caveat, &document->trust->caveats)
		if (text_equal(caveat->kind, kind))
			return true;
	return false;
}

static struct cell latency_cell(const struct thread_time *thread, unsigned percent)
{
	return thread->latencies.count ? cell_time(percentile(thread->latencies.items, thread->latencies.count, percent))
								   : cell_null;
}

static void add_identity(const struct threads_view *view, struct table *table, uint32_t id)
{
	const struct thread *thread = &view->profile->threads.items[id];
	TABLE_ADD_CELLS(table, cell_number(thread->tid), cell_text(thread->name));
}

static struct cell tallies_cell(const struct threads_view *view, const tally_list *tallies)
{
	struct table *table = document_nested_table(view->document, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "tid", "thread", "interrupt", "count");
	FP_EACH (tally, tallies) {
		const struct thread *thread = &view->profile->threads.items[tally->thread];
		TABLE_ADD_CELLS(table, tally->thread ? cell_number(thread->tid) : cell_null, cell_text(thread->name),
						cell_text(view->profile->labels.items[tally->interrupt].name), cell_count(tally->count));
	}
	return cell_table(table);
}

// Names the most frequent, with its share unless it is the only one.
static struct cell commonest_cell(const struct threads_view *view, const tally_list *tallies)
{
	uint64_t all = 0;
	FP_EACH (tally, tallies)
		all += tally->count;
	if (!all)
		return cell_null;
	const struct tally *first = tallies->items;
	struct cell name =
		cell_text(first->thread ? thread_name_text(view->profile, first->thread, &view->document->strings)
								: view->profile->labels.items[first->interrupt].name);
	if (first->count < all)
		name.remark = document_text(view->document, "(%s)", format_percent((double)first->count / (double)all).text);
	return name;
}

static void add_times(const struct threads_view *view, const struct thread_times *times, size_t shown)
{
	struct table *table = document_add_table(view->document, "threads", NULL, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_ALL, "tid", "thread", "running", "runnable", "sleeping", "blocked");
	table_add_column(table, "switches_in", "switches", FOR_ALL);
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "run", "pid", "process", "priority", "wakeups", "median_latency", "p99_latency",
				   "max_latency", "max_latency_at", "woken_by", "preempted_by");
	for (const struct thread_time *time = times->threads.items; shown && time < times->threads.items + shown; time++) {
		const struct thread *thread = &view->profile->threads.items[time->thread];
		add_identity(view, table, time->thread);
		TABLE_ADD_CELLS(table, cell_time(time->time[SPAN_RUNNING]), cell_time(time->time[SPAN_RUNNABLE]),
						cell_time(time->time[SPAN_SLEEPING]),
						view->has_blocked_state || time->time[SPAN_BLOCKED] ? cell_time(time->time[SPAN_BLOCKED])
																			: cell_null,
						cell_count(time->switches_in), cell_number(thread->run),
						thread->pid < 0 ? cell_null : cell_number(thread->pid), cell_text(thread->process),
						time->priority == FP_NO_PRIORITY ? cell_null : cell_number(time->priority),
						view->has_wakeups || time->latencies.count ? cell_count(time->latencies.count) : cell_null,
						latency_cell(time, 50), latency_cell(time, 99), latency_cell(time, 100),
						time->latencies.count ? cell_number(time->worst_wakeup) : cell_null,
						tallies_cell(view, &time->wakers), tallies_cell(view, &time->preempters));
	}
	table_note_left_out(view->document, table, times->threads.count - shown, "threads that ran less",
						"--limit 0 shows all");
}

static int compare_latencies(const void *left, const void *right)
{
	const struct thread_time *a = *(const struct thread_time *const *)left,
							 *b = *(const struct thread_time *const *)right;
	int order = FP_COMPARE(latency_cell(b, 100).number, latency_cell(a, 100).number);
	return order ? order : FP_COMPARE(a, b);
}

static void add_wakeups(const struct threads_view *view, const struct thread_times *times, size_t limit)
{
	FP_AUTO_ARRAY(const struct thread_time *) woken = {0};
	FP_EACH (time, &times->threads)
		if (time->latencies.count || time->preempters.count)
			FP_PUSH(&woken, time);
	FP_SORT(&woken, compare_latencies);
	struct table *table = document_add_table(view->document, NULL, "Wake-up latency, the worst first", LAYOUT_GRID);
	size_t shown = limit ? FP_MIN(limit, woken.count) : woken.count;
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "tid", "thread", "wake-ups", "median", "99%", "worst", "woken by",
				   "preempted by");
	for (size_t i = 0; i < shown; i++) {
		const struct thread_time *time = woken.items[i];
		add_identity(view, table, time->thread);
		TABLE_ADD_CELLS(table, view->has_wakeups ? cell_count(time->latencies.count) : cell_null,
						latency_cell(time, 50), latency_cell(time, 99), latency_cell(time, 100),
						commonest_cell(view, &time->wakers), commonest_cell(view, &time->preempters));
	}
	table_note_left_out(view->document, table, woken.count - shown, "more threads", "--limit 0 shows all");
}

static void add_interrupts(const struct threads_view *view, const struct thread_times *times, size_t limit,
						   bool is_filtered)
{
	struct table *table = document_add_table(
		view->document, "interrupts", is_filtered ? "Interrupts that hit these threads" : "Interrupts", LAYOUT_GRID);
	size_t shown = limit && view->document->is_for_people ? FP_MIN(INTERRUPTS_SHOWN, times->interrupts.count)
														  : times->interrupts.count;
	TABLE_ADD_KEYS(table, FOR_ALL, "cpu", "kind", "number", "name", "count", "total", "longest");
	for (size_t i = 0; i < shown; i++) {
		const struct interrupt_time *time = &times->interrupts.items[i];
		const struct span_label *label = &view->profile->labels.items[time->interrupt];
		TABLE_ADD_CELLS(table, cell_number(time->cpu),
						cell_text(label->kind == FP_LABEL_SOFT_IRQ ? "softirq" : "hardirq"),
						label->number < 0 ? cell_null : cell_number(label->number), cell_text(label->name),
						cell_count(time->count), cell_time(time->total), cell_time(time->longest));
	}
	table_note_left_out(view->document, table, times->interrupts.count - shown, "lighter interrupts",
						"--limit 0 shows all");
}

void view_threads(struct document *document, const struct selection *selection, const struct thread_times *times,
				  size_t limit)
{
	struct threads_view view = {document, selection->profile, !has_caveat(document, FP_LOSS_NO_WAKEUPS),
								!has_caveat(document, FP_LOSS_NO_BLOCKED_STATE)};
	uint64_t length = selected_trace_length(selection);
	document->subtitle = document_text(document, "%s thread%s in %s of trace", format_count(times->threads.count).text,
									   plural(times->threads.count), format_amount(length, FP_UNIT_NANOSECONDS).text);
	document_add_field(document, "duration", cell_time(length));
	add_times(&view, times, limit ? FP_MIN(limit, times->threads.count) : times->threads.count);
	add_wakeups(&view, times, limit);
	add_interrupts(&view, times, limit, selection->filter.threads.count || selection->filter.pids.count);
}
