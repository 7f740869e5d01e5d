// What the records of Valgrind's XML mean, in protocols 4 to 6.
#include "memcheck/records.h"
#include "memcheck/run.h"
#include "memcheck/totals.h"

// One process's output. Without %p in the file's name, a forked child writes its own inside its parent's.
struct document {
	int32_t pid, parent;
	const char *process;
	uint32_t outer;  // the number of the document that this one interrupts, or 0
	uint32_t totals; // an index in the run's totals
	bool has_started, has_finished, has_ended;
	uint64_t counted_elsewhere; // errors that it has counts for, but no records
	bool is_original;           // it was seen running, which a fork's document does not show
};

struct reader {
	struct memcheck_run *run;
	FP_ARRAY(struct document) documents;
	uint32_t current;                // numbers count from 1
	struct fp_map reports_by_unique; // index + 1, by <unique> and document
	const char *path;
	raw_frames frames;
	bool is_shared;
};

static bool is(const struct element *element, const char *name)
{
	return *element->name == *name && strcmp(element->name, name) == 0;
}

static struct document *current(const struct reader *reader)
{
	return &reader->documents.items[reader->current - 1];
}

static struct process_totals *current_totals(const struct reader *reader)
{
	return &reader->run->totals.items[current(reader)->totals];
}

// The next element of that name below `parent`, after `from`; with a NULL name, the next child. NULL at the end.
static const struct element *next_below(const struct record *record, const struct element *parent,
										const struct element *from, const char *name)
{
	for (from++; from < record->elements.items + record->elements.count && from->depth > parent->depth; from++)
		if (name ? is(from, name) : from->depth == parent->depth + 1)
			return from;
	return NULL;
}

static struct fp_cursor text_below(const struct record *record, const struct element *parent, const char *name)
{
	const struct element *found = next_below(record, parent, parent, name);
	return found ? element_text(record, found) : fp_cursor_over(fp_bytes_of(""), false);
}

static uint64_t number_in(struct fp_cursor text)
{
	uint64_t number;
	bool is_hex = fp_bytes_start_with(fp_rest(&text), "0x");
	return (is_hex ? fp_read_number(&text, 16, &number) : read_grouped_number(&text, &number)) ? number : 0;
}

static int32_t id_in(struct fp_cursor text)
{
	uint64_t number = number_in(text);
	return number && number <= INT32_MAX ? (int32_t)number : -1;
}

static const char *keep(struct reader *reader, struct fp_cursor text)
{
	return intern_bytes(&reader->run->texts, fp_rest(&text));
}

static struct raw_frame read_frame(struct reader *reader, const struct record *record, const struct element *parent)
{
	struct raw_frame frame = {0};
	const char *folder = NULL;
	for (const struct element *element = parent; (element = next_below(record, parent, element, NULL));) {
		struct fp_cursor text = element_text(record, element);
		if (is(element, "ip"))
			frame.ip = number_in(text);
		else if (is(element, "obj"))
			frame.object = keep(reader, text);
		else if (is(element, "fn"))
			frame.function = keep(reader, text);
		else if (is(element, "dir"))
			folder = keep(reader, text);
		else if (is(element, "file"))
			frame.file = keep(reader, text);
		else if (is(element, "line"))
			frame.line = (uint32_t)FP_MAX(id_in(text), 0);
	}
	if (folder && frame.file && *frame.file != '/')
		frame.file = fp_intern_format(&reader->run->texts, "%s/%s", folder, frame.file);
	return frame;
}

static void read_frames(struct reader *reader, const struct record *record, const struct element *stack,
						raw_frames *frames)
{
	frames->count = 0;
	for (const struct element *frame = stack; (frame = next_below(record, stack, frame, "frame"));)
		FP_PUSH(frames, read_frame(reader, record, frame));
}

