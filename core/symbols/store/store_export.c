// Writes the store's files for a list of builds into one archive.
#include "symbols/store/store_export.h"

#include "base/io/atomic_file.h"
#include "base/io/files.h"
#include "symbols/dwarf/dwarf_names.h"
#include "symbols/dwarf/dwarf_split.h"
#include "symbols/store/store_check.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

struct exporting {
	const char *store;
	struct archive *archive;
	struct fp_strings written;
	struct export_outcome *outcome;
};

static struct fp_error *archive_error(struct archive *archive)
{
	const char *message = archive_error_string(archive);
	return fp_error_new("%s", archive_errno(archive) > 0 ? strerror(archive_errno(archive)) : message ? message : "?");
}

// A file that is absent, or was written before, is left out.
static struct fp_error *write_file(struct exporting *exporting, const char *path, const char *name, bool *is_written)
{
	FP_AUTO(mapping_deinit) struct mapping mapping = {0};
	*is_written = access(path, F_OK) == 0 && !fp_strings_find(&exporting->written, name);
	if (!*is_written)
		return NULL;
	FP_AUTO_FREE char *real = realpath(path, NULL);
	FP_TRY(fp_error_wrap(store_check_file(real), "%s", real));
	FP_TRY(blob_map(&(struct blob){.path = path}, &mapping));
	fp_strings_id(&exporting->written, name);
	exporting->outcome->files++;
	struct archive_entry *entry = archive_entry_new();
	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (int64_t)mapping.bytes.size);
	int status = archive_write_header(exporting->archive, entry);
	archive_entry_free(entry);
	for (struct fp_cursor rest = fp_cursor_over(mapping.bytes, false); status >= ARCHIVE_WARN && rest.left;) {
		struct fp_bytes piece = fp_read_bytes(&rest, FP_MIN(rest.left, 1U << 20));
		status = archive_write_data(exporting->archive, piece.data, piece.size) < 0 ? ARCHIVE_FATAL : ARCHIVE_OK;
	}
	return status >= ARCHIVE_WARN ? NULL : archive_error(exporting->archive);
}

static struct fp_error *write_split_files(struct exporting *exporting, Dwarf *dwarf)
{
	Dwarf_Die top;
	bool is_written;
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;) {
		FP_AUTO_FREE char *link =
			top.cu && skeleton_id(&top) ? store_unit_path(exporting->store, skeleton_id(&top)) : NULL;
		FP_AUTO_FREE char *object = link ? realpath(link, NULL) : NULL;
		FP_AUTO_FREE char *name = object ? fp_format("split/%s.dwo", base_name(object)) : NULL;
		if (name)
			FP_TRY(write_file(exporting, object, name, &is_written));
	}
	return NULL;
}

static struct fp_error *write_sources(struct exporting *exporting, const struct elf_file *file)
{
	FP_AUTO(symbolization_deinit) struct symbolization named = {0};
	bool is_written;
	dwarf_list_sources(file->dwarf, &named);
	FP_EACH (frame, &named.frames) {
		if (!frame->file)
			continue;
		FP_AUTO_FREE char *folder = store_source_folder(exporting->store, frame->file);
		FP_AUTO_FREE char *path = fp_format("%s/%s", folder, file->facts.build_id);
		// Only a relative path can have "..", and only at its start.
		const char *inside = frame->file + (*frame->file == '/');
		while (starts_with(inside, "../"))
			inside += strlen("../");
		FP_AUTO_FREE char *name = fp_format("sources/%s/%s", file->facts.build_id, inside);
		FP_TRY(write_file(exporting, path, name, &is_written));
	}
	return NULL;
}

