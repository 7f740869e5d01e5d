#include "index/db/sample_log.h"

#include "base/threads.h"
#include "index/db/batch_text.h"

#include <fieldprof/importer.h>

#define BATCHES_BEHIND 32
#define LOOK_AHEAD 8

struct batch {
	size_t count;
	struct logged_sample samples[ROWS_PER_BATCH];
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
	struct batch_text text;
};

static struct total *total_for(struct sample_log *log, const struct logged_sample *sample)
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

static uint64_t stack_row(const struct sample_log *log, uint32_t stack)
{
	return stack ? (uint64_t)log->stack_base + stack : 0;
}

static void store_timed(struct sample_log *log, const struct batch *batch, int64_t earliest)
{
	for (const struct logged_sample *sample = batch->samples; sample < batch->samples + batch->count; sample++) {
		uint64_t fields[] = {sample->event,
							 sample->thread,
							 (uint32_t)sample->cpu + 1U,
							 stack_row(log, sample->stack),
							 sample->count,
							 sample->weight,
							 (uint64_t)sample->time - (uint64_t)earliest};
		if (sample->time != FP_NO_TIME)
			batch_text_add(&log->text, fields, FP_COUNT(fields));
	}
	db_run(log->db, "INSERT INTO sample_batch VALUES (?, ?, ?)", db_int(batch->samples->run), db_int(earliest),
		   db_text(batch_text_take(&log->text)));
}

static void take_batch(void *context, void *item)
{
	struct sample_log *log = context;
	FP_AUTO_FREE struct batch *batch = item;
	int64_t earliest = FP_NO_TIME;
	for (size_t i = 0; i < batch->count; i++) {
		const struct logged_sample *sample = &batch->samples[i];
		if (i + LOOK_AHEAD < batch->count && sample[LOOK_AHEAD].stack < log->totals.count)
			__builtin_prefetch(&log->totals.items[sample[LOOK_AHEAD].stack]);
		struct total *total = total_for(log, sample);
		total->count += sample->count;
		total->weight += sample->weight;
		if (sample->time != FP_NO_TIME && (earliest == FP_NO_TIME || sample->time < earliest))
			earliest = sample->time;
	}
	if (earliest != FP_NO_TIME)
		store_timed(log, batch, earliest);
}

struct sample_log *sample_log_create(struct db *db, int64_t stack_base)
{
	struct sample_log *log = fp_realloc(NULL, 1, sizeof(*log));
	memset(log, 0, offsetof(struct sample_log, text.text));
	log->db = db;
	log->stack_base = stack_base;
	log->queue = consumer_queue_create(take_batch, log, BATCHES_BEHIND);
	return log;
}

void sample_log_add(struct sample_log *log, const struct logged_sample *sample)
{
	if (log->batch && (log->batch->count == ROWS_PER_BATCH || log->batch->samples->run != sample->run))
		consumer_queue_put(log->queue, FP_MOVE(log->batch));
	if (!log->batch) {
		log->batch = fp_realloc(NULL, 1, sizeof(struct batch));
		log->batch->count = 0;
	}
	log->batch->samples[log->batch->count++] = *sample;
}

void sample_log_stop(struct sample_log *log)
{
	if (log->batch)
		consumer_queue_put(log->queue, FP_MOVE(log->batch));
	consumer_queue_destroy(FP_MOVE(log->queue));
	fp_map_deinit(&log->contexts);
	fp_map_deinit(&log->further_by_context);
}

// Returns the totals in a stable order by event.
static const struct total **totals_by_event(const struct sample_log *log, size_t *count)
{
	const __typeof__(log->totals) *lists[] = {&log->totals, &log->further_totals};
	FP_AUTO_ARRAY(size_t) starts = {0};
	FP_RESIZE(&starts, 1);
	for (size_t i = 0; i < FP_COUNT(lists); i++)
		FP_EACH (total, lists[i]) {
			if (total->event >= starts.count)
				FP_RESIZE(&starts, total->event + 1);
			starts.items[total->event] += total->event != 0;
		}
	*count = 0;
	FP_EACH (start, &starts) {
		*count += *start;
		*start = *count - *start;
	}
	const struct total **sorted = fp_alloc(*count, sizeof(void *));
	for (size_t i = 0; i < FP_COUNT(lists); i++)
		FP_EACH (total, lists[i])
			if (total->event)
				sorted[starts.items[total->event]++] = total;
	return sorted;
}

void sample_log_store_totals(struct sample_log *log)
{
	size_t count;
	FP_AUTO_FREE const struct total **totals = totals_by_event(log, &count);
	bool has_cpus = false;
	for (size_t i = 0; i < count; i++) {
		const struct total *total = totals[i];
		uint64_t fields[] = {total->event, total->thread, (uint32_t)total->cpu + 1U, stack_row(log, total->stack),
							 total->count, total->weight};
		batch_text_add(&log->text, fields, FP_COUNT(fields));
		has_cpus |= total->cpu >= 0;
		if (log->text.rows < ROWS_PER_BATCH && i + 1 < count && totals[i + 1]->event == total->event)
			continue;
		db_run(log->db, "INSERT INTO total_batch VALUES (?, ?, ?)", db_int(total->event), db_int(has_cpus),
			   db_text(batch_text_take(&log->text)));
		has_cpus = false;
	}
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

void totals_scan(struct db *db, row_visitor *visit, void *context)
{
	FOR_EACH_ROW (row, db, "SELECT totals FROM total_batch")
		batch_text_scan(db, row, 0, 6, 0, visit, context);
}

void samples_scan(struct db *db, row_visitor *visit, void *context)
{
	FOR_EACH_ROW (row, db, "SELECT earliest, samples FROM sample_batch")
		batch_text_scan(db, row, 1, 7, row_int(row, 0), visit, context);
}
