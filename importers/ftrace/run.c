// Words the caveats of a trace.
#include "run.h"

#include "common/text.h"

struct fp_error *check_clock(struct fp_bytes clocks)
{
	static const char *const in_ticks[] = {"counter", "uptime", "x86-tsc", "ppc-tb"};
	struct fp_cursor list = fp_cursor_over(clocks, false);
	struct fp_bytes clock = skip_past(&list, "[") ? fp_read_until(&list, ']') : clocks;
	for (size_t i = 0; i < FP_COUNT(in_ticks); i++)
		if (fp_bytes_equal(clock, in_ticks[i]))
			return fp_error_new("its clock, %s, counts ticks and not time; record with the trace_clock mono",
								in_ticks[i]);
	return NULL;
}

void count_damage(struct fp_sink *sink, uint64_t count, const char *what)
{
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "damaged-trace", .severity = FP_INCOMPLETE, .count = count,
								.what = what, .fix = "copy it from the board again"));
}

void finish_run(struct scheduler *scheduler)
{
	struct fp_sink *sink = scheduler->threads.sink;
	if (scheduler->has_wrapped)
		fp_count_loss(
			sink, FP_INFO(fp_loss, .kind = "lost-earlier-events", .severity = FP_NOTE, .count = scheduler->lost_before,
						  .what = "earlier events were overwritten; the trace starts where every CPU is whole",
						  .fix = "to keep more, record with a larger --ring"));
	if (scheduler->has_gaps)
		fp_count_loss(sink,
					  FP_INFO(fp_loss, .kind = FP_LOSS_TRACE_GAP, .severity = FP_LOSS, .count = scheduler->lost_between,
							  .what = "events were lost in mid-trace; those times are left out, and may hide a stall",
							  .fix = "record with a larger ring (buffer_size_kb)"));
	if (scheduler->has_cut_cpu)
		count_damage(sink, 0, "a CPU's events are cut short or missing; from there on, no sleep or block is counted");
	if (!scheduler->switches)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "no-switches", .severity = FP_INCOMPLETE,
									.what = "the trace holds no context switch, so no thread's state is known",
									.fix = "enable sched:sched_switch, or record with `fieldprof-collect trace`"));
	scheduler_finish(scheduler);
}
