// Each thread's notes start with NT_PRSTATUS, and the first thread is the one that took the signal.
#include "elf_core.h"

#include "common/process/elf_layout.h"
#include "common/process/machines.h"
#include "common/text.h"

#include <elf.h>

#define MAX_THREADS 65536
#define MAX_REGISTERS 48
#define CURRENT_SIGNAL_AT 12
// NT_PRPSINFO ends with four process ids, the name and the arguments.
#define NAME_SIZE 16
#define ARGUMENTS_SIZE 80
// MIPS's n32 is a 32-bit ABI with 64-bit registers.
#define N32_STATUS_SIZE 440
#define THUMB_BIT 0x20

struct reader {
	struct process *process;
	struct core_signal *signal;
	struct process_thread *thread; // that the notes are about, or NULL
	uint64_t bad_notes;
};

struct register_set {
	struct fp_bytes names[MAX_REGISTERS];
	uint64_t values[MAX_REGISTERS];
	size_t count;
};

static bool find_register(const struct register_set *set, struct fp_bytes name, uint64_t *value)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->names[i].size == name.size && memcmp(set->names[i].data, name.data, name.size) == 0) {
			*value = set->values[i];
			return true;
		}
	return false;
}

static const char *register_text(struct process *process, const struct register_set *set)
{
	FP_AUTO_FREE char *text = fp_strdup("");
	for (size_t i = 0; i < set->count; i++) {
		FP_AUTO_FREE char *before = text;
		text = fp_format("%s%s%.*s=0x%jx", before, i ? " " : "", (int)set->names[i].size, set->names[i].data,
						 (uintmax_t)set->values[i]);
	}
	return fp_intern(&process->strings, text);
}

static void take_registers(struct process *process, const struct register_set *set, struct process_thread *thread)
{
	const struct machine *machine = machine_of(process->arch);
	struct fp_cursor names = fp_cursor_over(fp_bytes_of(machine->in_slots), false);
	for (unsigned slot = 0; names.left; slot++)
		thread->registers.known |= (uint64_t)find_register(set, fp_read_token(&names), &thread->registers.slots[slot])
								   << slot;
	find_register(set, fp_bytes_of(machine->pc), &thread->registers.pc);
	names = fp_cursor_over(fp_bytes_of(machine->in_call), false);
	find_register(set, fp_read_token(&names), &thread->system_call);
	for (size_t i = 0; i < FP_COUNT(thread->arguments); i++)
		find_register(set, fp_read_token(&names), &thread->arguments[i]);
	uint64_t status;
	thread->is_in_thumb_code = find_register(set, fp_bytes_of("cpsr"), &status) && (status & THUMB_BIT);
	thread->register_text = register_text(process, set);
}

static bool read_status(struct reader *reader, struct fp_cursor note)
{
	struct process *process = reader->process;
	bool is_n32 = process->arch == FP_ARCH_MIPS && note.left == N32_STATUS_SIZE;
	fp_skip(&note, CURRENT_SIGNAL_AT);
	int32_t signal = fp_read_u16(&note);
	fp_skip(&note, 2 + 2 * process->word_size);
	int32_t tid = (int32_t)fp_read_u32(&note);
	// Three more ids and four times follow.
	fp_skip(&note, 12 + 8 * process->word_size);
	struct register_set set = {.count = 0};
	struct fp_cursor names =
		fp_cursor_over(fp_bytes_of(machine_of(is_n32 ? FP_ARCH_MIPS64 : process->arch)->in_core), false);
	while (names.left) {
		set.names[set.count] = fp_read_token(&names);
		set.values[set.count] = is_n32 ? (uint32_t)fp_read_u64(&note) : fp_read_word(&note, process->word_size);
		set.count += !fp_bytes_equal(set.names[set.count], "-");
	}
	reader->thread = NULL;
	if (note.overrun || tid < 0 || process_find_thread(process, tid) || process->threads.count >= MAX_THREADS)
		return false;
	if (!process->threads.count && !reader->signal->has_details)
		reader->signal->number = signal;
	reader->thread = process_add_thread(process, tid);
	take_registers(process, &set, reader->thread);
	return true;
}

// The arguments are left out, since they may hold secrets.
static bool read_process_info(struct process *process, struct fp_cursor note)
{
	fp_skip(&note, note.left - ARGUMENTS_SIZE - NAME_SIZE - 4 * sizeof(int32_t));
	int32_t pid = (int32_t)fp_read_u32(&note);
	fp_skip(&note, 3 * sizeof(int32_t));
	struct fp_cursor name = fp_read_cursor(&note, NAME_SIZE, 1);
	if (note.overrun || pid < 0)
		return false;
	process->pid = pid;
	process->name = intern_text(&process->strings, fp_read_until(&name, 0));
	return true;
}

static bool read_signal_info(const struct process *process, struct fp_cursor note, struct core_signal *signal)
{
	struct core_signal read = {(int32_t)fp_read_u32(&note), .has_details = true};
	uint32_t second = fp_read_u32(&note), third = fp_read_u32(&note);
	read.code = (int32_t)(fp_arch_narrow(process->arch) == FP_ARCH_MIPS ? second : third);
	fp_skip(&note, process->word_size - 4);
	if (read.code > 0)
		read.address = fp_read_word(&note, process->word_size);
	else
		read.sender = (int32_t)fp_read_u32(&note);
	// GDB writes this note for every thread.
	if (!note.overrun && !signal->has_details && process->threads.count <= 1)
		*signal = read;
	return !note.overrun;
}

