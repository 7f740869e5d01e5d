// The table of stacks outgrows the processor's cache, so nearly every look-up in it would wait for memory. A sample
// that comes with frames instead of a stack therefore waits among a few others while its slots are being fetched.
#include "index/sink/samples.h"

#include "index/db/sample_log.h"
#include "index/sink/runs.h"

#define MOST_WAITING 32

struct waiting_sample {
	struct weight_row row; // its stack is only the root so far
	size_t depth;
};

struct sink_samples {
	struct sample_log *log; // NULL until there is a sample or a span
	struct waiting_sample waiting[MOST_WAITING];
	size_t waiting_count;
	FP_ARRAY(struct hashed_frame) frames; // of all that wait, one after the other
};

struct sink_samples *sink_samples_create(void)
{
	return FP_NEW(struct sink_samples);
}

static struct sample_log *log_of(struct fp_sink *sink)
{
	if (!sink->samples->log)
		sink->samples->log = sample_log_create(sink->db, sink->bases.stack);
	return sink->samples->log;
}

void sink_samples_flush(struct fp_sink *sink)
{
	struct sink_samples *samples = sink->samples;
	for (size_t i = 0, first = 0; i < samples->waiting_count; first += samples->waiting[i++].depth) {
		struct weight_row *row = &samples->waiting[i].row;
		row->stack = sink_push_frames(sink, row->stack, samples->frames.items + first, samples->waiting[i].depth);
		sample_log_add(log_of(sink), row);
	}
	samples->waiting_count = samples->frames.count = 0;
}

// Fills in all of the row but its stack. Returns false for a sample of no known event.
static bool take_sample(struct fp_sink *sink, const struct fp_sample *sample, struct weight_row *row)
{
	uint32_t run_id = sink_run_of_event(sink, sample->event);
	if (!run_id)
		return false;
	struct sink_run *run = sink_run_at(sink, run_id);
	if (sample->time != FP_NO_TIME) {
		run->first_time = FP_MIN(run->first_time, sample->time);
		run->last_time = FP_MAX(run->last_time, sample->time);
	}
	*row = (struct weight_row){
		.event = (uint32_t)sink->bases.event + sample->event,
		.thread = sink_checked_thread(sink, sample->thread) ? (uint32_t)sink->bases.thread + sample->thread : 0,
		.cpu = FP_MAX(sample->cpu, -1),
		.count = sample->count,
		.weight = sample->weight,
		.time = sample->time,
	};
	return true;
}

void fp_add_sample(struct fp_sink *sink, const struct fp_sample *given)
{
	const struct fp_sample *sample = SINK_VIEW(given);
	struct weight_row row;
	if (!take_sample(sink, sample, &row))
		return;
	row.stack = SINK_ID(&sink->stacks->all, sample->stack);
	sink_samples_flush(sink);
	sample_log_add(log_of(sink), &row);
}

void sink_add_sample_on(struct fp_sink *sink, const struct fp_sample *sample, struct frames_on_root frames)
{
	struct sink_samples *samples = sink->samples;
	if (samples->waiting_count == MOST_WAITING)
		sink_samples_flush(sink);
	struct waiting_sample *waiting = &samples->waiting[samples->waiting_count];
	if (!take_sample(sink, sample, &waiting->row))
		return;
	waiting->row.stack = frames.root;
	waiting->depth = frames.depth;
	samples->waiting_count++;
	size_t first = samples->frames.count;
	samples->frames.count += frames.depth;
	samples->frames.items = fp_array_reserve(samples->frames.items, &samples->frames.capacity, samples->frames.count,
											 sizeof(struct hashed_frame));
	sink_hash_frames(sink, frames, samples->frames.items + first);
}

void sink_add_spans(struct fp_sink *sink, struct span_batch *spans)
{
	sample_log_add_spans(log_of(sink), spans);
}

bool sink_has_samples(const struct sink_samples *samples)
{
	return samples->log;
}

void sink_samples_stop(struct sink_samples *samples)
{
	if (samples->log)
		sample_log_stop(samples->log);
}

void sink_samples_store_totals(const struct sink_samples *samples)
{
	if (samples->log)
		sample_log_store_totals(samples->log);
}

void sink_samples_destroy(struct sink_samples *samples)
{
	sample_log_destroy(samples->log);
	FP_ARRAY_FREE(&samples->frames);
	free(samples);
}
