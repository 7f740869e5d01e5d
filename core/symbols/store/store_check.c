// A file under objects/ is named by its SHA-256, and one under by-crc/ by its CRC-32. A build ID says nothing of a
// file's bytes, so those under .build-id/ have their SHA-256 under checksums/, which earlier releases never look at.
#include "symbols/store/store_check.h"

#include "base/console.h"
#include "base/digest.h"
#include "base/io/files.h"
#include "symbols/elf/elf_file.h"

#include <fnmatch.h>
#include <unistd.h>
#include <zlib.h>

#define HEX_BYTE "[0-9a-f][0-9a-f]"
#define CHECKSUM_SUFFIX ".sha256"

// Returns the last `count` components of a path, or all of a shorter one.
static const char *tail_of(const char *path, int count)
{
	const char *tail = path + strlen(path);
	while (tail > path && (tail[-1] != '/' || --count))
		tail--;
	return tail;
}

static bool is_object(const char *path)
{
	return fnmatch("objects/" HEX_BYTE "/*", tail_of(path, 3), 0) == 0 && is_build_id(base_name(path)) &&
		   strlen(base_name(path)) == 2 * SHA256_DIGEST_SIZE - 2;
}

static bool is_named_by_crc(const char *path)
{
	return fnmatch("by-crc/" HEX_BYTE HEX_BYTE HEX_BYTE HEX_BYTE ".debug", tail_of(path, 2), 0) == 0;
}

char *store_checksum_path(const char *path)
{
	const char *tail = tail_of(path, 3);
	if (!starts_with(tail, ".build-id/"))
		return NULL;
	return fp_format("%.*schecksums/%s" CHECKSUM_SUFFIX, (int)(tail - path), path, tail_of(path, 2));
}

// Returns NULL if the file has none.
static char *read_checksums(const char *path)
{
	FP_AUTO_FREE char *checksum_path = store_checksum_path(path);
	FP_AUTO_FREE char *noted = NULL;
	size_t size = 0;
	if (checksum_path)
		fp_error_free(read_file(checksum_path, &noted, &size));
	return size ? FP_MOVE(noted) : NULL;
}

static bool has_checksum(const char *path)
{
	FP_AUTO_FREE char *noted = read_checksums(path);
	return noted || is_object(path) || is_named_by_crc(path);
}

enum stored_state store_state_of(const char *path, struct fp_bytes bytes)
{
	if (is_named_by_crc(path))
		return crc32_z(0, bytes.data, bytes.size) == strtoul(base_name(path), NULL, 16) ? STORED_SOUND : STORED_DAMAGED;
	FP_AUTO_FREE char *noted =
		is_object(path) ? fp_format("%.2s%s", tail_of(path, 2), base_name(path)) : read_checksums(path);
	if (!noted)
		return STORED_UNCHECKED;
	return strstr(noted, digest_of(bytes).hex) ? STORED_SOUND : STORED_DAMAGED;
}

struct fp_error *store_check_file(const char *path)
{
	FP_AUTO(mapping_deinit) struct mapping mapping = {0};
	if (!path || !has_checksum(path))
		return NULL;
	FP_TRY(blob_map(&(struct blob){.path = path}, &mapping));
	if (store_state_of(path, mapping.bytes) == STORED_DAMAGED)
		return fp_error_new("it is damaged: it does not match its checksum (`fieldprof store add` of the original "
							"repairs it)");
	return NULL;
}

bool store_file_fits_path(const char *path)
{
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	const char *name = base_name(path);
	FP_AUTO_FREE char *id = fp_format("%.2s%.*s", tail_of(path, 2), (int)strcspn(name, "."), name);
	fp_error_free(elf_file_open(&(struct blob){.path = path}, path, &file));
	return file && build_id_matches(id, file->facts.build_id);
}

static void list_below(const char *folder, int depth, path_list *paths)
{
	FP_AUTO(path_list_deinit) path_list entries = {0};
	list_folder(folder, &entries);
	FP_EACH (entry, &entries)
		if (depth > 1)
			list_below(*entry, depth - 1, paths);
		else
			FP_PUSH(paths, FP_MOVE(*entry));
}

void store_list_part(const char *store, const char *part, path_list *paths)
{
	FP_AUTO_FREE char *folder = fp_format("%s/%s", store, part);
	list_below(folder, text_equal(part, "by-crc") ? 1 : text_equal(part, "by-source") ? 3 : 2, paths);
}

bool is_store(const char *folder)
{
	static const char *const parts[] = {".build-id", "by-crc", "by-unit"};
	for (size_t i = 0; i < FP_COUNT(parts); i++) {
		FP_AUTO_FREE char *part = fp_format("%s/%s", folder, parts[i]);
		if (access(part, F_OK) == 0)
			return true;
	}
	return false;
}

static void add_fault(struct store_audit *audit, const char *store, const char *path, const char *what)
{
	FP_PUSH(&audit->faults, (struct store_fault){fp_intern(&audit->strings, path + strlen(store) + 1),
												 fp_intern(&audit->strings, what)});
}

static void audit_file(struct store_audit *audit, const char *store, const char *path)
{
	FP_AUTO(mapping_deinit) struct mapping mapping = {0};
	struct fp_error *error = blob_map(&(struct blob){.path = path}, &mapping);
	enum stored_state state = error ? STORED_DAMAGED : store_state_of(path, mapping.bytes);
	if (state == STORED_SOUND)
		audit->sound++;
	else if (state == STORED_DAMAGED)
		add_fault(audit, store, path, error ? fp_error_message(error) : "does not match its checksum");
	else if (store_file_fits_path(path))
		audit->unchecked++;
	else
		add_fault(audit, store, path, "is not the file that its path names");
	fp_error_free(error);
}

static void audit_absences(struct store_audit *audit, const char *store)
{
	FP_AUTO(path_list_deinit) path_list checksums = {0}, links = {0};
	store_list_part(store, "checksums", &checksums);
	FP_EACH (checksum, &checksums) {
		if (!ends_with(*checksum, CHECKSUM_SUFFIX))
			continue;
		const char *tail = tail_of(*checksum, 2);
		FP_AUTO_FREE char *path =
			fp_format("%s/.build-id/%.*s", store, (int)(strlen(tail) - strlen(CHECKSUM_SUFFIX)), tail);
		if (access(path, F_OK) != 0) {
			audit->files++;
			add_fault(audit, store, path, "is missing");
		}
	}
	store_list_part(store, "by-unit", &links);
	store_list_part(store, "by-source", &links);
	FP_EACH (link, &links)
		if (access(*link, F_OK) != 0)
			add_fault(audit, store, *link, "leads to a file that is missing");
}

void store_audit(const char *store, struct store_audit *audit)
{
	FP_AUTO(path_list_deinit) path_list files = {0};
	store_list_part(store, ".build-id", &files);
	store_list_part(store, "by-crc", &files);
	store_list_part(store, "objects", &files);
	FP_EACH (file, &files) {
		progress_show("checking", audit->files++, files.count);
		audit_file(audit, store, *file);
	}
	audit_absences(audit, store);
}

void store_audit_deinit(struct store_audit *audit)
{
	FP_ARRAY_FREE(&audit->faults);
	fp_strings_deinit(&audit->strings);
}
