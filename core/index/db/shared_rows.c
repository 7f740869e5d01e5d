// Samples are stored before their stacks' rows are known, under provisional numbers, and corrected afterwards.
#include "index/db/shared_rows.h"

#include <fieldprof/importer.h>
#include <inttypes.h>

static uint32_t location_subkey(unsigned kind, bool is_caller)
{
	return kind << 1 | is_caller;
}

void shared_rows_update(struct shared_rows *shared, struct db *db)
{
	FOR_EACH_ROW (row, db, "SELECT id, parent_id, location_id FROM stack WHERE id > ? ORDER BY id",
				  db_int(shared->last_stack)) {
		shared->last_stack = row_int(row, 0);
		*fp_map_at(&shared->stacks, (uint64_t)row_int(row, 1), (uint32_t)row_int(row, 2)) = (uint32_t)row_int(row, 0);
	}
	// A name from a tool is part of its location, except that a truncation mark's follows from its address.
	FOR_EACH_ROW (row, db,
				  "SELECT id, address, kind, is_caller FROM location WHERE id > ? AND module_id ISNULL AND "
				  "(NOT tool_name OR kind = ?)",
				  db_int(shared->last_location), db_int(FP_AT_CUT))
		*fp_map_at(&shared->locations, (uint64_t)row_int(row, 1),
				   location_subkey((unsigned)row_int(row, 2), row_int(row, 3))) = (uint32_t)row_int(row, 0);
	shared->last_location = db_run(db, "SELECT max(id) FROM location");
}

void shared_rows_deinit(struct shared_rows *shared)
{
	fp_map_deinit(&shared->stacks);
	fp_map_deinit(&shared->locations);
}

uint32_t shared_stack(const struct shared_rows *shared, int64_t parent, int64_t location)
{
	return fp_map_get(&shared->stacks, (uint64_t)parent, (uint32_t)location);
}

uint32_t shared_location(const struct shared_rows *shared, unsigned kind, uint64_t address, bool is_caller)
{
	return fp_map_get(&shared->locations, address, location_subkey(kind, is_caller));
}

struct streamed_ends streamed_ends_of(struct db *db)
{
	return (struct streamed_ends){db_run(db, "SELECT max(rowid) FROM sample"),
								  db_run(db, "SELECT max(rowid) FROM total"),
								  db_run(db, "SELECT max(rowid) FROM span")};
}

struct renumbering {
	int64_t base;
	const uint32_t *rows;
	size_t count;
};

static void call_renumbered(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	(void)count;
	const struct renumbering *renumbering = sqlite3_user_data(call);
	uint64_t index = (uint64_t)(sqlite3_value_int64(arguments[0]) - renumbering->base);
	if (index < renumbering->count)
		sqlite3_result_int64(call, renumbering->rows[index]);
}

void renumber_streamed_stacks(struct db *db, struct streamed_ends ends, int64_t base, const uint32_t *rows,
							  size_t count)
{
	struct renumbering renumbering = {base, rows, count};
	const struct {
		const char *table;
		int64_t end;
	} tables[] = {{"sample", ends.sample}, {"total", ends.total}, {"span", ends.span}};
	const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
	sqlite3_create_function(db->handle, "renumbered", 1, flags, &renumbering, call_renumbered, NULL, NULL);
	for (size_t i = 0; i < FP_COUNT(tables); i++) {
		FP_AUTO_FREE char *update =
			fp_format("UPDATE %s SET stack_id = renumbered(stack_id) WHERE rowid > %" PRId64 " AND stack_id NOTNULL",
					  tables[i].table, tables[i].end);
		db_execute(db, update);
	}
	sqlite3_create_function(db->handle, "renumbered", 1, flags, NULL, NULL, NULL, NULL);
}
