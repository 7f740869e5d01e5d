// Scans totals and samples, whether they are rows or batches, and arcs.
#include "index/read/weights.h"

#include "index/db/sample_batch.h"

struct weight_scan {
	const struct profile *profile;
	sample_visitor *visit;
	void *context;
};

static void take_weight(void *context, const struct weight_row *row)
{
	const struct weight_scan *scan = context;
	const struct profile *profile = scan->profile;
	struct cost cost = {PROFILE_ID(&profile->events, row->event),
						PROFILE_ID(&profile->threads, row->thread),
						PROFILE_ID(&profile->stacks, row->stack),
						row->cpu,
						.samples = row->count,
						.weight = row->weight};
	scan->visit(scan->context, &cost, row->time);
}

static void scan_weights(enum weight_table table, struct weight_scan scan)
{
	(scan.profile->db->is_packed ? sample_batch_scan : sample_rows_scan)(scan.profile->db, table, take_weight, &scan);
}

void read_totals(const struct profile *profile, sample_visitor *visit, void *context)
{
	scan_weights(TABLE_OF_TOTALS, (struct weight_scan){profile, visit, context});
}

void read_samples(const struct profile *profile, sample_visitor *visit, void *context)
{
	scan_weights(TABLE_OF_SAMPLES, (struct weight_scan){profile, visit, context});
}

struct arc_scan {
	const struct profile *profile;
	arc_visitor *visit;
	void *context;
};

static void take_arc(void *context, const int64_t *values)
{
	const struct arc_scan *scan = context;
	const struct profile *profile = scan->profile;
	struct arc_row arc = {
		.cost.event = PROFILE_ID(&profile->events, values[0]),
		.cost.thread = PROFILE_ID(&profile->threads, values[1]),
		.cost.cpu = (int32_t)((uint64_t)values[2] - 1),
		.caller = &profile->locations.items[PROFILE_ID(&profile->locations, values[3])],
		.callee = &profile->locations.items[PROFILE_ID(&profile->locations, values[4])],
		.cost.samples = (uint64_t)values[5],
		.cost.weight = (uint64_t)values[6],
	};
	scan->visit(scan->context, &arc);
}

void read_arcs(const struct profile *profile, arc_visitor *visit, void *context)
{
	db_scan(profile->db, "SELECT scan(event_id, thread_id, cpu + 1, caller_id, callee_id, samples, weight) FROM arc",
			take_arc, &(struct arc_scan){profile, visit, context});
}
