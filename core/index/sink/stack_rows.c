// Stores the locations and stacks of a sink, and hands its modules to the writer.
#include "index/sink/stack_rows.h"

#include "index/db/frame_writer.h"
#include "index/sink/modules.h"
#include "index/sink/records.h"
#include "index/sink/stacks.h"

#include <endian.h>

#define STACKS_PER_BATCH 16384

struct store {
	struct fp_sink *sink;
	struct writer *writer;
	struct bulk *locations;
	struct frame_writer frames;
	int64_t last_location;
	int64_t *location_rows; // by location id; NULL's marker for 0
};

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
		module ? symtab_find(&sink->modules->all.items[location->module - 1].given, location->address) : NULL;
	struct fp_name given_name = {.function = given ? given->name : NULL};
	const struct fp_name *names = location->name_count ? &sink->stacks->names.items[location->first_name] : &given_name;
	size_t name_count = location->name_count ? location->name_count : given != NULL;

	uint32_t subkey = (uint32_t)location->kind << 1 | location->is_caller;
	uint32_t earlier = module && !name_count ? fp_map_get(&module->location_by_address, location->address, subkey) : 0;
	if (earlier)
		return module->locations.items[earlier - 1].row;
	if (!module && (!name_count || location->kind == FP_AT_CUT))
		earlier = shared_location(&store->writer->shared, location->kind, location->address, location->is_caller);
	if (earlier)
		return earlier;
	uint8_t tool_name = !name_count ? TOOL_NAME_NONE : names->line ? TOOL_NAME_WITH_LINE : TOOL_NAME_FUNCTION;
	int64_t row = ++store->last_location;
	struct stored_location stored = {row,       location->address,   location->kind, SYMBOLS_MISSING,
									 tool_name, location->is_caller, .is_new = true};
	if (!module)
		writer_store_location(store->locations, BULK_NULL, &stored, BULK_NULL, BULK_NULL);
	if (name_count)
		frame_writer_add(&store->frames, row, names, name_count, false);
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
	FP_AUTO_FREE bool *is_used = fp_alloc(sink->stacks->locations.count + 1, sizeof(bool));
	FP_AUTO_FREE bool *has_run_addresses = fp_alloc(sink->modules->all.count + 1, sizeof(bool));
	FP_AUTO_FREE struct stored_module **modules = fp_alloc(sink->modules->all.count + 1, sizeof(void *));
	FP_EACH (stack, &sink->stacks->all)
		is_used[stack->location] = true;
	sink_records_mark_locations(sink->records, is_used);
	FP_EACH (location, &sink->stacks->locations)
		has_run_addresses[location->module] |=
			location->kind == FP_AT_RUN_TIME || location->kind == FP_AT_FILE_OR_MAP_OFFSET;

	store->location_rows[0] = BULK_NULL;
	FP_AUTO_ARRAY(uint64_t) order = {0};
	for (uint32_t id = 1; id <= sink->stacks->locations.count; id++) {
		fp_module module = sink->stacks->locations.items[id - 1].module;
		if (!is_used[id])
			continue;
		if (module && !modules[module])
			modules[module] = store_module(store, &sink->modules->all.items[module - 1], has_run_addresses[module]);
		FP_PUSH(&order, fp_pair(module ? (uint32_t)modules[module]->row : 0, id));
	}
	// Locations are stored module by module, as their names will be, because SQLite appends much faster than it
	// inserts.
	FP_SORT(&order, compare_numbers);
	FP_EACH (entry, &order) {
		const struct sink_location *location = &sink->stacks->locations.items[(uint32_t)*entry - 1];
		store->location_rows[(uint32_t)*entry] = store_location(store, location, modules[location->module]);
	}
}

static void store_batch(struct db *db, int64_t last_row, const uint32_t *links, size_t count)
{
	if (count)
		db_run(db, "INSERT OR REPLACE INTO stack_batch VALUES (?, ?)", db_int(last_row + 1 - (int64_t)count / 2),
			   db_blob(links, count * sizeof(uint32_t)));
}

bool sink_store_stacks(struct fp_sink *sink, const struct shared_rows *shared, const int64_t *location_rows)
{
	FP_AUTO_ARRAY(uint32_t) links = {0};
	uint32_t *rows = sink->stack_rows = fp_alloc(sink->stacks->all.count + 1, sizeof(*rows));
	int64_t last_row = sink->bases.stack;
	// Rows get the next free ids by themselves, which is faster than naming them.
	struct bulk *bulk = sink->db->is_packed ? NULL : bulk_create(sink->db, "stack (parent_id, location_id)", 2);
	for (size_t id = 1; id <= sink->stacks->all.count; id++) {
		const struct sink_stack *stack = &sink->stacks->all.items[id - 1];
		int64_t location = location_rows[stack->location];
		rows[id] = shared_stack(shared, rows[stack->callers], location);
		if (rows[id])
			continue;
		rows[id] = (uint32_t)++last_row;
		if (bulk)
			BULK_ADD(bulk, SINK_STACK_ROW(sink, stack->callers), location);
		FP_PUSH(&links, htole32(rows[stack->callers]));
		FP_PUSH(&links, htole32((uint32_t)location));
		if (links.count < 2 * (size_t)STACKS_PER_BATCH)
			continue;
		store_batch(sink->db, last_row, links.items, links.count);
		links.count = 0;
	}
	store_batch(sink->db, last_row, links.items, links.count);
	bulk_destroy(bulk);
	return last_row < sink->bases.stack + (int64_t)sink->stacks->all.count;
}

int64_t *sink_store_locations(struct fp_sink *sink, struct writer *writer)
{
	struct store store = {sink,
						  writer,
						  writer_open_locations(writer),
						  frame_writer_open(writer),
						  .last_location = db_run(sink->db, "SELECT max(id) FROM location"),
						  .location_rows = fp_alloc(sink->stacks->locations.count + 1, sizeof(int64_t))};
	store_locations(&store);
	bulk_destroy(store.locations);
	frame_writer_close(&store.frames);
	return store.location_rows;
}