// Writes an ELF file with all the files that it refers to.
static struct fp_error *write_elf(struct exporting *exporting, const char *path)
{
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	FP_AUTO(path_list_deinit) path_list supplements = {0};
	FP_AUTO_FREE char *supplement_path = NULL;
	FP_AUTO_FREE char *supplement_id = NULL;
	bool is_written;
	FP_TRY(write_file(exporting, path, path + strlen(exporting->store) + 1, &is_written));
	if (!is_written)
		return NULL;
	FP_TRY(fp_error_wrap(elf_file_open(&(struct blob){.path = path}, path, &file), "%s", path));
	if (elf_file_supplement(file, &supplement_path, &supplement_id))
		store_find_id(exporting->store, supplement_id, &supplements);
	FP_EACH (supplement, &supplements)
		FP_TRY(write_elf(exporting, *supplement));
	if (!(file->facts.content & ELF_HAS_DWARF) || !elf_file_dwarf(file))
		return NULL;
	FP_TRY(write_split_files(exporting, file->dwarf));
	return file->facts.build_id ? write_sources(exporting, file) : NULL;
}

static struct fp_error *answer(struct exporting *exporting, struct fp_cursor line, size_t number)
{
	FP_AUTO(path_list_deinit) path_list paths = {0};
	FP_AUTO_FREE char *whole = fp_bytes_dup(fp_rest(&line));
	FP_AUTO_FREE char *key = fp_bytes_dup(fp_read_token(&line));
	if (!*key || *key == '#')
		return NULL;
	if (starts_with(key, "crc:") && is_build_id(key + 4))
		FP_PUSH(&paths, store_crc_path(exporting->store, (uint32_t)strtoul(key + 4, NULL, 16)));
	else if (is_build_id(key))
		store_find_id(exporting->store, key, &paths);
	else
		return fp_error_new(
			"line %zu of the list starts with no build ID; `fieldprof symbols --missing` writes such a list", number);
	if (paths.count && access(paths.items[0], F_OK) == 0)
		exporting->outcome->found++;
	else
		FP_PUSH(&exporting->outcome->missing, fp_intern(&exporting->outcome->strings, whole));
	FP_EACH (path, &paths)
		FP_TRY(write_elf(exporting, *path));
	return NULL;
}

static struct fp_error *write_archive(struct exporting *exporting, struct fp_bytes wanted, const char *output, int fd)
{
	struct archive *archive = exporting->archive;
	archive_write_set_format_gnutar(archive);
	archive_write_set_bytes_in_last_block(archive, 1);
	archive_write_add_filter(archive, ends_with(output, ".zst")   ? ARCHIVE_FILTER_ZSTD
									  : ends_with(output, ".xz")  ? ARCHIVE_FILTER_XZ
									  : ends_with(output, ".tar") ? ARCHIVE_FILTER_NONE
																  : ARCHIVE_FILTER_GZIP);
	if (archive_write_open_fd(archive, fd) != ARCHIVE_OK)
		return archive_error(archive);
	size_t number = 0;
	for (struct fp_cursor lines = fp_cursor_over(wanted, false), line; fp_read_line(&lines, &line);)
		FP_TRY(answer(exporting, line, ++number));
	return archive_write_close(archive) == ARCHIVE_OK ? NULL : archive_error(archive);
}

struct fp_error *store_export(const char *store, struct fp_bytes wanted, const char *output,
							  struct export_outcome *outcome)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	struct stat status;
	if (stat(output, &status) == 0 && !S_ISREG(status.st_mode))
		return fp_error_new("%s: not a regular file", output);
	FP_TRY(atomic_file_open(&atomic, output));
	struct exporting exporting = {.store = store, .archive = archive_write_new(), .outcome = outcome};
	struct fp_error *error = write_archive(&exporting, wanted, output, atomic.fd);
	archive_write_free(exporting.archive);
	fp_strings_deinit(&exporting.written);
	FP_TRY(fp_error_wrap(error, "%s was not written", output));
	return outcome->found ? atomic_file_commit(&atomic) : NULL;
}

void export_outcome_deinit(struct export_outcome *outcome)
{
	FP_ARRAY_FREE(&outcome->missing);
	fp_strings_deinit(&outcome->strings);
}
