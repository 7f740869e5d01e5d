// Each architecture words a fault in its own way. None gives more than the one frame.
#include "user_faults.h"

#include "common/signals.h"
#include "common/text.h"

#include <signal.h>

#define LONGEST_THREAD_NAME 15
// A fault this close to the stack pointer ran off the end of the stack.
#define NEAR_STACK_POINTER 4096

enum { X86_PROTECTION = 1, X86_WRITE = 2, X86_FETCH = 16 };
enum {
	ESR_UNDEFINED = 0,
	ESR_FETCH = 0x20,
	ESR_PC_ALIGNMENT = 0x22,
	ESR_DATA = 0x24,
	ESR_SP_ALIGNMENT = 0x26,
	ESR_BREAK = 0x3c
};
enum { ESR_WRITE = 0x40, ESR_ALIGNMENT = 0x21, ARM_WRITE = 0x800, TEID_STORE = 0x400, TEID_FETCH = 0x800 };
enum { RISCV_FETCH_FAULT = 12, RISCV_LOAD_FAULT = 13, RISCV_STORE_FAULT = 15 };

// The numbers are Linux's usual ones, whatever the host's are.
enum { ILLEGAL = 4, TRAP = 5, BUS_ERROR = 7, ARITHMETIC = 8, KILL = 9, SEGMENTATION = 11 };

static void set_signal(struct event *event, uint64_t signal)
{
	event->crash.signal = (int32_t)(signal & INT8_MAX);
	event->crash.signal_name = signal_name(event->arch, event->crash.signal);
}

static void take_address(struct fp_cursor line, const char *label, struct event *event)
{
	event->crash.has_address = event->crash.has_address || number_after(line, label, 16, &event->crash.address);
}

static void take_pc(struct fp_cursor line, const char *label, struct event *event)
{
	if (event->has_pc || !skip_past(&line, label))
		return;
	fp_skip_blanks(&line);
	fp_read_literal(&line, "[<");
	event->has_pc = fp_read_number(&line, 16, &event->pc);
}

// Reads " in NAME[START+SIZE]", which newer kernels write as "[OFFSET,START+SIZE]".
static void take_mapping(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	struct printed_mapping mapping = {0};
	struct fp_cursor range;
	if (!skip_past(&line, " in ") || !split_at_last(&line, "[", &range) || !fp_read_number(&range, 16, &mapping.start))
		return;
	mapping.file_offset = mapping.start;
	mapping.has_file_offset = fp_read_literal(&range, ",") && fp_read_number(&range, 16, &mapping.start);
	if (!fp_read_literal(&range, "+") || !fp_read_number(&range, 16, &mapping.size) || !fp_read_literal(&range, "]"))
		return;
	mapping.name = intern_text(strings, fp_rest(&line));
	event->mapping = mapping;
}

// Reads the "NAME[TID]" or "NAME" before `phrase`, and moves past that.
static bool read_task(struct fp_cursor *line, const char *phrase, struct fp_strings *strings, struct event *event)
{
	struct fp_cursor task = *line, number;
	uint64_t tid;
	if (!skip_past(line, phrase))
		return false;
	task.left -= line->left + strlen(phrase);
	fp_read_literal(&task, "traps: ");
	if (split_at_last(&task, "[", &number) && fp_read_number(&number, 10, &tid))
		event->tid = (int32_t)(tid & INT32_MAX);
	fp_skip(&task, task.left - FP_MIN(task.left, LONGEST_THREAD_NAME));
	event->name = intern_text(strings, fp_rest(&task));
	return true;
}

