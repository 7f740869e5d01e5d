// Finds the formats and each buffer's pages in a trace.dat. Version 6 has them in a fixed order. Version 7 has
// sections, which a chain of options points to.
#include "trace_dat.h"

#include "common/text.h"
#include "common/tracepoints/tracing_data.h"
#include "pages.h"
#include "run.h"

#define MAX_BUFFERS 256
#define MAX_CPUS 8192
#define MAX_OPTION_SECTIONS 1024
#define SECTION_IS_COMPRESSED 1
#define SECTION_HEADER_SIZE 16

// A section has the number of the option that points to it.
enum option {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_BUFFER = 3,
	OPTION_CLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_HEADERS = 16,
	OPTION_FTRACE_FORMATS = 17,
	OPTION_EVENT_SYSTEMS = 18,
	OPTION_KALLSYMS = 19,
	OPTION_COMMAND_LINES = 21,
	OPTION_COUNT,
};

struct buffer {
	char *name, *clock;
	struct ring ring;
};

struct trace_dat {
	struct fp_cursor file;
	enum compression compression;
	struct tracing_data data;
	byte_buffer sections[OPTION_COUNT]; // unpacked, by number
	bool has_section[OPTION_COUNT];
	FP_ARRAY(struct buffer) buffers;
	char *clock, *uname, *date;
	bool lacks_end;
};

static void trace_dat_deinit(struct trace_dat *dat)
{
	event_formats_deinit(&dat->data.formats);
	for (size_t i = 0; i < OPTION_COUNT; i++)
		FP_ARRAY_FREE(&dat->sections[i]);
	FP_EACH (buffer, &dat->buffers) {
		free(buffer->name);
		free(buffer->clock);
		FP_ARRAY_FREE(&buffer->ring.cpus);
	}
	FP_ARRAY_FREE(&dat->buffers);
	free(dat->clock);
	free(dat->uname);
	free(dat->date);
}

static struct fp_cursor cursor_at(const struct trace_dat *dat, uint64_t offset)
{
	struct fp_cursor cursor = dat->file;
	fp_skip(&cursor, offset);
	return cursor;
}

static struct buffer *add_buffer(struct trace_dat *dat, struct fp_bytes name, struct fp_bytes clock)
{
	return FP_PUSH(&dat->buffers, (struct buffer){fp_bytes_dup(name), fp_bytes_dup(clock)});
}

static void add_cpu(const struct trace_dat *dat, struct ring *ring, uint32_t cpu, struct fp_cursor *table)
{
	struct fp_cursor pages = cursor_at(dat, fp_read_u64(table));
	uint64_t size = fp_read_u64(table);
	// The size of compressed pages leaves out their count.
	size += size && ring->compression ? 4 : 0;
	if (cpu < MAX_CPUS && ring->cpus.count < MAX_CPUS)
		FP_PUSH(&ring->cpus, (struct cpu_pages){(int32_t)cpu,
												{pages.at, FP_MIN(size, pages.left)},
												size > pages.left || table->overrun});
}

static void read_common_option(struct trace_dat *dat, enum option option, struct fp_cursor content)
{
	char **text = option == OPTION_DATE    ? &dat->date
				  : option == OPTION_CLOCK ? &dat->clock
				  : option == OPTION_UNAME ? &dat->uname
										   : NULL;
	if (text && !*text)
		*text = fp_bytes_dup(fp_rest(&content));
}

static void read_buffer_6(struct trace_dat *dat, struct fp_cursor table, struct fp_bytes name, uint32_t cpus)
{
	if (!fp_read_literal(&table, "flyrecord") || dat->buffers.count == MAX_BUFFERS)
		return;
	fp_skip(&table, 1);
	struct ring *ring = &add_buffer(dat, name, fp_bytes_of(""))->ring;
	for (uint32_t cpu = 0; cpu < FP_MIN(cpus, MAX_CPUS) && !table.overrun; cpu++)
		add_cpu(dat, ring, cpu, &table);
}

