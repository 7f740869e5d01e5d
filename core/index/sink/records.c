// Implements the importer interface's measurements other than samples, and stores them.
#include "index/sink/records.h"

#include "index/db/finding_rows.h"
#include "index/sink/runs.h"
#include "index/sink/stacks.h"

struct sink_finding {
	uint32_t run;
	struct fp_finding finding; // its stacks start at `first_stack`
	size_t first_stack;
};

struct sink_snapshot {
	uint32_t run;
	struct fp_snapshot snapshot; // its allocations start at `first_allocation`
	size_t first_allocation;
};

struct sink_gauge {
	uint32_t run;
	struct fp_gauge gauge; // its readings start at `first_reading`
	size_t first_reading;
};

struct sink_marker {
	uint32_t run;
	struct fp_marker marker;
};

struct sink_records {
	FP_ARRAY(struct fp_arc) arcs;
	FP_ARRAY(struct sink_finding) findings;
	FP_ARRAY(struct fp_finding_stack) finding_stacks;
	FP_ARRAY(struct sink_snapshot) snapshots;
	FP_ARRAY(struct fp_allocation) allocations;
	FP_ARRAY(struct sink_gauge) gauges;
	FP_ARRAY(struct fp_reading) readings;
	FP_ARRAY(struct sink_marker) markers;
};

struct sink_records *sink_records_create(void)
{
	return FP_NEW(struct sink_records);
}

void sink_records_destroy(struct sink_records *records)
{
	FP_ARRAY_FREE(&records->arcs);
	FP_ARRAY_FREE(&records->findings);
	FP_ARRAY_FREE(&records->finding_stacks);
	FP_ARRAY_FREE(&records->snapshots);
	FP_ARRAY_FREE(&records->allocations);
	FP_ARRAY_FREE(&records->gauges);
	FP_ARRAY_FREE(&records->readings);
	FP_ARRAY_FREE(&records->markers);
	free(records);
}

bool sink_has_records(const struct sink_records *records)
{
	return records->findings.count || records->snapshots.count || records->gauges.count || records->arcs.count;
}

void sink_records_mark_locations(const struct sink_records *records, bool *is_used)
{
	FP_EACH (arc, &records->arcs)
		is_used[arc->caller] = is_used[arc->callee] = true;
}

void fp_add_arc(struct fp_sink *sink, const struct fp_arc *given)
{
	struct fp_arc arc = SINK_TAKE(given);
	arc.thread = sink_checked_thread(sink, arc.thread);
	arc.caller = SINK_ID(&sink->stacks->locations, arc.caller);
	arc.callee = SINK_ID(&sink->stacks->locations, arc.callee);
	if (sink_run_of_event(sink, arc.event))
		FP_PUSH(&sink->records->arcs, arc);
}

static const char *keep_text(struct fp_sink *sink, const char *text)
{
	return sink_text(sink, text ? text : "");
}

void fp_add_finding(struct fp_sink *sink, const struct fp_finding *given)
{
	struct sink_finding kept = {sink_run(sink), SINK_TAKE(given), sink->records->finding_stacks.count};
	struct fp_finding *finding = &kept.finding;
	for (size_t i = 0; i < finding->stack_count; i++)
		FP_PUSH(&sink->records->finding_stacks,
				(struct fp_finding_stack){sink_text(sink, finding->stacks[i].title),
										  SINK_ID(&sink->stacks->all, finding->stacks[i].stack)});
	finding->stacks = NULL;
	finding->thread = sink_checked_thread(sink, finding->thread);
	finding->kind = keep_text(sink, finding->kind);
	finding->what = keep_text(sink, finding->what);
	FP_PUSH(&sink->records->findings, kept);
}

void fp_add_snapshot(struct fp_sink *sink, const struct fp_snapshot *given)
{
	struct sink_snapshot kept = {sink_run(sink), SINK_TAKE(given), sink->records->allocations.count};
	struct fp_snapshot *snapshot = &kept.snapshot;
	for (size_t i = 0; i < snapshot->allocation_count; i++)
		FP_PUSH(&sink->records->allocations,
				(struct fp_allocation){SINK_ID(&sink->stacks->all, snapshot->allocations[i].stack),
									   snapshot->allocations[i].bytes});
	snapshot->allocations = NULL;
	snapshot->thread = sink_checked_thread(sink, snapshot->thread);
	FP_PUSH(&sink->records->snapshots, kept);
}

void fp_add_gauge(struct fp_sink *sink, const struct fp_gauge *given)
{
	struct sink_gauge kept = {sink_run(sink), SINK_TAKE(given), sink->records->readings.count};
	struct fp_gauge *gauge = &kept.gauge;
	for (size_t i = 0; i < gauge->reading_count; i++)
		FP_PUSH(&sink->records->readings, gauge->readings[i]);
	gauge->readings = NULL;
	gauge->thread = sink_checked_thread(sink, gauge->thread);
	gauge->name = keep_text(sink, gauge->name);
	gauge->whole = sink_text(sink, gauge->whole);
	gauge->limit_name = sink_text(sink, gauge->limit_name);
	gauge->next_recording = sink_text(sink, gauge->next_recording);
	FP_PUSH(&sink->records->gauges, kept);
}

