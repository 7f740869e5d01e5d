// Samples on their way into the index and back. A row for each would cost more than all the rest of an import, so
// they are kept some thousands to a row, as JSON that any SQLite can take apart. Summing and writing run on a thread
// of their own.
#pragma once

#include "index/database.h"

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
// Fills the table `total`, after the stop.
void sample_log_store_totals(const struct sample_log *log);
// Accepts NULL.
void sample_log_destroy(struct sample_log *log);

// Visits each sample that has a time, in the order of import, with: event, thread, CPU + 1, stack, samples, weight,
// time.
void samples_scan(struct db *db, row_visitor *visit, void *context);
