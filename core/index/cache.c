#include "index/cache.h"

#include "base/draft.h"
#include "base/files.h"
#include "base/version.h"
#include "bundle/container.h"
#include "index/import.h"
#include "index/importers.h"
#include "index/resolve.h"
#include "index/unwind_again.h"
#include "symbols/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define DEFAULT_LIMIT_MB 4096

static bool offers_symbols(const struct symbol_options *options)
{
	return options->symbols.count || options->sysroots.count || options->debuginfod.count || options->kallsyms ||
		   options->ignore_mtime;
}

static bool store_may_help(struct db *db)
{
	FP_AUTO_FREE char *store = store_folder();
	FP_AUTO(path_list_deinit) path_list files = {0};
	bool has_crc = false;
	FOR_EACH_ROW (row, db,
				  "SELECT coalesce(build_id, binary_build_id), debuglink_crc FROM module WHERE reason NOTNULL") {
		FP_AUTO_FREE char *by_crc = store && row_int(row, 1) ? store_crc_path(store, (uint32_t)row_int(row, 1)) : NULL;
		has_crc = has_crc || (by_crc && access(by_crc, F_OK) == 0);
		store_find_id(store, row_text(row, 0), &files);
	}
	return has_crc || files.count;
}

static struct fp_error *cache_key(const char *path, const struct index_options *options, struct digest *key)
{
	struct sha256_ctx state;
	struct digest input;
	FP_TRY(container_stamp(path, &input));
	FP_AUTO_FREE char *whole_path = realpath(path, NULL);
	sha256_init(&state);
	digest_field(&state, "%s %s %s", FIELDPROF_VERSION, stamp_of_path("/proc/self/exe").text, input.hex);
	digest_field(&state, "%s", whole_path ? whole_path : path);
	FP_EACH (place, &options->symbols.symbols)
		digest_field(&state, "symbols %s", *place);
	FP_AUTO_FREE char *store = store_folder();
	digest_field(&state, "store %s", store ? store : "");
	FP_EACH (server, &options->symbols.debuginfod)
		digest_field(&state, "debuginfod %s", *server);
	FP_EACH (root, &options->symbols.sysroots)
		digest_field(&state, "sysroot %s", *root);
	digest_field(&state, "%d %s", options->symbols.ignore_mtime,
				 options->symbols.kallsyms ? options->symbols.kallsyms : "");
	FP_EACH (option, &options->for_importers)
		digest_field(&state, "%s=%s", option->key, option->value);
	for (size_t i = 0; i < importer_count(); i++)
		if (importer_file(i))
			digest_field(&state, "plugin %s", stamp_of_path(importer_file(i)).text);
	*key = digest_finish(&state);
	return NULL;
}

// Where the input's index is cached; NULL if it cannot be.
static struct fp_error *cache_path(const char *path, const struct index_options *options, char **cached)
{
	struct stat status;
	struct digest key;
	FP_AUTO_FREE char *folder = cache_folder();
	*cached = NULL;
	bool is_stream =
		strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
	if (is_stream || !folder)
		return NULL;
	FP_TRY(cache_key(path, options, &key));
	FP_AUTO_FREE char *indexes = fp_format("%s/indexes", folder);
	fp_error_free(make_folder(indexes));
	*cached = fp_format("%s/%.32s.db", indexes, key.hex);
	return NULL;
}

static struct db *open_if_current(const char *cached, const char *name)
{
	FP_AUTO(db_close) struct db *db = NULL;
	if (access(cached, R_OK) == 0)
		fp_error_free(db_open(cached, name, &db));
	if (!db)
		return NULL;
	FOR_EACH_ROW (row, db,
				  "SELECT kind, root, path, stamp FROM probe WHERE path NOTNULL AND (kind IN (0, 2) OR root NOTNULL)") {
		FP_AUTO_FREE char *now =
			probe_stamp(&(struct probe){(enum probe_kind)row_int(row, 0), row_text(row, 1), row_text(row, 2), NULL});
		if (!text_equal(now, row_text(row, 3)))
			return NULL;
	}
	// The time of last use decides what a full cache drops.
	utimensat(AT_FDCWD, cached, NULL, 0);
	return db->failure ? NULL : FP_MOVE(db);
}

