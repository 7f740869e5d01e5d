// Sums cost by source file and line, and finds each file's text.
#include "analysis/cost/annotate.h"

#include "analysis/cost/top.h"
#include "analysis/frames/names.h"
#include "index/read/modules.h"

const struct source_text *source_of_module(const struct profile *profile, struct sources *sources, uint32_t module,
										   const char *path)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	return sources_find_with(sources, path, read_source_hints(profile, module, path, &strings));
}

static bool is_wanted(const struct top_row *row, const char *function)
{
	const char *name = label_function(&row->label);
	return !function || (name && name_matches(function, name));
}

static uint32_t module_of(const struct top_row *row)
{
	uint64_t number = row->label.values[KEY_BUILD].number;
	return number ? (uint32_t)(number - 1) : 0;
}

// Numbers the files in the order in which they are first asked for.
static uint32_t file_number(struct labels *files, const struct top_row *row)
{
	struct label label = row->label;
	label.values[KEY_LINE].number = 0;
	return labels_add(files, &label);
}

static int compare_lines(const void *a, const void *b)
{
	return FP_COMPARE(((const struct line_cost *)a)->line, ((const struct line_cost *)b)->line);
}

void annotate_compute(const struct selection *selection, const char *function, size_t limit, struct sources *sources,
					  struct annotation *annotation)
{
	key_set keys = KEY_BIT(KEY_BUILD) | KEY_BIT(KEY_FILE) | (function ? KEY_BIT(KEY_FUNCTION) : 0);
	FP_AUTO(labels_deinit) struct labels numbers = {0};
	FP_AUTO(fp_map_deinit) struct fp_map file_by_number = {0};
	FP_AUTO_FREE top_rows files = {0};
	FP_AUTO_FREE top_rows lines = {0};
	*annotation = (struct annotation){0};
	top_compute(selection, keys, false, &files);
	top_compute(selection, keys | KEY_BIT(KEY_LINE), false, &lines);
	FP_EACH (row, &files) {
		const char *path = row->label.values[KEY_FILE].text;
		if (!is_wanted(row, function))
			continue;
		annotation->has_match = true;
		if (path && limit && annotation->files.count == limit) {
			annotation->left_out++;
		} else if (path) {
			FP_PUSH(&annotation->files,
					(struct annotated_file){module_of(row), path, row->label.values[KEY_FUNCTION].text, row->self,
											row->total});
			*fp_map_at(&file_by_number, file_number(&numbers, row), 0) = (uint32_t)annotation->files.count;
		}
	}
	FP_EACH (row, &lines) {
		uint64_t number = row->label.values[KEY_LINE].number;
		uint32_t file = fp_map_get(&file_by_number, file_number(&numbers, row), 0);
		if (is_wanted(row, function) && (number <= 1 || !row->label.values[KEY_FILE].text))
			annotation->without_lines += row->self;
		else if (file)
			FP_PUSH(&annotation->files.items[file - 1].lines,
					(struct line_cost){(uint32_t)(number - 1), row->samples, row->self, row->total});
	}
	FP_EACH (file, &annotation->files) {
		FP_SORT(&file->lines, compare_lines);
		file->text = source_of_module(selection->profile, sources, file->module, file->path);
		file->is_too_short = file->text && file->lines.count && FP_LAST(&file->lines)->line > file->text->lines.count;
	}
}

void annotation_deinit(struct annotation *annotation)
{
	FP_EACH (file, &annotation->files)
		FP_ARRAY_FREE(&file->lines);
	FP_ARRAY_FREE(&annotation->files);
}
