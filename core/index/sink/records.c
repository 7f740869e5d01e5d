// What was measured: samples, arcs, findings, heap snapshots and markers.
#include "index/sink/sink.h"

void fp_add_sample(struct fp_sink *sink, const struct fp_sample *given)
{
	struct fp_sample sample = SINK_TAKE(given);
	if (!SINK_ID(&sink->events, sample.event))
		return;
	uint32_t run_id = sink->events.items[sample.event - 1].run;
	struct sink_run *run = &sink->runs.items[run_id - 1];
	if (sample.time != FP_NO_TIME) {
		run->first_time = FP_MIN(run->first_time, sample.time);
		run->last_time = FP_MAX(run->last_time, sample.time);
	}
	if (!sink->samples)
		sink->samples = sample_log_create(sink->db, sink->bases.stack);
	sample_log_add(
		sink->samples,
		&(struct logged_sample){
			.run = (uint32_t)sink->bases.run + run_id,
			.event = (uint32_t)sink->bases.event + sample.event,
			.thread = SINK_ID(&sink->threads, sample.thread) ? (uint32_t)sink->bases.thread + sample.thread : 0,
			.stack = SINK_ID(&sink->stacks, sample.stack),
			.cpu = FP_MAX(sample.cpu, -1),
			.count = sample.count,
			.weight = sample.weight,
			.time = sample.time,
		});
}

void fp_add_arc(struct fp_sink *sink, const struct fp_arc *given)
{
	struct fp_arc arc = SINK_TAKE(given);
	arc.thread = SINK_ID(&sink->threads, arc.thread);
	arc.caller = SINK_ID(&sink->locations, arc.caller);
	arc.callee = SINK_ID(&sink->locations, arc.callee);
	if (SINK_ID(&sink->events, arc.event))
		FP_PUSH(&sink->arcs, arc);
}

static const char *keep_text(struct fp_sink *sink, const char *text)
{
	return sink_text(sink, text ? text : "");
}

void fp_add_finding(struct fp_sink *sink, const struct fp_finding *given)
{
	struct sink_finding kept = {sink_run(sink), SINK_TAKE(given), sink->finding_stacks.count};
	struct fp_finding *finding = &kept.finding;
	for (size_t i = 0; i < finding->stack_count; i++)
		FP_PUSH(&sink->finding_stacks, (struct fp_finding_stack){sink_text(sink, finding->stacks[i].title),
																 SINK_ID(&sink->stacks, finding->stacks[i].stack)});
	finding->stacks = NULL;
	finding->thread = SINK_ID(&sink->threads, finding->thread);
	finding->kind = keep_text(sink, finding->kind);
	finding->what = keep_text(sink, finding->what);
	FP_PUSH(&sink->findings, kept);
}

void fp_add_snapshot(struct fp_sink *sink, const struct fp_snapshot *given)
{
	struct sink_snapshot kept = {sink_run(sink), SINK_TAKE(given), sink->allocations.count};
	struct fp_snapshot *snapshot = &kept.snapshot;
	for (size_t i = 0; i < snapshot->allocation_count; i++)
		FP_PUSH(&sink->allocations, (struct fp_allocation){SINK_ID(&sink->stacks, snapshot->allocations[i].stack),
														   snapshot->allocations[i].bytes});
	snapshot->allocations = NULL;
	snapshot->thread = SINK_ID(&sink->threads, snapshot->thread);
	FP_PUSH(&sink->snapshots, kept);
}

void fp_add_marker(struct fp_sink *sink, const struct fp_marker *given)
{
	struct sink_marker kept = {sink_run(sink), SINK_TAKE(given)};
	kept.marker.thread = SINK_ID(&sink->threads, kept.marker.thread);
	kept.marker.kind = keep_text(sink, kept.marker.kind);
	kept.marker.name = keep_text(sink, kept.marker.name);
	FP_PUSH(&sink->markers, kept);
}
