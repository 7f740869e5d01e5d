// Converts between file offsets and addresses, and formats segment lists.
#include "symbols/elf/segments.h"

#include <fieldprof/cursor.h>

#include <inttypes.h>
#include <stdio.h>

bool segments_address(const segment_list *segments, uint64_t offset, uint64_t *address)
{
	FP_EACH (segment, segments)
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	return false;
}

bool segments_offset(const segment_list *segments, uint64_t address, uint64_t *offset)
{
	FP_EACH (segment, segments)
		if (address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	return false;
}

void segments_copy(segment_list *to, const segment_list *from)
{
	to->count = 0;
	FP_EACH (segment, from)
		FP_PUSH(to, *segment);
}

char *segments_format(const segment_list *segments)
{
	char *text = NULL;
	size_t size;
	if (!segments->count)
		return NULL;
	FILE *stream = open_memstream(&text, &size);
	FP_EACH (segment, segments)
		fprintf(stream, "%s%" PRIx64 ":%" PRIx64 ":%" PRIx64, segment == segments->items ? "" : ",", segment->offset,
				segment->address, segment->size);
	fclose(stream);
	return text;
}

void segments_parse(segment_list *segments, const char *text)
{
	struct fp_cursor cursor = fp_cursor_over(fp_bytes_of(text ? text : ""), false);
	struct segment segment;
	segments->count = 0;
	while (segments->count < 64 && fp_read_number(&cursor, 16, &segment.offset) && fp_read_literal(&cursor, ":") &&
		   fp_read_number(&cursor, 16, &segment.address) && fp_read_literal(&cursor, ":") &&
		   fp_read_number(&cursor, 16, &segment.size)) {
		FP_PUSH(segments, segment);
		fp_read_literal(&cursor, ",");
	}
}

bool segments_from_maps(const segment_list *of_debug_file, const segment_list *maps, segment_list *segments)
{
	static const uint64_t page_sizes[] = {4096, 16384, 65536};
	if (of_debug_file->count != 1)
		return false;
	struct segment found = of_debug_file->items[0];
	bool is_found = false;
	FP_EACH (map, maps)
		for (size_t i = 0; i < FP_COUNT(page_sizes); i++) {
			uint64_t page = page_sizes[i], lead = found.address % page;
			if (map->offset % page || map->size != (lead + found.size + page - 1) / page * page)
				continue;
			if (is_found && found.offset != map->offset + lead)
				return false;
			found.offset = map->offset + lead;
			is_found = true;
		}
	if (is_found)
		FP_PUSH(segments, found);
	return is_found;
}

bool segments_have_same_sizes(const segment_list *a, const segment_list *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (a->items[i].size != b->items[i].size)
			return false;
	return a->count == b->count;
}
