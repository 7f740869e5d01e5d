// Migrates an index of format 1 by comparing the two schemas.
//
// 1. Each object of format 1 whose statement has changed is set aside: a table is renamed to format1_NAME, and a view
//    or an index is dropped. Unchanged objects, and those that the user added, stay.
// 2. The missing statements of the current schema are run, and columns with the same names are copied over.
// 3. migrate-1.sql and the functions below fill in the new columns and tables, and the old tables are dropped.
#include "index/db/migrate.h"

#include "base/console.h"
#include "base/embed.h"
#include "base/text.h"
#include "base/version.h"
#include "index/db/finding_rows.h"
#include "index/db/sample_rows.h"
#include "index/db/schema.h"

EMBED(migration_from_1, "core/index/db/migrate-1.sql");

#define TOTAL_FIELDS 6
#define SAMPLE_FIELDS 7

struct object {
	const char *type, *name, *statement;
};

typedef FP_ARRAY(struct object) object_list;

static void list_objects(struct db *db, struct fp_strings *strings, object_list *objects)
{
	FOR_EACH_ROW (row, db, "SELECT type, name, sql FROM sqlite_schema WHERE type || name || sql NOTNULL") {
		FP_AUTO_FREE char *statement = schema_normalise(row_text(row, 2));
		FP_PUSH(objects, (struct object){fp_intern(strings, row_text(row, 0)), fp_intern(strings, row_text(row, 1)),
										 fp_intern(strings, statement)});
	}
}

// Takes SQLite's own formats, whose %w quotes a name.
static void execute_format(struct db *db, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *script = sqlite3_vmprintf(format, arguments);
	va_end(arguments);
	db_execute(db, script);
	sqlite3_free(script);
}

static void set_aside(struct db *db, const struct object *object, const char *prefix)
{
	if (strcmp(object->type, "table") == 0)
		execute_format(db, "ALTER TABLE \"%w\" RENAME TO \"%s%w\"", object->name, prefix, object->name);
	else
		execute_format(db, "DROP %s IF EXISTS \"%w\"", strcmp(object->type, "view") == 0 ? "VIEW" : "INDEX",
					   object->name);
}

// The new format may have claimed the name of something that the user added.
static void make_room_for(struct db *db, const struct object *added)
{
	if (strcmp(added->type, "table") == 0)
		console_say("warning: the index's own table %s is now called user_%s", added->name, added->name);
	else
		console_say("warning: the new index format uses the name of this, so it is left out: %s", added->statement);
	set_aside(db, added, "user_");
}

static void replace_schema(struct db *db)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings old = {0}, new = {0}, strings = {0};
	FP_AUTO_FREE object_list objects = {0};
	schema_statements(1, &old);
	schema_statements(INDEX_FORMAT, &new);
	list_objects(db, &strings, &objects);
	FP_EACH (object, &objects) {
		bool is_ours = fp_strings_find(&old, object->statement);
		if (is_ours && (!fp_strings_find(&new, object->statement) || strcmp(object->type, "index") == 0))
			set_aside(db, object, "format1_");
		else if (!is_ours && schema_defines_name(&new, object->name))
			make_room_for(db, object);
	}
	db->format = INDEX_FORMAT;
	schema_add_missing(db, VIEWS_KEPT);
}

static void copy_columns_by_name(struct db *db)
{
	db_execute_rows(
		db,
		db_query(db, "SELECT printf('INSERT INTO \"%w\" (%s) SELECT %s FROM \"format1_%w\"', name, list, list, name) "
					 "FROM (SELECT new.name, group_concat(printf('\"%w\"', info.name)) AS list "
					 "FROM sqlite_schema AS new, pragma_table_info(new.name) AS info WHERE new.type = 'table' "
					 "AND info.name IN (SELECT name FROM pragma_table_info('format1_' || new.name)) "
					 "GROUP BY new.name)"));
}

