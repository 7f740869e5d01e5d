// Builds, validates and reuses cached indexes.
#include "index/cache.h"

#include "base/io/atomic_file.h"
#include "base/io/cache_files.h"
#include "base/io/files.h"
#include "base/version.h"
#include "bundle/identity.h"
#include "index/db/index_file.h"
#include "index/import.h"
#include "index/plugins/importers.h"
#include "index/resolve/resolve.h"
#include "index/unwind_again.h"
#include "symbols/store/store.h"

#include <unistd.h>

// What an index is to be made from, and how.
struct request {
	const char *path;
	const struct index_options *options;
	bool is_index;       // the input is an index, of which a copy is wanted
	bool resolves_again; // that copy is to take the symbols that are available now
	enum sample_storage storage;
};

static bool has_symbol_options(const struct symbol_options *options)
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

static struct fp_error *cache_key(const struct request *request, struct digest *key)
{
	const char *path = request->path;
	const struct index_options *options = request->options;
	struct sha256_ctx state;
	struct digest input;
	FP_TRY(container_signature(path, &input));
	FP_AUTO_FREE char *whole_path = realpath(path, NULL);
	sha256_init(&state);
	digest_field(&state, "%s %s", signature_of_path("/proc/self/exe").text, input.hex);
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
	digest_field(&state, "%d %d", request->resolves_again, request->storage);
	FP_EACH (option, &options->for_importers)
		digest_field(&state, "%s=%s", option->key, option->value);
	for (size_t i = 0; i < importer_count(); i++)
		if (importer_file(i))
			digest_field(&state, "plugin %s", signature_of_path(importer_file(i)).text);
	*key = digest_finish(&state);
	return NULL;
}

// Returns where the input's index is cached; NULL if it cannot be.
static struct fp_error *cache_path(const struct request *request, char **cached)
{
	const char *path = request->path;
	struct stat status;
	struct digest key;
	*cached = NULL;
	bool is_stream =
		strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
	if (is_stream)
		return NULL;
	FP_TRY(cache_key(request, &key));
	*cached = cache_entry_path("indexes", key.hex, ".db");
	return NULL;
}

static struct db *open_if_current(const char *cached, const char *name)
{
	FP_AUTO(db_close) struct db *db = NULL;
	struct mapping mapping;
	if (cache_map(cached, &mapping))
		fp_error_free(db_open_cached(mapping, name, &db));
	if (!db)
		return NULL;
	FOR_EACH_ROW (
		row, db,
		"SELECT kind, root, path, signature FROM cache_dependency WHERE path NOTNULL AND (kind IN (0, 2) OR root NOTNULL)") {
		FP_AUTO_FREE char *now = dependency_signature(&(struct cache_dependency){
			(enum dependency_kind)row_int(row, 0), row_text(row, 1), row_text(row, 2), NULL});
		if (!text_equal(now, row_text(row, 3)))
			return NULL;
	}
	return db->failure ? NULL : FP_MOVE(db);
}

static struct fp_error *fill(struct db *db, const struct request *request)
{
	FP_AUTO(writer_destroy) struct writer *writer = NULL;
	bool was_there, is_fatal;
	FP_TRY(writer_create(db, request->options, &writer));
	if (!request->is_index)
		FP_TRY(writer_import(writer, request->path, &was_there, &is_fatal));
	if (request->resolves_again) {
		FP_TRY(writer_resolve_late(writer));
		FP_TRY(writer_unwind_again(writer, request->path, NULL));
	}
	db_run(db, "BEGIN");
	// An index from elsewhere must not choose which host files are checked.
	db_run(db, "DELETE FROM cache_dependency");
	FP_EACH (dependency, &writer->paths->dependencies)
		if (dependency->kind != DEPENDS_ON_TREE || writer->paths->wants_more)
			db_run(db, "INSERT INTO cache_dependency VALUES (?, ?, ?, ?)", db_int(dependency->kind),
				   db_text(dependency->root), db_text(dependency->path), db_text(dependency->signature));
	db_run(db, "COMMIT");
	return db_status(db);
}

// Builds the index in an empty file, or in a temporary one if `file` is "". Leaves `db` open on failure too.
static struct fp_error *build(const char *file, const struct request *request, struct db **db)
{
	FP_AUTO_FREE char *name =
		fp_format("the index of %s in %s", request->path, *file ? "the cache" : "a temporary file");
	FP_TRY(db_create(file, name, request->storage, db));
	if (request->is_index)
		FP_TRY(db_copy(*db, request->path));
	return fill(*db, request);
}

static struct fp_error *keep(struct atomic_file *atomic, const char *name, struct db **db)
{
	struct mapping mapping;
	FP_TRY(blob_map(&(struct blob){.path = atomic->path}, &mapping));
	FP_TRY(db_open_cached(mapping, name, db));
	FP_TRY(cache_seal(atomic->fd));
	return atomic_file_commit(atomic);
}

// Leaves `db` NULL where the cache cannot be written.
static struct fp_error *build_cached(const char *cached, const struct request *request, struct db **db)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	struct file_signature before = signature_of_path(cached);
	fp_error_free(atomic_file_open(&atomic, cached));
	// Another command may have built the index while this one waited for the lock.
	if (!atomic.path ||
		(strcmp(before.text, signature_of_path(cached).text) != 0 && (*db = open_if_current(cached, request->path))))
		return NULL;
	struct fp_error *error = build(atomic.path, request, db);
	bool is_the_inputs_fault = error && *db && !(*db)->has_failed;
	db_close(db);
	if (is_the_inputs_fault)
		return error;
	fp_error_free(error ? error : keep(&atomic, request->path, db));
	cache_trim(cached);
	return NULL;
}

struct fp_error *index_for_input(const char *path, const struct index_options *options, bool rebuild, struct db **db)
{
	struct request request = {path, options, .is_index = db_is_database(path)};
	request.storage = request.is_index || options->needs_sample_rows ? SAMPLES_AS_ROWS : SAMPLES_PACKED;
	if (!rebuild)
		warn_of_damaged_symbol_files(&options->symbols);
	if (request.is_index) {
		FP_TRY(db_open(path, path, db));
		request.resolves_again = has_symbol_options(&options->symbols) || store_may_help(*db);
		if (!request.resolves_again && (*db)->format == INDEX_FORMAT)
			return NULL;
		db_close(db);
	}
	FP_AUTO_FREE char *cached = NULL;
	FP_TRY(cache_path(&request, &cached));
	if (cached && !rebuild && (*db = open_if_current(cached, path)))
		return NULL;
	if (cached)
		FP_TRY(build_cached(cached, &request, db));
	return *db ? NULL : build("", &request, db);
}
