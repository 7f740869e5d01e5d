// The files of a folder are read without following links, so only the named path and the parts of a split bundle need
// a check.
#include "cli/mcp/root.h"

#include "base/text.h"

#include <dirent.h>

static bool is_inside(const char *root, const char *real_path)
{
	size_t length = strlen(root);
	return real_path && starts_with(real_path, root) &&
		   (root[length - 1] == '/' || real_path[length] == '/' || !real_path[length]);
}

// Returns the length of the name without the number of a part, such as ".002".
static size_t stem_length(const char *name)
{
	const char *dot = strrchr(name, '.');
	return dot && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")] ? (size_t)(dot - name) : strlen(name);
}

static bool has_part_outside(const char *root, const char *real_path)
{
	const char *name = base_name(real_path);
	FP_AUTO_FREE char *folder = fp_strndup(real_path, (size_t)(name - real_path));
	DIR *entries = text_equal(root, real_path) ? NULL : opendir(folder);
	bool has_one = false;
	for (struct dirent *entry; entries && !has_one && (entry = readdir(entries));) {
		if (stem_length(entry->d_name) != stem_length(name) || strncmp(entry->d_name, name, stem_length(name)) != 0)
			continue;
		FP_AUTO_FREE char *path = fp_format("%s%s", folder, entry->d_name), *real = realpath(path, NULL);
		has_one = real && !is_inside(root, real);
	}
	if (entries)
		closedir(entries);
	return has_one;
}

struct fp_error *root_resolve(const char *root, const char *path, char **resolved)
{
	FP_AUTO_FREE char *joined = *path == '/' ? fp_strdup(path) : fp_format("%s/%s", root, path);
	FP_AUTO_FREE char *real = realpath(joined, NULL);
	if (!is_inside(root, real) || has_part_outside(root, real))
		return fp_error_new("%s: there is no such input inside the root; the tool `inputs` lists those that are", path);
	*resolved = FP_MOVE(real);
	return NULL;
}