static void read_x86_fault(struct fp_cursor line, struct event *event)
{
	struct fp_crash *crash = &event->crash;
	uint64_t error = 0, sp;
	event->arch = FP_ARCH_X86_64;
	set_signal(event, SEGMENTATION);
	take_address(line, "", event);
	take_pc(line, " ip ", event);
	if (!number_after(line, " error ", 16, &error))
		return;
	crash->access = error & X86_FETCH ? FP_ACCESS_EXECUTE : error & X86_WRITE ? FP_ACCESS_WRITE : FP_ACCESS_READ;
	// For an address in the kernel's half, the protection bit is always set.
	crash->region = (error & X86_PROTECTION) && !(crash->address >> 63) ? FP_REGION_PROTECTED : FP_REGION_UNMAPPED;
	if (crash->access == FP_ACCESS_WRITE && number_after(line, " sp ", 16, &sp) &&
		crash->address - sp + NEAR_STACK_POINTER < 2ULL * NEAR_STACK_POINTER)
		crash->region = FP_REGION_STACK_GUARD;
}

static void read_x86_trap(struct fp_cursor line, struct event *event)
{
	event->arch = FP_ARCH_X86_64;
	set_signal(event, fp_read_literal(&line, "divide")           ? ARITHMETIC
					  : fp_read_literal(&line, "invalid opcode") ? ILLEGAL
					  : fp_read_literal(&line, "int3")           ? TRAP
					  : fp_read_literal(&line, "stack segment")  ? BUS_ERROR
																 : SEGMENTATION);
	event->crash.signal_code = event->crash.signal == ARITHMETIC ? FPE_INTDIV : 0;
	take_pc(line, " ip:", event);
}

static void read_aarch64_syndrome(uint64_t syndrome, struct event *event)
{
	unsigned class = syndrome >> 26 & 0x3f, status = syndrome & 0x3f;
	bool is_misaligned =
		class == ESR_PC_ALIGNMENT || class == ESR_SP_ALIGNMENT || (class == ESR_DATA && status == ESR_ALIGNMENT);
	event->arch = FP_ARCH_AARCH64;
	set_signal(event, is_misaligned            ? BUS_ERROR
					  : class == ESR_UNDEFINED ? ILLEGAL
					  : class == ESR_BREAK     ? TRAP
											   : SEGMENTATION);
	event->crash.signal_code = is_misaligned ? BUS_ADRALN : 0;
	if (class == ESR_FETCH || class == ESR_PC_ALIGNMENT)
		event->crash.access = FP_ACCESS_EXECUTE;
	if (class != ESR_DATA)
		return;
	event->crash.access = syndrome & ESR_WRITE ? FP_ACCESS_WRITE : FP_ACCESS_READ;
	event->crash.region = status >> 2 == 3   ? FP_REGION_PROTECTED
						  : status >> 2 == 1 ? FP_REGION_UNMAPPED
											 : FP_REGION_UNKNOWN;
}

// arm, old arm64, RISC-V and PowerPC name the signal and the address.
static bool read_unhandled(struct fp_cursor line, struct event *event)
{
	uint64_t number;
	if (number_after(line, "ESR 0x", 16, &number) || number_after(line, ", esr 0x", 16, &number))
		read_aarch64_syndrome(number, event);
	if (number_after(line, ", code 0x", 16, &number))
		event->crash.access = number & ARM_WRITE ? FP_ACCESS_WRITE : FP_ACCESS_READ;
	if (number_after(line, "signal ", 10, &number) || number_after(line, "(", 10, &number))
		set_signal(event, number);
	take_address(line, " at ", event);
	take_pc(line, " nip ", event);
	return event->crash.signal;
}

static void read_s390_fault(struct fp_cursor line, struct event *event)
{
	uint64_t code = 0;
	fp_read_number(&line, 16, &code);
	event->arch = FP_ARCH_S390X;
	code &= 0x7f;
	set_signal(event, code == 9 ? ARITHMETIC : code == 4 || code == 5 || code >= 0x10 ? SEGMENTATION : ILLEGAL);
	event->crash.region = code == 4 ? FP_REGION_PROTECTED : FP_REGION_UNKNOWN;
}

// Reads "NAME for invalid write access to ADDRESS".
static void read_mips_fault(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	event->arch = FP_ARCH_MIPS;
	set_signal(event, SEGMENTATION);
	read_task(&line, " for invalid ", strings, event);
	event->crash.access = fp_read_literal(&line, "write") ? FP_ACCESS_WRITE : FP_ACCESS_READ;
	if (!number_after(line, " to ", 16, &event->crash.address))
		take_address(line, " from ", event);
	else
		event->crash.has_address = true;
}

