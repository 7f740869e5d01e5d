// The list of threads is what `grep` prints for files below /proc/PID/task, so each line starts with "TID/FILE:".
#include "common/process/proc_copies.h"

#include "common/process/machines.h"
#include "common/text.h"

#include <elf.h>

#define THREAD_LIST_MAGIC "fieldprof-threads "
#define MAX_KERNEL_DEPTH 128

struct reader {
	struct fp_input *input;
	const char *folder;
	struct process *process;
	bool has_core;
	struct fp_map inner_tids;
	uint64_t bad_lines, moved;
};

bool is_thread_list(struct fp_file *file)
{
	return fp_bytes_start_with(fp_file_head(file), THREAD_LIST_MAGIC);
}

static struct fp_cursor contents_of(struct reader *reader, struct fp_file *file)
{
	struct fp_bytes bytes = fp_bytes_of("");
	struct fp_error *error = file ? fp_file_contents(file, &bytes) : NULL;
	reader->bad_lines += error != NULL;
	fp_error_free(error);
	return fp_cursor_over(bytes, false);
}

static struct fp_file *find_file(const struct reader *reader, const char *name)
{
	FP_AUTO_FREE char *path = fp_format("%s%s", reader->folder, name);
	return fp_input_find(reader->input, path);
}

static void read_lines(struct reader *reader, const char *name, bool (*read)(struct reader *, struct fp_cursor))
{
	struct fp_cursor lines = contents_of(reader, find_file(reader, name)), line;
	while (fp_read_line(&lines, &line))
		reader->bad_lines += line.left && !read(reader, line);
}

// Reads "START-END PERMISSIONS OFFSET DEVICE INODE PATH".
static bool read_map(struct reader *reader, struct fp_cursor line)
{
	uint64_t start, end, offset, inode;
	if (!fp_read_number(&line, 16, &start) || !fp_read_literal(&line, "-") || !fp_read_number(&line, 16, &end))
		return false;
	struct fp_bytes permissions = fp_read_token(&line);
	if (!fp_read_number(&line, 16, &offset) || !fp_read_token(&line).size || !fp_read_number(&line, 10, &inode))
		return false;
	fp_skip_blanks(&line);
	struct region *region = process_add_region(reader->process, start, end);
	region->permissions = (fp_bytes_contain(permissions, "r") ? PF_R : 0U) |
						  (fp_bytes_contain(permissions, "w") ? PF_W : 0U) |
						  (fp_bytes_contain(permissions, "x") ? PF_X : 0U);
	region->inode = inode;
	if (fp_bytes_equal(fp_rest(&line), "[vdso]"))
		reader->process->vdso = start;
	if (fp_bytes_start_with(fp_rest(&line), "/")) {
		region->path = intern_text(&reader->process->strings, fp_rest(&line));
		region->offset = offset;
	}
	return true;
}

// Reads "INODE BUILD_ID PATH".
static bool read_binary(struct reader *reader, struct fp_cursor line)
{
	struct process *process = reader->process;
	fp_read_token(&line);
	struct fp_bytes id = fp_read_token(&line);
	fp_skip_blanks(&line);
	uint32_t path = fp_strings_add(&process->strings, (const char *)line.at, line.left);
	*fp_map_at(&process->listed_build_ids, path, 0) =
		fp_strings_id(&process->strings, intern_text(&process->strings, id));
	return line.left;
}

// A thread's number in its own PID namespace is the last of its NSpid line. Cores and mutexes have that one.
static bool read_inner_tid(struct reader *reader, struct fp_cursor line)
{
	uint64_t tid, inner = 0;
	if (!fp_read_number(&line, 10, &tid) || !fp_read_literal(&line, "/status:NSpid:"))
		return true;
	while (fp_read_number(&line, 10, &inner))
		continue;
	*fp_map_at(&reader->inner_tids, tid, 0) = (uint32_t)FP_MAX(inner & INT32_MAX, 1);
	return true;
}

// Reads "NUMBER ARGUMENT... SP PC", or "-1 SP PC" outside a system call, or "running".
static void read_system_call(struct process *process, struct process_thread *thread, struct fp_cursor line)
{
	const struct machine *machine = machine_of(process->arch);
	uint64_t number = UINT64_MAX, words[8], mask = process->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	size_t count = 0;
	if (!machine || (!fp_read_literal(&line, "-1") && !fp_read_number(&line, 10, &number)))
		return;
	while (count < FP_COUNT(words) && fp_read_number(&line, 16, &words[count]))
		words[count++] &= mask;
	if (count < 2)
		return;
	thread->registers.pc = words[count - 1];
	thread->registers.slots[machine->sp_slot] = words[count - 2];
	thread->registers.known = 1ULL << machine->sp_slot;
	thread->register_text = fp_intern_format(&process->strings, "pc=0x%jx sp=0x%jx", (uintmax_t)words[count - 1],
											 (uintmax_t)words[count - 2]);
	if (count == FP_COUNT(words)) {
		thread->system_call = number;
		memcpy(thread->arguments, words, sizeof(thread->arguments));
	}
}

