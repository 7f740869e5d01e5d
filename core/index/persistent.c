// Copies a persistent index, adds inputs to the copy, and replaces the original.
#include "index/persistent.h"

#include "base/console.h"
#include "base/io/atomic_file.h"
#include "index/bundles.h"
#include "index/db/index_file.h"
#include "index/import.h"
#include "index/resolve/resolve.h"
#include "index/unwind_again.h"

#include <sys/stat.h>
#include <unistd.h>

static struct fp_error *add_input(struct writer *writer, const char *input, struct import_outcome *outcome)
{
	bool was_there = false, is_fatal = false;
	struct fp_error *error = db_is_database(input)
								 ? fp_error_new("%s: already an index; import the bundles that it was made from", input)
								 : writer_import(writer, input, &was_there, &is_fatal);
	if (is_fatal)
		return error;
	if (error)
		FP_PUSH(&outcome->failures, error);
	else if (was_there)
		outcome->already_there++;
	else
		outcome->added++;
	return NULL;
}

static struct fp_error *fill_index(const struct atomic_file *atomic, const char *name, bool exists,
								   const string_list *inputs, const struct index_options *options,
								   struct import_outcome *outcome)
{
	FP_AUTO(db_close) struct db *db = NULL;
	FP_AUTO(writer_destroy) struct writer *writer = NULL;
	FP_TRY(db_create(atomic->path, name, SAMPLES_AS_ROWS, &db));
	if (exists)
		FP_TRY(db_copy(db, name));
	FP_TRY(writer_create(db, options, &writer));
	writer->is_persistent = true;
	for (size_t i = 0; i < inputs->count; i++) {
		if (inputs->count > 1)
			progress_show("importing", i, inputs->count);
		FP_TRY(add_input(writer, inputs->items[i], outcome));
	}
	FP_TRY(writer_resolve_late(writer));
	FP_TRY(writer_unwind_again(writer, name, inputs));
	bundles_keep_best_copies(db);
	FOR_EACH_ROW (
		row, db,
		"SELECT path, what, fix FROM loss JOIN bundle ON bundle.id = bundle_id WHERE kind = 'stale-stacks' AND path || what || fix NOTNULL")
		console_say("warning: %s: %s; fix: %s", row_text(row, 0), row_text(row, 1), row_text(row, 2));
	index_checksums_write(db, atomic->fd);
	return db_status(db);
}

struct fp_error *persistent_import(const char *path, const string_list *inputs, const struct index_options *options,
								   struct import_outcome *outcome)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	struct stat status;
	warn_of_damaged_symbol_files(&options->symbols);
	FP_TRY(atomic_file_open(&atomic, path));
	bool exists = stat(path, &status) == 0 && (status.st_size || !S_ISREG(status.st_mode));
	if (exists && !db_is_database(path))
		return fp_error_new("%s: exists and is no fieldprof index; it was left as it is", path);
	if (!exists && !inputs->count)
		return fp_error_new("%s: no such index, and no input to make it from", path);
	FP_TRY(fill_index(&atomic, path, exists, inputs, options, outcome));
	if (!exists && !outcome->added)
		return NULL;
	if (fsync(atomic.fd) != 0)
		return fp_error_errno("cannot write %s", path);
	return atomic_file_commit(&atomic);
}

void import_outcome_deinit(struct import_outcome *outcome)
{
	FP_EACH (failure, &outcome->failures)
		fp_error_free(*failure);
	FP_ARRAY_FREE(&outcome->failures);
}
