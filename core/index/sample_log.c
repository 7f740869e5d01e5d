#include "index/sample_log.h"

#include "base/threads.h"
#include "index/bulk.h"

#include <fieldprof/importer.h>

#define SAMPLES_PER_BATCH 4096
#define BATCHES_BEHIND 32
#define FIELDS 7
#define LONGEST_FIELD 21
#define LOOK_AHEAD 8

struct batch {
	size_t count;
	struct logged_sample samples[SAMPLES_PER_BATCH];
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
	struct drain *drain;
	// Most stacks occur in one context only, whose total is found by the stack's id. Unused ones have no event.
	FP_ARRAY(struct total) totals, further_totals;
	struct fp_map contexts, further_by_context;
	char text[SAMPLES_PER_BATCH * (FIELDS * LONGEST_FIELD + 2) + 2];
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

static char *put_field(char *end, uint64_t value)
{
	char digits[LONGEST_FIELD], *first = digits + sizeof(digits);
	*--first = ',';
	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	return mempcpy(end, first, (size_t)(digits + sizeof(digits) - first));
}

static void store_timed(struct sample_log *log, const struct batch *batch, int64_t earliest)
{
	char *end = log->text;
	*end++ = '[';
	for (const struct logged_sample *sample = batch->samples; sample < batch->samples + batch->count; sample++) {
		if (sample->time == FP_NO_TIME)
			continue;
		uint64_t fields[FIELDS] = {sample->event,
								   sample->thread,
								   (uint32_t)sample->cpu + 1U,
								   sample->stack ? (uint64_t)log->stack_base + sample->stack : 0,
								   sample->count,
								   sample->weight,
								   (uint64_t)sample->time - (uint64_t)earliest};
		*end++ = '[';
		for (size_t i = 0; i < FIELDS; i++)
			end = put_field(end, fields[i]);
		end[-1] = ']';
		*end++ = ',';
	}
	memcpy(end - 1, "]", 2);
	db_run(log->db, "INSERT INTO sample_batch VALUES (?, ?, ?)", db_int(batch->samples->run), db_int(earliest),
		   db_text(log->text));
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
	memset(log, 0, offsetof(struct sample_log, text));
	log->db = db;
	log->stack_base = stack_base;
	log->drain = drain_create(take_batch, log, BATCHES_BEHIND);
	return log;
}

void sample_log_add(struct sample_log *log, const struct logged_sample *sample)
{
	if (log->batch && (log->batch->count == SAMPLES_PER_BATCH || log->batch->samples->run != sample->run))
		drain_put(log->drain, FP_MOVE(log->batch));
	if (!log->batch) {
		log->batch = fp_realloc(NULL, 1, sizeof(struct batch));
		log->batch->count = 0;
	}
	log->batch->samples[log->batch->count++] = *sample;
}

void sample_log_stop(struct sample_log *log)
{
	if (log->batch)
		drain_put(log->drain, FP_MOVE(log->batch));
	drain_destroy(FP_MOVE(log->drain));
	fp_map_deinit(&log->contexts);
	fp_map_deinit(&log->further_by_context);
}

static void store_total(const struct sample_log *log, struct bulk *bulk, const struct total *total)
{
	if (total->event)
		BULK_ADD(bulk, total->event, BULK_ID(total->thread), total->cpu < 0 ? BULK_NULL : total->cpu,
				 total->stack ? log->stack_base + total->stack : BULK_NULL, BULK_NUMBER(total->count),
				 BULK_NUMBER(total->weight));
}

void sample_log_store_totals(const struct sample_log *log)
{
	struct bulk *bulk = bulk_create(log->db, "total (event_id, thread_id, cpu, stack_id, samples, weight)", 6);
	FP_EACH (total, &log->totals)
		store_total(log, bulk, total);
	FP_EACH (total, &log->further_totals)
		store_total(log, bulk, total);
	bulk_destroy(bulk);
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

// Digits and the one byte after them, which is returned.
static inline uint8_t read_field(struct fp_cursor *text, int64_t *field)
{
	uint64_t value = 0;
	uint8_t byte;
	while ((uint8_t)((byte = fp_read_u8(text)) - '0') < 10)
		value = value * 10 + (uint8_t)(byte - '0');
	*field = (int64_t)value;
	return byte;
}

static bool scan_batch(struct fp_cursor text, int64_t earliest, row_visitor *visit, void *context)
{
	for (uint8_t before = fp_read_u8(&text); before != ']'; before = fp_read_u8(&text)) {
		int64_t fields[FIELDS];
		if (fp_read_u8(&text) != '[')
			return false;
		for (size_t i = 0; i < FIELDS; i++)
			if (read_field(&text, &fields[i]) != (i + 1 < FIELDS ? ',' : ']'))
				return false;
		fields[FIELDS - 1] = (int64_t)((uint64_t)fields[FIELDS - 1] + (uint64_t)earliest);
		visit(context, fields);
	}
	return true;
}

void samples_scan(struct db *db, row_visitor *visit, void *context)
{
	FOR_EACH_ROW (row, db, "SELECT earliest, samples FROM sample_batch") {
		const uint8_t *text = sqlite3_column_blob(row, 1);
		if (!scan_batch(fp_cursor_over((struct fp_bytes){text, (size_t)sqlite3_column_bytes(row, 1)}, false),
						row_int(row, 0), visit, context))
			db_fail(db, "a damaged index: its samples cannot be read");
	}
}
