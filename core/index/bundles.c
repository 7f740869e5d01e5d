// Finds an index's inputs on disk, and removes inputs from it.
#include "index/bundles.h"

#include "base/console.h"
#include "bundle/identity.h"
#include "index/import.h"

#include <sys/stat.h>

static bool has_identity(const char *path, const char *identity)
{
	FP_AUTO(container_close) struct container *container = NULL;
	struct stat status;
	if (stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		fp_error_free(container_open(path, mode_for_input(path), &container));
	return container && (text_equal(container_quick_identity(container).hex, identity) ||
						 text_equal(container_identity(container).hex, identity));
}

// An untrusted index could name any folder here, such as "/", and all of it would be read.
static bool may_follow(const char *recorded, const char *index_path)
{
	struct stat status;
	FP_AUTO_FREE char *named = realpath(index_path, NULL);
	FP_AUTO_FREE char *manifest = fp_format("%s/manifest", recorded);
	FP_AUTO_FREE char *inner = fp_format("%s/bundle/manifest", recorded);
	return stat(recorded, &status) == 0 && (!S_ISDIR(status.st_mode) || text_equal(named, recorded) ||
											stat(manifest, &status) == 0 || stat(inner, &status) == 0);
}

char *bundle_find(struct db *db, int64_t bundle, const char *index_path, const string_list *other_inputs)
{
	FP_AUTO_FREE char *recorded = NULL;
	FP_AUTO_FREE char *identity = NULL;
	FOR_EACH_ROW (row, db, "SELECT path, identity FROM bundle WHERE id = ? LIMIT 1", db_int(bundle)) {
		recorded = fp_strdup(row_text(row, 0));
		identity = fp_strdup(row_text(row, 1));
	}
	if (!recorded || (may_follow(recorded, index_path) && has_identity(recorded, identity)))
		return FP_MOVE(recorded);
	FP_AUTO_FREE char *beside =
		fp_format("%.*s%s", (int)(base_name(index_path) - index_path), index_path, base_name(recorded));
	const char *name = base_name(recorded);
	if (name[strspn(name, ".")] && has_identity(beside, identity))
		return FP_MOVE(beside);
	for (size_t i = 0; other_inputs && i < other_inputs->count; i++)
		if (has_identity(other_inputs->items[i], identity))
			return fp_strdup(other_inputs->items[i]);
	return NULL;
}

#define EACH_REFERENCE \
	" FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS link WHERE child.type = 'table' "

// A deleted row may leave orphans of its own, so this repeats until nothing changes.
static void remove_orphans(struct db *db)
{
	for (int64_t before = -1; !db->failure && before != sqlite3_total_changes64(db->handle);) {
		before = sqlite3_total_changes64(db->handle);
		db_execute_rows(
			db,
			db_query(
				db,
				"SELECT printf('DELETE FROM \"%w\" WHERE \"%w\" NOTNULL AND \"%w\" NOT IN (SELECT id FROM \"%w\")', "
				"child.name, link.\"from\", link.\"from\", link.\"table\")" EACH_REFERENCE "ORDER BY child.rowid"));
	}
}

void bundle_remove(struct db *db, int64_t bundle)
{
	db_run(db, "DELETE FROM bundle WHERE id = ?", db_int(bundle));
	remove_orphans(db);
	db_run(db, "DELETE FROM stack_batch");
	db_execute_rows(db,
					db_query(db, "SELECT printf('WITH RECURSIVE used (id) AS (%s UNION SELECT parent_id FROM stack "
								 "JOIN used USING (id)) DELETE FROM stack WHERE id NOT IN "
								 "(SELECT id FROM used WHERE id NOTNULL)', group_concat(printf("
								 "'SELECT \"%w\" FROM \"%w\"', link.\"from\", child.name), ' UNION '))" EACH_REFERENCE
								 "AND link.\"table\" = 'stack' AND child.name != 'stack'"));
	db_run(db,
		   "DELETE FROM location WHERE id NOT IN (SELECT location_id FROM stack UNION SELECT coalesce(caller_id, 0) "
		   "FROM arc UNION SELECT coalesce(callee_id, 0) FROM arc)");
	db_run(db, "DELETE FROM module WHERE id NOT IN (SELECT module_id FROM location WHERE module_id NOTNULL)");
	remove_orphans(db);
}

void bundles_keep_best_copies(struct db *db)
{
	FP_AUTO_ARRAY(int64_t) worse = {0};
	FOR_EACH_ROW (row, db,
				  "WITH copy AS (SELECT id, path, origin, count(*) OVER (PARTITION BY origin) AS copies FROM bundle) "
				  "SELECT id, path, first_value(path) OVER best, row_number() OVER best FROM copy "
				  "WHERE origin NOTNULL AND copies > 1 AND path NOTNULL WINDOW best AS (PARTITION BY origin ORDER BY "
				  "(SELECT count(*) FROM loss WHERE bundle_id = copy.id AND kind = 'damaged-input'), "
				  "(SELECT total(samples) FROM total WHERE event_id IN "
				  "(SELECT event.id FROM event JOIN run ON run.id = run_id WHERE bundle_id = copy.id)) DESC, id)")
		if (row_int(row, 3) > 1) {
			console_say("%s is left out: the index has a better copy of that bundle, from %s", row_text(row, 1),
						row_text(row, 2));
			FP_PUSH(&worse, row_int(row, 0));
		}
	db_run(db, "BEGIN");
	FP_EACH (bundle, &worse)
		bundle_remove(db, *bundle);
	db_run(db, "COMMIT");
}

void runs_renumber(struct db *db, int64_t first, int64_t new_first)
{
	if (first == new_first)
		return;
	db_run(db, "UPDATE run SET id = id + ? WHERE id >= ?", db_int(new_first - first), db_int(first));
	db_execute_rows(
		db, db_query(
				db,
				"SELECT printf('UPDATE \"%w\" SET \"%w\" = \"%w\" + %d WHERE \"%w\" >= %d', child.name, link.\"from\", "
				"link.\"from\", ?, link.\"from\", ?)" EACH_REFERENCE "AND link.\"table\" = 'run'",
				db_int(new_first - first), db_int(first)));
}
