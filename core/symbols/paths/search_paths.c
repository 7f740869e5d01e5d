// Looks candidates up in each search path, and records the cache's dependencies.
#include "symbols/paths/search_paths.h"

#include "base/bounds.h"
#include "base/console.h"
#include "base/io/files.h"
#include "symbols/elf/jit_map.h"
#include "symbols/paths/debuginfod.h"
#include "symbols/paths/scan_cache.h"
#include "symbols/store/store_check.h"

#include <unistd.h>

static void remember(struct search_paths *paths, enum dependency_kind kind, const char *root, const char *path,
					 const char *signature)
{
	uint64_t key = fp_pair(fp_strings_id(&paths->strings, root), fp_strings_id(&paths->strings, path));
	uint32_t *seen = fp_map_at(&paths->known_dependencies, key, kind);
	if (*seen)
		return;
	*seen = 1;
	struct cache_dependency dependency = {kind, fp_intern(&paths->strings, root), fp_intern(&paths->strings, path),
										  NULL};
	FP_AUTO_FREE char *now = signature ? NULL : dependency_signature(&dependency);
	dependency.signature = fp_intern(&paths->strings, signature ? signature : now);
	FP_PUSH(&paths->dependencies, dependency);
}

char *dependency_signature(const struct cache_dependency *dependency)
{
	if (dependency->kind == DEPENDS_ON_TREE) {
		FP_AUTO(scan_deinit) struct scan scan = {0};
		fp_error_free(scan_cache_load(dependency->path, &scan));
		return fp_strdup(scan.signature.hex);
	}
	if (dependency->kind == DEPENDS_ON_SERVER)
		return fp_strdup(debuginfod_has(dependency->root, dependency->path) ? "there" : "");
	FP_AUTO_FREE char *path = dependency->kind == DEPENDS_ON_IN_ROOT ? path_in_root(dependency->root, dependency->path)
																	 : fp_strdup(dependency->path);
	return fp_strdup(path ? signature_of_path(path).text : "");
}

void search_paths_rely_on(struct search_paths *paths, const struct candidate *candidate)
{
	const char *path = candidate->cached ? candidate->cached->archive : candidate->blob.path;
	if (path)
		remember(paths, DEPENDS_ON_FILE, NULL, path, NULL);
}

void warn_of_damaged_symbol_files(const struct symbol_options *options)
{
	FP_EACH (path, &options->symbols) {
		FP_AUTO(elf_file_close) struct elf_file *file = NULL;
		struct fp_error *error =
			file_starts_with(*path, ELFMAG) ? elf_file_open(&(struct blob){.path = *path}, *path, &file) : NULL;
		if (error)
			console_say("warning: --symbols %s: %s; it is not used", *path, fp_error_message(error));
		fp_error_free(error);
	}
}

struct fp_error *search_paths_create(const struct symbol_options *options, struct search_paths **result)
{
	FP_AUTO(search_paths_destroy) struct search_paths *paths = FP_NEW(struct search_paths);
	paths->options = options;
	paths->input.most_found = paths->input_texts.most_found = MAX_NAMESAKES;
	paths->store = store_folder();
	FP_EACH (root, &options->sysroots)
		FP_TRY(fp_error_wrap(check_folder(*root, R_OK | X_OK), "--sysroot %s", *root));
	if (options->kallsyms && access(options->kallsyms, R_OK) != 0)
		return fp_error_errno("--kallsyms %s", options->kallsyms);
	if (options->kallsyms)
		remember(paths, DEPENDS_ON_FILE, NULL, options->kallsyms, NULL);
	FP_EACH (path, &options->symbols) {
		FP_AUTO(scan_deinit) struct scan scan = {0};
		FP_TRY(fp_error_wrap(scan_cache_load(*path, &scan), "--symbols"));
		scan_fill_catalog(&scan, SCAN_ELF | SCAN_DAMAGE | SCAN_JIT_MAP, &paths->user_files);
		remember(paths, DEPENDS_ON_TREE, NULL, *path, scan.signature.hex);
	}
	*result = FP_MOVE(paths);
	return NULL;
}

