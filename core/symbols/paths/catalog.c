// Indexes candidate files by build ID, name, path, CRC and split unit.
#include "symbols/paths/catalog.h"

#include "base/io/checksum.h"
#include "base/io/files.h"
#include "base/text.h"
#include "symbols/elf/kallsyms.h"
#include "symbols/paths/archive_cache.h"

#include <unistd.h>
#include <zlib.h>

// The shortest build ID in use is 8 bytes; keying on that much finds cut and padded ones too.
#define ID_KEY_DIGITS 16

enum key_kind { KEY_ID, KEY_NAME, KEY_PATH, KEY_TEXT, KEY_CRC, KEY_UNIT };

struct candidate *candidate_create_plain(const char *name, const char *relative_path, const struct blob *blob,
										 int64_t mtime, enum origin origin)
{
	struct candidate *candidate = FP_NEW(struct candidate);
	*candidate = (struct candidate){.name = fp_strdup(name),
									.relative_path = fp_strdup(relative_path),
									.blob = *blob,
									.mtime = mtime,
									.origin = origin};
	candidate->blob.path = fp_strdup(blob->path);
	return candidate;
}

struct candidate *candidate_create(const char *name, const char *relative_path, const struct blob *blob, int64_t mtime,
								   enum origin origin)
{
	struct candidate *candidate = candidate_create_plain(name, relative_path, blob, mtime, origin);
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	struct fp_error *error = elf_file_open(blob, name, &file);
	if (error)
		candidate->damage = fp_strdup(fp_error_message(error));
	else
		elf_facts_copy(&candidate->facts, &file->facts);
	if (candidate->facts.content & ELF_HAS_SPLIT_UNITS)
		split_file_ids(file, &candidate->split_ids);
	fp_error_free(error);
	return candidate;
}

void candidate_destroy(struct candidate *candidate)
{
	elf_facts_deinit(&candidate->facts);
	free((char *)candidate->blob.path);
	free(candidate->name);
	free(candidate->relative_path);
	free(candidate->damage);
	FP_ARRAY_FREE(&candidate->split_ids);
	free(candidate);
}

static bool is_as_listed(const struct candidate *candidate, const struct blob *blob)
{
	uint64_t checksum;
	struct fp_error *error = checksum_of_blob(blob, &checksum);
	bool is_read = !error;
	fp_error_free(error);
	return is_read && checksum == candidate->checksum;
}

struct fp_error *candidate_fetch(const struct candidate *candidate, struct blob *blob)
{
	struct cached_archive *cached = candidate->cached;
	*blob = candidate->blob;
	if (!cached)
		return NULL;
	if (cached->fd < 0)
		FP_TRY(archive_cache_open(cached->archive, false, &cached->fd));
	blob->fd = cached->fd;
	if (is_as_listed(candidate, blob))
		return NULL;
	if (cached->is_fresh)
		return fp_error_new("%s changed while it was being read", cached->archive);
	cached->is_fresh = true;
	close_fd(&cached->fd);
	FP_TRY(archive_cache_open(cached->archive, true, &cached->fd));
	return candidate_fetch(candidate, blob);
}

struct fp_error *candidate_open(const struct candidate *candidate, struct elf_file **file)
{
	struct blob blob;
	FP_TRY(candidate_fetch(candidate, &blob));
	return elf_file_open(&blob, candidate->name, file);
}

bool candidate_needs_crc(const struct candidate *candidate)
{
	unsigned content = candidate->facts.content;
	return !candidate->facts.build_id && (content & (ELF_HAS_DWARF | ELF_HAS_SYMTAB)) && !(content & ELF_IS_OBJECT);
}

uint32_t candidate_crc(struct candidate *candidate)
{
	if (!candidate->has_crc) {
		FP_AUTO(elf_file_close) struct elf_file *file = NULL;
		fp_error_free(candidate_open(candidate, &file));
		candidate->crc = file ? (uint32_t)crc32_z(0, file->mapping.bytes.data, file->mapping.bytes.size) : 0;
		candidate->has_crc = true;
	}
	return candidate->crc;
}

static char *id_key(const char *build_id)
{
	return fp_strndup(build_id, ID_KEY_DIGITS);
}

static char *name_key(const char *name)
{
	static const char *const suffixes[] = {".debug", ".dbg", ".unstripped"};
	name = base_name(name);
	size_t length = strlen(name);
	for (size_t i = 0; i < FP_COUNT(suffixes); i++)
		if (ends_with(name, suffixes[i]))
			length -= strlen(suffixes[i]);
	char *key = fp_strndup(name, length);
	if (ends_with(key, ".ko")) {
		FP_AUTO_FREE char *module = kernel_module_name(key);
		free(key);
		key = fp_format("%s.ko", module);
	}
	return key;
}

// The vDSO has no file name of its own, and each kernel calls its vmlinux something else.
static char *key_of_candidate(const struct candidate *candidate)
{
	const char *soname = candidate->facts.soname;
	if (soname && (starts_with(soname, "linux-vdso") || starts_with(soname, "linux-gate")))
		return fp_strdup("[vdso]");
	return starts_with(base_name(candidate->relative_path), "vmlinux") ? fp_strdup("vmlinux")
																	   : name_key(candidate->relative_path);
}

