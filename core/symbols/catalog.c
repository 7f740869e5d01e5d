#include "symbols/catalog.h"

#include "base/console.h"
#include "base/files.h"
#include "base/text.h"
#include "symbols/kallsyms.h"

#include <unistd.h>
#include <zlib.h>

// The shortest build ID in use is 8 bytes; keying on that much finds cut and padded ones too.
#define ID_KEY_DIGITS 16

enum key_kind { KEY_ID, KEY_NAME };

struct candidate *candidate_create(const char *name, const char *place, const struct blob *blob, int64_t mtime,
								   enum origin origin)
{
	struct candidate *candidate = FP_NEW(struct candidate);
	*candidate = (struct candidate){
		.name = fp_strdup(name), .place = fp_strdup(place), .blob = *blob, .mtime = mtime, .origin = origin};
	candidate->blob.path = fp_strdup(blob->path);
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	struct fp_error *error = elf_file_open(blob, name, &file);
	if (error)
		candidate->fault = fp_strdup(fp_error_message(error));
	else
		elf_facts_copy(&candidate->facts, &file->facts);
	fp_error_free(error);
	return candidate;
}

void candidate_destroy(struct candidate *candidate)
{
	elf_facts_deinit(&candidate->facts);
	free((char *)candidate->blob.path);
	free(candidate->name);
	free(candidate->place);
	free(candidate->fault);
	free(candidate);
}

uint32_t candidate_crc(struct candidate *candidate)
{
	if (!candidate->has_crc) {
		FP_AUTO(mapping_deinit) struct mapping mapping;
		fp_error_free(blob_map(&candidate->blob, &mapping));
		candidate->crc = (uint32_t)crc32_z(0, mapping.bytes.data, mapping.bytes.size);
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
	return starts_with(base_name(candidate->place), "vmlinux") ? fp_strdup("vmlinux") : name_key(candidate->place);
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
}

static void find_key(const struct catalog *catalog, char *key, enum key_kind kind, candidate_list *found)
{
	size_t first = found->count;
	for (uint32_t at = fp_map_get(&catalog->last_by_key, fp_strings_find(&catalog->keys, key), kind); at;) {
		struct candidate *candidate = *FP_PUSH(found, catalog->all.items[at - 1]);
		at = kind == KEY_ID ? candidate->next_with_id : candidate->next_with_name;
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

struct scan {
	struct catalog *catalog;
	struct sha256_ctx stamp;
};

static void scan_file(void *context, const char *path, const char *relative, const struct stat *status)
{
	struct scan *scan = context;
	struct blob blob = {.path = path, .size = (uint64_t)status->st_size};
	uint8_t magic[SELFMAG];
	size_t got;
	progress_show("looking for symbols", 0, 0);
	fp_error_free(blob_read(&blob, 0, magic, sizeof(magic), &got));
	if (!fp_bytes_start_with((struct fp_bytes){magic, got}, ELFMAG))
		return;
	digest_field(&scan->stamp, "%s %s", stamp_of_status(status).text, relative);
	catalog_add(scan->catalog, candidate_create(path, relative, &blob, status->st_mtime, ORIGIN_OFFERED));
}

struct fp_error *catalog_add_path(struct catalog *catalog, const char *path, struct digest *stamp)
{
	struct scan scan = {.catalog = catalog};
	struct stat status;
	sha256_init(&scan.stamp);
	if (stat(path, &status) != 0 || access(path, R_OK) != 0)
		return fp_error_errno("%s", path);
	size_t count_before = catalog->all.count;
	if (S_ISDIR(status.st_mode))
		FP_TRY(walk_folder(path, scan_file, &scan, NULL));
	else
		scan_file(&scan, path, path, &status);
	if (!S_ISDIR(status.st_mode) && catalog->all.count == count_before)
		return fp_error_new("%s: neither an ELF file nor a folder", path);
	*stamp = digest_finish(&scan.stamp);
	return NULL;
}

void catalog_deinit(struct catalog *catalog)
{
	FP_EACH (candidate, &catalog->all)
		candidate_destroy(*candidate);
	FP_ARRAY_FREE(&catalog->all);
	fp_strings_deinit(&catalog->keys);
	fp_map_deinit(&catalog->last_by_key);
}
