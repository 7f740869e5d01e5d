// Dispatches on each line's letter. Nearly all lines are allocations and frees, which have a faster path.
#include "heaptrack/recording.h"

#include "common/console_line.h"

#define OLDEST_FORMAT 2
#define NEWEST_FORMAT 3
#define MOST_FIELDS 3
#define EVENTS_PER_BATCH 32

// Each hex digit's value plus 1.
static const uint8_t digit_values[256] = {
	['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16,
};

struct fields {
	uint64_t values[MOST_FIELDS];
	size_t count;
};

bool heaptrack_header_parse(struct fp_cursor line, struct heaptrack_header *header)
{
	line = console_line(line);
	return fp_read_literal(&line, "v ") && fp_read_number(&line, 16, &header->version) && header->version >> 16 &&
		   header->version >> 24 == 0 && fp_read_number(&line, 16, &header->format) && !line.left;
}

struct fp_error *recording_begin(struct recording *recording, const char *path, struct heaptrack_header header)
{
	FP_AUTO_FREE char *version =
		fp_format("%u.%u.%u", (uint8_t)(header.version >> 16), (uint8_t)(header.version >> 8), (uint8_t)header.version);
	if (header.format < OLDEST_FORMAT || header.format > NEWEST_FORMAT)
		return fp_error_new("%s: heaptrack %s wrote it in format %ju; this fieldprof reads formats %d and %d", path,
							version, (uintmax_t)header.format, OLDEST_FORMAT, NEWEST_FORMAT);
	fp_begin_run(recording->sink, path);
	fp_set_fact(recording->sink, "tool_version", version);
	recording->traces.has_sized_strings = header.format >= 3;
	return NULL;
}

static inline uint32_t site_of(struct recording *recording, uint64_t trace)
{
	bool is_known = trace && trace <= recording->traces.all.count;
	uint32_t *site = is_known ? &recording->traces.all.items[trace - 1].site : &recording->site_without_stack;
	recording->damaged_lines += trace && !is_known;
	if (!*site) {
		FP_PUSH(&recording->history.sites, (struct site){.trace = is_known ? (uint32_t)trace : 0});
		*site = (uint32_t)recording->history.sites.count;
	}
	return *site - 1;
}

static inline bool take_raw_event(struct recording *recording, bool is_free, const struct fields *fields)
{
	struct block freed;
	if (fields->count != (is_free ? 1 : 3))
		return false;
	// A block from before the recording began is not known.
	if (is_free && live_blocks_take(&recording->blocks, fields->values[0], &freed))
		history_free(&recording->history, freed);
	if (is_free || !fields->values[2])
		return true;
	struct block block = block_of(fields->values[0], site_of(recording, fields->values[1]));
	// One thread may be handed an address before another has logged that its realloc gave it up.
	if (live_blocks_put(&recording->blocks, fields->values[2], block, &freed))
		history_free(&recording->history, freed);
	history_allocate(&recording->history, block);
	return true;
}

static inline bool take_event(struct recording *recording, bool is_free, const struct fields *fields)
{
	if (recording->is_raw)
		return take_raw_event(recording, is_free, fields);
	if (fields->count != 1 || fields->values[0] >= recording->shapes.count)
		return false;
	struct block block = recording->shapes.items[fields->values[0]];
	if (is_free)
		return history_free(&recording->history, block);
	history_allocate(&recording->history, block);
	return true;
}

// Reads the next line if it is an allocation or a free exactly as heaptrack writes it.
static inline bool read_plain_event(struct fp_cursor *lines, bool *is_free, struct fields *fields)
{
	struct fp_cursor text = *lines;
	uint8_t letter = fp_read_u8(&text), byte = fp_read_u8(&text);
	size_t count = 0;
	if (letter != '+' && letter != '-')
		return false;
	while (byte == ' ' && count < MOST_FIELDS) {
		uint64_t value = 0;
		size_t before = text.left;
		for (uint8_t digit; (digit = digit_values[byte = fp_read_u8(&text)]);)
			value = value << 4 | (digit - 1U);
		if (before - text.left < 2 || before - text.left > 17)
			return false;
		fields->values[count++] = value;
	}
	if (byte != '\n' || !count)
		return false;
	fields->count = count;
	*is_free = letter == '-';
	*lines = text;
	return true;
}

// Each event misses the cache in the table of live blocks. A batch is parsed first, so that those misses overlap.
static size_t take_plain_events(struct recording *recording, struct fp_cursor *lines)
{
	struct fields fields[EVENTS_PER_BATCH];
	bool is_free[EVENTS_PER_BATCH];
	struct fp_cursor rest = *lines;
	size_t count = 0;
	for (; count < EVENTS_PER_BATCH && read_plain_event(&rest, &is_free[count], &fields[count]); count++)
		live_blocks_prefetch(&recording->blocks, fields[count].values[fields[count].count - 1]);
	*lines = rest;
	for (size_t i = 0; i < count; i++)
		recording->damaged_lines += !take_event(recording, is_free[i], &fields[i]);
	return count;
}

// Returns no fields if anything else is among them.
static struct fields fields_of(struct fp_cursor text)
{
	struct fields fields = {0};
	while (fields.count < MOST_FIELDS && fp_read_number(&text, 16, &fields.values[fields.count]))
		fields.count++;
	return text.left ? (struct fields){0} : fields;
}

static bool take_shape(struct recording *recording, struct fields fields)
{
	if (fields.count == 2)
		FP_PUSH(&recording->shapes, block_of(fields.values[0], site_of(recording, fields.values[1])));
	return fields.count == 2;
}

// These lines are referred to by their place among those of their kind.
static bool take_numbered_line(struct recording *recording, uint8_t letter, struct fp_cursor text)
{
	if (letter == 't')
		return traces_take_trace(&recording->traces, text, recording->is_raw);
	if (letter == 's')
		return traces_take_string(&recording->traces, text);
	return letter == 'i' ? traces_take_address(&recording->traces, text) : take_shape(recording, fields_of(text));
}

// Returns false if the line is heaptrack's, but cannot be used.
static bool take_line(struct recording *recording, struct fp_cursor text)
{
	struct fp_bytes word = fp_read_token(&text);
	uint8_t letter = word.size == 1 ? word.data[0] : 0;
	fp_skip_blanks(&text);
	struct fields fields = fields_of(text);
	if (letter == 't' || (letter && strchr("sia", letter) && !recording->is_raw)) {
		recording->has_lost_count = recording->has_lost_count || !take_numbered_line(recording, letter, text);
		return !recording->has_lost_count;
	}
	switch (letter) {
	case '+':
	case '-':
		return take_event(recording, letter == '-', &fields);
	case 'c':
		if (fields.count == 1)
			history_set_time(&recording->history, fields.values[0]);
		return fields.count == 1;
	case 'x':
		recording->is_raw |= !recording->traces.strings.count;
		return traces_take_program(&recording->traces, text);
	case 'm':
		recording->is_raw |= !recording->traces.strings.count;
		return traces_take_module(&recording->traces, text);
	case 'X':
		recording->command = intern_bytes(&recording->traces.texts, fp_rest(&text));
		return true;
	case 'A':
		recording->is_attached = true;
		return true;
	default:
		// The others give the system's memory, resident pages, suppressions and comments.
		recording->stray_lines += word.size && !(letter && strchr("IRS#", letter));
		return true;
	}
}

void recording_read(struct recording *recording, struct fp_cursor *lines)
{
	struct fp_cursor rest = *lines;
	while (rest.left) {
		if (take_plain_events(recording, &rest))
			continue;
		struct fp_cursor after = rest, line;
		struct heaptrack_header header;
		if (!fp_read_line(&after, &line) || heaptrack_header_parse(line, &header))
			break;
		recording->damaged_lines += !take_line(recording, console_line(line));
		rest = after;
	}
	*lines = rest;
}

size_t recording_size(const struct recording *recording)
{
	const struct traces *traces = &recording->traces;
	return traces->all.count + traces->addresses.count + traces->names.count + traces->strings.count +
		   recording->shapes.count + recording->blocks.count;
}

static void count_losses(const struct recording *recording)
{
	const struct history *history = &recording->history;
	const struct site *blind =
		recording->site_without_stack ? &history->sites.items[recording->site_without_stack - 1] : NULL;
	const struct fp_loss losses[] = {
		{sizeof(struct fp_loss), "damaged-lines", FP_INCOMPLETE, recording->damaged_lines,
		 "lines of heaptrack's file are damaged, or refer to one that is",
		 "copy the file again; heaptrack does not truncate an existing file, so remove it before recording"},
		{sizeof(struct fp_loss), "stray-lines", FP_NOTE, recording->stray_lines,
		 "lines that are not heaptrack's were skipped"},
		{sizeof(struct fp_loss), "no-stack", FP_LOSS, blind && !recording->damaged_lines ? blind->allocations : 0,
		 "allocations have no stack, since heaptrack could not unwind", "build with -funwind-tables and record again"},
	};
	for (size_t i = 0; i < FP_COUNT(losses); i++)
		if (losses[i].count)
			fp_count_loss(recording->sink, &losses[i]);
	if (recording->is_attached)
		fp_count_loss(
			recording->sink,
			FP_INFO(fp_loss, .kind = "attached", .severity = FP_NOTE,
					.what = "heaptrack attached to a running process, so earlier allocations are not counted"));
	if (!history->sites.count)
		fp_count_loss(
			recording->sink,
			FP_INFO(fp_loss, .kind = "no-allocations", .severity = FP_INCOMPLETE,
					.what = "heaptrack saw no allocation: unless the program made none, its heap went unwatched",
					.fix = "record the program itself, not a script that starts it, and link it dynamically"));
}

static fp_thread add_process(struct recording *recording, int32_t pid)
{
	const char *program = recording->traces.program;
	if (!program && recording->command) {
		struct fp_cursor words = fp_cursor_over(fp_bytes_of(recording->command), false);
		program = intern_bytes(&recording->traces.texts, fp_read_token(&words));
	}
	const char *name = program ? program + folder_length(program) : NULL;
	return fp_add_thread(recording->sink, pid, -1, name, name);
}

void recording_report(struct recording *recording, int32_t pid)
{
	live_blocks_deinit(&recording->blocks);
	FP_AUTO_FREE fp_stack *stacks = traces_build_stacks(&recording->traces, recording->sink, recording->arch);
	FP_EACH (site, &recording->history.sites)
		site->stack = stacks[site->trace];
	fp_set_fact(recording->sink, "command", recording->command);
	history_report(&recording->history, recording->sink, add_process(recording, pid));
	count_losses(recording);
}

void recording_deinit(struct recording *recording)
{
	traces_deinit(&recording->traces);
	history_deinit(&recording->history);
	live_blocks_deinit(&recording->blocks);
	FP_ARRAY_FREE(&recording->shapes);
}
