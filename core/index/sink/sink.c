// Creates, stops, stores and destroys the parts of a sink, in the order that they depend on each other.
#include "index/sink/sink.h"

#include "index/resolve/resolve.h"
#include "index/sink/capture.h"
#include "index/sink/crashes.h"
#include "index/sink/modules.h"
#include "index/sink/records.h"
#include "index/sink/runs.h"
#include "index/sink/samples.h"
#include "index/sink/stack_rows.h"
#include "index/sink/stacks.h"
#include "index/sink/trace.h"

struct fp_sink *sink_create(struct db *db, struct search_paths *paths, const struct container *container)
{
	struct fp_sink *sink = FP_NEW(struct fp_sink);
	*sink = (struct fp_sink){.db = db, .paths = paths, .container = container};
	sink->bases = (struct id_bases){
		db_run(db, "SELECT max(id) FROM run"),    db_run(db, "SELECT max(id) FROM event"),
		db_run(db, "SELECT max(id) FROM thread"), db_run(db, "SELECT max(id) FROM stack"),
		db_run(db, "SELECT max(id) FROM label"),  streamed_ends_of(db),
	};
	sink->runs = sink_runs_create();
	sink->modules = sink_modules_create(sink);
	sink->stacks = FP_NEW(struct sink_stacks);
	sink->samples = sink_samples_create();
	sink->records = sink_records_create();
	sink->crashes = sink_crashes_create();
	return sink;
}

void sink_stop(struct fp_sink *sink)
{
	sink_trace_stop(sink);
	sink_samples_stop(sink->samples);
	capturer_destroy(FP_MOVE(sink->capturer));
	sink_stacks_stop(sink->stacks);
	sink_modules_stop(sink->modules);
	fp_map_deinit(&sink->keys);
}

struct measurements {
	struct fp_sink *sink;
	const struct shared_rows *shared;
	const int64_t *location_rows;
};

static void store_measurements(void *context)
{
	const struct measurements *measurements = context;
	struct fp_sink *sink = measurements->sink;
	bool shares_stacks = sink_store_stacks(sink, measurements->shared, measurements->location_rows);
	sink_samples_store_totals(sink->samples);
	sink_records_store(sink, measurements->location_rows);
	sink_crashes_store(sink);
	if (shares_stacks)
		renumber_streamed_stacks(sink->db, sink->bases.streamed, sink->bases.stack, sink->stack_rows,
								 sink->stacks->all.count + 1);
}

void sink_store(struct fp_sink *sink, struct writer *writer, int64_t bundle)
{
	sink_runs_store(sink, bundle);
	if (writer->is_persistent)
		shared_rows_update(&writer->shared, sink->db);
	FP_AUTO_FREE int64_t *location_rows = sink_store_locations(sink, writer);
	writer_resolve(writer, store_measurements, &(struct measurements){sink, &writer->shared, location_rows});
}

void sink_destroy(struct fp_sink **slot)
{
	struct fp_sink *sink = FP_MOVE(*slot);
	if (!sink)
		return;
	sink_stop(sink);
	sink_samples_destroy(sink->samples);
	sink_records_destroy(sink->records);
	sink_crashes_destroy(sink->crashes);
	sink_stacks_destroy(sink->stacks);
	sink_modules_destroy(sink->modules);
	sink_runs_destroy(sink->runs);
	fp_strings_deinit(&sink->strings);
	fp_error_free(sink->refusal);
	free(sink->stack_rows);
	free(sink);
}
