// Gives each of a program point's figures to an event of its own.
#include "dhat/program_points.h"

#include "common/valgrind_stacks.h"

#define DEFAULT_DEPTH 12

struct measure {
	const char *event, *key;
	const char *blocks_key;
	const char *needs; // the flag that says whether DHAT measured it, or NULL
	enum fp_unit unit;
	unsigned flags;
};

static const struct measure measures[] = {
	{"total-bytes", "tb", "tbk", NULL, FP_UNIT_BYTES},
	{"total-blocks", "tbk", "tbk", NULL, FP_UNIT_COUNT},
	{"peak-bytes", "gb", "gbk", "bklt", FP_UNIT_BYTES, FP_EVENT_DERIVED},
	{"peak-blocks", "gbk", "gbk", "bklt", FP_UNIT_COUNT},
	{"end-bytes", "eb", "ebk", "bklt", FP_UNIT_BYTES, FP_EVENT_DERIVED},
	{"end-blocks", "ebk", "ebk", "bklt", FP_UNIT_COUNT},
	{"read-bytes", "rb", "tbk", "bkacc", FP_UNIT_BYTES},
	{"written-bytes", "wb", "tbk", "bkacc", FP_UNIT_BYTES},
};

struct points {
	struct fp_sink *sink;
	const json_t *profile, *list;
	fp_stack *stacks; // one for each of the list
	fp_thread thread;
};

static uint64_t number_at(const json_t *object, const char *key)
{
	json_int_t number = json_integer_value(json_object_get(object, key));
	return number > 0 ? (uint64_t)number : 0;
}

static const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));
	return text ? text : "";
}

static struct raw_frame *parse_frames(const json_t *table, struct fp_strings *texts)
{
	struct raw_frame *frames = fp_alloc(json_array_size(table) + 1, sizeof(*frames));
	for (size_t i = 0; i < json_array_size(table); i++) {
		const char *text = json_string_value(json_array_get(table, i));
		if (!text || !raw_frame_parse(fp_cursor_over(fp_bytes_of(text), false), texts, &frames[i]))
			frames[i] = (struct raw_frame){0};
	}
	return frames;
}

static void build_stacks(struct points *points, const struct load_map *map, int32_t pid)
{
	const json_t *table = json_object_get(points->profile, "ftbl");
	FP_AUTO_FREE struct raw_frame *known = parse_frames(table, map->texts);
	FP_AUTO_FREE raw_frames frames = {0};
	FP_AUTO(stack_builder_deinit)
	struct stack_builder builder = {
		.sink = points->sink, .depth_limit = DEFAULT_DEPTH, .is_arm = fp_arch_named(map->arch) == FP_ARCH_ARM};
	uint64_t damaged = 0;
	stack_builder_enter(&builder, map, pid);
	for (size_t i = 0; i < json_array_size(points->list); i++) {
		const json_t *numbers = json_object_get(json_array_get(points->list, i), "fs");
		frames.count = 0;
		for (size_t depth = 0; depth < json_array_size(numbers); depth++) {
			uint64_t number = (uint64_t)json_integer_value(json_array_get(numbers, depth));
			FP_PUSH(&frames, known[FP_MIN(number, json_array_size(table))]);
			damaged += !number || number >= json_array_size(table);
		}
		points->stacks[i] = stack_build(&builder, frames.items, frames.count, STACK_NAMED_LATE, 0).of_program;
	}
	stack_builder_report(&builder);
	if (damaged)
		fp_count_loss(points->sink, FP_INFO(fp_loss, .kind = "damaged-frames", .severity = FP_LOSS, .count = damaged,
											.what = "frames of DHAT's stacks are not in its table of frames"));
}

static void add_event(const struct points *points, const struct measure *measure)
{
	fp_event event = fp_add_event(points->sink, measure->event, measure->unit);
	fp_set_event_flags(points->sink, event, FP_EVENT_EXACT | measure->flags);
	for (size_t i = 0; i < json_array_size(points->list); i++) {
		const json_t *point = json_array_get(points->list, i);
		uint64_t weight = number_at(point, measure->key);
		if (weight)
			fp_add_sample(points->sink, FP_INFO(fp_sample, .event = event, .thread = points->thread,
												.stack = points->stacks[i], .cpu = -1, .time = FP_NO_TIME,
												.count = number_at(point, measure->blocks_key), .weight = weight));
	}
}

static void add_snapshot(const struct points *points, bool is_peak)
{
	FP_AUTO_ARRAY(struct fp_allocation) allocations = {0};
	uint64_t total = 0;
	for (size_t i = 0; i < json_array_size(points->list); i++) {
		uint64_t bytes = number_at(json_array_get(points->list, i), is_peak ? "gb" : "eb");
		if (bytes)
			FP_PUSH(&allocations, (struct fp_allocation){points->stacks[i], bytes});
		total += bytes;
	}
	fp_add_snapshot(points->sink, FP_INFO(fp_snapshot, .thread = points->thread, .number = !is_peak, .heap = total,
										  .time = number_at(points->profile, is_peak ? "tg" : "te"), .is_peak = is_peak,
										  .is_detailed = true, .allocations = allocations.items,
										  .allocation_count = allocations.count));
}

// --mode=copy counts the bytes that memcpy and the like moved, and --mode=ad-hoc whatever the program chose.
static void add_events_of_other_mode(const struct points *points, bool is_copy)
{
	add_event(points, &(struct measure){is_copy ? "copied-bytes" : "units", "tb", "tbk", NULL,
										is_copy ? FP_UNIT_BYTES : FP_UNIT_COUNT});
	add_event(points, &(struct measure){is_copy ? "copies" : "events", "tbk", "tbk", NULL, FP_UNIT_COUNT});
}

void report_program_points(struct fp_sink *sink, const json_t *profile, const struct load_map *map, int32_t pid)
{
	const json_t *list = json_object_get(profile, "pps");
	const char *mode = text_at(profile, "mode"), *unit = text_at(profile, "tu");
	const char *command = intern_bytes(map->texts, fp_bytes_of(text_at(profile, "cmd")));
	struct fp_cursor words = fp_cursor_over(fp_bytes_of(command ? command : ""), false);
	const char *program = intern_bytes(map->texts, fp_read_token(&words));
	const char *name = program ? program + folder_length(program) : NULL;
	FP_AUTO_FREE fp_stack *stacks = fp_alloc(json_array_size(list) + 1, sizeof(*stacks));
	struct points points = {sink, profile, list, stacks, fp_add_thread(sink, pid ? pid : -1, -1, name, name)};
	fp_set_fact(sink, "command", command);
	build_stacks(&points, map, pid);
	if (!strstr(mode, "heap")) {
		add_events_of_other_mode(&points, strcmp(mode, "copy") == 0);
		return;
	}
	for (size_t i = 0; i < FP_COUNT(measures); i++)
		if (!measures[i].needs || json_is_true(json_object_get(profile, measures[i].needs)))
			add_event(&points, &measures[i]);
	if (!json_array_size(list))
		count_no_allocations(sink);
	if (json_is_true(json_object_get(profile, "bklt"))) {
		fp_set_fact(sink, "time_unit", strcmp(unit, "instrs") == 0 ? "i" : unit);
		add_snapshot(&points, true);
		add_snapshot(&points, false);
	}
}
