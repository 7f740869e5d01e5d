// A plugin of importer ABI 1. It is built against the headers beside it, and neither is ever changed.
// It reads a file that starts with "abi-1", and reports one of everything, with figures that the tests know.
#include <fieldprof/feed.h>
#include <fieldprof/importer.h>
#include <fieldprof/map.h>

#define CHECK(condition) \
	do { \
		if (!(condition)) \
			return fp_error_wrap(fp_error_new("%s", #condition), "line %d", __LINE__); \
	} while (0)

static int bid(struct fp_file *file)
{
	return fp_bytes_start_with(fp_file_head(file), "abi-1") ? 100 : 0;
}

// The file is "abi-1 0x10\n[    1.000000] a,b \n".
static struct fp_error *check_input(struct fp_input *input, struct fp_file *file)
{
	struct fp_bytes contents;
	struct fp_cursor line;
	char start[5];
	size_t got;
	uint64_t number;
	CHECK(fp_input_count(input) == 1 && fp_input_won(input, file) && fp_input_find(input, fp_file_path(file)) == file);
	CHECK(!fp_input_fact(input, "absent") && !fp_input_option(input, "absent"));
	CHECK(fp_file_mtime(file) > 0 && !fp_file_is_streamed(file));
	FP_TRY(fp_file_read(file, 0, start, sizeof(start), &got));
	FP_TRY(fp_file_contents(file, &contents));
	CHECK(got == sizeof(start) && contents.size == fp_file_size(file) && fp_bytes_contain(contents, "0x10"));
	fp_contents_fetch(contents);
	fp_contents_drop(contents);
	struct fp_cursor text = fp_cursor_over(contents, false);
	CHECK(fp_read_line(&text, &line) && fp_bytes_equal(fp_read_token(&line), "abi-1"));
	CHECK(fp_read_number(&line, 16, &number) && number == 16 && fp_read_line(&text, &line));
	fp_skip_log_prefix(&line);
	fp_skip_blanks(&line);
	CHECK(fp_read_literal(&line, "a") && fp_read_until(&line, ',').size == 0);
	FP_AUTO_FREE char *rest = fp_bytes_dup(fp_bytes_trim(fp_rest(&line)));
	struct fp_cursor bytes = fp_cursor_over(fp_bytes_of("\x81\x01"), false);
	CHECK(strcmp(rest, "b") == 0 && fp_read_uleb128(&bytes) == 129 && !fp_read_u32(&bytes) && bytes.overrun);
	return NULL;
}

static void *produce(void *left)
{
	return --*(int *)left >= 0 ? left : NULL;
}

static void discard(void *context, void *item)
{
	(void)context, (void)item;
}

static struct fp_error *check_helpers(void)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	FP_AUTO(fp_map_deinit) struct fp_map map = {0};
	FP_AUTO_ARRAY(int) numbers = {0};
	CHECK(fp_strings_id(&strings, "a") == 1 && fp_strings_add(&strings, "bc", 1) == 2 && strings.texts.count == 2);
	CHECK(fp_intern_format(&strings, "%c", 'b') == fp_strings_text(&strings, fp_strings_find(&strings, "b")));
	CHECK(fp_intern(&strings, "a") == strings.texts.items[0]);
	*fp_map_at(&map, fp_pair(1, 2), 3) = 4;
	CHECK(fp_map_get(&map, fp_pair(1, 2), 3) == 4 && map.count == 1);
	FP_RESIZE(&numbers, 2);
	CHECK(*FP_PUSH(&numbers, 7) == 7 && numbers.count == 3 && !numbers.items[1]);
	FP_AUTO_FREE char *copy = fp_strdup("abc"), *part = fp_strndup("abc", 2), *made = fp_format("%s", "ab");
	FP_AUTO_FREE char *grown = fp_realloc(fp_alloc(1, 1), 2, 1);
	CHECK(strcmp(part, made) == 0 && strlen(copy) == 3 && !*grown);
	struct fp_error *error = fp_error_errno("x");
	bool is_worded = strncmp(fp_error_message(error), "x: ", 3) == 0;
	fp_error_free(error);
	CHECK(is_worded && fp_arch_narrow(fp_arch_named("aarch64")) == FP_ARCH_ARM);
	int left = 3, taken = 0;
	struct fp_feed *feed = fp_feed_create(produce, discard, &left, 2);
	while (fp_feed_next(feed))
		taken++;
	fp_feed_destroy(feed);
	CHECK(taken == 3);
	return NULL;
}

static fp_location named(struct fp_sink *sink, fp_module module, const char *function, uint32_t line)
{
	struct fp_name names[] = {{function, "app.c", line}};
	return fp_add_location(sink, FP_INFO(fp_location_info, .module = module, .names = names, .name_count = 1));
}

static void add_sample(struct fp_sink *sink, fp_event event, fp_thread thread, fp_stack stack, int64_t time,
					   uint64_t weight)
{
	fp_add_sample(sink, FP_INFO(fp_sample, .event = event, .thread = thread, .stack = stack, .cpu = 1, .time = time,
								.count = 1, .weight = weight));
}

static fp_stack captured_stack(struct fp_sink *sink, fp_module module)
{
	static const uint64_t chain[] = {0x7010, 0x7110};
	fp_add_symbol(sink, module, 0, 0x100, "leaf");
	fp_add_symbol(sink, module, 0x100, 0x100, "root");
	fp_map_module(sink, 6, 0x7000, 0x1000, 0, module);
	fp_fork_maps(sink, 7, 6);
	struct fp_registers registers = {.arch = FP_ARCH_X86_64, .pc = chain[0]};
	return fp_stack_of(sink,
					   FP_INFO(fp_capture, .pid = 7, .user_chain = chain, .user_depth = 2, .registers = &registers));
}

static void add_memory(struct fp_sink *sink, fp_thread thread, fp_stack stack)
{
	struct fp_finding_stack stacks[] = {{NULL, stack}, {"Allocated", stack}};
	struct fp_allocation allocations[] = {{stack, 40}, {0, 2}};
	fp_add_event(sink, FP_EVENT_ERRORS, FP_UNIT_COUNT);
	fp_add_event(sink, FP_EVENT_LEAKED, FP_UNIT_BYTES);
	fp_add_event(sink, FP_EVENT_PEAK_HEAP, FP_UNIT_BYTES);
	fp_add_finding(sink, FP_INFO(fp_finding, .thread = thread, .kind = "Leak_PossiblyLost", .what = "9 bytes",
								 .bytes = 9, .blocks = 1, .stacks = stacks, .stack_count = 1));
	fp_add_finding(sink, FP_INFO(fp_finding, .thread = thread, .kind = "Strange", .what = "strange", .count = 3,
								 .stacks = stacks, .stack_count = 2));
	fp_add_snapshot(sink, FP_INFO(fp_snapshot, .thread = thread, .number = 5, .time = 10, .heap = 42, .is_peak = true,
								  .is_detailed = true, .allocations = allocations, .allocation_count = 2));
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	struct fp_file *file = fp_input_file(input, 0);
	FP_TRY(check_input(input, file));
	FP_TRY(check_helpers());
	fp_begin_run(sink, fp_file_path(file));
	fp_set_fact(sink, "board", "frozen");
	fp_set_fact(sink, "time_unit", "ms");
	fp_progress(sink, 1, 2);
	fp_event ticks = fp_add_event(sink, NULL, FP_UNIT_COUNT), off = fp_add_event(sink, "off-cpu", FP_UNIT_NANOSECONDS);
	fp_rename_event(sink, ticks, "ticks");
	fp_thread thread = fp_add_thread(sink, 7, 8, "app", "worker");
	fp_module module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = "/absent/app"));
	fp_set_build_id(sink, module, fp_bytes_of("12345678"));
	CHECK(fp_module_arch(sink, module) == FP_ARCH_UNKNOWN && fp_follows_call(sink, module, 1) == FP_NOT_KNOWN);
	fp_location caller = named(sink, module, "main", 1), callee = named(sink, module, "work", 2);
	fp_stack stack = fp_push_frame(sink, fp_push_frame(sink, 0, caller), callee);
	add_sample(sink, ticks, thread, stack, 0, 5);
	add_sample(sink, ticks, thread, fp_push_frame(sink, fp_cut_root(sink, FP_CUT_DEPTH), callee), 1000000000, 3);
	add_sample(sink, ticks, thread, captured_stack(sink, module), 2000000000, 2);
	add_sample(sink, off, thread, stack, 0, 2000000000);
	fp_add_arc(sink, FP_INFO(fp_arc, .event = ticks, .thread = thread, .caller = caller, .callee = callee, .cpu = -1,
							 .count = 4, .weight = 4));
	fp_add_marker(sink, FP_INFO(fp_marker, .thread = thread, .kind = "task", .name = "load", .duration = 11));
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "lost-ticks", .severity = FP_LOSS, .count = 6, .what = "ticks"));
	add_memory(sink, thread, stack);
	return NULL;
}

static const struct fp_importer frozen_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "frozen",
	.summary = "one of everything in importer ABI 1",
	.bid = bid,
	.import = import,
};

FP_PLUGIN(frozen_importer);
