// Looks at the faulting instruction, at what lay at the address, and at the message that glibc keeps before it aborts.
#include "fault.h"

#include "common/memory_access.h"
#include "common/signals.h"
#include "common/text.h"

#include <elf.h>

// The kernel gives this code, and no address, for an x86 protection fault.
#define CODE_KERNEL 0x80
// A call or a push faults just below the stack pointer, and a function with a large frame far above it.
#define BELOW_STACK_POINTER (64 << 10)
#define LARGEST_FRAME (16 << 20)
#define LONGEST_MESSAGE 1024

// The stack is the first writable region that ends above the stack pointer, which may itself have left it.
static bool is_below_stack(const struct process *process, const struct process_thread *thread, uint64_t address)
{
	uint64_t sp;
	if (!thread_stack_pointer(thread, &sp) || address + BELOW_STACK_POINTER < sp)
		return false;
	FP_EACH (region, &process->regions)
		if ((region->permissions & PF_W) && region->end > sp)
			return address < region->start && sp + LARGEST_FRAME > region->start &&
				   region->start + BELOW_STACK_POINTER > sp;
	return false;
}

static enum fp_access access_at_pc(struct fp_sink *sink, const struct process *process, uint64_t address)
{
	const struct process_thread *thread = process->threads.items;
	uint64_t pc = thread->registers.pc;
	const struct region *code = process_region_at(process, pc);
	if (!code || !code->module || (address | 1) == (pc | 1))
		return FP_ACCESS_EXECUTE;
	struct fp_cursor instruction = process_read(process, pc);
	if (!instruction.left)
		instruction =
			fp_cursor_over(fp_module_code(sink, code->module, pc - code->start + code->offset), process->big_endian);
	return memory_access_of(process->arch, thread->is_in_thumb_code, instruction);
}

static void describe_fault(struct fp_sink *sink, const struct process *process, struct fp_crash *crash)
{
	const struct region *region = process_region_at(process, crash->address);
	crash->access = access_at_pc(sink, process, crash->address);
	crash->region = region ? FP_REGION_PROTECTED : FP_REGION_UNMAPPED;
	if (strcmp(crash->signal_name, "SIGBUS") == 0)
		crash->region = FP_REGION_UNKNOWN;
	else if (crash->access != FP_ACCESS_EXECUTE && !(region && region->permissions) &&
			 is_below_stack(process, process->threads.items, crash->address))
		crash->region = FP_REGION_STACK_GUARD;
	else if (region && !crash->access && (region->permissions & PF_R))
		crash->access = FP_ACCESS_WRITE;
}

// __abort_msg points at a size and then the text. A static program has it too, in its debug file.
static const char *abort_message(struct fp_sink *sink, struct process *process)
{
	const struct region *program = process_region_at(process, process->program_address);
	FP_EACH (region, &process->regions) {
		const char *name = region->module && region->path && region->base ? basename(region->path) : NULL;
		bool may_be_glibc = name && (strncmp(name, "libc.so", 7) == 0 || strncmp(name, "libc-", 5) == 0 ||
									 (program && region->path == program->path));
		uint64_t distance;
		if (!may_be_glibc || !fp_find_variable(sink, region->module, "__abort_msg", &distance))
			continue;
		struct fp_cursor pointer = process_read(process, region->base + distance);
		uint64_t address = fp_read_word(&pointer, process->word_size);
		struct fp_cursor record = process_read(process, address);
		// The size is that of a mapping of its own. This keeps a stray pointer from putting other memory in a report.
		uint32_t size = fp_read_u32(&record);
		if (!address || address % 4096 || !size || size % 4096)
			continue;
		record.left = FP_MIN(record.left, LONGEST_MESSAGE);
		struct fp_bytes text = fp_read_until(&record, 0);
		while (text.size && text.data[text.size - 1] == '\n')
			text.size--;
		return text.size ? intern_text(&process->strings, text) : NULL;
	}
	return NULL;
}

static bool is_named(const struct fp_crash *crash, const char *name)
{
	return crash->signal_name && strcmp(crash->signal_name, name) == 0;
}

struct fp_crash describe_signal(struct fp_sink *sink, struct process *process, const struct core_signal *signal)
{
	struct fp_crash crash = {sizeof(crash),           FP_CRASH_SIGNAL,
							 signal->number,          signal_name(process->arch, signal->number),
							 FP_MAX(signal->code, 0), signal->sender};
	// A debugger can dump a process that is alive.
	if (!crash.signal || is_named(&crash, "SIGSTOP") || is_named(&crash, "SIGINT"))
		return (struct fp_crash){sizeof(crash), FP_CRASH_SNAPSHOT};
	// A core has the numbers of the process's own PID namespace.
	const struct process_thread *sender = process_find_thread(process, crash.sender);
	crash.sender = crash.sender && sender ? process->pid : crash.sender;
	bool is_fault = is_named(&crash, "SIGSEGV") || is_named(&crash, "SIGBUS");
	crash.has_address = signal->code > 0 && signal->code != CODE_KERNEL;
	crash.address = signal->address;
	if (is_fault && crash.has_address)
		describe_fault(sink, process, &crash);
	crash.message = abort_message(sink, process);
	return crash;
}
