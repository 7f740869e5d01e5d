#include "sample_file.h"

#include <fieldprof/memory.h>

#define TABLE_HEADER_SIZE 32
#define NODE_SIZE 16
#define BUCKET_SIZE 4
#define LEAST_CAPACITY 128

// i386 aligns 64-bit fields to 4 bytes; every other ABI, to 8.
static const struct layout {
	uint32_t version, header_size, mtime_offset;
} layouts[] = {{0x13, 72, 40}, {0x13, 64, 36}, {0x12, 88, 40}, {0x12, 80, 36}, {0x11, 88, 40}, {0x11, 76, 36}};

static const struct layout *layout_of(uint32_t version, size_t size)
{
	for (size_t i = 0; i < FP_COUNT(layouts); i++)
		if (layouts[i].version == version &&
			size % (LEAST_CAPACITY * (NODE_SIZE + BUCKET_SIZE)) == layouts[i].header_size + TABLE_HEADER_SIZE)
			return &layouts[i];
	return NULL;
}

static void read_mtime(struct fp_cursor fields, const struct layout *layout, struct sample_file *file)
{
	// Version 0x11 has a time_t. A wide one's upper half is zero; after a narrow one comes the callee's flag, and
	// where that is zero too, both readings agree.
	struct fp_cursor halves = fields;
	uint32_t first = fp_read_u32(&halves), second = fp_read_u32(&halves);
	bool is_narrow =
		layout->version == 0x11 && (layout->mtime_offset == 36 || (fields.big_endian ? first : second) != 0);
	file->mtime = (int64_t)fp_read_word(&fields, is_narrow ? 4 : 8);
	file->callee_is_kernel = fp_read_u32(&fields);
}

struct fp_error *sample_file_parse(struct fp_bytes bytes, struct sample_file *file)
{
	struct fp_cursor header = fp_cursor_over(bytes, false), table = header;
	if (!fp_read_literal(&header, "DAE\n"))
		return fp_error_new(bytes.size ? "it does not start as a sample file does" : "it is empty");
	uint32_t version = fp_read_u32(&header);
	header.big_endian = table.big_endian = version > UINT16_MAX;
	*file = (struct sample_file){.version = header.big_endian ? __builtin_bswap32(version) : version};
	if (!header.overrun && (file->version < FIRST_VERSION || file->version > LAST_VERSION))
		return fp_error_new("its version is 0x%x, and fieldprof reads 0x%x to 0x%x", file->version, FIRST_VERSION,
							LAST_VERSION);
	const struct layout *layout = layout_of(file->version, bytes.size);
	if (!layout)
		return fp_error_new("it is cut short, or has bytes added");
	fp_skip(&header, 16);
	file->is_kernel = fp_read_u32(&header);
	fp_skip(&header, layout->mtime_offset - 28);
	read_mtime(header, layout, file);

	fp_skip(&table, layout->header_size);
	uint32_t capacity = fp_read_u32(&table), used = fp_read_u32(&table);
	fp_skip(&table, TABLE_HEADER_SIZE - 8);
	if (table.left != (uint64_t)capacity * (NODE_SIZE + BUCKET_SIZE) || !used || used > capacity)
		return fp_error_new("its table's size does not match the file's");
	fp_skip(&table, NODE_SIZE); // the first node is a dummy
	file->nodes = fp_read_cursor(&table, used - 1, NODE_SIZE);
	return NULL;
}

bool sample_file_next(struct sample_file *file, uint64_t *key, uint32_t *count)
{
	*key = fp_read_u64(&file->nodes);
	*count = fp_read_u32(&file->nodes);
	fp_skip(&file->nodes, 4);
	return !file->nodes.overrun;
}