// A batch of format 1 is JSON without spaces: [[event, thread, cpu + 1, stack, count, weight], ...], with 0 for no id.
// A sample has its time less the batch's earliest as a seventh field. SQLite's own JSON functions would turn weights
// above 2^63 into reals.
static bool read_batch_row(struct fp_cursor *batch, size_t count, uint64_t *fields)
{
	bool is_read = fp_read_literal(batch, "[");
	for (size_t i = 0; is_read && i < count; i++)
		is_read = fp_read_number(batch, 10, &fields[i]) && fp_read_literal(batch, i + 1 < count ? "," : "]");
	return is_read;
}

static void unpack_batches(struct db *db, sqlite3_stmt *batches, enum weight_table table)
{
	struct bulk *rows = sample_rows_open(db, table);
	while (db_step(db, batches)) {
		struct fp_cursor batch = fp_cursor_over(row_bytes(batches, 0), false);
		uint64_t fields[SAMPLE_FIELDS] = {0};
		while (fp_read_u8(&batch) != ']' && !db->failure)
			if (read_batch_row(&batch, table == TABLE_OF_SAMPLES ? SAMPLE_FIELDS : TOTAL_FIELDS, fields))
				sample_rows_add(rows,
								&(struct weight_row){(uint32_t)fields[0], (uint32_t)fields[1], (uint32_t)fields[3],
													 (int32_t)(fields[2] - 1), fields[4], fields[5],
													 (int64_t)(fields[6] + (uint64_t)row_int(batches, 1))});
			else
				db_fail(db, "a damaged index: its samples cannot be read");
	}
	bulk_destroy(rows);
}

static void flag_events(struct db *db)
{
	FOR_EACH_ROW (row, db, "SELECT id, name, unit FROM format1_event WHERE name NOTNULL")
		db_run(db, "UPDATE event SET flags = ? WHERE id = ?",
			   db_int(default_event_flags(row_text(row, 1), (enum fp_unit)row_int(row, 2))), db_int(row_int(row, 0)));
}

static void flag_modules(struct db *db)
{
	FOR_EACH_ROW (row, db, "SELECT id, path FROM format1_module WHERE path NOTNULL")
		if (is_tool_runtime(row_text(row, 1)))
			db_run(db, "UPDATE module SET is_tool_runtime = 1 WHERE id = ?", db_int(row_int(row, 0)));
}

static void describe_findings(struct db *db)
{
	finding_kinds_store(db);
	FOR_EACH_ROW (
		row, db,
		"SELECT old.id, importer, (SELECT value FROM fact WHERE run_id = run.id AND key = 'tool'), kind, what, "
		"(SELECT stack_id FROM finding_stack WHERE finding_id = old.id AND number = 0) "
		"FROM format1_finding AS old JOIN run ON run.id = old.run_id WHERE importer || kind || what NOTNULL")
		finding_store_details(db, row_int(row, 0), row_text(row, 1), row_text(row, 2),
							  FP_INFO(fp_finding, .kind = row_text(row, 3), .what = row_text(row, 4), .stack_count = 1,
									  .stacks = &(struct fp_finding_stack){.stack = (fp_stack)row_int(row, 5)}));
}

void migrate_from_format_1(struct db *db)
{
	// Without the legacy behaviour, renaming a table would rewrite the references to it in other statements.
	db_execute(db, "PRAGMA legacy_alter_table = ON; BEGIN");
	replace_schema(db);
	copy_columns_by_name(db);
	db_execute(db, migration_from_1);
	unpack_batches(db, db_query(db, "SELECT totals, 0 FROM format1_total_batch"), TABLE_OF_TOTALS);
	unpack_batches(db, db_query(db, "SELECT samples, earliest FROM format1_sample_batch"), TABLE_OF_SAMPLES);
	flag_events(db);
	flag_modules(db);
	describe_findings(db);
	db_execute_rows(db, db_query(db, "SELECT printf('DROP TABLE \"%w\"', name) FROM sqlite_schema "
									 "WHERE type = 'table' AND name GLOB 'format1_*'"));
	execute_format(db, "PRAGMA user_version = %d; COMMIT; PRAGMA legacy_alter_table = OFF", INDEX_FORMAT);
}
