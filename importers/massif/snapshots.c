// Reads Massif's snapshots line by line. Each node of a tree states its number of children, so a stack of open nodes
// rebuilds the tree, and each byte goes to the deepest node that accounts for it.
#include "massif/snapshots.h"

#include "common/valgrind_stacks.h"

#define DEFAULT_DEPTH 30
// Massif's --depth stops at 200 real frames; inlined ones come on top.
#define DEEPEST_TREE 4096

enum field { FIELD_TIME, FIELD_HEAP, FIELD_EXTRA, FIELD_STACKS, FIELD_COUNT };

// A node whose children are still to come.
struct open_node {
	uint64_t children_left, bytes_left;
	bool has_frame;
};

typedef FP_ARRAY(struct fp_allocation) allocation_list;

struct reader {
	struct fp_sink *sink;
	const struct load_map *map;
	int32_t pid;
	fp_thread thread;
	struct stack_builder stacks;
	bool watches_heap, counts_pages, has_heap;
	bool is_xtree;   // the snapshots are several measures of one moment, and only the first is the live heap
	bool is_at_next; // the header of another profile has begun

	bool is_in_snapshot, has_tree_line, is_damaged;
	struct fp_snapshot snapshot;
	unsigned fields_read;
	size_t node_count;
	FP_ARRAY(struct open_node) open;
	raw_frames path; // of the open nodes, the allocating frame first
	allocation_list allocations;

	// The tree that stands for the run in `top` and the like: the marked peak, or else the largest.
	allocation_list best;
	uint64_t best_heap;
	bool best_is_peak;
	uint64_t kept, dropped, stray_lines;
	uint64_t next_number; // Massif numbers its snapshots without gaps
};

static void reader_deinit(struct reader *reader)
{
	stack_builder_deinit(&reader->stacks);
	FP_ARRAY_FREE(&reader->open);
	FP_ARRAY_FREE(&reader->path);
	FP_ARRAY_FREE(&reader->allocations);
	FP_ARRAY_FREE(&reader->best);
}

static fp_stack threshold_root(struct fp_sink *sink)
{
	const struct fp_name name = {.function = "[below Massif's threshold]"};
	return fp_push_frame(sink, 0, fp_add_location(sink, FP_INFO(fp_location_info, .names = &name, .name_count = 1)));
}

// The bytes that no child accounts for belong to the node itself.
static void close_node(struct reader *reader)
{
	struct open_node node = reader->open.items[--reader->open.count];
	bool is_summary = !node.has_frame && reader->open.count;
	if (node.bytes_left) {
		// The pages that were mapped before the program started have no stack.
		bool is_partial = is_summary || (reader->counts_pages && reader->path.count == 1);
		unsigned traits = STACK_STARTS_AT_CALL | STACK_NAMED_LATE | (is_partial ? STACK_IS_PARTIAL : 0);
		struct built_stack stack = stack_build(&reader->stacks, reader->path.items, reader->path.count, traits,
											   is_summary ? threshold_root(reader->sink) : 0);
		FP_PUSH(&reader->allocations, (struct fp_allocation){stack.whole, node.bytes_left});
	}
	reader->path.count -= node.has_frame;
}

static void take_node(struct reader *reader, uint64_t children, struct fp_cursor text)
{
	struct open_node node = {.children_left = children};
	struct raw_frame frame;
	if (!fp_read_number(&text, 10, &node.bytes_left) || (reader->node_count++ && !reader->open.count) ||
		reader->open.count >= DEEPEST_TREE) {
		reader->is_damaged = true;
		return;
	}
	if (reader->open.count) {
		struct open_node *parent = FP_LAST(&reader->open);
		parent->children_left--;
		parent->bytes_left -= FP_MIN(parent->bytes_left, node.bytes_left);
		node.has_frame = raw_frame_parse(text, reader->map->texts, &frame);
	}
	if (node.has_frame)
		FP_PUSH(&reader->path, frame);
	FP_PUSH(&reader->open, node);
	while (reader->open.count && !FP_LAST(&reader->open)->children_left)
		close_node(reader);
}

