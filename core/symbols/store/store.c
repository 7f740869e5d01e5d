// Computes the paths of the store's files.
#include "symbols/store/store.h"

#include "base/digest.h"
#include "base/io/files.h"
#include "symbols/elf/elf_file.h"

#include <dirent.h>

void path_list_deinit(path_list *paths)
{
	FP_EACH (path, paths)
		free(*path);
	FP_ARRAY_FREE(paths);
}

char *store_folder(void)
{
	const char *named = getenv("FIELDPROF_STORE");
	FP_AUTO_FREE char *folder = named && *named ? fp_strdup(named) : xdg_folder("XDG_DATA_HOME", ".local/share");
	char *whole = folder ? realpath(folder, NULL) : NULL;
	return whole ? whole : FP_MOVE(folder);
}

bool is_build_id(const char *text)
{
	size_t length = text ? strlen(text) : 0;
	return length >= 4 && length <= 128 && strspn(text, "0123456789abcdef") == length;
}

char *store_id_folder(const char *store, const char *build_id)
{
	return fp_format("%s/.build-id/%.2s", store, build_id);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void list_folder(const char *folder, path_list *paths)
{
	DIR *listing = opendir(folder);
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (entry->d_name[0] != '.')
			FP_PUSH(paths, fp_format("%s/%s", folder, entry->d_name));
	closedir(listing);
	FP_SORT(paths, compare_paths);
}

void store_find_id(const char *store, const char *build_id, path_list *paths)
{
	if (!store || !is_build_id(build_id))
		return;
	FP_AUTO_FREE char *folder = store_id_folder(store, build_id);
	FP_AUTO(path_list_deinit) path_list all = {0};
	list_folder(folder, &all);
	FP_EACH (path, &all) {
		FP_AUTO_FREE char *id = fp_format("%.2s%.*s", build_id, (int)strcspn(base_name(*path), "."), base_name(*path));
		if (build_id_matches(build_id, id))
			FP_PUSH(paths, FP_MOVE(*path));
	}
}

static bool has_code(const char *path)
{
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	fp_error_free(elf_file_open(&(struct blob){.path = path}, path, &file));
	return file && (file->facts.content & ELF_HAS_CODE);
}

void store_list_binaries(const char *store, path_list *build_ids)
{
	if (!store)
		return;
	FP_AUTO_FREE char *by_id = fp_format("%s/.build-id", store);
	FP_AUTO(path_list_deinit) path_list folders = {0};
	list_folder(by_id, &folders);
	FP_EACH (folder, &folders) {
		FP_AUTO(path_list_deinit) path_list files = {0};
		list_folder(*folder, &files);
		FP_EACH (file, &files) {
			const char *name = base_name(*file);
			FP_AUTO_FREE char *id = fp_format("%s%.*s", base_name(*folder), (int)strcspn(name, "."), name);
			bool is_listed = build_ids->count && text_equal(*FP_LAST(build_ids), id);
			if (!is_listed && is_build_id(id) && has_code(*file))
				FP_PUSH(build_ids, FP_MOVE(id));
		}
	}
}

char *store_crc_path(const char *store, uint32_t crc)
{
	return fp_format("%s/by-crc/%08x.debug", store, crc);
}

char *store_unit_path(const char *store, uint64_t unit_id)
{
	return fp_format("%s/by-unit/%02x/%016jx", store, (unsigned)(unit_id >> 56), (uintmax_t)unit_id);
}

char *store_source_folder(const char *store, const char *source_path)
{
	struct digest key = digest_of(fp_bytes_of(source_path));
	return fp_format("%s/by-source/%.2s/%.30s", store, key.hex, key.hex + 2);
}
