// The files fieldprof-itt.PID beside a recording: thread names and markers. core/board/fieldprof-itt.c writes them.
#include "recording.h"

#define MAGIC "FPROFITT"
#define SPAN_SIZE 32
#define SIZE_FIX "start the program with a larger FIELDPROF_ITT_KB"

enum span_kind { SPAN_FREE, SPAN_TASK, SPAN_EVENT, SPAN_FRAME, SPAN_PAUSE, SPAN_THREAD_NAME, SPAN_BEING_WRITTEN };

struct span {
	uint64_t start, end; // `end` is 0 while it is open
	uint32_t tid, name, kind;
};

struct itt_process {
	int32_t pid;
	uint32_t own_pid; // differs in a container
	uint64_t created;
	uint64_t replaced; // when another program took over the pid, or 0
	uint32_t overwritten, dropped, unnamed;
	uint64_t oldest_end;
	struct fp_bytes names;
	FP_ARRAY(struct span) spans;
};

struct itt {
	FP_ARRAY(struct itt_process) processes;
	struct fp_map process_by_pid; // index + 1
	struct fp_map name_by_thread; // by pid and tid: an id in the recording's texts
};

bool is_itt_file(struct fp_file *file)
{
	return fp_bytes_start_with(fp_file_head(file), MAGIC);
}

static size_t folder_length(const char *path, size_t length)
{
	while (length && path[length - 1] != '/')
		length--;
	return length;
}

// A recording made with --threads is a folder that holds `data`.
bool itt_lies_beside(const struct fp_file *file, const struct fp_file *recording)
{
	const char *own = fp_file_path(file), *other = fp_file_path(recording);
	size_t length = folder_length(own, strlen(own)), other_length = folder_length(other, strlen(other));
	if (other_length > length && strcmp(other + other_length, "data") == 0)
		other_length = folder_length(other, other_length - 1);
	return length == other_length && strncmp(own, other, length) == 0;
}

static void read_spans(struct recording *recording, struct itt_process *process, struct fp_cursor slots, bool is_ring)
{
	while (slots.left >= SPAN_SIZE) {
		struct span span;
		span.start = fp_read_u64(&slots);
		span.end = fp_read_u64(&slots);
		span.tid = fp_read_u32(&slots);
		span.name = fp_read_u32(&slots);
		span.kind = fp_read_u32(&slots);
		uint64_t times = span.start + span.end;
		uint32_t check = (uint32_t)times + (uint32_t)(times >> 32) + span.tid + span.name + span.kind;
		bool is_sound = fp_read_u32(&slots) == check && span.kind < SPAN_BEING_WRITTEN && span.start <= INT64_MAX &&
						span.end <= INT64_MAX && (is_ring ? span.end >= span.start : !span.end);
		if (span.kind == SPAN_FREE || span.kind == SPAN_BEING_WRITTEN)
			continue;
		if (!is_sound) {
			recording_loss(recording, "itt-damaged", FP_LOSS, 1,
						   "ITT annotations are damaged or were copied while being written, and were skipped", NULL);
			continue;
		}
		FP_PUSH(&process->spans, span);
		if (is_ring)
			process->oldest_end = FP_MIN(process->oldest_end, span.end);
	}
}

// A span that ended while the file was copied is there twice; this puts the ended one first.
static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;
	if (a->start != b->start)
		return FP_COMPARE(a->start, b->start);
	if (a->tid != b->tid)
		return FP_COMPARE(a->tid, b->tid);
	return a->name != b->name ? FP_COMPARE(a->name, b->name) : FP_COMPARE(b->end, a->end);
}

// The collector names the file after the pid that perf saw.
static int32_t pid_in_name(const struct fp_file *file, uint32_t otherwise)
{
	const char *dot = strrchr(fp_file_path(file), '.');
	struct fp_cursor digits = fp_cursor_over(fp_bytes_of(dot ? dot + 1 : ""), false);
	uint64_t pid;
	return (int32_t)(fp_read_number(&digits, 10, &pid) && !digits.left && pid <= INT32_MAX ? pid : otherwise);
}