static void read_thread_detail(struct reader *reader, struct process_thread *thread, struct fp_cursor line)
{
	struct fp_strings *strings = &reader->process->strings;
	if (fp_read_literal(&line, "syscall:")) {
		read_system_call(reader->process, thread, line);
	} else if (fp_read_literal(&line, "status:State:") && skip_past(&line, "(")) {
		thread->state = intern_text(strings, fp_read_until(&line, ')'));
	} else if (fp_read_literal(&line, "wchan:") && !fp_bytes_equal(fp_rest(&line), "0")) {
		thread->wait_channel = intern_text(strings, fp_rest(&line));
	} else if (fp_read_literal(&line, "stack:") && skip_past(&line, "] ") && fp_bytes_contain(fp_rest(&line), "+0x") &&
			   thread->kernel_functions.count < MAX_KERNEL_DEPTH) {
		FP_PUSH(&thread->kernel_functions, intern_text(strings, fp_read_until(&line, '+')));
	} else if (fp_read_literal(&line, "moved:")) {
		reader->moved++;
	}
}

static bool read_thread_line(struct reader *reader, struct fp_cursor line)
{
	struct process *process = reader->process;
	uint64_t number;
	if (fp_read_literal(&line, THREAD_LIST_MAGIC)) {
		bool has_pid = fp_read_number(&line, 10, &number) && number <= INT32_MAX;
		process->pid = has_pid ? (int32_t)number : process->pid;
		return has_pid;
	}
	if (!fp_read_number(&line, 10, &number) || number > INT32_MAX || !fp_read_literal(&line, "/"))
		return false;
	uint32_t inner = fp_map_get(&reader->inner_tids, number, 0);
	int32_t tid = (int32_t)(inner ? inner : number);
	struct process_thread *thread =
		reader->has_core ? process_find_thread(process, tid) : process_add_thread(process, tid);
	if (!thread)
		return true;
	thread->outer_tid = (int32_t)number;
	if (fp_read_literal(&line, "comm:")) {
		thread->name = intern_text(&process->strings, fp_rest(&line));
		process->name = thread->outer_tid == process->pid ? thread->name : process->name;
	} else if (!reader->has_core) {
		read_thread_detail(reader, thread, line);
	}
	return true;
}

// Each piece is a file that is named after its address.
static void read_memory(struct reader *reader)
{
	FP_AUTO_FREE char *prefix = fp_format("%smemory/", reader->folder);
	for (size_t i = 0; i < fp_input_count(reader->input); i++) {
		struct fp_file *file = fp_input_file(reader->input, i);
		struct fp_cursor name = fp_cursor_over(fp_bytes_of(fp_file_path(file)), false);
		uint64_t address;
		if (!fp_read_literal(&name, prefix) || !fp_read_number(&name, 16, &address))
			continue;
		struct fp_cursor contents = contents_of(reader, file);
		FP_PUSH(&reader->process->copied, (struct saved_memory){address, fp_rest(&contents)});
	}
}

bool read_proc_copies(struct fp_sink *sink, struct fp_input *input, const char *folder, struct process *process)
{
	struct reader reader = {input, folder, process, .has_core = process->threads.count > 0};
	struct fp_file *threads = find_file(&reader, "threads");
	if (!threads || !is_thread_list(threads))
		return false;
	struct fp_cursor header = contents_of(&reader, find_file(&reader, "elf-header"));
	if (!reader.has_core)
		process_read_elf_identity(process, fp_rest(&header));
	read_lines(&reader, "maps", read_map);
	read_lines(&reader, "binaries", read_binary);
	read_lines(&reader, "threads", read_inner_tid);
	read_lines(&reader, "threads", read_thread_line);
	read_memory(&reader);
	fp_map_deinit(&reader.inner_tids);
	if (reader.bad_lines)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "unreadable-lines", .severity = FP_LOSS, .count = reader.bad_lines,
									.what = "lines of the collector's copies from /proc could not be read"));
	if (reader.moved)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "moved-threads", .severity = FP_NOTE, .count = reader.moved,
									.what = "threads ran on while they were copied, so their callers are not known",
									.fix = "a thread that runs shows in `fieldprof-collect perf --pid PID`"));
	return true;
}

void count_dropped_crashes(struct fp_sink *sink, const struct fp_input *input)
{
	const char *dropped = fp_input_fact(input, "dropped_crashes");
	if (!dropped)
		return;
	// Every run of the bundle says this, so the number is in the text, where it is not added up.
	FP_AUTO_FREE char *what = fp_format("the board had no room for %s more of its crashes", dropped);
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "dropped-crashes", .severity = FP_INCOMPLETE, .what = what,
								.fix = "pack with --clear, or install the handler with a larger --keep"));
}