static void finish_snapshot(struct reader *reader)
{
	struct fp_snapshot *snapshot = &reader->snapshot;
	if (!reader->is_in_snapshot)
		return;
	bool is_wanted = !reader->is_xtree || !snapshot->number;
	bool has_figures = is_wanted && reader->fields_read == (1U << FIELD_COUNT) - 1 && reader->has_tree_line;
	bool lacks_tree = snapshot->is_detailed && (reader->is_damaged || reader->open.count || !reader->node_count);
	reader->dropped += is_wanted && (!has_figures || lacks_tree);
	snapshot->is_detailed &= !lacks_tree;
	snapshot->allocations = reader->allocations.items;
	snapshot->allocation_count = snapshot->is_detailed ? reader->allocations.count : 0;
	if (has_figures) {
		fp_add_snapshot(reader->sink, snapshot);
		reader->kept++;
		reader->has_heap |= snapshot->heap > 0;
	}
	if (has_figures && snapshot->is_detailed &&
		(snapshot->is_peak || (!reader->best_is_peak && snapshot->heap >= reader->best_heap))) {
		allocation_list spare = reader->best;
		reader->best = reader->allocations;
		reader->allocations = spare;
		reader->best_heap = snapshot->heap;
		reader->best_is_peak = snapshot->is_peak;
	}
	reader->open.count = reader->path.count = reader->allocations.count = reader->node_count = reader->fields_read = 0;
	reader->is_in_snapshot = reader->has_tree_line = reader->is_damaged = false;
}

static void take_command(struct reader *reader, struct fp_cursor text)
{
	const char *command = intern_bytes(reader->map->texts, fp_rest(&text));
	const char *program = intern_bytes(reader->map->texts, fp_read_token(&text));
	const char *name = program ? program + folder_length(program) : NULL;
	fp_set_fact(reader->sink, "command", command);
	reader->thread = fp_add_thread(reader->sink, reader->pid ? reader->pid : -1, -1, name, name);
}

static void take_options(struct reader *reader, struct fp_cursor text)
{
	uint64_t depth;
	fp_set_fact(reader->sink, "tool_options", intern_bytes(reader->map->texts, fp_rest(&text)));
	reader->watches_heap = !fp_bytes_contain(fp_rest(&text), "--heap=no");
	reader->counts_pages = fp_bytes_contain(fp_rest(&text), "--pages-as-heap=yes");
	if (reader->counts_pages)
		fp_set_fact(reader->sink, "heap_kind", "pages");
	reader->is_xtree = fp_bytes_contain(fp_rest(&text), "xtree.produce_report");
	if (reader->is_xtree)
		fp_set_fact(reader->sink, "heap_kind", FP_HEAP_KIND_MOMENT);
	if (skip_past(&text, "--depth=") && fp_read_number(&text, 10, &depth))
		reader->stacks.depth_limit = (size_t)depth;
}

static bool take_header(struct reader *reader, struct fp_cursor text)
{
	if (fp_read_literal(&text, "desc:"))
		take_options(reader, text);
	else if (fp_read_literal(&text, "cmd:"))
		take_command(reader, text);
	else if (fp_read_literal(&text, "time_unit:"))
		fp_set_fact(reader->sink, "time_unit", intern_bytes(reader->map->texts, fp_read_token(&text)));
	else
		return false;
	return true;
}

static bool take_item(struct reader *reader, struct fp_cursor text)
{
	static const char *const keys[FIELD_COUNT] = {"time=", "mem_heap_B=", "mem_heap_extra_B=", "mem_stacks_B="};
	struct fp_snapshot *snapshot = &reader->snapshot;
	uint64_t number, *fields[FIELD_COUNT] = {&snapshot->time, &snapshot->heap, &snapshot->extra, &snapshot->stacks};
	if (fp_read_literal(&text, "snapshot=")) {
		finish_snapshot(reader);
		reader->is_in_snapshot = fp_read_number(&text, 10, &number) && number <= UINT32_MAX;
		reader->dropped += !reader->is_in_snapshot;
		if (reader->is_in_snapshot && number > reader->next_number && !reader->is_xtree)
			reader->dropped += number - reader->next_number;
		reader->next_number = reader->is_in_snapshot ? number + 1 : reader->next_number + 1;
		*snapshot =
			(struct fp_snapshot){sizeof(*snapshot), reader->thread, reader->is_in_snapshot ? (uint32_t)number : 0};
		return true;
	}
	if (!reader->is_in_snapshot)
		return take_header(reader, text);
	if (fp_read_literal(&text, "desc: ")) {
		reader->is_at_next = true;
		return true;
	}
	for (unsigned field = 0; field < FIELD_COUNT; field++)
		if (fp_read_literal(&text, keys[field])) {
			bool is_read = fp_read_number(&text, 10, fields[field]) && !fp_read_token(&text).size;
			reader->fields_read |= is_read ? 1U << field : 0;
			return true;
		}
	if (fp_read_literal(&text, "heap_tree=")) {
		snapshot->is_peak = fp_read_literal(&text, "peak");
		snapshot->is_detailed = snapshot->is_peak || fp_read_literal(&text, "detailed");
		reader->has_tree_line = snapshot->is_detailed || fp_read_literal(&text, "empty");
		return true;
	}
	if (!fp_read_literal(&text, "n") || !fp_read_number(&text, 10, &number) || !fp_read_literal(&text, ":"))
		return false;
	take_node(reader, number, text);
	return true;
}