static void read_version_6(struct trace_dat *dat, struct fp_cursor cursor)
{
	read_tracing_parts(&cursor, &dat->data);
	uint32_t cpus = fp_read_u32(&cursor);
	if (fp_read_literal(&cursor, "options  ")) {
		fp_skip(&cursor, 1);
		for (enum option option; (option = fp_read_u16(&cursor));) {
			struct fp_cursor content = fp_read_cursor(&cursor, fp_read_u32(&cursor), 1);
			read_common_option(dat, option, content);
			struct fp_cursor table = cursor_at(dat, fp_read_u64(&content));
			if (option == OPTION_BUFFER)
				read_buffer_6(dat, table, fp_read_until(&content, 0), cpus);
		}
	}
	read_buffer_6(dat, cursor, fp_bytes_of(""), cpus);
}

struct section {
	uint16_t number;
	bool is_compressed;
	uint64_t size;
	struct fp_cursor rest; // of the file, after the section's header
};

static struct section section_at(const struct trace_dat *dat, uint64_t offset)
{
	struct section section = {.rest = cursor_at(dat, offset)};
	section.number = fp_read_u16(&section.rest);
	section.is_compressed = (fp_read_u16(&section.rest) & SECTION_IS_COMPRESSED) && dat->compression;
	fp_skip(&section.rest, 4);
	section.size = fp_read_u64(&section.rest);
	return section;
}

// The result has overrun if the section is not whole. It is valid until the next one with that number is read.
static struct fp_cursor section_content(struct trace_dat *dat, uint64_t offset, enum option number)
{
	struct section section = section_at(dat, offset);
	struct fp_cursor content = fp_read_cursor(&section.rest, section.size, 1);
	byte_buffer *plain = &dat->sections[number];
	if (section.number != number || (section.is_compressed && !read_compressed(&content, dat->compression, plain)))
		return (struct fp_cursor){.overrun = true};
	return section.is_compressed ? fp_cursor_over((struct fp_bytes){plain->items, plain->count}, content.big_endian)
								 : content;
}

static void read_description(struct trace_dat *dat, enum option number, uint64_t offset)
{
	if (number < OPTION_HEADERS || number >= OPTION_COUNT || dat->has_section[number])
		return;
	struct fp_cursor content = section_content(dat, offset, number);
	dat->has_section[number] = !content.overrun;
	if (number == OPTION_HEADERS)
		read_tracing_headers(&content, &dat->data);
	else if (number == OPTION_FTRACE_FORMATS)
		read_ftrace_formats(&content, &dat->data);
	else if (number == OPTION_EVENT_SYSTEMS)
		read_event_systems(&content, &dat->data);
	else if (number == OPTION_KALLSYMS)
		dat->data.kallsyms = fp_read_bytes(&content, fp_read_u32(&content));
	else if (number == OPTION_COMMAND_LINES)
		dat->data.command_lines = fp_read_bytes(&content, fp_read_u64(&content));
}

static void read_buffer_7(struct trace_dat *dat, struct fp_cursor content)
{
	bool is_compressed = section_at(dat, fp_read_u64(&content)).is_compressed;
	struct fp_bytes name = fp_read_until(&content, 0);
	struct ring *ring = &add_buffer(dat, name, fp_read_until(&content, 0))->ring;
	ring->compression = is_compressed ? dat->compression : COMPRESSION_NONE;
	ring->layout.size = fp_read_u32(&content);
	for (uint32_t count = fp_read_u32(&content); count && !content.overrun; count--)
		add_cpu(dat, ring, fp_read_u32(&content), &content);
}