void search_paths_forget_input(struct search_paths *paths)
{
	catalog_deinit(&paths->input);
	catalog_deinit(&paths->input_texts);
	kallsyms_source_deinit(&paths->input_kallsyms);
}

void search_paths_destroy(struct search_paths **slot)
{
	struct search_paths *paths = FP_MOVE(*slot);
	if (!paths)
		return;
	search_paths_forget_input(paths);
	catalog_deinit(&paths->user_files);
	catalog_deinit(&paths->opened);
	catalog_deinit(&paths->sysroot_files);
	kallsyms_source_deinit(&paths->user_kallsyms);
	kallsyms_source_deinit(&paths->host_kallsyms);
	fp_map_deinit(&paths->opened_by_name);
	FP_ARRAY_FREE(&paths->damaged_in_store);
	fp_map_deinit(&paths->known_dependencies);
	FP_ARRAY_FREE(&paths->dependencies);
	fp_strings_deinit(&paths->seen_builds);
	fp_strings_deinit(&paths->unsplit_copies);
	fp_strings_deinit(&paths->strings);
	free(paths->store);
	free(paths);
}

void search_paths_add_input_file(struct search_paths *paths, const char *name, const char *relative_path,
								 const struct blob *blob, struct fp_bytes head, int64_t mtime, enum origin origin)
{
	const char *last = base_name(relative_path);
	struct candidate *candidate =
		fp_bytes_start_with(head, ELFMAG) ? candidate_create(name, relative_path, blob, mtime, origin) : NULL;
	if (candidate && origin == ORIGIN_USER && candidate_needs_crc(candidate))
		candidate_crc(candidate);
	if (candidate)
		catalog_add(&paths->input, candidate);
	else if (strcmp(last, "kallsyms") == 0 || is_jit_map_path(last))
		catalog_add_text(&paths->input_texts, candidate_create_plain(name, relative_path, blob, mtime, origin));
}

// A stored file is checked before it is parsed, as not even its build ID can be trusted otherwise.
static struct candidate *create_checked(struct search_paths *paths, const char *relative_path, const struct blob *blob,
										int64_t mtime, enum origin origin)
{
	struct fp_error *damage = origin == ORIGIN_STORE ? store_check_file(blob->path) : NULL;
	if (!damage)
		return candidate_create(blob->path, relative_path, blob, mtime, origin);
	struct candidate *candidate = candidate_create_plain(blob->path, relative_path, blob, mtime, origin);
	FP_AUTO_FREE char *checksum_path = store_checksum_path(blob->path);
	candidate->damage = fp_strdup(fp_error_message(damage));
	candidate->fails_checksum = true;
	fp_error_free(damage);
	remember(paths, DEPENDS_ON_FILE, NULL, blob->path, NULL);
	if (checksum_path)
		remember(paths, DEPENDS_ON_FILE, NULL, checksum_path, NULL);
	return candidate;
}

static void find_by_path(struct search_paths *paths, const char *path, const char *relative_path, enum origin origin,
						 candidate_list *found)
{
	struct stat status;
	if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	uint32_t *known = fp_map_at(&paths->opened_by_name, fp_strings_id(&paths->strings, path), origin);
	if (!*known) {
		struct blob blob = {.path = path, .size = (uint64_t)status.st_size};
		catalog_add(&paths->opened, create_checked(paths, relative_path, &blob, status.st_mtime, origin));
		*known = (uint32_t)paths->opened.all.count;
	}
	struct candidate *candidate = paths->opened.all.items[*known - 1];
	candidate_list *list = candidate->fails_checksum ? &paths->damaged_in_store : found;
	FP_PUSH(list, candidate);
}