// A console or a journal may have put words in front of the line, so the tree goes by its counts, not its indents.
static void take_line(struct reader *reader, struct fp_cursor line)
{
	bool has_words = false;
	for (fp_skip_blanks(&line); line.left; fp_skip_blanks(&line)) {
		if (fp_bytes_start_with(fp_rest(&line), "#-") || take_item(reader, line))
			return;
		has_words |= fp_read_token(&line).size > 0;
	}
	reader->stray_lines += has_words && reader->is_in_snapshot;
}

static void count_losses(const struct reader *reader)
{
	struct fp_sink *sink = reader->sink;
	stack_builder_report(&reader->stacks);
	if (reader->dropped || !reader->kept)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = "damaged-snapshots", .severity = FP_INCOMPLETE, .count = reader->dropped,
					.what = reader->dropped
								? "of Massif's snapshots could not be read whole: the file is truncated or damaged"
								: "Massif's file ends before its first snapshot",
					.fix = "check the free space on the board, and copy the file again"));
	else if (reader->watches_heap && !reader->has_heap && !reader->is_xtree)
		count_no_allocations(sink);
	if (reader->stray_lines)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "stray-lines", .severity = FP_NOTE, .count = reader->stray_lines,
									.what = "lines that are not Massif's were skipped"));
	if (reader->is_xtree)
		fp_count_loss(
			sink,
			FP_INFO(
				fp_loss, .kind = "xtree", .severity = FP_LOSS,
				.what =
					"this is an xtree report of one moment: only the bytes then in use are read, and the peak is not known",
				.fix = "record the heap's history with --tool=massif"));
	else if (!reader->best_is_peak && reader->has_heap)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = "no-peak-tree", .severity = FP_NOTE,
					.what =
						"there is no tree of a marked peak; the largest snapshot that has a tree, if any, stands in"));
}

// Reads `lines` up to the header of the next profile, which a console's capture may hold.
static void read_profile(struct fp_sink *sink, struct fp_file *file, struct fp_cursor *lines,
						 const struct load_map *map, int32_t pid)
{
	FP_AUTO(reader_deinit) struct reader reader = {sink, map, pid, .watches_heap = true};
	fp_begin_run(sink, fp_file_path(file));
	fp_set_fact(sink, "arch", map->arch);
	fp_set_fact(sink, "tool_version", map->version);
	reader.stacks = (struct stack_builder){
		.sink = sink, .depth_limit = DEFAULT_DEPTH, .is_arm = fp_arch_named(map->arch) == FP_ARCH_ARM};
	stack_builder_enter(&reader.stacks, map, pid);
	for (struct fp_cursor rest = *lines, line; fp_read_line(&rest, &line); *lines = rest) {
		take_line(&reader, without_colour(line));
		if (reader.is_at_next)
			break;
		fp_progress(sink, fp_file_size(file) - rest.left, fp_file_size(file));
	}
	finish_snapshot(&reader);
	fp_event event = fp_add_event(sink, reader.is_xtree ? FP_EVENT_LIVE_HEAP : FP_EVENT_PEAK_HEAP, FP_UNIT_BYTES);
	FP_EACH (allocation, &reader.best)
		fp_add_sample(sink, FP_INFO(fp_sample, .event = event, .thread = reader.thread, .stack = allocation->stack,
									.cpu = -1, .time = FP_NO_TIME, .count = 1, .weight = allocation->bytes));
	count_losses(&reader);
}

struct fp_error *read_snapshots(struct fp_sink *sink, struct fp_file *file, const struct load_map *map, int32_t pid)
{
	struct fp_bytes contents;
	FP_TRY(fp_file_contents(file, &contents));
	struct fp_cursor lines = fp_cursor_over(contents, false);
	do
		read_profile(sink, file, &lines, map, pid);
	while (lines.left);
	if (fp_bytes_contain(contents, "== " MEMCHECK_BANNER)) {
		FP_AUTO_FREE char *what = fp_format("%s also holds a log of Memcheck, which was not read", fp_file_path(file));
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "mixed-output", .severity = FP_INCOMPLETE, .what = what,
									.fix = "put each tool's output in a file of its own"));
	}
	return NULL;
}