// Returns the offset of the next section of options, or 0.
static uint64_t read_options_7(struct trace_dat *dat, uint64_t offset)
{
	for (struct fp_cursor options = section_content(dat, offset, OPTION_DONE);;) {
		enum option option = fp_read_u16(&options);
		struct fp_cursor content = fp_read_cursor(&options, fp_read_u32(&options), 1), pointer = content;
		dat->lacks_end |= options.overrun;
		if (option == OPTION_DONE || options.overrun)
			return fp_read_u64(&pointer);
		if (option == OPTION_BUFFER && dat->buffers.count < MAX_BUFFERS)
			read_buffer_7(dat, content);
		read_common_option(dat, option, content);
		read_description(dat, option, fp_read_u64(&pointer));
	}
}

// Moves past one CPU's pages: a counted series of blocks, or pages whose times rise.
static void skip_cpu(const struct ring *ring, struct fp_cursor *rest)
{
	if (ring->compression) {
		for (uint32_t blocks = fp_read_u32(rest); blocks && !rest->overrun; blocks--)
			fp_skip(rest, 4 + (uint64_t)fp_read_u32(rest));
		return;
	}
	for (uint64_t last = 0; rest->left; fp_skip(rest, ring->layout.size)) {
		struct fp_cursor page = *rest;
		uint64_t time = fp_read_u64(&page);
		if (time < last)
			return;
		last = time;
	}
}

// Each CPU's pages begin at a multiple of the page size. Their numbers were only in the table that is lost.
static void salvage_buffer(struct trace_dat *dat, struct section section)
{
	struct ring *ring = &add_buffer(dat, fp_bytes_of(""), fp_bytes_of(""))->ring;
	struct fp_error *error = read_page_layout(dat->data.header_page, &ring->layout);
	bool is_cut = !section.size || section.size > section.rest.left;
	struct fp_cursor rest = is_cut ? section.rest : fp_read_cursor(&section.rest, section.size, 1);
	ring->compression = section.is_compressed ? dat->compression : COMPRESSION_NONE;
	while (!error && rest.left && ring->cpus.count < MAX_CPUS) {
		fp_skip(&rest, -(size_t)(rest.at - dat->file.at) % ring->layout.size);
		struct fp_bytes pages = fp_rest(&rest);
		skip_cpu(ring, &rest);
		pages.size -= rest.left;
		FP_PUSH(&ring->cpus, (struct cpu_pages){(int32_t)ring->cpus.count, pages});
	}
	// Further CPUs may have followed.
	if (is_cut)
		FP_PUSH(&ring->cpus, (struct cpu_pages){(int32_t)ring->cpus.count, fp_bytes_of(""), true});
	fp_error_free(error);
}

// The table of buffers follows their pages, so a file that is cut short is read section by section instead.
static void salvage_sections(struct trace_dat *dat, uint64_t offset)
{
	for (size_t known = dat->buffers.count; dat->buffers.count < MAX_BUFFERS;) {
		struct section section = section_at(dat, offset);
		if (section.rest.overrun)
			return;
		read_description(dat, section.number, offset);
		if (section.number == OPTION_BUFFER && known)
			known--;
		else if (section.number == OPTION_BUFFER)
			salvage_buffer(dat, section);
		if (section.size > section.rest.left)
			return;
		offset += SECTION_HEADER_SIZE + section.size;
	}
}

static struct fp_error *read_version_7(struct trace_dat *dat, struct fp_cursor cursor)
{
	struct fp_bytes compressor = fp_read_until(&cursor, 0);
	fp_read_until(&cursor, 0);
	uint64_t offset = fp_read_u64(&cursor);
	dat->compression = fp_bytes_equal(compressor, "zstd")   ? COMPRESSION_ZSTD
					   : fp_bytes_equal(compressor, "zlib") ? COMPRESSION_ZLIB
															: COMPRESSION_NONE;
	if (!cursor.overrun && !dat->compression && !fp_bytes_equal(compressor, "none"))
		return fp_error_new("a trace.dat that is compressed with neither zstd nor zlib");
	for (size_t count = 0; offset && count < MAX_OPTION_SECTIONS; count++)
		offset = read_options_7(dat, offset);
	dat->lacks_end |= !dat->buffers.count;
	if (dat->lacks_end && !cursor.overrun)
		salvage_sections(dat, (uint64_t)(cursor.at - dat->file.at));
	return NULL;
}

