// Splits a container into runs, and implements the importer interface's inputs.
#include "bundle/input.h"

#include "base/text.h"

size_t fp_input_count(const struct fp_input *input)
{
	return input->files.count;
}

struct fp_file *fp_input_file(const struct fp_input *input, size_t index)
{
	return index < input->files.count ? input->files.items[index] : NULL;
}

struct fp_file *fp_input_find(const struct fp_input *input, const char *path)
{
	return files_find(&input->files, path);
}

bool fp_input_won(const struct fp_input *input, const struct fp_file *file)
{
	return file->winner == input->reader;
}

void fp_input_claim_folder(struct fp_input *input, const char *folder)
{
	fp_strings_id(&input->claimed_folders, folder);
}

bool input_file_is_taken(const struct fp_input *input, const struct fp_file *file)
{
	if (file->winner || file->was_read || fp_strings_find(&input->claimed_folders, ""))
		return true;
	FP_AUTO_FREE char *folder = fp_strdup(file->path);
	for (char *slash; (slash = strrchr(folder, '/')); *slash = 0) {
		slash[1] = 0;
		if (fp_strings_find(&input->claimed_folders, folder))
			return true;
	}
	return false;
}

const char *fp_input_fact(const struct fp_input *input, const char *key)
{
	const char *value = facts_get(&input->facts, key);
	return value ? value : facts_get(&input->container->manifest, key);
}

const char *fp_input_option(const struct fp_input *input, const char *name)
{
	return input->options ? facts_get(input->options, name) : NULL;
}

static int compare_inputs(const void *a, const void *b)
{
	return strverscmp(((const struct fp_input *)a)->folder, ((const struct fp_input *)b)->folder);
}

// Returns the length of "runs/N/" at the start of `path`, or 0.
static size_t run_folder_length(const char *path)
{
	const char *slash = starts_with(path, "runs/") ? strchr(path + strlen("runs/"), '/') : NULL;
	return slash ? (size_t)(slash + 1 - path) : 0;
}

void inputs_of_container(const struct container *container, input_list *inputs)
{
	FP_EACH (slot, &container->files) {
		struct fp_file *file = *slot;
		size_t length = container->is_bundle ? run_folder_length(file->path) : 0;
		if (container->is_bundle && !length)
			continue;
		if (!inputs->count || !starts_with(file->path, FP_LAST(inputs)->folder))
			FP_PUSH(inputs, (struct fp_input){.container = container, .folder = fp_strndup(file->path, length)});
		if (length && strcmp(file->path + length, "run") == 0)
			facts_parse(&FP_LAST(inputs)->facts, fp_file_head(file));
		else
			FP_PUSH(&FP_LAST(inputs)->files, file);
	}
	FP_SORT(inputs, compare_inputs);
}

void inputs_deinit(input_list *inputs)
{
	FP_EACH (input, inputs) {
		free(input->folder);
		FP_ARRAY_FREE(&input->files);
		facts_deinit(&input->facts);
		fp_strings_deinit(&input->claimed_folders);
	}
	FP_ARRAY_FREE(inputs);
}
