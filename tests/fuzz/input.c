// A libFuzzer target for all that an input passes through: archives, the manifest, every importer, symbols, the
// unwinder, the index, and the analyses that read it back. ELF files in a bundle reach the unwind tables and DWARF.
#include "analysis/top.h"
#include "analysis/trust.h"
#include "base/files.h"
#include "base/threads.h"
#include "index/import.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct fp_error *import_and_report(const char *path)
{
	static const struct index_options options;
	FP_AUTO(db_close) struct db *db = NULL;
	FP_AUTO(writer_destroy) struct writer *writer = NULL;
	FP_AUTO(profile_deinit) struct profile profile = {0};
	FP_AUTO(selection_deinit) struct selection selection = {0};
	FP_AUTO(trust_deinit) struct trust trust = {0};
	FP_AUTO_FREE top_rows rows = {0};
	bool was_there, is_fatal;
	FP_TRY(db_open_draft("", "the index", &db));
	FP_TRY(writer_create(db, &options, &writer));
	FP_TRY(writer_import(writer, path, &was_there, &is_fatal));
	FP_TRY(profile_load(db, (struct naming_options){0}, &profile));
	FP_TRY(selection_make(&profile, &(struct filter){0}, &selection));
	trust_assess(&selection, &trust);
	top_compute(&selection, FUNCTION_KEYS, false, &rows);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FP_AUTO(close_fd) int fd = memfd_create("input", 0);
	FP_AUTO_FREE char *path = fp_format("/proc/self/fd/%d", fd);
	text_init();
	jobs_set(1);
	fp_error_free(write_all(fd, data, size));
	fp_error_free(import_and_report(path));
	return 0;
}
