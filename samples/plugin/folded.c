// An importer for folded stacks, built outside fieldprof's tree. Each line is `root;...;leaf COUNT`, as bpftrace,
// py-spy and async-profiler pipelines write it. A frame is one of:
//   name                  just a name
//   name (file:line)      as py-spy writes it
//   name_[k]              a kernel function
//   /path/module+0x1a2b   an ELF address, which fieldprof resolves from the module's debug file
#include <fieldprof/importer.h>
#include <fieldprof/memory.h>

#define LINES_TO_JUDGE_BY 20

// Takes the count off the end of a line. False if there is none.
static bool split_line(struct fp_cursor line, struct fp_cursor *frames, uint64_t *count)
{
	struct fp_bytes text = fp_bytes_trim(fp_rest(&line));
	size_t length = text.size;
	while (length && text.data[length - 1] != ' ' && text.data[length - 1] != '\t')
		length--;
	line = fp_cursor_over(text, false);
	*frames = fp_cursor_over(fp_bytes_trim(fp_read_bytes(&line, length)), false);
	return frames->left && fp_read_number(&line, 10, count) && !line.left;
}

// The format has no magic, so the bid is low: anything that knows the file better wins.
static int folded_bid(struct fp_file *file)
{
	struct fp_cursor head = fp_cursor_over(fp_file_head(file), false), line, frames;
	uint64_t count;
	int stacks = 0, others = 0;
	while (stacks + others < LINES_TO_JUDGE_BY && fp_read_line(&head, &line)) {
		if (!split_line(line, &frames, &count))
			others += line.left > 0;
		else if (fp_bytes_contain(fp_rest(&frames), ";"))
			stacks++;
	}
	return stacks && stacks >= others ? 20 : 0;
}

// Cuts `text` in two at the last `separator`, and returns the second part; NULL if there is none.
static char *cut_last(char *text, const char *separator)
{
	char *last = NULL;
	for (char *at = text; (at = strstr(at, separator)); at++)
		last = at;
	if (last)
		*last = 0;
	return last ? last + strlen(separator) : NULL;
}

static bool is_number(const char *text, unsigned base, const char *then, uint64_t *number)
{
	struct fp_cursor cursor = fp_cursor_over(fp_bytes_of(text ? text : ""), false);
	return fp_read_number(&cursor, base, number) && fp_read_literal(&cursor, then) && !cursor.left;
}

// An importer passes on what it has, and leaves finding names to the core.
static fp_location location_of_address(struct fp_sink *sink, struct fp_bytes frame, bool is_leaf)
{
	FP_AUTO_FREE char *path = fp_bytes_dup(frame);
	uint64_t address;
	if (*path != '/' || !is_number(cut_last(path, "+"), 16, "", &address))
		return 0;
	fp_module module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = path));
	// A caller's address is where its call returns to, which may already be the next line or function.
	return fp_add_location(
		sink, FP_INFO(fp_location_info, .module = module, .kind = FP_AT_ELF_ADDRESS, .address = address - !is_leaf));
}

static fp_location location_of_name(struct fp_sink *sink, struct fp_bytes frame)
{
	FP_AUTO_FREE char *whole = fp_bytes_dup(frame), *function = fp_bytes_dup(frame);
	struct fp_name name = {.function = whole};
	fp_module module = 0;
	uint64_t line;
	char *file = cut_last(function, " ("), *after = file ? NULL : cut_last(function, "_[k]");
	if (file && is_number(cut_last(file, ":"), 10, ")", &line)) {
		name = (struct fp_name){function, file, (uint32_t)line};
	} else if (after && !*after) {
		name.function = function;
		module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_OTHER, .path = "[kernel]"));
	}
	return fp_add_location(sink, FP_INFO(fp_location_info, .module = module, .names = &name, .name_count = 1));
}

static fp_stack stack_of(struct fp_sink *sink, struct fp_cursor frames)
{
	fp_stack stack = 0;
	while (frames.left) {
		struct fp_bytes frame = fp_bytes_trim(fp_read_until(&frames, ';'));
		fp_location location = location_of_address(sink, frame, !frames.left);
		if (frame.size)
			stack = fp_push_frame(sink, stack, location ? location : location_of_name(sink, frame));
	}
	return stack;
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file)
{
	struct fp_bytes text;
	FP_TRY(fp_error_wrap(fp_file_contents(file, &text), "%s", fp_file_path(file)));
	fp_begin_run(sink, fp_file_path(file));
	fp_event event = fp_add_event(sink, "samples", FP_UNIT_COUNT);

	struct fp_cursor lines = fp_cursor_over(text, false), line, frames;
	while (fp_read_line(&lines, &line)) {
		uint64_t count;
		if (split_line(line, &frames, &count))
			fp_add_sample(sink, FP_INFO(fp_sample, .event = event, .stack = stack_of(sink, frames), .cpu = -1,
										.time = FP_NO_TIME, .count = count, .weight = count));
		else if (fp_bytes_trim(fp_rest(&line)).size)
			fp_count_loss(sink, FP_INFO(fp_loss, .kind = "bad-lines", .severity = FP_LOSS, .count = 1,
										.what = "lines do not end in a count, and were skipped"));
	}
	return NULL;
}

static struct fp_error *folded_import(struct fp_sink *sink, struct fp_input *input)
{
	for (size_t i = 0; i < fp_input_count(input); i++)
		if (fp_input_won(input, fp_input_file(input, i)))
			FP_TRY(import_file(sink, fp_input_file(input, i)));
	return NULL;
}

static const struct fp_importer folded_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "folded",
	.summary = "folded stacks, as bpftrace, py-spy and async-profiler pipelines write them",
	.bid = folded_bid,
	.import = folded_import,
};

FP_PLUGIN(folded_importer);