static uint32_t link_key(struct catalog *catalog, char *key, enum key_kind kind)
{
	uint32_t *last = fp_map_at(&catalog->last_by_key, fp_strings_id(&catalog->keys, key), kind), previous = *last;
	*last = (uint32_t)catalog->all.count;
	free(key);
	return previous;
}

void catalog_add(struct catalog *catalog, struct candidate *candidate)
{
	FP_PUSH(&catalog->all, candidate);
	if (candidate->facts.build_id)
		candidate->next_with_id = link_key(catalog, id_key(candidate->facts.build_id), KEY_ID);
	candidate->next_with_name = link_key(catalog, key_of_candidate(candidate), KEY_NAME);
	if (catalog->most_found)
		candidate->next_with_path = link_key(catalog, fp_strdup(candidate->relative_path), KEY_PATH);
	if (candidate->has_crc)
		*fp_map_at(&catalog->last_by_key, candidate->crc, KEY_CRC) = (uint32_t)catalog->all.count;
	FP_EACH (id, &candidate->split_ids)
		*fp_map_at(&catalog->last_by_key, *id, KEY_UNIT) = (uint32_t)catalog->all.count;
}

void catalog_add_text(struct catalog *catalog, struct candidate *candidate)
{
	// A debuginfod cache spells a source's path with '#'.
	char *name = (char *)base_name(candidate->relative_path);
	if (starts_with(name, "source"))
		while ((name = strchr(name, '#')))
			*name = '/';
	FP_PUSH(&catalog->all, candidate);
	candidate->next_with_name = link_key(catalog, fp_strdup(base_name(candidate->relative_path)), KEY_TEXT);
}

struct cached_archive *catalog_add_archive(struct catalog *catalog, const char *archive)
{
	struct cached_archive *cached = FP_NEW(struct cached_archive);
	*cached = (struct cached_archive){fp_strdup(archive), -1};
	return *FP_PUSH(&catalog->cached_archives, cached);
}

static void find_key(const struct catalog *catalog, char *key, enum key_kind kind, candidate_list *found)
{
	size_t first = found->count;
	for (uint32_t at = fp_map_get(&catalog->last_by_key, fp_strings_find(&catalog->keys, key), kind);
		 at && (!catalog->most_found || found->count - first < catalog->most_found);) {
		struct candidate *candidate = *FP_PUSH(found, catalog->all.items[at - 1]);
		at = kind == KEY_ID     ? candidate->next_with_id
			 : kind == KEY_PATH ? candidate->next_with_path
								: candidate->next_with_name;
	}
	for (size_t low = first, high = found->count; low + 1 < high; low++, high--) {
		struct candidate *swapped = found->items[low];
		found->items[low] = found->items[high - 1];
		found->items[high - 1] = swapped;
	}
	free(key);
}

void catalog_find_id(const struct catalog *catalog, const char *build_id, candidate_list *found)
{
	if (build_id)
		find_key(catalog, id_key(build_id), KEY_ID, found);
}

void catalog_find_name(const struct catalog *catalog, const char *name, candidate_list *found)
{
	if (name)
		find_key(catalog, name_key(name), KEY_NAME, found);
}

void catalog_find_path(const struct catalog *catalog, const char *relative_path, candidate_list *found)
{
	find_key(catalog, fp_strdup(relative_path), KEY_PATH, found);
}

void catalog_find_text(const struct catalog *catalog, const char *path, candidate_list *found)
{
	find_key(catalog, fp_strdup(base_name(path)), KEY_TEXT, found);
}

static void find_number(const struct catalog *catalog, uint64_t number, enum key_kind kind, candidate_list *found)
{
	uint32_t at = fp_map_get(&catalog->last_by_key, number, kind);
	if (at)
		FP_PUSH(found, catalog->all.items[at - 1]);
}

void catalog_find_crc(const struct catalog *catalog, uint32_t crc, candidate_list *found)
{
	find_number(catalog, crc, KEY_CRC, found);
}

void catalog_find_unit(const struct catalog *catalog, uint64_t unit_id, candidate_list *found)
{
	find_number(catalog, unit_id, KEY_UNIT, found);
}

void catalog_deinit(struct catalog *catalog)
{
	FP_EACH (candidate, &catalog->all)
		candidate_destroy(*candidate);
	FP_EACH (candidate, &catalog->damaged)
		candidate_destroy(*candidate);
	FP_EACH (cached, &catalog->cached_archives) {
		close_fd(&(*cached)->fd);
		free((*cached)->archive);
		free(*cached);
	}
	FP_ARRAY_FREE(&catalog->all);
	FP_ARRAY_FREE(&catalog->damaged);
	FP_ARRAY_FREE(&catalog->cached_archives);
	fp_strings_deinit(&catalog->keys);
	fp_map_deinit(&catalog->last_by_key);
}