static bool read_files(struct process *process, struct fp_cursor note)
{
	unsigned word = process->word_size;
	uint64_t count = fp_read_word(&note, word), page_size = fp_read_word(&note, word);
	struct fp_cursor ranges = fp_read_cursor(&note, count, 3ULL * word);
	while (ranges.left && note.left) {
		uint64_t start = fp_read_word(&ranges, word), end = fp_read_word(&ranges, word);
		struct region *region = process_add_region(process, start, end);
		region->offset = fp_read_word(&ranges, word) * page_size;
		region->path = intern_text(&process->strings, fp_read_until(&note, 0));
	}
	return !note.overrun && !ranges.left;
}

static void read_auxiliary_vector(struct process *process, struct fp_cursor note)
{
	while (note.left) {
		uint64_t key = fp_read_word(&note, process->word_size), value = fp_read_word(&note, process->word_size);
		process->program_address = key == AT_PHDR ? value : process->program_address;
		process->vdso = key == AT_SYSINFO_EHDR ? value : process->vdso;
	}
}

// Leaf functions park general registers in the floating-point ones, which DWARF numbers evens first.
static void read_s390_floats(struct fp_registers *registers, struct fp_cursor note)
{
	fp_skip(&note, 8);
	for (unsigned number = 0; number < 16 && note.left >= 8; number++) {
		unsigned slot = 16 + (number & 8) + (number & 1) * 4 + (number & 7) / 2;
		registers->slots[slot] = fp_read_u64(&note);
		registers->known |= 1ULL << slot;
	}
}

static void read_thread_note(struct process_thread *thread, struct elf_note note)
{
	struct fp_registers *registers = &thread->registers;
	if (registers->arch == FP_ARCH_S390X && note.type == NT_FPREGSET) {
		read_s390_floats(registers, note.contents);
	} else if (registers->arch == FP_ARCH_S390X && note.type == NT_S390_SYSTEM_CALL) {
		thread->system_call = fp_read_u32(&note.contents) & UINT16_MAX;
	} else if (registers->arch == FP_ARCH_AARCH64 && note.type == NT_ARM_SVE) {
		fp_skip(&note.contents, 8);
		registers->slots[FP_REGISTER_AARCH64_VG] = fp_read_u16(&note.contents) / 8;
		registers->known |= 1ULL << FP_REGISTER_AARCH64_VG;
	}
}

// Returns false if the note is damaged.
static bool read_note(struct reader *reader, struct elf_note note)
{
	if (!fp_bytes_equal(note.owner, "CORE") && !fp_bytes_equal(note.owner, "LINUX"))
		return true;
	switch (note.type) {
	case NT_PRSTATUS:
		return read_status(reader, note.contents);
	case NT_PRPSINFO:
		return read_process_info(reader->process, note.contents);
	case NT_SIGINFO:
		return read_signal_info(reader->process, note.contents, reader->signal);
	case NT_FILE:
		return read_files(reader->process, note.contents);
	case NT_AUXV:
		read_auxiliary_vector(reader->process, note.contents);
		return true;
	default:
		if (reader->thread)
			read_thread_note(reader->thread, note);
		return true;
	}
}

// Returns the size that the headers promise for the file.
static uint64_t read_loads(struct process *process, struct fp_cursor file)
{
	struct fp_cursor headers = elf_program_headers(file, process->word_size);
	uint64_t promised = 0;
	for (struct program_header header; elf_next_program_header(&headers, process->word_size, &header);) {
		promised = header.file_size ? FP_MAX(promised, header.offset + header.file_size) : promised;
		if (header.type != PT_LOAD)
			continue;
		process_add_region(process, header.address, header.address + header.memory_size)->permissions = header.flags;
		struct fp_cursor held = elf_segment(file, &header);
		if (held.left)
			FP_PUSH(&process->dumped, (struct saved_memory){header.address, fp_rest(&held)});
	}
	return promised;
}

static void read_notes(struct reader *reader, struct fp_cursor file)
{
	struct fp_cursor headers = elf_program_headers(file, reader->process->word_size);
	// Headers that lie could name the same notes over and over.
	size_t budget = file.left;
	for (struct program_header header; elf_next_program_header(&headers, reader->process->word_size, &header);) {
		if (header.type != PT_NOTE)
			continue;
		header.file_size = FP_MIN(header.file_size, budget);
		struct fp_cursor notes = elf_segment(file, &header);
		budget -= notes.left;
		for (struct elf_note note; elf_next_note(&notes, &note);)
			reader->bad_notes += !read_note(reader, note);
		reader->bad_notes += notes.overrun;
	}
}

struct fp_error *read_elf_core(struct fp_sink *sink, struct fp_bytes bytes, struct process *process,
							   struct core_signal *signal)
{
	if (process_read_elf_identity(process, bytes) != ET_CORE)
		return fp_error_new("not a core");
	if (!machine_of(process->arch))
		return fp_error_new("a core of an architecture that fieldprof cannot unwind");
	struct fp_cursor file = fp_cursor_over(bytes, process->big_endian);
	struct reader reader = {process, signal};
	uint64_t promised = read_loads(process, file);
	read_notes(&reader, file);
	bool is_truncated = promised > file.left || elf_program_headers(file, process->word_size).overrun;
	if (!process->threads.count)
		return is_truncated
				   ? fp_error_new("a core that is cut short after %zu bytes, before its first thread", file.left)
				   : fp_error_new("a core whose notes hold no thread");
	if (is_truncated)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = "truncated-core", .severity = FP_LOSS,
					.what = fp_intern_format(&process->strings, "the core is cut short: it has %zu of its %ju KiB",
											 file.left >> 10, (uintmax_t)promised >> 10),
					.fix =
						"raise the limit on its size (ulimit -c, or --max-size of the collector), or free some space"));
	if (reader.bad_notes)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "damaged-notes", .severity = FP_LOSS, .count = reader.bad_notes,
									.what = "notes of the core are damaged, so threads or files may be missing"));
	return NULL;
}
