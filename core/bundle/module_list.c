// Parses and searches the collector's list of mapped files.
#include "bundle/module_list.h"

#include "base/bounds.h"
#include "base/text.h"

static const char *read_optional(struct module_list *list, struct fp_cursor *line)
{
	struct fp_bytes field = fp_read_token(line);
	if (!field.size || fp_bytes_equal(field, "-"))
		return NULL;
	return fp_strings_text(&list->strings, fp_strings_add(&list->strings, (const char *)field.data, field.size));
}

static bool parse_line(struct module_list *list, struct fp_cursor line)
{
	struct listed_module module = {.build_id = read_optional(list, &line)};
	fp_read_token(&line); // size
	struct fp_cursor inode = fp_cursor_over(fp_read_token(&line), false);
	fp_read_number(&inode, 10, &module.inode);
	module.segments = read_optional(list, &line);
	fp_read_token(&line); // included or omitted, which the members themselves show
	struct fp_bytes state = fp_read_token(&line);
	module.state = fp_bytes_equal(state, "unchanged") ? LISTED_UNCHANGED
				   : fp_bytes_equal(state, "changed") ? LISTED_CHANGED
													  : LISTED_UNKNOWN;
	fp_skip_blanks(&line);
	if (!line.left || (module.build_id && module.build_id[strspn(module.build_id, "0123456789abcdef")]))
		return false;
	uint32_t path = fp_strings_add(&list->strings, (const char *)line.at, line.left);
	uint32_t *last = fp_map_at(&list->last_by_path, path, 0);
	module.path = fp_strings_text(&list->strings, path);
	module.same_path = *last;
	module.namesakes = *last ? list->entries.items[*last - 1].namesakes + 1 : 0;
	if (module.namesakes == MAX_BUILDS_OF_PATH)
		return false;
	FP_PUSH(&list->entries, module);
	*last = (uint32_t)list->entries.count;
	return true;
}

void module_list_parse(struct module_list *list, struct fp_bytes text)
{
	struct fp_cursor lines = fp_cursor_over(text, false), line;
	while (fp_read_line(&lines, &line))
		if (line.left && !fp_read_literal(&line, "#") && !parse_line(list, line))
			list->bad_lines++;
}

const struct listed_module *module_list_find(const struct module_list *list, const char *path, const char *build_id,
											 uint64_t inode)
{
	uint32_t last = fp_map_get(&list->last_by_path, fp_strings_find(&list->strings, path), 0);
	if (!last)
		return NULL;
	const struct listed_module *any = &list->entries.items[last - 1];
	bool all_alike = true;
	for (uint32_t at = last; at; at = list->entries.items[at - 1].same_path) {
		const struct listed_module *entry = &list->entries.items[at - 1];
		if (build_id ? entry->build_id && starts_with(build_id, entry->build_id) : inode && entry->inode == inode)
			return entry;
		all_alike = all_alike && (entry == any || (entry->build_id && text_equal(entry->build_id, any->build_id)));
	}
	return all_alike ? any : NULL;
}

void module_list_deinit(struct module_list *list)
{
	FP_ARRAY_FREE(&list->entries);
	fp_strings_deinit(&list->strings);
	fp_map_deinit(&list->last_by_path);
}
