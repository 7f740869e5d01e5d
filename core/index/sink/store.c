// Writes the contents of a stopped sink to the index.
#include "index/sink/store.h"

#include "index/resolve/resolve.h"

#include <endian.h>

#define STACKS_PER_BATCH 16384

struct store {
	struct fp_sink *sink;
	struct writer *writer;
	int64_t bundle;
	struct bulk *locations, *frames;
	int64_t last_location;
	int64_t *location_rows; // by location id; NULL's marker for 0
};

static struct db_value row_of(int64_t base, uint32_t id)
{
	return id ? db_int(base + id) : db_null;
}

static struct db_value known(int32_t number)
{
	return number < 0 ? db_null : db_int(number);
}

static void store_runs(const struct store *store)
{
	const struct fp_sink *sink = store->sink;
	struct db *db = sink->db;
	int64_t id = sink->bases.run;
	FP_EACH (run, &sink->runs) {
		bool has_times = run->first_time <= run->last_time;
		id++;
		db_run(db, "INSERT INTO run VALUES (?, ?, ?, ?, ?, ?)", db_int(id), db_int(store->bundle),
			   db_text(run->importer), db_text(run->source), has_times ? db_int(run->first_time) : db_null,
			   has_times ? db_int(run->last_time) : db_null);
		FP_EACH (fact, &run->facts)
			db_run(db, "INSERT INTO fact VALUES (?, ?, ?)", db_int(id), db_text(fact->key), db_text(fact->value));
	}
	FP_EACH (kept, &sink->losses)
		db_run(db, "INSERT INTO loss VALUES (?, ?, ?, ?, ?, ?, ?)", db_int(store->bundle),
			   row_of(sink->bases.run, kept->run), db_text(kept->loss.kind), db_int(kept->loss.severity),
			   db_int(kept->loss.count), db_text(kept->loss.what), db_text(kept->loss.fix));
	id = sink->bases.event;
	FP_EACH (event, &sink->events) {
		id++;
		db_run(db, "INSERT INTO event VALUES (?, ?, ?, ?)", db_int(id), db_int(sink->bases.run + event->run),
			   db_text(event->name), db_int(event->unit));
	}
	id = sink->bases.thread;
	FP_EACH (thread, &sink->threads) {
		id++;
		db_run(db, "INSERT INTO thread VALUES (?, ?, ?, ?, ?, ?)", db_int(id), db_int(sink->bases.run + thread->run),
			   known(thread->pid), known(thread->tid), db_text(thread->process), db_text(thread->name));
	}
}

// Returns the key under which inputs share a module. A module with addresses that mean something only within one run
// has none.
static char *key_of(const struct sink_module *module, bool has_run_addresses)
{
	const struct module_identity *identity = &module->identity;
	const char *build = identity->build_id ? identity->build_id : module->content;
	if (!build || has_run_addresses || (identity->kind == FP_MODULE_KERNEL && !identity->anchor))
		return NULL;
	return fp_format("%s %s %s", build, identity->anchor ? identity->anchor : "-", identity->path);
}

static struct stored_module *store_module(const struct store *store, struct sink_module *module, bool has_run_addresses)
{
	FP_AUTO_FREE char *key = key_of(module, has_run_addresses);
	sink_complete_identity(store->sink, module);
	struct stored_module *stored = writer_module(store->writer, key, &module->identity);
	stored->is_pending = true;
	if (!stored->fresh)
		stored->fresh = FP_MOVE(module->files);
	symtab_sort(&module->given);
	return stored;
}

