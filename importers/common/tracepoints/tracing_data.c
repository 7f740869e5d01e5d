// Walks the counted and sized parts of tracing data.
#include "common/tracepoints/tracing_data.h"

bool read_tracing_start(struct fp_cursor *cursor, struct tracing_data *data)
{
	if (!fp_read_literal(cursor, TRACING_MAGIC))
		return false;
	data->version = fp_read_until(cursor, 0);
	cursor->big_endian = fp_read_u8(cursor);
	// The size of a long and of a page are those of the recording program. `header_page` has the kernel's.
	fp_skip(cursor, 1 + 4);
	return !cursor->overrun;
}

void read_tracing_headers(struct fp_cursor *cursor, struct tracing_data *data)
{
	fp_read_until(cursor, 0);
	data->header_page = fp_read_bytes(cursor, fp_read_u64(cursor));
	fp_read_until(cursor, 0);
	fp_skip(cursor, fp_read_u64(cursor));
}

void read_ftrace_formats(struct fp_cursor *cursor, struct tracing_data *data)
{
	for (uint32_t count = fp_read_u32(cursor); count && !cursor->overrun; count--)
		event_formats_add(&data->formats, fp_read_bytes(cursor, fp_read_u64(cursor)));
}

void read_event_systems(struct fp_cursor *cursor, struct tracing_data *data)
{
	for (uint32_t count = fp_read_u32(cursor); count && !cursor->overrun; count--) {
		fp_read_until(cursor, 0);
		read_ftrace_formats(cursor, data);
	}
}

void read_tracing_parts(struct fp_cursor *cursor, struct tracing_data *data)
{
	read_tracing_headers(cursor, data);
	read_ftrace_formats(cursor, data);
	read_event_systems(cursor, data);
	data->kallsyms = fp_read_bytes(cursor, fp_read_u32(cursor));
	// The formats of trace_printk come next.
	fp_skip(cursor, fp_read_u32(cursor));
	data->command_lines = fp_read_bytes(cursor, fp_read_u64(cursor));
}
