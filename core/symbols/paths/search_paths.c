#include "symbols/paths/search_paths.h"

#include "base/bounds.h"
#include "base/console.h"
#include "base/io/files.h"
#include "symbols/paths/debuginfod.h"
#include "symbols/paths/scan_cache.h"
#include "symbols/store/store.h"

#include <unistd.h>

static void remember(struct places *places, enum probe_kind kind, const char *root, const char *path, const char *stamp)
{
	uint64_t key = fp_pair(fp_strings_id(&places->texts, root), fp_strings_id(&places->texts, path));
	uint32_t *seen = fp_map_at(&places->probed, key, kind);
	if (*seen)
		return;
	*seen = 1;
	struct probe probe = {kind, fp_intern(&places->texts, root), fp_intern(&places->texts, path), NULL};
	FP_AUTO_FREE char *now = stamp ? NULL : probe_stamp(&probe);
	probe.stamp = fp_intern(&places->texts, stamp ? stamp : now);
	FP_PUSH(&places->probes, probe);
}

char *probe_stamp(const struct probe *probe)
{
	if (probe->kind == PROBE_TREE) {
		FP_AUTO(inventory_deinit) struct inventory inventory = {0};
		fp_error_free(inventory_take(probe->path, &inventory));
		return fp_strdup(inventory.stamp.hex);
	}
	if (probe->kind == PROBE_SERVER)
		return fp_strdup(debuginfod_has(probe->root, probe->path) ? "there" : "");
	FP_AUTO_FREE char *path =
		probe->kind == PROBE_IN_ROOT ? path_in_root(probe->root, probe->path) : fp_strdup(probe->path);
	return fp_strdup(path ? stamp_of_path(path).text : "");
}

void places_rely_on(struct places *places, const struct candidate *candidate)
{
	const char *path = candidate->pack ? candidate->pack->archive : candidate->blob.path;
	if (path)
		remember(places, PROBE_FILE, NULL, path, NULL);
}

void warn_of_damaged_offers(const struct symbol_options *options)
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

struct fp_error *places_create(const struct symbol_options *options, struct places **result)
{
	FP_AUTO(places_destroy) struct places *places = FP_NEW(struct places);
	places->options = options;
	places->input.most_found = places->input_texts.most_found = MAX_NAMESAKES;
	places->store = store_folder();
	FP_EACH (root, &options->sysroots)
		FP_TRY(fp_error_wrap(check_folder(*root, R_OK | X_OK), "--sysroot %s", *root));
	if (options->kallsyms && access(options->kallsyms, R_OK) != 0)
		return fp_error_errno("--kallsyms %s", options->kallsyms);
	if (options->kallsyms)
		remember(places, PROBE_FILE, NULL, options->kallsyms, NULL);
	FP_EACH (path, &options->symbols) {
		FP_AUTO(inventory_deinit) struct inventory inventory = {0};
		FP_TRY(fp_error_wrap(inventory_take(*path, &inventory), "--symbols"));
		inventory_fill(&inventory, HOLDING_ELF | HOLDING_DAMAGE, &places->offered);
		remember(places, PROBE_TREE, NULL, *path, inventory.stamp.hex);
	}
	*result = FP_MOVE(places);
	return NULL;
}

void places_forget_input(struct places *places)
{
	catalog_deinit(&places->input);
	catalog_deinit(&places->input_texts);
	kallsyms_source_deinit(&places->input_kallsyms);
}

void places_destroy(struct places **slot)
{
	struct places *places = FP_MOVE(*slot);
	if (!places)
		return;
	places_forget_input(places);
	catalog_deinit(&places->offered);
	catalog_deinit(&places->opened);
	kallsyms_source_deinit(&places->offered_kallsyms);
	kallsyms_source_deinit(&places->host_kallsyms);
	fp_map_deinit(&places->opened_by_name);
	fp_map_deinit(&places->probed);
	FP_ARRAY_FREE(&places->probes);
	fp_strings_deinit(&places->texts);
	free(places->store);
	free(places);
}

void places_add_input_file(struct places *places, const char *name, const char *place, const struct blob *blob,
						   struct fp_bytes head, int64_t mtime, enum origin origin)
{
	const char *last = base_name(place);
	struct candidate *candidate =
		fp_bytes_start_with(head, ELFMAG) ? candidate_create(name, place, blob, mtime, origin) : NULL;
	if (candidate && origin == ORIGIN_OFFERED && candidate_needs_crc(candidate))
		candidate_crc(candidate);
	if (candidate)
		catalog_add(&places->input, candidate);
	else if (strcmp(last, "kallsyms") == 0 || (starts_with(last, "perf-") && ends_with(last, ".map")))
		catalog_add_text(&places->input_texts, candidate_create_plain(name, place, blob, mtime, origin));
}

static void find_by_path(struct places *places, const char *path, const char *place, enum origin origin,
						 candidate_list *found)
{
	struct stat status;
	if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	uint32_t *known = fp_map_at(&places->opened_by_name, fp_strings_id(&places->texts, path), origin);
	if (!*known) {
		struct blob blob = {.path = path, .size = (uint64_t)status.st_size};
		catalog_add(&places->opened, candidate_create(path, place, &blob, status.st_mtime, origin));
		*known = (uint32_t)places->opened.all.count;
	}
	FP_PUSH(found, places->opened.all.items[*known - 1]);
}

char *places_look_in_root(struct places *places, const char *root, const char *board_path)
{
	remember(places, PROBE_IN_ROOT, root, board_path, NULL);
	return path_in_root(root, board_path);
}