static int64_t store_location(struct store *store, const struct sink_location *location, struct stored_module *module)
{
	const struct fp_sink *sink = store->sink;
	const struct symbol *given =
		module ? symtab_find(&sink->modules.items[location->module - 1].given, location->address) : NULL;
	struct fp_name given_name = {.function = given ? given->name : NULL};
	const struct fp_name *names = location->name_count ? &sink->names.items[location->first_name] : &given_name;
	size_t name_count = location->name_count ? location->name_count : given != NULL;

	uint32_t subkey = (uint32_t)location->kind << 1 | location->is_caller;
	uint32_t earlier = module && !name_count ? fp_map_get(&module->location_by_address, location->address, subkey) : 0;
	if (earlier)
		return module->locations.items[earlier - 1].row;
	uint8_t named_by = !name_count ? SYMBOLS_MISSING : names->line ? NAMED_BY_TOOL_WITH_LINE : NAMED_BY_TOOL;
	int64_t row = ++store->last_location;
	struct stored_location stored = {row,      location->address,   location->kind,
									 named_by, location->is_caller, .is_new = true};
	if (!module)
		writer_store_location(store->locations, BULK_NULL, &stored, BULK_NULL);
	if (name_count)
		writer_store_frames(store->writer, store->frames, row, names, name_count);
	if (module)
		FP_PUSH(&module->locations, stored);
	if (module && !name_count)
		*fp_map_at(&module->location_by_address, location->address, subkey) = (uint32_t)module->locations.count;
	return row;
}