static void set_facts(struct fp_sink *sink, const struct trace_dat *dat)
{
	static const char *const uname_keys[] = {NULL, "board", "kernel", "arch"};
	struct fp_cursor words = fp_cursor_over(fp_bytes_of(dat->uname ? dat->uname : ""), false);
	for (size_t i = 0; i < FP_COUNT(uname_keys); i++) {
		FP_AUTO_FREE char *word = fp_bytes_dup(fp_read_token(&words));
		if (uname_keys[i])
			fp_set_fact(sink, uname_keys[i], word);
	}
	// `trace-cmd record --date` notes the distance from the wall clock, in microseconds.
	struct fp_cursor date = fp_cursor_over(fp_bytes_of(dat->date ? dat->date : ""), false);
	uint64_t offset;
	FP_AUTO_FREE char *text = fp_read_number(&date, 16, &offset) ? fp_format("%ju000", (uintmax_t)offset) : NULL;
	fp_set_fact(sink, FP_FACT_WALL_CLOCK_OFFSET, text);
}

static bool has_pages(const struct ring *ring)
{
	FP_EACH (pages, &ring->cpus)
		if (pages->bytes.size > 4)
			return true;
	return false;
}

static struct fp_error *import_buffer(struct fp_sink *sink, const char *path, struct trace_dat *dat,
									  struct buffer *buffer)
{
	struct ring *ring = &buffer->ring;
	uint32_t own_page_size = ring->layout.size;
	FP_TRY(read_page_layout(dat->data.header_page, &ring->layout));
	FP_TRY(check_clock(fp_bytes_of(*buffer->clock || !dat->clock ? buffer->clock : dat->clock)));
	ring->layout.size = own_page_size > ring->layout.data_offset ? own_page_size : ring->layout.size;
	ring->layout.big_endian = dat->file.big_endian;
	ring->formats = &dat->data.formats;
	ring->kallsyms = dat->data.kallsyms;

	FP_AUTO_FREE char *source = fp_format("%s%s%s", path, *buffer->name ? ":" : "", buffer->name);
	struct scheduler scheduler = {.threads.sink = sink};
	fp_begin_run(sink, source);
	set_facts(sink, dat);
	read_ring(ring, &scheduler);
	if (dat->lacks_end)
		count_damage(sink, 0, "the end of the file is missing or damaged, so its CPUs are numbered as they come");
	read_saved_names(&scheduler.threads, dat->data.command_lines);
	finish_run(&scheduler);
	return NULL;
}

struct fp_error *import_trace_dat(struct fp_sink *sink, struct fp_file *file)
{
	struct fp_bytes contents;
	FP_TRY(fp_file_contents(file, &contents));
	FP_AUTO(trace_dat_deinit) struct trace_dat dat = {0};
	struct fp_cursor cursor = fp_cursor_over(contents, false);
	if (!read_tracing_start(&cursor, &dat.data))
		return fp_error_new("a trace.dat that ends inside its header");
	dat.file = fp_cursor_over(contents, cursor.big_endian);
	if (fp_bytes_equal(dat.data.version, "6"))
		read_version_6(&dat, cursor);
	else if (fp_bytes_equal(dat.data.version, "7"))
		FP_TRY(read_version_7(&dat, cursor));
	else
		return fp_error_new("a trace.dat of a version other than 6 and 7");
	size_t imported = 0;
	FP_EACH (buffer, &dat.buffers)
		if (has_pages(&buffer->ring)) {
			FP_TRY(import_buffer(sink, fp_file_path(file), &dat, buffer));
			imported++;
		}
	return imported ? NULL : fp_error_new("a trace.dat that holds no events, or that ends before the first");
}