static struct fp_error *read_process(struct recording *recording, struct fp_file *file, struct itt_process *process)
{
	struct fp_bytes contents;
	FP_TRY(fp_file_contents(file, &contents));
	struct fp_cursor cursor = fp_cursor_over(contents, false);
	fp_skip(&cursor, strlen(MAGIC));
	uint32_t version = fp_read_u32(&cursor);
	cursor.big_endian = version == 1 << 24;
	if (version != 1 && !cursor.big_endian && !cursor.overrun)
		return fp_error_new("it has a format that this fieldprof does not know");
	process->own_pid = fp_read_u32(&cursor);
	process->pid = pid_in_name(file, process->own_pid);
	process->created = fp_read_u64(&cursor);
	uint32_t names_size = fp_read_u32(&cursor), open_slots = fp_read_u32(&cursor), ring_slots = fp_read_u32(&cursor),
			 ended = fp_read_u32(&cursor);
	process->overwritten = ended - FP_MIN(ended, ring_slots);
	process->dropped = fp_read_u32(&cursor);
	process->unnamed = fp_read_u32(&cursor);
	process->names = fp_read_bytes(&cursor, names_size);
	process->oldest_end = UINT64_MAX;
	read_spans(recording, process, fp_read_cursor(&cursor, open_slots, SPAN_SIZE), false);
	bool is_cut = cursor.overrun || cursor.left / SPAN_SIZE < ring_slots;
	read_spans(recording, process, fp_read_cursor(&cursor, FP_MIN(ring_slots, cursor.left / SPAN_SIZE), SPAN_SIZE),
			   true);
	FP_SORT(&process->spans, compare_spans);
	return is_cut ? fp_error_new("it is cut short") : NULL;
}

static const char *name_of(struct recording *recording, const struct itt_process *process, const struct span *span)
{
	struct fp_cursor names = fp_cursor_over(process->names, false);
	fp_skip(&names, span->name);
	names.left = FP_MIN(names.left, 256);
	struct fp_bytes name = fp_read_until(&names, 0);
	return name.size ? recording_text(recording, name) : NULL;
}

// As perf numbers it; -1 if that is not known.
static int32_t tid_of(const struct itt_process *process, const struct span *span)
{
	if (span->tid == process->own_pid)
		return process->pid;
	return (uint32_t)process->pid == process->own_pid && span->tid <= INT32_MAX ? (int32_t)span->tid : -1;
}

static void add_process(struct recording *recording, const struct itt_process *process)
{
	if (!recording->itt)
		recording->itt = FP_NEW(struct itt);
	struct itt *itt = recording->itt;
	FP_PUSH(&itt->processes, *process);
	*fp_map_at(&itt->process_by_pid, (uint32_t)process->pid, 0) = (uint32_t)itt->processes.count;
	FP_EACH (span, &process->spans) {
		const char *name = span->kind == SPAN_THREAD_NAME ? name_of(recording, process, span) : NULL;
		if (name)
			*fp_map_at(&itt->name_by_thread, (uint32_t)process->pid, (uint32_t)tid_of(process, span)) =
				fp_strings_id(&recording->texts, name);
	}
}

void itt_start(struct recording *recording, const struct fp_file *beside)
{
	for (size_t i = 0; i < fp_input_count(recording->input); i++) {
		struct fp_file *file = fp_input_file(recording->input, i);
		if (file == beside || !fp_input_won(recording->input, file) || !itt_lies_beside(file, beside) ||
			!is_itt_file(file))
			continue;
		struct itt_process process = {0};
		struct fp_error *error = fp_error_wrap(read_process(recording, file, &process),
											   "ITT annotations are missing: %s", fp_file_path(file));
		if (error)
			recording_loss(recording, "itt-damaged", FP_LOSS, 0, fp_error_message(error), NULL);
		if (process.spans.items || !error)
			add_process(recording, &process);
		fp_error_free(error);
	}
}

static struct itt_process *process_with(const struct recording *recording, int32_t pid)
{
	uint32_t number = recording->itt ? fp_map_get(&recording->itt->process_by_pid, (uint32_t)pid, 0) : 0;
	return number ? &recording->itt->processes.items[number - 1] : NULL;
}

static bool is_on_itt_clock(const struct recording *recording)
{
	FP_EACH (attr, &recording->attrs)
		if (attr->event && (!attr->is_monotonic || !(attr->sample_type & SAMPLE_TIME)))
			return false;
	return true;
}

void itt_see_new_program(struct recording *recording, int32_t pid, uint64_t time)
{
	struct itt_process *process = process_with(recording, pid);
	if (process && !process->replaced && time > process->created && is_on_itt_clock(recording))
		process->replaced = time;
}

const char *itt_thread_name(const struct recording *recording, const struct task *task)
{
	const struct itt_process *process = process_with(recording, task->pid);
	if (!process || process->replaced)
		return NULL;
	return fp_strings_text(&recording->texts,
						   fp_map_get(&recording->itt->name_by_thread, (uint32_t)task->pid, (uint32_t)task->tid));
}