static size_t begin_report(struct reader *reader, const struct record *record, struct report report)
{
	struct memcheck_run *run = reader->run;
	struct document *document = current(reader);
	reader->is_shared |= document->has_ended;
	report.pid = document->pid;
	report.totals = document->totals;
	report.process = document->process;
	report.tid = id_in(text_below(record, record->elements.items, "tid"));
	report.thread_name = keep(reader, text_below(record, record->elements.items, "threadname"));
	stack_builder_enter(&run->builder, &run->map, document->pid);
	return memcheck_add_report(run, report);
}

// Each stack goes with the remark before it, and a remark may have none. DRD wraps some stacks in further elements.
static void add_stacks(struct reader *reader, const struct record *record)
{
	struct memcheck_run *run = reader->run;
	const char *title = NULL;
	FP_EACH (element, &record->elements) {
		bool is_remark =
			is(element, "auxwhat") || is(element, "xauxwhat") || (is(element, "what") && element->depth > 1);
		if (is_remark && title)
			memcheck_add_stack(run, title, NULL, 0);
		if (is_remark)
			title = keep(reader,
						 is(element, "xauxwhat") ? text_below(record, element, "text") : element_text(record, element));
		else if (is(element, "other_segment_start") || is(element, "other_segment_end"))
			title = title                              ? title
					: is(element, "other_segment_end") ? "The other access came before"
													   : "The other access came after";
		if (!is(element, "stack"))
			continue;
		read_frames(reader, record, element, &reader->frames);
		memcheck_add_stack(run, FP_MOVE(title), reader->frames.items, reader->frames.count);
	}
	if (title)
		memcheck_add_stack(run, title, NULL, 0);
}

static void take_error(struct reader *reader, const struct record *record, const struct element *top)
{
	struct report report = {.kind = "Unknown"};
	for (const struct element *element = top; (element = next_below(record, top, element, NULL));) {
		if (is(element, "kind") && element_text(record, element).left) {
			report.kind = keep(reader, element_text(record, element));
		} else if (is(element, "what") && !report.what) {
			report.what = keep(reader, element_text(record, element));
		} else if (is(element, "xwhat") && !report.what) {
			struct fp_cursor text = text_below(record, element, "text");
			report.what = keep(reader, text);
			read_leak_sizes(&text, &report);
			report.bytes = number_in(text_below(record, element, "leakedbytes"));
			report.blocks = number_in(text_below(record, element, "leakedblocks"));
		}
	}
	size_t index = begin_report(reader, record, report);
	*fp_map_at(&reader->reports_by_unique, number_in(text_below(record, top, "unique")), reader->current) =
		(uint32_t)index + 1;
	add_stacks(reader, record);
	totals_take_report(reader->run);
}

// Worded as in the text log.
static void take_signal(struct reader *reader, const struct record *record, const struct element *top)
{
	const char *name = keep(reader, text_below(record, top, "signame")),
			   *event = keep(reader, text_below(record, top, "event")),
			   *address = keep(reader, text_below(record, top, "siaddr"));
	const char *what =
		fp_intern_format(&reader->run->texts, "Process terminating with default action of signal %d (%s)%s%s%s%s",
						 id_in(text_below(record, top, "signo")), name ? name : "?", event ? ": " : "",
						 event ? event : "", event && address ? " at address " : "", event && address ? address : "");
	begin_report(reader, record, (struct report){.kind = "FatalSignal", .what = what, .count = 1});
	add_stacks(reader, record);
}

// A forked child also counts its parent's errors, which are not in its own document.
static void take_counts(struct reader *reader, const struct record *record, const struct element *top)
{
	uint64_t elsewhere = 0;
	for (const struct element *pair = top; (pair = next_below(record, top, pair, "pair"));) {
		uint32_t number =
			fp_map_get(&reader->reports_by_unique, number_in(text_below(record, pair, "unique")), reader->current);
		if (number)
			reader->run->reports.items[number - 1].count = number_in(text_below(record, pair, "count"));
		elsewhere += !number;
	}
	current(reader)->counted_elsewhere = elsewhere;
}