char *search_paths_look_in_root(struct search_paths *paths, const char *root, const char *board_path)
{
	remember(paths, DEPENDS_ON_IN_ROOT, root, board_path, NULL);
	return path_in_root(root, board_path);
}

void search_paths_find_in_sysroots(struct search_paths *paths, const char *board_path, candidate_list *found)
{
	// A board with a merged /usr and a tree without one name the same file differently.
	FP_AUTO_FREE char *twin =
		starts_with(board_path, "/usr/") ? fp_strdup(board_path + strlen("/usr")) : fp_format("/usr%s", board_path);
	FP_EACH (root, &paths->options->sysroots) {
		FP_AUTO_FREE char *path = search_paths_look_in_root(paths, *root, board_path);
		if (!path)
			path = search_paths_look_in_root(paths, *root, twin);
		find_by_path(paths, path, board_path, ORIGIN_USER, found);
	}
}

static void scan_sysroots(struct search_paths *paths)
{
	FP_EACH (root, &paths->options->sysroots) {
		FP_AUTO(scan_deinit) struct scan scan = {0};
		// The whole of this machine is too much to read for one name.
		if (strcmp(*root, "/") == 0)
			continue;
		fp_error_free(scan_cache_load(*root, &scan));
		scan_fill_catalog(&scan, SCAN_ELF, &paths->sysroot_files);
		remember(paths, DEPENDS_ON_TREE, NULL, *root, scan.signature.hex);
	}
}

void search_paths_find_bare_name(struct search_paths *paths, const char *name, candidate_list *found)
{
	if (!paths->has_scanned_sysroots)
		scan_sysroots(paths);
	paths->has_scanned_sysroots = true;
	catalog_find_name(&paths->sysroot_files, name, found);
	const struct catalog *catalogs[] = {&paths->input, &paths->user_files, &paths->sysroot_files};
	for (size_t i = 0; i < FP_COUNT(catalogs); i++)
		FP_EACH (candidate, &catalogs[i]->all)
			if (text_equal((*candidate)->facts.soname, name) &&
				!text_equal(base_name((*candidate)->relative_path), name))
				FP_PUSH(found, *candidate);
}

void search_paths_find_on_host(struct search_paths *paths, const char *path, candidate_list *found)
{
	if (*path != '/')
		return;
	remember(paths, DEPENDS_ON_FILE, NULL, path, NULL);
	find_by_path(paths, path, path, ORIGIN_HOST, found);
}

// Looks at a path that is made from a build ID. The path proves nothing, so the file's own ID is checked.
static void find_at_made_path(struct search_paths *paths, char *path, candidate_list *found)
{
	remember(paths, DEPENDS_ON_FILE, NULL, path, NULL);
	// Many units lead to one .dwp file.
	FP_AUTO_FREE char *real = realpath(path, NULL);
	find_by_path(paths, real, path, ORIGIN_STORE, found);
	free(path);
}

static void find_id_in_store(struct search_paths *paths, const char *build_id, candidate_list *found)
{
	FP_AUTO(path_list_deinit) path_list stored = {0};
	FP_AUTO_FREE char *folder = store_id_folder(paths->store, build_id);
	remember(paths, DEPENDS_ON_FILE, NULL, folder, NULL);
	store_find_id(paths->store, build_id, &stored);
	FP_EACH (path, &stored)
		find_by_path(paths, *path, *path, ORIGIN_STORE, found);
}

void search_paths_find_id(struct search_paths *paths, const char *build_id, candidate_list *found)
{
	if (!is_build_id(build_id))
		return;
	FP_AUTO_FREE char *linked = fp_format("/usr/lib/debug/.build-id/%.2s/%s.debug", build_id, build_id + 2);
	FP_AUTO_FREE char *in_tree = fp_format("%.2s/%s.debug", build_id, build_id + 2);
	catalog_find_id(&paths->input, build_id, found);
	catalog_find_id(&paths->user_files, build_id, found);
	// The links of a .build-id tree may lead out of the folder, where the scan does not go.
	FP_EACH (folder, &paths->options->symbols)
		find_at_made_path(
			paths, fp_format(ends_with(*folder, "/.build-id") ? "%s/%s" : "%s/.build-id/%s", *folder, in_tree), found);
	search_paths_find_in_sysroots(paths, linked, found);
	if (paths->store)
		find_id_in_store(paths, build_id, found);
	search_paths_find_on_host(paths, linked, found);
}

