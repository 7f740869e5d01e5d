// Samples and their sums on their way into the index and back. Summing and writing run on a thread of their own.
#pragma once

#include "index/db/database.h"

// Ids are the index's own, 0 for none; but `stack` counts from the log's `stack_base`.
struct logged_sample {
	uint32_t run, event, thread, stack;
	int32_t cpu; // -1 if not known
	uint64_t count, weight;
	int64_t time; // or FP_NO_TIME
};

struct sample_log;

// Nothing else may use `db` until sample_log_stop.
struct sample_log *sample_log_create(struct db *db, int64_t stack_base);
void sample_log_add(struct sample_log *log, const struct logged_sample *sample);
void sample_log_stop(struct sample_log *log);
// After the stop.
void sample_log_store_totals(struct sample_log *log);
// Accepts NULL.
void sample_log_destroy(struct sample_log *log);

// Visits each sum with: event, thread, CPU + 1, stack, samples, weight.
void totals_scan(struct db *db, row_visitor *visit, void *context);
// Visits each sample that has a time, in the order of import, with those and then its time.
void samples_scan(struct db *db, row_visitor *visit, void *context);
