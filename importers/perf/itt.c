// The files fieldprof-itt.PID beside a recording: thread names and markers. core/board/fieldprof-itt.c writes them.
#include "itt.h"

#define SPAN_SIZE 32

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
	fp_skip(&cursor, strlen(ITT_MAGIC));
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

const char *span_name(struct recording *recording, const struct itt_process *process, const struct span *span)
{
	struct fp_cursor names = fp_cursor_over(process->names, false);
	fp_skip(&names, span->name);
	names.left = FP_MIN(names.left, 256);
	struct fp_bytes name = fp_read_until(&names, 0);
	return name.size ? recording_text(recording, name) : NULL;
}

int32_t span_tid(const struct itt_process *process, const struct span *span)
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
		const char *name = span->kind == SPAN_THREAD_NAME ? span_name(recording, process, span) : NULL;
		if (name)
			*fp_map_at(&itt->name_by_thread, (uint32_t)process->pid, (uint32_t)span_tid(process, span)) =
				fp_strings_id(&recording->texts, name);
	}
}

void itt_start(struct recording *recording, const file_group *files)
{
	FP_EACH (slot, files) {
		struct fp_file *file = *slot;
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

bool is_on_itt_clock(const struct recording *recording)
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
