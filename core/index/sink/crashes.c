// Implements the importer interface's crashes, and stores them.
#include "index/sink/crashes.h"

#include "index/sink/runs.h"
#include "index/sink/stacks.h"

struct sink_crash {
	uint32_t run;
	struct fp_crash crash;
	size_t first_thread, thread_count;
};

struct sink_crashes {
	FP_ARRAY(struct sink_crash) all;
	FP_ARRAY(struct fp_crash_thread) threads;
};

struct sink_crashes *sink_crashes_create(void)
{
	return FP_NEW(struct sink_crashes);
}

void sink_crashes_destroy(struct sink_crashes *crashes)
{
	FP_ARRAY_FREE(&crashes->all);
	FP_ARRAY_FREE(&crashes->threads);
	free(crashes);
}

bool sink_has_crashes(const struct sink_crashes *crashes)
{
	return crashes->threads.count;
}

void fp_add_crash(struct fp_sink *sink, const struct fp_crash *given)
{
	struct sink_crash kept = {sink_run(sink), SINK_TAKE(given), sink->crashes->threads.count};
	kept.crash.signal_name = sink_text(sink, kept.crash.signal_name);
	kept.crash.message = sink_text(sink, kept.crash.message);
	FP_PUSH(&sink->crashes->all, kept);
	fp_set_fact(sink, FP_FACT_SHOWS_CRASHES, "yes");
}

void fp_add_crash_thread(struct fp_sink *sink, const struct fp_crash_thread *given)
{
	struct fp_crash_thread thread = SINK_TAKE(given);
	if (!sink->crashes->all.count)
		return;
	thread.thread = sink_checked_thread(sink, thread.thread);
	thread.stack = SINK_ID(&sink->stacks->all, thread.stack);
	thread.kernel_stack = SINK_ID(&sink->stacks->all, thread.kernel_stack);
	thread.state = sink_text(sink, thread.state);
	thread.wait_channel = sink_text(sink, thread.wait_channel);
	thread.registers = sink_text(sink, thread.registers);
	FP_PUSH(&sink->crashes->threads, thread);
	FP_LAST(&sink->crashes->all)->thread_count++;
}

static void store_thread(const struct fp_sink *sink, int64_t crash, size_t number, const struct fp_crash_thread *thread)
{
	db_run(sink->db, "INSERT INTO crash_thread VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", db_int(crash), db_int(number),
		   SINK_VALUE(sink, thread, thread->thread), SINK_STACK_VALUE(sink, thread->stack),
		   SINK_STACK_VALUE(sink, thread->kernel_stack), db_int(thread->guessed_frames), db_int(thread->wait),
		   thread->wait ? db_int(thread->waits_for) : db_null, db_text(thread->state), db_text(thread->wait_channel),
		   db_text(thread->registers));
}

void sink_crashes_store(const struct fp_sink *sink)
{
	FP_EACH (kept, &sink->crashes->all) {
		const struct fp_crash *crash = &kept->crash;
		if (!kept->thread_count)
			continue;
		int64_t row =
			db_insert(sink->db, "INSERT INTO crash VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
					  db_int(sink->bases.run + kept->run), db_int(crash->kind), db_id(crash->signal),
					  db_text(crash->signal_name), db_id(crash->signal_code), db_id(crash->sender),
					  crash->has_address ? db_int(crash->address) : db_null, db_int(crash->access),
					  db_int(crash->region), db_text(crash->message), db_id(crash->time), db_id(crash->log_line));
		for (size_t i = 0; i < kept->thread_count; i++)
			store_thread(sink, row, i, &sink->crashes->threads.items[kept->first_thread + i]);
	}
}
