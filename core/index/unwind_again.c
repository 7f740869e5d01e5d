// Finds the inputs whose stacks late unwind tables could lengthen, and imports them again if nothing is lost by that.
#include "index/unwind_again.h"

#include "index/bundles.h"
#include "index/db/index_file.h"
#include "index/import.h"

struct stale_bundle {
	int64_t row;
	const char *module; // one that has new tables
};

typedef FP_ARRAY(struct stale_bundle) stale_list;

// Returns whether some stack was truncated in the module, or callers were in doubt, possibly in that module.
static bool may_lengthen(struct db *db, int64_t bundle, int64_t module)
{
	return db_run(db, "SELECT 1 FROM loss WHERE bundle_id = ? AND kind IN ('guessed-frames', 'unchecked-callers')",
				  db_int(bundle)) ||
		   db_run(db,
				  "WITH RECURSIVE used (id) AS (SELECT stack_id FROM totals JOIN event ON event.id = event_id "
				  "JOIN run ON run.id = run_id WHERE bundle_id = ?1 UNION SELECT stack_id FROM crash_thread "
				  "JOIN crash ON crash.id = crash_id JOIN run ON run.id = run_id WHERE bundle_id = ?1 "
				  "UNION SELECT parent_id FROM stack JOIN used USING (id)) "
				  "SELECT 1 FROM used JOIN stack USING (id) JOIN location AS last ON last.id = stack.location_id "
				  "JOIN stack AS root ON root.id = stack.parent_id JOIN location AS mark ON mark.id = root.location_id "
				  "WHERE last.module_id = ? AND mark.kind = ? AND mark.address IN (?, ?, ?) LIMIT 1",
				  db_int(bundle), db_int(module), db_int(FP_AT_CUT), db_int(FP_CUT_NO_BINARY), db_int(FP_CUT_NO_TABLE),
				  db_int(FP_CUT_BAD_FRAME));
}

static void list_stale(struct writer *writer, stale_list *stale)
{
	FP_AUTO(fp_map_deinit) struct fp_map listed = {0};
	FP_EACH (slot, &writer->modules) {
		const struct stored_module *module = *slot;
		FOR_EACH_ROW (row, writer->db,
					  "SELECT bundle_id, path FROM unwinding JOIN module ON module.id = module_id "
					  "WHERE module_id = ? AND tables | ? != tables AND path NOTNULL",
					  db_int(module->row), db_int(module->unwind_tables)) {
			int64_t bundle = row_int(row, 0);
			if (fp_map_get(&listed, (uint64_t)bundle, 0) || !may_lengthen(writer->db, bundle, module->row))
				continue;
			*fp_map_at(&listed, (uint64_t)bundle, 0) = 1;
			FP_PUSH(stale, (struct stale_bundle){bundle, fp_intern(&writer->strings, base_name(row_text(row, 1)))});
		}
	}
}

// Imports through a second writer, which borrows the search paths so that its cache dependencies are recorded there.
static struct fp_error *import_into(struct db *db, const struct writer *outer, const char *path)
{
	FP_AUTO(writer_destroy) struct writer *writer = NULL;
	bool was_there, is_fatal;
	FP_TRY(writer_create_beside(outer, db, &writer));
	return writer_import(writer, path, &was_there, &is_fatal);
}

static int64_t count_runs(struct db *db, int64_t bundle)
{
	return db_run(db, "SELECT count(*) FROM run WHERE bundle_id = ?", db_int(bundle));
}

// The index may hold names from files that are not available now. Returns a module that would lose its names in a new
// import.
static const char *find_module_at_risk(struct writer *writer, struct db *trial, int64_t bundle)
{
	const char *at_risk = NULL;
	FOR_EACH_ROW (row, writer->db,
				  "SELECT path, status, tables FROM unwinding JOIN module ON module.id = module_id "
				  "WHERE bundle_id = ? AND path NOTNULL AND status >= ?",
				  db_int(bundle), db_int(SYMBOLS_DYNSYM))
		if (!at_risk && db_run(trial,
							   "SELECT 1 FROM unwinding JOIN module ON module.id = module_id WHERE path = ? "
							   "GROUP BY path HAVING max(status) < ? OR max(tables | ? = tables) = 0",
							   db_text(row_text(row, 0)), db_int(row_int(row, 1)), db_int(row_int(row, 2))))
			at_risk = fp_intern(&writer->strings, row_text(row, 0));
	return at_risk;
}

// Returns NULL if a new import would do at least as well as the old one.
static char *try_import(struct writer *writer, const char *path, int64_t bundle)
{
	FP_AUTO(db_close) struct db *trial = NULL;
	struct fp_error *error = db_create("", "a temporary index", SAMPLES_PACKED, &trial);
	if (!error)
		error = import_into(trial, writer, path);
	char *obstacle = error ? fp_strdup(fp_error_message(error)) : NULL;
	fp_error_free(error);
	if (obstacle)
		return obstacle;
	if (count_runs(trial, 1) != count_runs(writer->db, bundle))
		return fp_strdup("its bundle now gives other runs");
	const char *at_risk = find_module_at_risk(writer, trial, bundle);
	return at_risk ? fp_format("the files that %s had before were not given now", at_risk) : NULL;
}

static struct fp_error *replace(struct writer *writer, const char *path, int64_t bundle)
{
	struct db *db = writer->db;
	int64_t first_run = db_run(db, "SELECT min(id) FROM run WHERE bundle_id = ?", db_int(bundle));
	db_run(db, "BEGIN");
	bundle_remove(db, bundle);
	db_run(db, "COMMIT");
	int64_t last_run = db_run(db, "SELECT max(id) FROM run");
	FP_TRY(import_into(db, writer, path));
	runs_renumber(db, last_run + 1, first_run);
	return db_status(db);
}

struct fp_error *writer_unwind_again(struct writer *writer, const char *index_path, const string_list *inputs)
{
	struct db *db = writer->db;
	FP_AUTO_FREE stale_list stale = {0};
	list_stale(writer, &stale);
	FP_EACH (bundle, &stale) {
		FP_AUTO_FREE char *path = bundle_find(db, bundle->row, index_path, inputs);
		FP_AUTO_FREE char *obstacle =
			path ? try_import(writer, path, bundle->row) : fp_strdup("its bundle was not found");
		if (!obstacle) {
			FP_TRY(replace(writer, path, bundle->row));
			continue;
		}
		FP_AUTO_FREE char *what =
			fp_format("new unwind tables for %s could lengthen the stacks of a run, but %s", bundle->module, obstacle);
		db_run(db, "DELETE FROM loss WHERE bundle_id = ? AND kind = 'stale-stacks'", db_int(bundle->row));
		db_run(db,
			   "INSERT INTO loss (bundle_id, kind, severity, count, what, fix) VALUES (?, 'stale-stacks', ?, 0, ?, ?)",
			   db_int(bundle->row), db_int(FP_LOSS), db_text(what),
			   db_text("run `fieldprof import BUNDLE -o INDEX` with all of its --symbols"));
	}
	return db_status(db);
}