// Reads "PID (NAME)".
static bool read_killed_process(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	uint64_t pid;
	if (!fp_read_number(&line, 10, &pid) || !fp_read_literal(&line, " ("))
		return false;
	event->crash.kind = FP_CRASH_OUT_OF_MEMORY;
	event->tid = (int32_t)(pid & INT32_MAX);
	event->name = intern_text(strings, fp_read_until(&line, ')'));
	set_signal(event, KILL);
	return true;
}

static bool read_heading(struct fp_cursor *line, struct fp_strings *strings, struct event *event)
{
	uint64_t signal;
	bool has_x86_registers = fp_bytes_contain(fp_rest(line), " ip:");
	if (read_task(line, ": segfault at ", strings, event))
		read_x86_fault(*line, event);
	else if (has_x86_registers &&
			 (read_task(line, " trap ", strings, event) || read_task(line, " general protection", strings, event)))
		read_x86_trap(*line, event);
	else if (read_task(line, ": unhandled ", strings, event) ||
			 (fp_bytes_contain(fp_rest(line), " nip ") && read_task(line, "]: ", strings, event)))
		return read_unhandled(*line, event);
	else if (fp_read_literal(line, "User process fault: interruption code "))
		read_s390_fault(*line, event);
	else if (skip_past(line, "do_page_fault(): sending SIGSEGV to "))
		read_mips_fault(*line, strings, event);
	else if (number_after(*line, "potentially unexpected fatal signal ", 10, &signal))
		set_signal(event, signal);
	else
		return fp_bytes_contain(fp_rest(line), "total-vm:") && skip_past(line, "Killed process ") &&
			   read_killed_process(*line, strings, event);
	return true;
}

bool read_user_heading(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	if (!read_heading(&line, strings, event))
		return false;
	take_mapping(line, strings, event);
	return true;
}

// Reads x86's "... 0c 76 <89> 48 08 ...", where the brackets mark the pc.
static void read_code(struct fp_cursor line, struct event *event)
{
	uint64_t byte;
	if (event->code_size || event->arch != FP_ARCH_X86_64 || !skip_past(&line, "<"))
		return;
	for (; event->code_size < MAX_CODE_BYTES && fp_read_number(&line, 16, &byte); fp_read_literal(&line, ">"))
		event->code[event->code_size++] = (uint8_t)byte;
}

void read_user_detail(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	struct fp_crash *crash = &event->crash;
	uint64_t number;
	if (fp_read_literal(&line, "Code:")) {
		read_code(line, event);
	} else if (fp_read_literal(&line, "pc :") || fp_read_literal(&line, "epc :") ||
			   fp_read_literal(&line, "RIP: 0033:") ||
			   (fp_read_literal(&line, "User PSW :") && fp_read_token(&line).size)) {
		take_pc(line, "", event);
	} else if (fp_read_literal(&line, "lr :") && event->arch == FP_ARCH_AARCH64) {
		fp_read_number(&line, 16, &event->link);
	} else if (fp_read_literal(&line, "epc =")) {
		take_pc(line, "", event);
		take_mapping(line, strings, event);
	} else if (fp_read_literal(&line, "Failing address:")) {
		take_address(line, "", event);
		if (number_after(line, "TEID:", 16, &number))
			crash->access = number & TEID_STORE   ? FP_ACCESS_WRITE
							: number & TEID_FETCH ? FP_ACCESS_READ
												  : FP_ACCESS_UNKNOWN;
	} else if (number_after(line, " cause: ", 16, &number) && !crash->access) {
		crash->access = number == RISCV_STORE_FAULT   ? FP_ACCESS_WRITE
						: number == RISCV_LOAD_FAULT  ? FP_ACCESS_READ
						: number == RISCV_FETCH_FAULT ? FP_ACCESS_EXECUTE
													  : FP_ACCESS_UNKNOWN;
	}
}
