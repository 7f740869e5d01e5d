// Copies binaries, debug files and sources into the store.
#include "symbols/store/store_add.h"

#include "base/console.h"
#include "base/io/cache_files.h"
#include "base/io/files.h"
#include "symbols/dwarf/dwarf_names.h"
#include "symbols/paths/scan_cache.h"
#include "symbols/store/store_check.h"
#include "symbols/store/store_put.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

struct adding {
	const char *store;
	struct sources *sources;
	struct store_tally *tally;
};

// Contents that several names lead to are kept once. `link` lies `depth` folders below the store.
static struct fp_error *put_shared(const char *store, struct fp_bytes bytes, const struct digest *key, const char *link,
								   int depth, enum put_outcome *outcome)
{
	FP_AUTO_FREE char *object = fp_format("%s/objects/%.2s/%s", store, key->hex, key->hex + 2);
	FP_AUTO_FREE char *target = fp_format("%.*s%s", 3 * depth, "../../../", object + strlen(store) + 1);
	FP_TRY(store_put_exact(object, bytes, outcome));
	FP_TRY(make_parents(link, STORE_FOLDER_MODE));
	// Adding again corrects a wrong source.
	char before[PATH_MAX] = "";
	if (readlink(link, before, sizeof(before) - 1) > 0 && strcmp(before, target) != 0)
		unlink(link);
	if (symlink(target, link) == 0)
		*outcome = FP_MAX(*outcome, PUT_ADDED);
	else if (errno != EEXIST)
		return fp_error_errno("cannot create %s", link);
	return NULL;
}

static struct fp_error *add_sources(const struct adding *adding, struct elf_file *file)
{
	FP_AUTO(symbolization_deinit) struct symbolization named = {0};
	FP_AUTO(fp_map_deinit) struct fp_map md5_by_path = {0};
	FP_AUTO(fp_map_deinit) struct fp_map seen = {0};
	if (elf_file_dwarf(file))
		dwarf_list_sources(file->dwarf, &named);
	FP_EACH (checksum, &named.checksums)
		*fp_map_at(&md5_by_path, (uintptr_t)checksum->path, 0) = fp_strings_id(&named.strings, checksum->md5);
	FP_EACH (frame, &named.frames) {
		if (!frame->file || (*fp_map_at(&seen, (uintptr_t)frame->file, 0))++)
			continue;
		const char *md5 = fp_strings_text(&named.strings, fp_map_get(&md5_by_path, (uintptr_t)frame->file, 0));
		const struct source_text *text =
			sources_find_with(adding->sources, frame->file, (struct source_hints){file->facts.build_id, md5});
		if (text && text->has_changed)
			console_say("left out %s: it has changed since %s was compiled", text->found_at, file->name);
		if (!text || text->has_changed)
			continue;
		FP_AUTO_FREE char *folder = store_source_folder(adding->store, frame->file);
		FP_AUTO_FREE char *link = fp_format("%s/%s", folder, file->facts.build_id);
		struct digest key = digest_of(text->bytes);
		enum put_outcome outcome = PUT_ALREADY_THERE;
		FP_TRY(put_shared(adding->store, text->bytes, &key, link, 3, &outcome));
		adding->tally->sources += outcome != PUT_ALREADY_THERE;
	}
	sources_forget(adding->sources);
	return NULL;
}

// As GDB expects: ID.debug has the DWARF, and ID is the binary. An unstripped binary is both.
static struct fp_error *add_build(const struct adding *adding, struct elf_file *file, enum put_outcome *outcome)
{
	unsigned content = file->facts.content;
	FP_AUTO_FREE char *folder = store_id_folder(adding->store, file->facts.build_id);
	FP_AUTO_FREE char *binary = fp_format("%s/%s", folder, file->facts.build_id + 2);
	FP_AUTO_FREE char *debug = fp_format("%s.debug", binary);
	if ((content & ELF_HAS_DWARF) || !(content & ELF_HAS_CODE))
		FP_TRY(store_put_build(debug, file, content & ELF_HAS_DWARF, outcome));
	if ((content & ELF_HAS_CODE) &&
		(!(store_content_at(debug) & ELF_HAS_CODE) || (!(content & ELF_HAS_DWARF) && access(binary, F_OK) == 0)))
		FP_TRY(store_put_build(binary, file, content & (ELF_HAS_CODE | ELF_HAS_SYMTAB), outcome));
	return (content & (ELF_HAS_DWARF | ELF_IS_SUPPLEMENT)) == ELF_HAS_DWARF ? add_sources(adding, file) : NULL;
}

static struct fp_error *add_file(const struct adding *adding, struct candidate *candidate, struct elf_file *file)
{
	enum put_outcome outcome = PUT_ALREADY_THERE;
	if (candidate->split_ids.count) {
		struct digest key = digest_of(file->mapping.bytes);
		FP_EACH (id, &candidate->split_ids) {
			FP_AUTO_FREE char *link = store_unit_path(adding->store, *id);
			FP_TRY(put_shared(adding->store, file->mapping.bytes, &key, link, 2, &outcome));
		}
	} else if (is_build_id(file->facts.build_id)) {
		FP_TRY(add_build(adding, file, &outcome));
	} else if (candidate_needs_crc(candidate)) {
		FP_AUTO_FREE char *path = store_crc_path(adding->store, candidate_crc(candidate));
		FP_TRY(store_put_exact(path, file->mapping.bytes, &outcome));
	} else {
		adding->tally->without_id++;
		return NULL;
	}
	++*(outcome == PUT_ALREADY_THERE ? &adding->tally->already_there : &adding->tally->added);
	return NULL;
}

static struct fp_error *add_path(const struct adding *adding, const char *path)
{
	FP_AUTO(scan_deinit) struct scan scan = {0};
	FP_AUTO(catalog_deinit) struct catalog catalog = {0};
	FP_TRY(scan_cache_load(path, &scan));
	scan_fill_catalog(&scan, SCAN_ELF | SCAN_DAMAGE, &catalog);
	FP_EACH (damaged, &catalog.damaged)
		console_say("%s: %s", (*damaged)->name, (*damaged)->damage);
	adding->tally->damaged += catalog.damaged.count;
	FP_EACH (candidate, &catalog.all) {
		FP_AUTO(elf_file_close) struct elf_file *file = NULL;
		progress_show("storing", (uint64_t)(candidate - catalog.all.items), catalog.all.count);
		// The path may be another store, whose damage must not get a new checksum here.
		struct fp_error *damage = store_check_file((*candidate)->blob.path);
		if (!damage)
			damage = candidate_open(*candidate, &file);
		if (damage) {
			console_say("%s: %s", (*candidate)->name, fp_error_message(damage));
			adding->tally->damaged++;
			fp_error_free(damage);
		} else {
			FP_TRY(add_file(adding, *candidate, file));
		}
	}
	return NULL;
}

struct fp_error *store_add(const char *store, const struct symbol_options *user_files,
						   const struct source_options *source_options, struct store_tally *tally)
{
	FP_AUTO(sources_destroy) struct sources *sources = sources_create(source_options, user_files);
	struct adding adding = {store, sources, tally};
	FP_EACH (path, &user_files->symbols)
		FP_TRY(add_path(&adding, *path));
	cache_trim(NULL);
	// This comes last, so that a damaged file is repaired first where that is possible.
	struct fp_error *error = store_put_missing_checksums(store);
	if (error)
		console_say("warning: some older files of the store still have no checksum: %s", fp_error_message(error));
	fp_error_free(error);
	return NULL;
}