void search_paths_find_crc(struct search_paths *paths, uint32_t crc, candidate_list *found)
{
	catalog_find_crc(&paths->input, crc, found);
	catalog_find_crc(&paths->user_files, crc, found);
	if (paths->store)
		find_at_made_path(paths, store_crc_path(paths->store, crc), found);
}

void search_paths_find_unit(struct search_paths *paths, uint64_t unit_id, candidate_list *found)
{
	catalog_find_unit(&paths->input, unit_id, found);
	catalog_find_unit(&paths->user_files, unit_id, found);
	if (paths->store && !found->count)
		find_at_made_path(paths, store_unit_path(paths->store, unit_id), found);
}

struct fp_error *search_paths_download(struct search_paths *paths, const char *server, const char *build_id,
									   const char *kind)
{
	if (!is_build_id(build_id))
		return fp_error_new("%s is no build ID", build_id);
	FP_AUTO_FREE char *request = fp_format("buildid/%s/%s", build_id, kind);
	FP_AUTO_FREE char *path = NULL;
	struct fp_error *error = debuginfod_fetch(server, request, build_id, &path);
	if (error) {
		remember(paths, DEPENDS_ON_SERVER, server, request, "");
		return error;
	}
	FP_AUTO_FREE char *name = fp_format("%s (%s from %s)", path, kind, server);
	catalog_add(&paths->user_files, candidate_create(name, path, &(struct blob){.path = path}, 0, ORIGIN_STORE));
	return NULL;
}

// Steps `end` back over the last component before it that is not a ".debug" folder, and returns its length.
static size_t previous_component(const char *path, size_t *end)
{
	for (;;) {
		while (*end && path[*end - 1] == '/')
			--*end;
		size_t length = 0;
		for (; *end && path[*end - 1] != '/'; --*end)
			length++;
		if (length != strlen(".debug") || strncmp(path + *end, ".debug", length) != 0)
			return length;
	}
}

unsigned path_likeness(const char *relative_path, const char *board_path)
{
	size_t a = (size_t)(base_name(relative_path) - relative_path), b = (size_t)(base_name(board_path) - board_path);
	for (unsigned shared = 1;; shared++) {
		size_t a_length = previous_component(relative_path, &a), b_length = previous_component(board_path, &b);
		if (!a_length || a_length != b_length || strncmp(relative_path + a, board_path + b, a_length) != 0)
			return shared;
	}
}

void search_paths_find_name(struct search_paths *paths, const char *name, const char *board_path, candidate_list *found)
{
	FP_AUTO_FREE candidate_list named = {0};
	catalog_find_name(&paths->input, name, &named);
	// Among so many files, a name alone cannot identify one.
	if (named.count == MAX_NAMESAKES) {
		named.count = 0;
		catalog_find_path(&paths->input, board_path, &named);
	}
	catalog_find_name(&paths->user_files, name, &named);
	FP_AUTO_FREE unsigned *likenesses = fp_alloc(named.count, sizeof(unsigned));
	unsigned best = 0;
	for (size_t i = 0; i < named.count; i++) {
		likenesses[i] = path_likeness(named.items[i]->relative_path, board_path);
		best = FP_MAX(best, likenesses[i]);
	}
	for (unsigned likeness = best; likeness; likeness--)
		for (size_t i = 0; i < named.count; i++)
			if (likenesses[i] == likeness)
				FP_PUSH(found, named.items[i]);
}