void fp_add_marker(struct fp_sink *sink, const struct fp_marker *given)
{
	struct sink_marker kept = {sink_run(sink), SINK_TAKE(given)};
	kept.marker.thread = sink_checked_thread(sink, kept.marker.thread);
	kept.marker.kind = keep_text(sink, kept.marker.kind);
	kept.marker.name = keep_text(sink, kept.marker.name);
	FP_PUSH(&sink->records->markers, kept);
}

static void store_findings(const struct fp_sink *sink)
{
	if (!sink->bases.run)
		finding_kinds_store(sink->db);
	FP_EACH (kept, &sink->records->findings) {
		const struct fp_finding *finding = &kept->finding;
		int64_t row = db_insert(
			sink->db,
			"INSERT INTO finding (run_id, thread_id, kind, what, count, bytes, indirect_bytes, blocks) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			db_int(sink->bases.run + kept->run), SINK_VALUE(sink, thread, finding->thread), db_text(finding->kind),
			db_text(finding->what), db_id(finding->count), db_int(finding->bytes), db_int(finding->indirect_bytes),
			db_int(finding->blocks));
		const struct sink_run *run = sink_run_at(sink, kept->run);
		kept->finding.stacks = finding->stack_count ? &sink->records->finding_stacks.items[kept->first_stack] : NULL;
		finding_store_details(sink->db, row, run->importer, facts_get(&run->facts, "tool"), finding);
		for (size_t number = 0; number < finding->stack_count; number++) {
			const struct fp_finding_stack *stack = &finding->stacks[number];
			db_run(sink->db, "INSERT INTO finding_stack VALUES (?, ?, ?, ?)", db_int(row), db_int(number),
				   db_text(stack->title), SINK_STACK_VALUE(sink, stack->stack));
		}
	}
}

static void store_snapshots(const struct fp_sink *sink)
{
	struct bulk *bulk = bulk_create(sink->db, "allocation (snapshot_id, stack_id, bytes)", 3);
	FP_EACH (kept, &sink->records->snapshots) {
		const struct fp_snapshot *snapshot = &kept->snapshot;
		int64_t row =
			db_insert(sink->db, "INSERT INTO snapshot VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
					  db_int(sink->bases.run + kept->run), SINK_VALUE(sink, thread, snapshot->thread),
					  db_int(snapshot->number), db_int(snapshot->time), db_int(snapshot->heap), db_int(snapshot->extra),
					  db_int(snapshot->stacks), db_int(snapshot->is_peak), db_int(snapshot->is_detailed));
		for (size_t i = 0; i < snapshot->allocation_count; i++) {
			const struct fp_allocation *allocation = &sink->records->allocations.items[kept->first_allocation + i];
			BULK_ADD(bulk, row, SINK_STACK_ROW(sink, allocation->stack), BULK_NUMBER(allocation->bytes));
		}
	}
	bulk_destroy(bulk);
}

static void store_gauges(const struct fp_sink *sink)
{
	struct bulk *bulk = bulk_create(sink->db, "reading (gauge_id, time, value)", 3);
	FP_EACH (kept, &sink->records->gauges) {
		const struct fp_gauge *gauge = &kept->gauge;
		int64_t row = db_insert(sink->db, "INSERT INTO gauge VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
								db_int(sink->bases.run + kept->run), SINK_VALUE(sink, thread, gauge->thread),
								db_text(gauge->name), db_text(gauge->whole), db_int(gauge->unit),
								db_int(gauge->least_growth), db_int(gauge->is_secondary), db_id(gauge->limit),
								db_text(gauge->limit_name), db_text(gauge->next_recording));
		for (size_t i = 0; i < gauge->reading_count; i++) {
			const struct fp_reading *reading = &sink->records->readings.items[kept->first_reading + i];
			BULK_ADD(bulk, row, FP_MAX(reading->time, 0), BULK_NUMBER(reading->value));
		}
	}
	bulk_destroy(bulk);
}

static void store_arcs(const struct fp_sink *sink, const int64_t *location_rows)
{
	struct bulk *bulk =
		bulk_create(sink->db, "arc (event_id, thread_id, cpu, caller_id, callee_id, samples, weight)", 7);
	FP_EACH (arc, &sink->records->arcs)
		BULK_ADD(bulk, sink->bases.event + arc->event, SINK_ROW(sink, thread, arc->thread),
				 arc->cpu < 0 ? BULK_NULL : arc->cpu, location_rows[arc->caller], location_rows[arc->callee],
				 BULK_NUMBER(arc->count), BULK_NUMBER(arc->weight));
	bulk_destroy(bulk);
}

void sink_records_store(const struct fp_sink *sink, const int64_t *location_rows)
{
	store_arcs(sink, location_rows);
	store_findings(sink);
	store_snapshots(sink);
	store_gauges(sink);
	FP_EACH (kept, &sink->records->markers)
		db_run(sink->db, "INSERT INTO marker VALUES (?, ?, ?, ?, ?, ?)", db_int(sink->bases.run + kept->run),
			   SINK_VALUE(sink, thread, kept->marker.thread), db_text(kept->marker.kind), db_text(kept->marker.name),
			   db_int(kept->marker.time), db_int(kept->marker.duration));
}