static bool is_repeat(const struct itt_process *process, const struct span *span)
{
	return !span->end && span > process->spans.items && span[-1].end && span[-1].start == span->start &&
		   span[-1].tid == span->tid && span[-1].name == span->name;
}

// What was left open lasts as long as its thread. An event that was never ended marks a moment.
static uint64_t end_of(const struct recording *recording, const struct itt_process *process, const struct span *span,
					   const struct task *task)
{
	if (span->end || span->kind == SPAN_EVENT)
		return FP_MAX(span->start, span->end);
	if (process->replaced)
		return FP_MAX(span->start, process->replaced);
	bool ends_with_thread = span->kind == SPAN_TASK && task->has_exited && task->exited_at;
	return FP_MAX(span->start, ends_with_thread ? task->exited_at : FP_MIN(recording->last_time, INT64_MAX - 1) + 1);
}

static void add_markers(struct recording *recording, const struct itt_process *process)
{
	static const char *const kinds[] = {
		[SPAN_TASK] = "task", [SPAN_EVENT] = "event", [SPAN_FRAME] = "frame", [SPAN_PAUSE] = "pause"};
	FP_EACH (span, &process->spans) {
		if (span->kind == SPAN_THREAD_NAME || is_repeat(process, span) || span->start > recording->last_time)
			continue;
		int32_t tid = tid_of(process, span);
		if (tid < 0 && span->kind == SPAN_TASK) {
			recording_loss(recording, "itt-container", FP_LOSS, 1,
						   "ITT tasks were left out: their threads have other ids inside the program's container",
						   "record inside the container");
			continue;
		}
		struct task *task = task_of(recording, process->pid, tid < 0 ? process->pid : tid);
		uint64_t start = span->start, end = end_of(recording, process, span, task);
		const char *name = name_of(recording, process, span);
		fp_add_marker(recording->sink, FP_INFO(fp_marker, .thread = thread_of(recording, task),
											   .kind = kinds[span->kind], .name = name ? name : "[unnamed]",
											   .time = (int64_t)start, .duration = (int64_t)(end - start)));
		if (span->kind == SPAN_PAUSE)
			recording_loss(
				recording, "itt-paused", FP_NOTE, 0,
				"the program paused collection, but perf went on: those samples count, under the task [paused]",
				"`top --by task` shows how many; --task '*' keeps only those taken in the program's tasks");
	}
}

static void count_overflow(struct recording *recording, const struct itt_process *process)
{
	double seconds_kept = (double)(recording->last_time - FP_MIN(process->oldest_end, recording->last_time)) / 1e9;
	if (process->overwritten)
		recording_loss(
			recording, "itt-overflow", FP_LOSS, process->overwritten,
			fp_intern_format(
				&recording->texts,
				"ITT annotations were overwritten by newer ones: any samples more than %.3f s before the recording's end may lack their task",
				seconds_kept),
			SIZE_FIX);
	if (process->dropped)
		recording_loss(recording, "itt-dropped", FP_LOSS, process->dropped,
					   "ITT annotations began while too many were open, and may be missing", NULL);
	if (process->unnamed)
		recording_loss(recording, "itt-unnamed", FP_LOSS, process->unnamed,
					   "ITT annotations have no name: the program made more names than the file holds", NULL);
}

void itt_finish(struct recording *recording)
{
	if (!recording->itt)
		return;
	if (!is_on_itt_clock(recording)) {
		recording_loss(recording, "itt-clock", FP_LOSS, 0,
					   "ITT tasks, events and frames were left out: the recording is not on CLOCK_MONOTONIC",
					   "record with `fieldprof-collect perf --itt LIB`, or `perf record -k CLOCK_MONOTONIC`");
		return;
	}
	FP_EACH (process, &recording->itt->processes) {
		if (!fp_map_get(&recording->task_by_tid, (uint32_t)process->pid, 0)) {
			recording_loss(recording, "itt-other-process", FP_NOTE, 1,
						   "ITT files are of processes that were not recorded, and were left out", NULL);
			continue;
		}
		add_markers(recording, process);
		count_overflow(recording, process);
	}
}

void itt_destroy(struct itt *itt)
{
	if (!itt)
		return;
	FP_EACH (process, &itt->processes)
		FP_ARRAY_FREE(&process->spans);
	FP_ARRAY_FREE(&itt->processes);
	fp_map_deinit(&itt->process_by_pid);
	fp_map_deinit(&itt->name_by_thread);
	free(itt);
}
