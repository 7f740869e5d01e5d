// All names start at their shortest. Each round gives those that are still alike the next level of detail. A level that
// tells none of a group's names apart is passed over, so a name gains only what makes the difference.
#include "analysis/frames/distinct_names.h"

#include "analysis/frames/names.h"

#include <string.h>

// After so many components, a path is shown whole.
#define PATH_LEVELS 8

void distinct_names_add(struct distinct_names *names, const char *name)
{
	fp_strings_id(&names->whole, name);
}

static const char *path_at_level(const char *path, unsigned level)
{
	const char *start = path + strlen(path);
	for (unsigned slashes = 0; start > path; start--)
		if (start[-1] == '/' && slashes++ == level)
			break;
	return level + 1 < PATH_LEVELS && *start ? start : path;
}

static uint32_t shorten(struct distinct_names *names, uint32_t id, unsigned level)
{
	const char *name = fp_strings_text(&names->whole, id);
	FP_AUTO_FREE char *shortened =
		names->kind == NAMES_OF_PATHS ? fp_strdup(path_at_level(name, level)) : name_at_level(name, level);
	return fp_strings_id(&names->shortened, shortened);
}

// The names that are shown alike so far.
struct group {
	uint32_t size;
	uint32_t first_longer;
	bool is_divided; // the next level tells some of them apart
};

// Returns whether any names were alike.
static bool lengthen_alike(struct distinct_names *names, unsigned level)
{
	uint32_t *shown = names->shown.items;
	FP_AUTO_FREE struct group *groups = fp_alloc(names->shortened.texts.count + 1, sizeof(*groups));
	FP_AUTO_FREE uint32_t *longer = fp_alloc(names->shown.count, sizeof(*longer));
	bool has_alike = false;
	for (uint32_t id = 1; id < names->shown.count; id++)
		has_alike |= groups[shown[id]].size++ > 0;
	for (uint32_t id = 1; id < names->shown.count; id++) {
		struct group *group = &groups[shown[id]];
		longer[id] = group->size > 1 ? shorten(names, id, level) : 0;
		group->first_longer = group->first_longer ? group->first_longer : longer[id];
		group->is_divided |= longer[id] != group->first_longer;
	}
	for (uint32_t id = 1; id < names->shown.count; id++)
		shown[id] = groups[shown[id]].is_divided ? longer[id] : shown[id];
	return has_alike;
}

const char *distinct_name(struct distinct_names *names, const char *name)
{
	if (!names->shown.count) {
		FP_RESIZE(&names->shown, names->whole.texts.count + 1);
		for (uint32_t id = 1; id < names->shown.count; id++)
			names->shown.items[id] = shorten(names, id, 0);
		for (unsigned level = 1; level < (names->kind == NAMES_OF_PATHS ? PATH_LEVELS : NAME_LEVELS); level++)
			if (!lengthen_alike(names, level))
				break;
	}
	uint32_t id = fp_strings_find(&names->whole, name);
	return id ? fp_strings_text(&names->shortened, names->shown.items[id]) : name;
}

void distinct_names_deinit(struct distinct_names *names)
{
	fp_strings_deinit(&names->whole);
	fp_strings_deinit(&names->shortened);
	FP_ARRAY_FREE(&names->shown);
}
