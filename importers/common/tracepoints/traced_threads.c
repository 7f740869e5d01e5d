// Keeps one record per life of a thread, since the kernel uses a tid again.
#include "common/tracepoints/traced_threads.h"

struct traced_thread *find_traced_thread(const struct traced_threads *threads, int32_t tid)
{
	uint32_t number = fp_map_get(&threads->by_tid, (uint32_t)tid, 0);
	return number ? &threads->all.items[number - 1] : NULL;
}

struct traced_thread *traced_thread_of(struct traced_threads *threads, int32_t tid)
{
	struct traced_thread *thread = find_traced_thread(threads, tid);
	if (thread && !thread->has_exited)
		return thread;
	thread = FP_PUSH(&threads->all, (struct traced_thread){fp_begin_thread(threads->sink, tid), tid, tid ? -1 : 0});
	*fp_map_at(&threads->by_tid, (uint32_t)tid, 0) = (uint32_t)threads->all.count;
	return thread;
}

void name_traced_thread(struct traced_thread *thread, struct fp_bytes name)
{
	size_t length = FP_MIN(name.size, THREAD_NAME_LENGTH);
	if (!length)
		return;
	memcpy(thread->name, name.data, length);
	thread->name[length] = 0;
}

static struct traced_thread *read_listed_thread(struct traced_threads *threads, struct fp_cursor *line)
{
	uint64_t tid;
	return fp_read_number(line, 10, &tid) && tid <= INT32_MAX && fp_read_literal(line, " ")
			   ? find_traced_thread(threads, (int32_t)tid)
			   : NULL;
}

void read_saved_names(struct traced_threads *threads, struct fp_bytes text)
{
	for (struct fp_cursor lines = fp_cursor_over(text, false), line; fp_read_line(&lines, &line);) {
		struct traced_thread *thread = read_listed_thread(threads, &line);
		if (thread && !*thread->name)
			name_traced_thread(thread, fp_rest(&line));
	}
}

void read_saved_processes(struct traced_threads *threads, struct fp_bytes text)
{
	for (struct fp_cursor lines = fp_cursor_over(text, false), line; fp_read_line(&lines, &line);) {
		struct traced_thread *thread = read_listed_thread(threads, &line);
		uint64_t pid;
		if (thread && fp_read_number(&line, 10, &pid) && pid <= INT32_MAX)
			thread->pid = (int32_t)pid;
	}
}

static const char *name_of(const struct traced_thread *thread)
{
	return !thread ? NULL : !thread->tid ? "swapper" : *thread->name ? thread->name : NULL;
}

void traced_threads_finish(struct traced_threads *threads)
{
	FP_EACH (thread, &threads->all) {
		if (thread->pid < 0 && thread->creator)
			thread->pid = threads->all.items[thread->creator - 1].pid;
		const struct traced_thread *leader = thread->pid == thread->tid ? thread
											 : thread->pid < 0          ? NULL
																		: find_traced_thread(threads, thread->pid);
		fp_name_thread(threads->sink, thread->id, thread->pid, name_of(leader), name_of(thread));
	}
	FP_ARRAY_FREE(&threads->all);
	fp_map_deinit(&threads->by_tid);
}
