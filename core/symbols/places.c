#include "symbols/places.h"

#include "base/files.h"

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
		FP_AUTO(catalog_deinit) struct catalog catalog = {0};
		struct digest stamp = {0};
		fp_error_free(catalog_add_path(&catalog, probe->path, &stamp));
		return fp_strdup(stamp.hex);
	}
	FP_AUTO_FREE char *path =
		probe->kind == PROBE_IN_ROOT ? path_in_root(probe->root, probe->path) : fp_strdup(probe->path);
	return fp_strdup(path ? stamp_of_path(path).text : "");
}

void places_rely_on(struct places *places, const struct candidate *candidate)
{
	if (candidate->blob.path)
		remember(places, PROBE_FILE, NULL, candidate->blob.path, NULL);
}

struct fp_error *places_create(const struct symbol_options *options, struct places **result)
{
	FP_AUTO(places_destroy) struct places *places = FP_NEW(struct places);
	places->options = options;
	FP_EACH (root, &options->sysroots) {
		FP_AUTO_FREE char *as_folder = fp_format("%s/.", *root);
		if (access(as_folder, R_OK | X_OK) != 0)
			return fp_error_errno("--sysroot %s", *root);
	}
	if (options->kallsyms && access(options->kallsyms, R_OK) != 0)
		return fp_error_errno("--kallsyms %s", options->kallsyms);
	if (options->kallsyms)
		remember(places, PROBE_FILE, NULL, options->kallsyms, NULL);
	FP_EACH (path, &options->symbols) {
		struct digest stamp;
		FP_TRY(fp_error_wrap(catalog_add_path(&places->offered, *path, &stamp), "--symbols"));
		remember(places, PROBE_TREE, NULL, *path, stamp.hex);
	}
	*result = FP_MOVE(places);
	return NULL;
}

void places_forget_input(struct places *places)
{
	catalog_deinit(&places->input);
	FP_EACH (text, &places->input_texts) {
		free(text->name);
		free(text->place);
	}
	FP_ARRAY_FREE(&places->input_texts);
	kallsyms_release(&places->input_kallsyms.kallsyms);
	places->input_kallsyms = (struct kallsyms_source){0};
}

void places_destroy(struct places **slot)
{
	struct places *places = FP_MOVE(*slot);
	if (!places)
		return;
	places_forget_input(places);
	catalog_deinit(&places->offered);
	catalog_deinit(&places->opened);
	kallsyms_release(&places->offered_kallsyms.kallsyms);
	kallsyms_release(&places->host_kallsyms.kallsyms);
	fp_map_deinit(&places->opened_by_name);
	fp_map_deinit(&places->probed);
	FP_ARRAY_FREE(&places->probes);
	fp_strings_deinit(&places->texts);
	free(places);
}

void places_add_input_file(struct places *places, const char *name, const char *place, const struct blob *blob,
						   struct fp_bytes head, int64_t mtime, enum origin origin)
{
	const char *last = base_name(place);
	if (fp_bytes_start_with(head, ELFMAG))
		catalog_add(&places->input, candidate_create(name, place, blob, mtime, origin));
	else if (strcmp(last, "kallsyms") == 0 || (starts_with(last, "perf-") && ends_with(last, ".map")))
		FP_PUSH(&places->input_texts, (struct input_text){fp_strdup(name), fp_strdup(place), *blob, origin});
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

static char *look_in_root(struct places *places, const char *root, const char *board_path)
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
		FP_AUTO_FREE char *path = look_in_root(places, *root, board_path);
		if (!path)
			path = look_in_root(places, *root, twin);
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

void places_find_id(struct places *places, const char *build_id, candidate_list *found)
{
	if (!build_id || strlen(build_id) < 4)
		return;
	FP_AUTO_FREE char *linked = fp_format("/usr/lib/debug/.build-id/%.2s/%s.debug", build_id, build_id + 2);
	catalog_find_id(&places->input, build_id, found);
	catalog_find_id(&places->offered, build_id, found);
	places_find_in_sysroots(places, linked, found);
	places_find_on_host(places, linked, found);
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
	catalog_find_name(&places->offered, name, &named);
	unsigned best = 0;
	FP_EACH (candidate, &named)
		best = FP_MAX(best, path_likeness((*candidate)->place, board_path));
	for (unsigned likeness = best; likeness; likeness--)
		FP_EACH (candidate, &named)
			if (path_likeness((*candidate)->place, board_path) == likeness)
				FP_PUSH(found, *candidate);
}

static bool try_map(const struct blob *blob, struct mapping *text)
{
	struct fp_error *error = blob_map(blob, text);
	bool is_mapped = !error;
	fp_error_free(error);
	return is_mapped;
}

const char *places_map_text(struct places *places, const char *board_path, struct mapping *text, enum origin *origin)
{
	FP_EACH (file, &places->input_texts)
		if (strcmp(base_name(file->place), base_name(board_path)) == 0 && try_map(&file->blob, text)) {
			*origin = file->origin;
			return fp_intern(&places->texts, file->name);
		}
	*origin = ORIGIN_OFFERED;
	FP_EACH (root, &places->options->sysroots) {
		FP_AUTO_FREE char *path = look_in_root(places, *root, board_path);
		if (path && try_map(&(struct blob){.path = path}, text))
			return fp_intern(&places->texts, path);
	}
	return NULL;
}

void places_read_kallsyms(struct places *places, struct kallsyms_source *source)
{
	if (source->was_read)
		return;
	source->was_read = true;
	char *text = NULL;
	size_t size = 0;
	struct fp_error *error = NULL;
	if (source == &places->input_kallsyms) {
		FP_AUTO(mapping_deinit) struct mapping mapping = {0};
		source->name = places_map_text(places, "/proc/kallsyms", &mapping, &places->input_kallsyms_origin);
		size = mapping.bytes.size;
		text = source->name ? memcpy(fp_realloc(NULL, size, 1), mapping.bytes.data, size) : NULL;
	} else {
		source->name = source == &places->host_kallsyms ? "/proc/kallsyms" : places->options->kallsyms;
		error = source->name ? read_file(source->name, &text, &size) : NULL;
	}
	if (text)
		error = kallsyms_parse(text, size, &source->kallsyms);
	if (error)
		source->fault = fp_intern(&places->texts, fp_error_message(error));
	fp_error_free(error);
}