static struct fp_error *fill(struct db *db, const char *path, bool is_index, const struct index_options *options)
{
	FP_AUTO(writer_destroy) struct writer *writer = NULL;
	bool was_there, is_fatal;
	FP_TRY(writer_create(db, options, &writer));
	FP_TRY(is_index ? writer_resolve_late(writer) : writer_import(writer, path, &was_there, &is_fatal));
	if (is_index)
		FP_TRY(writer_unwind_again(writer, path, NULL));
	db_run(db, "BEGIN");
	// An index from elsewhere must not choose what is looked at here.
	db_run(db, "DELETE FROM probe");
	if (db_run(db, "SELECT 1 FROM sqlite_schema WHERE type = 'trigger'"))
		db_fail(db, "a damaged index: it has triggers");
	FP_EACH (probe, &writer->places->probes)
		if (probe->kind != PROBE_TREE || writer->places->wants_more)
			db_run(db, "INSERT INTO probe VALUES (?, ?, ?, ?)", db_int(probe->kind), db_text(probe->root),
				   db_text(probe->path), db_text(probe->stamp));
	db_run(db, "COMMIT");
	return db_status(db);
}

static struct fp_error *copy_index(const char *path, struct db *into)
{
	FP_AUTO(db_close) struct db *source = NULL;
	FP_TRY(db_open(path, path, &source));
	sqlite3_backup *backup = sqlite3_backup_init(into->handle, "main", source->handle, "main");
	if (backup)
		sqlite3_backup_step(backup, -1);
	if (!backup || sqlite3_backup_finish(backup) != SQLITE_OK)
		db_fail(into, sqlite3_errmsg(into->handle));
	return db_status(into);
}

static struct fp_error *build(const char *draft, const char *path, const struct index_options *options,
							  struct db **result)
{
	FP_AUTO(db_close) struct db *db = NULL;
	FP_AUTO_FREE char *name = fp_format("the index of %s in %s", path, *draft ? "the cache" : "a temporary file");
	bool is_index = db_is_database(path);
	FP_TRY(db_open_draft(draft, name, &db));
	if (is_index)
		FP_TRY(copy_index(path, db));
	FP_TRY(fill(db, path, is_index, options));
	*result = FP_MOVE(db);
	return NULL;
}

struct cached_file {
	char *path;
	int64_t used, size;
};

typedef FP_ARRAY(struct cached_file) cached_files;

static void list_cached(void *context, const char *path, const char *relative, const struct stat *status)
{
	if (!ends_with(relative, ".part")) {
		FP_PUSH((cached_files *)context,
				(struct cached_file){fp_strdup(path), status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000,
									 status->st_size});
		return;
	}
	// A draft that nobody holds was left by a killed process.
	FP_AUTO(close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
		unlink(path);
}

static int compare_use(const void *a, const void *b)
{
	return FP_COMPARE(((const struct cached_file *)b)->used, ((const struct cached_file *)a)->used);
}

static void trim_cache(const char *newest)
{
	const char *setting = getenv("FIELDPROF_CACHE_MB");
	double room = (setting ? strtod(setting, NULL) : DEFAULT_LIMIT_MB) * (1 << 20);
	FP_AUTO_FREE char *folder = cache_folder();
	FP_AUTO_FREE cached_files files = {0};
	// Only these are the cache's own: the store may be kept in the same folder.
	static const char *const parts[] = {"indexes", "symbols", "debuginfod"};
	for (size_t i = 0; i < FP_COUNT(parts); i++) {
		FP_AUTO_FREE char *part = fp_format("%s/%s", folder, parts[i]);
		fp_error_free(walk_folder(part, list_cached, &files, NULL));
	}
	FP_SORT(&files, compare_use);
	FP_EACH (file, &files) {
		room -= (double)file->size;
		if (room < 0 && strcmp(file->path, newest) != 0)
			unlink(file->path);
		free(file->path);
	}
}

struct fp_error *index_for_input(const char *path, const struct index_options *options, bool rebuild, struct db **db)
{
	if (db_is_database(path) && !offers_symbols(&options->symbols)) {
		FP_TRY(db_open(path, path, db));
		if (!store_may_help(*db))
			return NULL;
		db_close(db);
	}
	FP_AUTO_FREE char *cached = NULL;
	FP_TRY(cache_path(path, options, &cached));
	if (cached && !rebuild && (*db = open_if_current(cached, path)))
		return NULL;

	FP_AUTO(draft_deinit) struct draft draft = {0};
	struct file_stamp before = cached ? stamp_of_path(cached) : (struct file_stamp){0};
	if (cached)
		fp_error_free(draft_open(&draft, cached));
	if (!cached || !draft.path)
		return build("", path, options, db);
	// Another command may have made it while this one waited for the draft.
	if (strcmp(before.text, stamp_of_path(cached).text) != 0 && (*db = open_if_current(cached, path)))
		return NULL;
	FP_TRY(build(draft.path, path, options, db));
	db_close(db);
	FP_TRY(db_open(draft.path, path, db));
	FP_TRY(draft_commit(&draft));
	trim_cache(cached);
	return NULL;
}
