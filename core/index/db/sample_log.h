// Takes samples on their way into the index. Summing and writing run on a thread of their own.
#pragma once

#include "index/db/sample_rows.h"
#include "index/db/span_rows.h"

struct sample_log;

// Nothing else may use `db` until sample_log_stop.
struct sample_log *sample_log_create(struct db *db, int64_t stack_base);
// The sample's `stack` counts from the log's `stack_base`, and its `time` may be FP_NO_TIME.
void sample_log_add(struct sample_log *log, const struct weight_row *sample);
// Stores a batch of spans on the same thread, and frees it.
void sample_log_add_spans(struct sample_log *log, struct span_batch *spans);
// Waits until the timed samples are in the database.
void sample_log_stop(struct sample_log *log);
// Stores the totals of a stopped log, and marks their events, whose rows must exist by now.
void sample_log_store_totals(struct sample_log *log);
// Accepts NULL.
void sample_log_destroy(struct sample_log *log);