static void take_preamble(struct reader *reader, const struct record *record, const struct element *top)
{
	struct memcheck_run *run = reader->run;
	for (const struct element *line = top; (line = next_below(record, top, line, "line"));) {
		struct fp_cursor text = element_text(record, line);
		if (fp_read_literal(&text, "Command: "))
			current(reader)->process = memcheck_take_command(run, text);
		else if (!run->map.version)
			run->map.version = version_in_banner(&run->texts, text);
	}
}

static void take_arguments(struct reader *reader, const struct record *record, const struct element *top)
{
	const struct element *own = next_below(record, top, top, "vargv");
	reader->run->shows_options = true;
	if (own)
		for (const struct element *argument = own; (argument = next_below(record, own, argument, "arg"));)
			memcheck_take_option(reader->run, element_text(record, argument));
}

static void take_tool(struct reader *reader, const struct record *record, const struct element *top)
{
	const char *tool = keep(reader, element_text(record, top));
	reader->run->is_other_tool = tool && strcmp(tool, "memcheck") != 0;
	fp_set_fact(reader->run->sink, "tool", tool);
}

static void take_pid(struct reader *reader, const struct record *record, const struct element *top)
{
	current_totals(reader)->pid = current(reader)->pid = id_in(element_text(record, top));
}

static void take_parent(struct reader *reader, const struct record *record, const struct element *top)
{
	current(reader)->parent = id_in(element_text(record, top));
	load_map_set_parent(&reader->run->map, current(reader)->pid, current(reader)->parent);
}

static void take_status(struct reader *reader, const struct record *record, const struct element *top)
{
	struct fp_cursor state = text_below(record, top, "state");
	current(reader)->has_started = true;
	current(reader)->is_original |= fp_read_literal(&state, "RUNNING");
	if (fp_read_literal(&state, "FINISHED")) {
		current(reader)->has_finished = true;
		totals_end_check(current_totals(reader));
	}
}

static void take_heap_summary(struct reader *reader, const struct record *record, const struct element *top)
{
	reader->run->shows_allocator_use = true;
	reader->run->saw_allocation |= number_in(text_below(record, top, "allocs")) > 0;
}

static void take_leak_summary(struct reader *reader, const struct record *record, const struct element *top)
{
	struct process_totals *totals = current_totals(reader);
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++) {
		const struct element *stated = next_below(record, top, top, leak_kinds[kind].element);
		totals->summary_bytes[kind] = stated ? number_in(text_below(record, stated, "bytes")) : 0;
		totals->summary_blocks[kind] = stated ? number_in(text_below(record, stated, "blocks")) : 0;
	}
	totals_take_leak_summary(totals);
}

// Valgrind writes this record after the leak check at exit and the final counts. So it shows that the check is whole
// even if it is empty, and that no more errors will come.
static void take_suppression_counts(struct reader *reader, const struct record *record, const struct element *top)
{
	(void)record, (void)top;
	if (!current(reader)->has_finished || reader->is_shared)
		return;
	if (current(reader)->is_original)
		current_totals(reader)->missing = current(reader)->counted_elsewhere;
	if (!current_totals(reader)->has_leak_summary)
		totals_end_whole_check(current_totals(reader));
}

// A fork's total includes its parent's errors, whose number its document does not give.
static void take_error_summary(struct reader *reader, const struct record *record, const struct element *top)
{
	struct process_totals *totals = current_totals(reader);
	totals->has_error_summary = current(reader)->is_original && !reader->is_shared;
	totals->errors = number_in(text_below(record, top, "errors"));
	totals->contexts = number_in(text_below(record, top, "error_contexts"));
}

static const struct {
	const char *name;
	void (*take)(struct reader *reader, const struct record *record, const struct element *top);
} takers[] = {
	{"error", take_error},
	{"fatal_signal", take_signal},
	{"errorcounts", take_counts},
	{"preamble", take_preamble},
	{"args", take_arguments},
	{"protocoltool", take_tool},
	{"pid", take_pid},
	{"ppid", take_parent},
	{"status", take_status},
	{"heap_summary", take_heap_summary},
	{"leak_summary", take_leak_summary},
	{"suppcounts", take_suppression_counts},
	{"error_summary", take_error_summary},
};

