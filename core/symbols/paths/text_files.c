#include "symbols/paths/text_files.h"

#include "base/threads.h"

static bool try_map(const struct blob *blob, struct mapping *text)
{
	struct fp_error *error = blob_map(blob, text);
	bool is_mapped = !error;
	fp_error_free(error);
	return is_mapped;
}

const char *places_map_text(struct places *places, const char *board_path, struct mapping *text, enum origin *origin)
{
	FP_AUTO_FREE candidate_list named = {0};
	catalog_find_text(&places->input_texts, board_path, &named);
	FP_EACH (file, &named)
		if (try_map(&(*file)->blob, text)) {
			*origin = (*file)->origin;
			return fp_intern(&places->texts, (*file)->name);
		}
	*origin = ORIGIN_OFFERED;
	FP_EACH (root, &places->options->sysroots) {
		FP_AUTO_FREE char *path = places_look_in_root(places, *root, board_path);
		if (path && try_map(&(struct blob){.path = path}, text))
			return fp_intern(&places->texts, path);
	}
	return NULL;
}

bool places_prepare_kallsyms(struct places *places, struct kallsyms_source *source)
{
	if (source->was_sought)
		return source->name;
	source->was_sought = true;
	if (source == &places->input_kallsyms) {
		FP_AUTO(mapping_deinit) struct mapping mapping = {0};
		source->name = places_map_text(places, "/proc/kallsyms", &mapping, &places->input_kallsyms_origin);
		source->size = mapping.bytes.size;
		source->text =
			source->name ? memcpy(fp_realloc(NULL, source->size, 1), mapping.bytes.data, source->size) : NULL;
	} else {
		source->name = source == &places->host_kallsyms ? "/proc/kallsyms" : places->options->kallsyms;
	}
	if (source->name)
		kallsyms_source_start(source);
	return source->name;
}

void places_read_kallsyms(struct places *places, struct kallsyms_source *source)
{
	places_prepare_kallsyms(places, source);
	chore_finish(FP_MOVE(source->reading));
}