void places_find_in_sysroots(struct places *places, const char *board_path, candidate_list *found)
{
	// Boards with /usr merged and trees without name the same file differently.
	FP_AUTO_FREE char *twin =
		starts_with(board_path, "/usr/") ? fp_strdup(board_path + strlen("/usr")) : fp_format("/usr%s", board_path);
	FP_EACH (root, &places->options->sysroots) {
		FP_AUTO_FREE char *path = places_look_in_root(places, *root, board_path);
		if (!path)
			path = places_look_in_root(places, *root, twin);
		find_by_path(places, path, board_path, ORIGIN_OFFERED, found);
	}
}

void places_find_on_host(struct places *places, const char *path, candidate_list *found)
{
	if (*path != '/')
		return;
	remember(places, PROBE_FILE, NULL, path, NULL);
	find_by_path(places, path, path, ORIGIN_HOST, found);
}

// For a path that is made from an ID: its name says nothing, so whatever lies there must prove itself.
static void find_at_made_path(struct places *places, char *path, candidate_list *found)
{
	remember(places, PROBE_FILE, NULL, path, NULL);
	// Many units lead to one .dwp file.
	FP_AUTO_FREE char *real = realpath(path, NULL);
	find_by_path(places, real, path, ORIGIN_STORE, found);
	free(path);
}

static void find_id_in_store(struct places *places, const char *build_id, candidate_list *found)
{
	FP_AUTO(path_list_deinit) path_list paths = {0};
	FP_AUTO_FREE char *folder = store_id_folder(places->store, build_id);
	remember(places, PROBE_FILE, NULL, folder, NULL);
	store_find_id(places->store, build_id, &paths);
	FP_EACH (path, &paths)
		find_by_path(places, *path, *path, ORIGIN_STORE, found);
}

void places_find_id(struct places *places, const char *build_id, candidate_list *found)
{
	if (!is_build_id(build_id))
		return;
	FP_AUTO_FREE char *linked = fp_format("/usr/lib/debug/.build-id/%.2s/%s.debug", build_id, build_id + 2);
	FP_AUTO_FREE char *in_tree = fp_format("%.2s/%s.debug", build_id, build_id + 2);
	catalog_find_id(&places->input, build_id, found);
	catalog_find_id(&places->offered, build_id, found);
	// The links of a .build-id tree may lead out of the folder, where its inventory does not go.
	FP_EACH (folder, &places->options->symbols)
		find_at_made_path(
			places, fp_format(ends_with(*folder, "/.build-id") ? "%s/%s" : "%s/.build-id/%s", *folder, in_tree), found);
	places_find_in_sysroots(places, linked, found);
	if (places->store)
		find_id_in_store(places, build_id, found);
	places_find_on_host(places, linked, found);
}

void places_find_crc(struct places *places, uint32_t crc, candidate_list *found)
{
	catalog_find_crc(&places->input, crc, found);
	catalog_find_crc(&places->offered, crc, found);
	if (places->store)
		find_at_made_path(places, store_crc_path(places->store, crc), found);
}

void places_find_unit(struct places *places, uint64_t unit_id, candidate_list *found)
{
	catalog_find_unit(&places->input, unit_id, found);
	catalog_find_unit(&places->offered, unit_id, found);
	if (places->store && !found->count)
		find_at_made_path(places, store_unit_path(places->store, unit_id), found);
}

struct fp_error *places_download(struct places *places, const char *server, const char *build_id, const char *kind)
{
	if (!is_build_id(build_id))
		return fp_error_new("%s is no build ID", build_id);
	FP_AUTO_FREE char *request = fp_format("buildid/%s/%s", build_id, kind);
	FP_AUTO_FREE char *path = NULL;
	struct fp_error *error = debuginfod_fetch(server, request, build_id, &path);
	if (error) {
		remember(places, PROBE_SERVER, server, request, "");
		return error;
	}
	FP_AUTO_FREE char *name = fp_format("%s (%s from %s)", path, kind, server);
	catalog_add(&places->offered, candidate_create(name, path, &(struct blob){.path = path}, 0, ORIGIN_STORE));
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

unsigned path_likeness(const char *place, const char *board_path)
{
	size_t a = (size_t)(base_name(place) - place), b = (size_t)(base_name(board_path) - board_path);
	for (unsigned shared = 1;; shared++) {
		size_t a_length = previous_component(place, &a), b_length = previous_component(board_path, &b);
		if (!a_length || a_length != b_length || strncmp(place + a, board_path + b, a_length) != 0)
			return shared;
	}
}

void places_find_name(struct places *places, const char *name, const char *board_path, candidate_list *found)
{
	FP_AUTO_FREE candidate_list named = {0};
	catalog_find_name(&places->input, name, &named);
	// Among so many, a name alone picks none.
	if (named.count == MAX_NAMESAKES) {
		named.count = 0;
		catalog_find_place(&places->input, board_path, &named);
	}
	catalog_find_name(&places->offered, name, &named);
	FP_AUTO_FREE unsigned *likenesses = fp_alloc(named.count, sizeof(unsigned));
	unsigned best = 0;
	for (size_t i = 0; i < named.count; i++) {
		likenesses[i] = path_likeness(named.items[i]->place, board_path);
		best = FP_MAX(best, likenesses[i]);
	}
	for (unsigned likeness = best; likeness; likeness--)
		for (size_t i = 0; i < named.count; i++)
			if (likenesses[i] == likeness)
				FP_PUSH(found, named.items[i]);
}