static int compare_numbers(const void *a, const void *b)
{
	return FP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Only what a stack or an arc refers to is kept: the unwinder also looks at addresses that it then rejects.
static void store_locations(struct store *store)
{
	struct fp_sink *sink = store->sink;
	FP_AUTO_FREE bool *is_used = fp_alloc(sink->locations.count + 1, sizeof(bool));
	FP_AUTO_FREE bool *has_run_addresses = fp_alloc(sink->modules.count + 1, sizeof(bool));
	FP_AUTO_FREE struct stored_module **modules = fp_alloc(sink->modules.count + 1, sizeof(void *));
	FP_EACH (stack, &sink->stacks)
		is_used[stack->location] = true;
	FP_EACH (arc, &sink->arcs)
		is_used[arc->caller] = is_used[arc->callee] = true;
	FP_EACH (location, &sink->locations)
		has_run_addresses[location->module] |=
			location->kind == FP_AT_RUN_TIME || location->kind == FP_AT_FILE_OR_MAP_OFFSET;

	store->location_rows[0] = BULK_NULL;
	FP_AUTO_ARRAY(uint64_t) order = {0};
	for (uint32_t id = 1; id <= sink->locations.count; id++) {
		fp_module module = sink->locations.items[id - 1].module;
		if (!is_used[id])
			continue;
		if (module && !modules[module])
			modules[module] = store_module(store, &sink->modules.items[module - 1], has_run_addresses[module]);
		FP_PUSH(&order, fp_pair(module ? (uint32_t)modules[module]->row : 0, id));
	}
	// Locations are stored module by module, as their names will be, because SQLite appends much faster than it
	// inserts.
	FP_SORT(&order, compare_numbers);
	FP_EACH (entry, &order) {
		const struct sink_location *location = &sink->locations.items[(uint32_t)*entry - 1];
		store->location_rows[(uint32_t)*entry] = store_location(store, location, modules[location->module]);
	}
}

static void store_stacks(const struct store *store)
{
	const struct fp_sink *sink = store->sink;
	FP_AUTO_ARRAY(uint32_t) links = {0};
	// Rows get the next free ids by themselves, which is faster than naming them.
	struct bulk *bulk = bulk_create(sink->db, "stack (parent_id, location_id)", 2);
	for (size_t id = 1; id <= sink->stacks.count; id++) {
		const struct sink_stack *stack = &sink->stacks.items[id - 1];
		int64_t parent = SINK_ROW(sink, stack, stack->callers), location = store->location_rows[stack->location];
		BULK_ADD(bulk, parent, location);
		FP_PUSH(&links, htole32(stack->callers ? (uint32_t)parent : 0));
		FP_PUSH(&links, htole32((uint32_t)location));
		if (id % STACKS_PER_BATCH && id < sink->stacks.count)
			continue;
		db_run(sink->db, "INSERT OR REPLACE INTO stack_batch VALUES (?, ?)",
			   db_int(sink->bases.stack + (int64_t)(id + 1 - links.count / 2)),
			   db_blob(links.items, links.count * sizeof(uint32_t)));
		links.count = 0;
	}
	bulk_destroy(bulk);
}

static void store_weights(const struct store *store)
{
	const struct fp_sink *sink = store->sink;

	if (sink->samples)
		sample_log_store_totals(sink->samples);
	struct bulk *bulk =
		bulk_create(sink->db, "arc (event_id, thread_id, cpu, caller_id, callee_id, samples, weight)", 7);
	FP_EACH (arc, &sink->arcs)
		BULK_ADD(bulk, sink->bases.event + arc->event, SINK_ROW(sink, thread, arc->thread),
				 arc->cpu < 0 ? BULK_NULL : arc->cpu, store->location_rows[arc->caller],
				 store->location_rows[arc->callee], BULK_NUMBER(arc->count), BULK_NUMBER(arc->weight));
	bulk_destroy(bulk);
}

static void store_findings(const struct fp_sink *sink)
{
	FP_EACH (kept, &sink->findings) {
		const struct fp_finding *finding = &kept->finding;
		int64_t row = db_insert(sink->db, "INSERT INTO finding VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
								db_int(sink->bases.run + kept->run), row_of(sink->bases.thread, finding->thread),
								db_text(finding->kind), db_text(finding->what), db_id(finding->count),
								db_int(finding->bytes), db_int(finding->indirect_bytes), db_int(finding->blocks));
		for (size_t number = 0; number < finding->stack_count; number++) {
			const struct fp_finding_stack *stack = &sink->finding_stacks.items[kept->first_stack + number];
			db_run(sink->db, "INSERT INTO finding_stack VALUES (?, ?, ?, ?)", db_int(row), db_int(number),
				   db_text(stack->title), row_of(sink->bases.stack, stack->stack));
		}
	}
}

static void store_snapshots(const struct fp_sink *sink)
{
	struct bulk *bulk = bulk_create(sink->db, "allocation (snapshot_id, stack_id, bytes)", 3);
	FP_EACH (kept, &sink->snapshots) {
		const struct fp_snapshot *snapshot = &kept->snapshot;
		int64_t row =
			db_insert(sink->db, "INSERT INTO snapshot VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
					  db_int(sink->bases.run + kept->run), row_of(sink->bases.thread, snapshot->thread),
					  db_int(snapshot->number), db_int(snapshot->time), db_int(snapshot->heap), db_int(snapshot->extra),
					  db_int(snapshot->stacks), db_int(snapshot->is_peak), db_int(snapshot->is_detailed));
		for (size_t i = 0; i < snapshot->allocation_count; i++) {
			const struct fp_allocation *allocation = &sink->allocations.items[kept->first_allocation + i];
			BULK_ADD(bulk, row, SINK_ROW(sink, stack, allocation->stack), BULK_NUMBER(allocation->bytes));
		}
	}
	bulk_destroy(bulk);
}

static void store_measurements(void *context)
{
	const struct store *store = context;
	const struct fp_sink *sink = store->sink;
	store_stacks(store);
	store_weights(store);
	store_findings(sink);
	store_snapshots(sink);
	FP_EACH (kept, &sink->markers)
		db_run(sink->db, "INSERT INTO marker VALUES (?, ?, ?, ?, ?, ?)", db_int(sink->bases.run + kept->run),
			   row_of(sink->bases.thread, kept->marker.thread), db_text(kept->marker.kind), db_text(kept->marker.name),
			   db_int(kept->marker.time), db_int(kept->marker.duration));
}

void sink_store(struct fp_sink *sink, struct writer *writer, int64_t bundle)
{
	FP_AUTO_FREE int64_t *location_rows = fp_alloc(sink->locations.count + 1, sizeof(int64_t));
	struct store store = {sink, writer, bundle, .location_rows = location_rows};
	store_runs(&store);
	store.last_location = db_run(sink->db, "SELECT max(id) FROM location");
	store.locations = writer_open_locations(writer);
	store.frames = writer_open_frames(writer);
	store_locations(&store);
	bulk_destroy(store.locations);
	bulk_destroy(store.frames);
	writer_resolve(writer, store_measurements, &store);
}
