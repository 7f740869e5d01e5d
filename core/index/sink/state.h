// What all parts of a sink share. Each part keeps its own data, and numbers it from 1.
#pragma once

#include "bundle/input.h"
#include "index/db/bulk.h"
#include "index/db/shared_rows.h"
#include "symbols/paths/search_paths.h"

#include <fieldprof/importer.h>

// The highest ids that the database held before this input.
struct id_bases {
	int64_t run, event, thread, stack, label;
	struct streamed_ends streamed;
};

struct fp_sink {
	struct db *db;
	struct search_paths *paths;
	const struct container *container;
	struct id_bases bases;
	const char *importer;
	const struct fp_input *input;
	// A build ID came too late for a decision that was already made: the input must be read again, not as a stream.
	bool must_restart;
	// The first limit that was passed. The importer reads on, and then the whole input is refused.
	struct fp_error *refusal;
	struct fp_strings strings;
	struct fp_map keys; // numbers tuples, for interning things with long keys

	uint32_t *stack_rows; // by stack id, once the stacks are stored

	struct sink_runs *runs;
	struct sink_modules *modules;
	struct sink_stacks *stacks;
	struct sink_samples *samples;
	struct sink_records *records;
	struct sink_crashes *crashes;
	struct sink_trace *trace;  // NULL until an importer reports a trace event
	struct capturer *capturer; // NULL until an importer reports a map or a capture
};

// Interns a string from the input, which must be within the limit. NULL stays NULL, or 0.
uint32_t sink_text_id(struct fp_sink *sink, const char *text);
const char *sink_text(struct fp_sink *sink, const char *text);
// Returns a small number for the pair, the same each time.
uint32_t sink_key(struct fp_sink *sink, uint64_t key, uint32_t subkey);

// Yields an id from an importer, or 0 if no such id was handed out.
#define SINK_ID(array, id) ((id) <= (array)->count ? (id) : 0)
// These yield the database row of an id: the first for a bulk insert, and the second for a statement's parameter.
#define SINK_ROW(sink, table, id) ((id) ? (sink)->bases.table + (id) : BULK_NULL)
#define SINK_VALUE(sink, table, id) ((id) ? db_int((sink)->bases.table + (id)) : db_null)
// A stack may have the row of an earlier input's, so these look it up.
#define SINK_STACK_ROW(sink, id) ((id) ? (int64_t)(sink)->stack_rows[id] : BULK_NULL)
#define SINK_STACK_VALUE(sink, id) ((id) ? db_int((sink)->stack_rows[id]) : db_null)

// Yields a pointer to a struct from an importer of any age, or to a copy in which the fields that it does not know are
// zero. The copy lasts to the end of the block.
#define SINK_VIEW(given) \
	((given)->size >= sizeof(*(given)) ? (given) \
									   : memcpy(&(__typeof__(((void)0, *(given)))){0}, (given), (given)->size))

// Copies such a struct.
#define SINK_TAKE(given) (*(const __typeof__(*(given)) *)SINK_VIEW(given))
