// The part of a sink that takes samples and spans to the sample log.
#pragma once

#include "index/db/span_rows.h"
#include "index/sink/stacks.h"

struct sink_samples *sink_samples_create(void);
// Does what fp_add_sample does, on the stack that these frames make. That is interned later, by sink_samples_flush.
void sink_add_sample_on(struct fp_sink *sink, const struct fp_sample *sample, struct frames_on_root frames);
// Must be called when an importer has returned.
void sink_samples_flush(struct fp_sink *sink);
// Stores the batch, and frees it.
void sink_add_spans(struct fp_sink *sink, struct span_batch *spans);
bool sink_has_samples(const struct sink_samples *samples);
// Waits until the samples are in the database.
void sink_samples_stop(struct sink_samples *samples);
void sink_samples_store_totals(const struct sink_samples *samples);
void sink_samples_destroy(struct sink_samples *samples);
