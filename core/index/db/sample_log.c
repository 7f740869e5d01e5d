// Sums samples by context and stack, and stores the timed ones as they come.
//
// The importer's thread only copies each sample into a batch. Full batches go through a queue to a second thread, which
// owns the database for as long as the log runs. That thread adds each sample to its total, and writes the batch. The
// totals stay in memory until the end, so memory follows the number of distinct stacks and not the number of samples.
#include "index/db/sample_log.h"

#include "base/threads.h"
#include "index/db/sample_batch.h"

#include <fieldprof/importer.h>

#define BATCHES_BEHIND 32
#define LOOK_AHEAD 8

struct batch {
	size_t count;
	struct weight_row samples[ROWS_PER_BATCH];
};

// What goes through the queue: one of the two.
struct delivery {
	struct batch *samples;
	struct span_batch *spans;
};

struct total {
	uint32_t event, thread, stack;
	int32_t cpu;
	uint64_t count, weight;
};

struct sample_log {
	struct db *db;
	int64_t stack_base;
	struct batch *batch;
	struct consumer_queue *queue;
	// Most stacks occur in one context only, so `totals` is indexed by stack id. Unused entries have no event.
	FP_ARRAY(struct total) totals, further_totals;
	struct fp_map contexts, further_by_context;
};

static struct total *total_for(struct sample_log *log, const struct weight_row *sample)
{
	struct total empty = {sample->event, sample->thread, sample->stack, sample->cpu, 0, 0};
	if (sample->stack >= log->totals.count)
		FP_RESIZE(&log->totals, sample->stack + 1);
	struct total *first = &log->totals.items[sample->stack];
	if (!first->event)
		*first = empty;
	if (first->event == sample->event && first->thread == sample->thread && first->cpu == sample->cpu)
		return first;
	uint32_t *context = fp_map_at(&log->contexts, fp_pair(sample->event, sample->thread), (uint32_t)sample->cpu);
	*context = *context ? *context : (uint32_t)log->contexts.count;
	uint32_t *number = fp_map_at(&log->further_by_context, sample->stack, *context);
	if (!*number) {
		FP_PUSH(&log->further_totals, empty);
		*number = (uint32_t)log->further_totals.count;
	}
	return &log->further_totals.items[*number - 1];
}

static uint32_t stack_row(const struct sample_log *log, uint32_t stack)
{
	return stack ? (uint32_t)log->stack_base + stack : 0;
}

// Stores the batch and empties it.
static void store_batch(struct db *db, enum weight_table table, struct batch *batch)
{
	if (batch->count && db->is_packed) {
		sample_batch_store(db, table, batch->samples, batch->count);
	} else if (batch->count) {
		struct bulk *rows = sample_rows_open(db, table);
		for (size_t i = 0; i < batch->count; i++)
			sample_rows_add(rows, &batch->samples[i]);
		bulk_destroy(rows);
	}
	batch->count = 0;
}

static void take_batch(struct sample_log *log, struct batch *batch)
{
	size_t timed = 0;
	for (size_t i = 0; i < batch->count; i++) {
		struct weight_row *sample = &batch->samples[i];
		if (i + LOOK_AHEAD < batch->count && sample[LOOK_AHEAD].stack < log->totals.count)
			__builtin_prefetch(&log->totals.items[sample[LOOK_AHEAD].stack]);
		struct total *total = total_for(log, sample);
		total->count += sample->count;
		total->weight += sample->weight;
		sample->stack = stack_row(log, sample->stack);
		if (sample->time != FP_NO_TIME)
			batch->samples[timed++] = *sample;
	}
	batch->count = timed;
	store_batch(log->db, TABLE_OF_SAMPLES, batch);
}

static void take_delivery(void *context, void *item)
{
	struct sample_log *log = context;
	FP_AUTO_FREE struct delivery *delivery = item;
	if (delivery->samples)
		take_batch(log, delivery->samples);
	else
		span_batch_store(log->db, delivery->spans);
	free(delivery->samples);
	free(delivery->spans);
}

static void deliver(struct sample_log *log, struct batch *samples, struct span_batch *spans)
{
	struct delivery *delivery = FP_NEW(struct delivery);
	*delivery = (struct delivery){samples, spans};
	consumer_queue_put(log->queue, delivery);
}

static struct batch *batch_create(void)
{
	struct batch *batch = fp_realloc(NULL, 1, sizeof(struct batch));
	batch->count = 0;
	return batch;
}

struct sample_log *sample_log_create(struct db *db, int64_t stack_base)
{
	struct sample_log *log = FP_NEW(struct sample_log);
	log->db = db;
	log->stack_base = stack_base;
	log->queue = consumer_queue_create(take_delivery, log, BATCHES_BEHIND);
	return log;
}

void sample_log_add(struct sample_log *log, const struct weight_row *sample)
{
	if (!log->batch)
		log->batch = batch_create();
	log->batch->samples[log->batch->count++] = *sample;
	if (log->batch->count == ROWS_PER_BATCH)
		deliver(log, FP_MOVE(log->batch), NULL);
}

void sample_log_add_spans(struct sample_log *log, struct span_batch *spans)
{
	deliver(log, NULL, spans);
}

void sample_log_stop(struct sample_log *log)
{
	if (log->batch)
		deliver(log, FP_MOVE(log->batch), NULL);
	consumer_queue_destroy(FP_MOVE(log->queue));
	fp_map_deinit(&log->contexts);
	fp_map_deinit(&log->further_by_context);
}

enum { EVENT_HAS_TOTALS = 1, EVENT_HAS_CPUS = 2 };

void sample_log_store_totals(struct sample_log *log)
{
	const __typeof__(log->totals) *lists[] = {&log->totals, &log->further_totals};
	FP_AUTO_FREE struct batch *batch = batch_create();
	FP_AUTO_ARRAY(uint8_t) events = {0};
	for (size_t i = 0; i < FP_COUNT(lists); i++)
		FP_EACH (total, lists[i]) {
			if (!total->event)
				continue;
			if (total->event >= events.count)
				FP_RESIZE(&events, total->event + 1);
			events.items[total->event] |= EVENT_HAS_TOTALS | (total->cpu >= 0 ? EVENT_HAS_CPUS : 0);
			batch->samples[batch->count++] = (struct weight_row){
				total->event, total->thread, stack_row(log, total->stack), total->cpu, total->count, total->weight};
			if (batch->count == ROWS_PER_BATCH)
				store_batch(log->db, TABLE_OF_TOTALS, batch);
		}
	store_batch(log->db, TABLE_OF_TOTALS, batch);
	for (size_t id = 1; id < events.count; id++)
		if (events.items[id])
			db_run(log->db, "UPDATE event SET has_totals = 1, has_cpus = ? WHERE id = ?",
				   db_int((events.items[id] & EVENT_HAS_CPUS) != 0), db_int(id));
}

void sample_log_destroy(struct sample_log *log)
{
	if (!log)
		return;
	sample_log_stop(log);
	FP_ARRAY_FREE(&log->totals);
	FP_ARRAY_FREE(&log->further_totals);
	free(log);
}
