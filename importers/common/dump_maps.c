// Keeps the executable mappings of files, and finds each address among them.
#include "common/dump_maps.h"

#include "common/allocator_frames.h"
#include "common/text.h"

#define DELETED " (deleted)"
// An allocator that is linked statically may have frames without a known name this far above its entry point.
#define DEEPEST_ALLOCATOR_FRAME 8

// Reads "START-END PERMISSIONS OFFSET DEVICE INODE PATH".
bool dump_maps_take_line(struct dump_maps *maps, struct fp_cursor line)
{
	struct code_mapping mapping;
	uint64_t inode;
	if (!fp_read_number(&line, 16, &mapping.start) || !fp_read_literal(&line, "-") ||
		!fp_read_number(&line, 16, &mapping.end))
		return false;
	struct fp_bytes permissions = fp_read_token(&line);
	if (!fp_read_number(&line, 16, &mapping.offset) || !fp_read_token(&line).size || !fp_read_number(&line, 10, &inode))
		return false;
	struct fp_bytes path = fp_bytes_trim(fp_rest(&line));
	if (!fp_bytes_contain(permissions, "x") || !fp_bytes_start_with(path, "/"))
		return true;
	size_t kept = path.size - FP_MIN(path.size, strlen(DELETED));
	if (fp_bytes_equal((struct fp_bytes){path.data + kept, path.size - kept}, DELETED))
		path.size = kept;
	mapping.path = intern_text(&maps->paths, path);
	mapping.module = fp_add_module(
		maps->sink, FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = mapping.path, .inode = inode));
	if (!maps->program && !strstr(mapping.path + folder_length(mapping.path), ".so"))
		maps->program = mapping.path;
	FP_PUSH(&maps->code, mapping);
	maps->is_sorted = false;
	return true;
}

static int compare_mappings(const void *a, const void *b)
{
	return FP_COMPARE(((const struct code_mapping *)a)->start, ((const struct code_mapping *)b)->start);
}

static struct fp_location_info locate(const struct dump_maps *maps, uint64_t return_address, const char **path)
{
	struct fp_location_info info = {sizeof(info), 0, FP_AT_RUN_TIME, return_address - 1, true};
	size_t below = FP_UPPER_BOUND(&maps->code, start, info.address);
	const struct code_mapping *mapping = below ? &maps->code.items[below - 1] : NULL;
	*path = NULL;
	if (mapping && info.address < mapping->end) {
		*path = mapping->path;
		info.module = mapping->module;
		info.kind = FP_AT_FILE_OFFSET;
		info.address += mapping->offset - mapping->start;
	}
	return info;
}

fp_stack dump_maps_stack(struct dump_maps *maps, struct fp_bytes addresses)
{
	struct fp_cursor text = fp_cursor_over(addresses, false);
	const char *path;
	if (!maps->is_sorted)
		FP_SORT(&maps->code, compare_mappings);
	maps->is_sorted = true;
	maps->addresses.count = 0;
	for (uint64_t address; fp_read_number(&text, 16, &address) && address;)
		FP_PUSH(&maps->addresses, address);
	size_t first = 0;
	for (size_t i = 0; i + 1 < maps->addresses.count && (i == first || i < DEEPEST_ALLOCATOR_FRAME); i++) {
		struct fp_location_info info = locate(maps, maps->addresses.items[i], &path);
		if (is_allocator_frame(maps->sink, &info, path, false))
			first = i + 1;
	}
	fp_stack stack = 0;
	for (size_t i = maps->addresses.count; i-- > first;) {
		struct fp_location_info info = locate(maps, maps->addresses.items[i], &path);
		stack = fp_push_frame(maps->sink, stack, fp_add_location(maps->sink, &info));
	}
	return stack;
}

void dump_maps_deinit(struct dump_maps *maps)
{
	fp_strings_deinit(&maps->paths);
	FP_ARRAY_FREE(&maps->code);
	FP_ARRAY_FREE(&maps->addresses);
}
