// The bundle's `modules` member: what the collector saw of each mapped file (docs/bundle-format.md).
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/map.h>

enum listed_state { LISTED_UNKNOWN, LISTED_UNCHANGED, LISTED_CHANGED };

struct listed_module {
	const char *path;
	const char *build_id, *segments; // NULL if not known
	uint64_t inode;
	enum listed_state state;
	uint32_t same_path; // the index + 1 of the previous entry with this path
	uint32_t namesakes; // how many there are before it
};

struct module_list {
	FP_ARRAY(struct listed_module) entries;
	struct fp_strings strings;
	struct fp_map last_by_path;
	size_t bad_lines;
};

void module_list_parse(struct module_list *list, struct fp_bytes text);
// Where a path is listed several times (containers, a replaced file) the build ID or the inode must pick one.
const struct listed_module *module_list_find(const struct module_list *list, const char *path, const char *build_id,
											 uint64_t inode);
void module_list_deinit(struct module_list *list);