static bool wants(struct fp_bytes name)
{
	for (size_t i = 0; i < FP_COUNT(takers); i++)
		if (fp_bytes_equal(name, takers[i].name))
			return true;
	return false;
}

static void take(void *context, const struct record *record)
{
	struct reader *reader = context;
	for (size_t i = 0; reader->current && i < FP_COUNT(takers); i++)
		if (is(record->elements.items, takers[i].name))
			takers[i].take(reader, record, record->elements.items);
}

static void enter(void *context)
{
	struct reader *reader = context;
	uint32_t outer = reader->current && !current(reader)->has_ended ? reader->current : 0;
	reader->is_shared |= outer != 0;
	FP_PUSH(&reader->documents,
			(struct document){
				.pid = -1, .parent = -1, .outer = outer, .totals = totals_begin(reader->run, -1, reader->path)});
	reader->current = (uint32_t)reader->documents.count;
}

static void leave(void *context)
{
	struct reader *reader = context;
	if (!reader->current)
		return;
	reader->is_shared |= current(reader)->has_ended;
	current(reader)->has_ended = true;
	if (current(reader)->outer)
		reader->current = current(reader)->outer;
}

static void judge_ending(struct memcheck_run *run, const struct document *document, const char *path)
{
	if (document->has_finished && document->has_ended)
		return;
	struct fp_loss loss = {.kind = "unfinished", .severity = FP_INCOMPLETE};
	if (document->has_ended) {
		loss.what = "%s: Valgrind itself gave up before the program ended";
		loss.fix = "see its log; Helgrind and DRD need libc's debug file on the board";
	} else if (document->has_finished) {
		loss.what = "%s is truncated, so leaks and counts may be missing";
		loss.fix = "check the free space on the board, and copy the file again";
	} else if (load_map_process(&run->map, document->parent)) {
		loss.what = "%s: a child process was not checked to its end: it ran another program, or was killed";
		loss.fix = "pass Valgrind --trace-children=yes, and wait for all processes to end";
	} else if (document->has_started) {
		loss.what = "%s ends before the program did, so there is no leak check and no count of errors";
		loss.fix =
			"stop the program with SIGTERM, not SIGKILL; --trace-children=yes follows an exec; check the board's free space";
	} else {
		memcheck_count_refusal(run);
		return;
	}
	memcheck_count_loss(run, loss, path);
}

struct fp_error *read_memcheck_xml(struct memcheck_run *run, struct fp_file *file)
{
	const char *path = fp_file_path(file);
	struct reader reader = {.run = run, .path = path};
	uint64_t broken = 0;
	struct fp_error *error =
		scan_xml_records(run->sink, file, &(struct record_visitor){&reader, wants, take, enter, leave}, &broken);
	FP_EACH (document, &reader.documents)
		judge_ending(run, document, path);
	if (broken || !reader.documents.count)
		memcheck_count_loss(
			run,
			(struct fp_loss){.kind = "malformed-xml",
							 .severity = FP_INCOMPLETE,
							 .count = broken,
							 .what = broken ? "of the records in %s could not be read: truncated or malformed"
											: "%s holds no document"},
			path);
	if (reader.is_shared)
		memcheck_count_loss(
			run,
			(struct fp_loss){
				.kind = "shared-xml",
				.severity = FP_INCOMPLETE,
				.what = "several processes wrote to %s, so findings may be missing or stand under the wrong one",
				.fix = "put %p in the name given to --xml-file, and not in that given to --log-file"},
			path);
	FP_ARRAY_FREE(&reader.documents);
	FP_ARRAY_FREE(&reader.frames);
	fp_map_deinit(&reader.reports_by_unique);
	return error;
}
