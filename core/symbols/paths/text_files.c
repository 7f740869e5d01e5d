// Finds kallsyms and JIT maps in the search paths.
#include "symbols/paths/text_files.h"

#include "base/threads.h"

static bool try_map(const struct candidate *file, struct mapping *text)
{
	struct blob blob;
	struct fp_error *error = candidate_fetch(file, &blob);
	if (!error)
		error = blob_map(&blob, text);
	bool is_mapped = !error;
	fp_error_free(error);
	return is_mapped;
}

const char *search_paths_map_text(struct search_paths *paths, const char *board_path, struct mapping *text,
								  enum origin *origin)
{
	FP_AUTO_FREE candidate_list named = {0};
	catalog_find_text(&paths->input_texts, board_path, &named);
	catalog_find_text(&paths->user_files, board_path, &named);
	FP_EACH (file, &named)
		if (try_map(*file, text)) {
			if ((*file)->origin == ORIGIN_USER)
				search_paths_rely_on(paths, *file);
			*origin = (*file)->origin;
			return fp_intern(&paths->strings, (*file)->name);
		}
	*origin = ORIGIN_USER;
	FP_EACH (root, &paths->options->sysroots) {
		FP_AUTO_FREE char *path = search_paths_look_in_root(paths, *root, board_path);
		if (path && try_map(&(struct candidate){.blob.path = path}, text))
			return fp_intern(&paths->strings, path);
	}
	return NULL;
}

bool search_paths_prepare_kallsyms(struct search_paths *paths, struct kallsyms_source *source)
{
	if (source->was_sought)
		return source->name;
	source->was_sought = true;
	if (source == &paths->input_kallsyms) {
		FP_AUTO(mapping_deinit) struct mapping mapping = {0};
		source->name = search_paths_map_text(paths, "/proc/kallsyms", &mapping, &paths->input_kallsyms_origin);
		source->size = mapping.bytes.size;
		source->text =
			source->name ? memcpy(fp_realloc(NULL, source->size, 1), mapping.bytes.data, source->size) : NULL;
	} else {
		source->name = source == &paths->host_kallsyms ? "/proc/kallsyms" : paths->options->kallsyms;
	}
	if (source->name)
		kallsyms_source_start(source);
	return source->name;
}

void search_paths_read_kallsyms(struct search_paths *paths, struct kallsyms_source *source)
{
	search_paths_prepare_kallsyms(paths, source);
	future_finish(FP_MOVE(source->parsing));
}
