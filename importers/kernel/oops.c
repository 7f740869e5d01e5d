// A report has a heading, the registers with the pc by name, and a trace of the callers.
#include "oops.h"

#include "common/text.h"

#define LONGEST_HEADING 200
#define MAX_FRAMES 256

enum { ARM_WRITE = 0x800 };

static const struct heading {
	const char *phrase;
	enum fp_crash_kind kind;
} headings[] = {
	{"Kernel panic - not syncing: ", FP_CRASH_PANIC},
	{"NULL pointer dereference", FP_CRASH_OOPS},
	{"BUG: unable to handle ", FP_CRASH_OOPS},
	{"BUG: Unable to handle ", FP_CRASH_OOPS},
	{"Unable to handle kernel ", FP_CRASH_OOPS},
	{"kernel BUG at ", FP_CRASH_OOPS},
	{"BUG: soft lockup", FP_CRASH_LOCKUP},
	{"detected hard LOCKUP", FP_CRASH_LOCKUP},
	{"self-detected stall on CPU", FP_CRASH_LOCKUP},
	{" blocked for more than ", FP_CRASH_LOCKUP},
};

// Every oops has a line that counts it, as in "Internal error: Oops: 817 [#1] SMP ARM".
static bool counts_oops(struct fp_cursor line)
{
	uint64_t number;
	return skip_past(&line, "[#") && fp_read_number(&line, 10, &number) && fp_read_literal(&line, "]");
}

// Reads "INFO: task NAME:TID blocked ...".
static void take_blocked_task(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	struct fp_cursor rest, number;
	uint64_t tid;
	if (skip_past(&line, "INFO: task ") && split_at_last(&line, " blocked for", &rest) &&
		split_at_last(&line, ":", &number) && fp_read_number(&number, 10, &tid)) {
		event->tid = (int32_t)(tid & INT32_MAX);
		event->name = intern_text(strings, fp_rest(&line));
	}
}

static void take_fault(struct fp_cursor line, struct fp_crash *crash)
{
	static const char *const labels[] = {"virtual address ", "address: ",  "dereference at ",  "request at ",
										 " read at ",        " write at ", "Failing address: "};
	for (size_t i = 0; i < FP_COUNT(labels) && !crash->has_address; i++)
		crash->has_address = number_after(line, labels[i], 16, &crash->address);
	struct fp_bytes text = fp_rest(&line);
	uint64_t status;
	if (crash->access)
		return;
	if (fp_bytes_contain(text, "supervisor write") || fp_bytes_contain(text, "WnR = 1") ||
		fp_bytes_contain(text, " write at "))
		crash->access = FP_ACCESS_WRITE;
	else if (fp_bytes_contain(text, "supervisor read") || fp_bytes_contain(text, "WnR = 0") ||
			 fp_bytes_contain(text, " read at "))
		crash->access = FP_ACCESS_READ;
	else if (fp_bytes_contain(text, " ARM") && number_after(line, "Oops: ", 16, &status) && !(status >> 31))
		crash->access = status & ARM_WRITE ? FP_ACCESS_WRITE : FP_ACCESS_READ;
}

bool read_kernel_heading(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	const struct heading *heading = headings;
	while (heading < headings + FP_COUNT(headings) && !fp_bytes_contain(fp_rest(&line), heading->phrase))
		heading++;
	if (heading == headings + FP_COUNT(headings) && !counts_oops(line))
		return false;
	event->crash.kind = heading < headings + FP_COUNT(headings) ? heading->kind : FP_CRASH_OOPS;
	if (event->crash.kind == FP_CRASH_PANIC)
		skip_past(&line, heading->phrase);
	if (event->crash.kind == FP_CRASH_OOPS)
		take_fault(line, &event->crash);
	take_blocked_task(line, strings, event);
	event->crash.message = intern_text(strings, (struct fp_bytes){line.at, FP_MIN(line.left, LONGEST_HEADING)});
	return true;
}

bool panic_is_consequence(const struct event *event)
{
	static const char *const reasons[] = {"Fatal exception", "Attempted to kill", "softlockup", "Hard LOCKUP",
										  "hung_task",       "RCU Stall",         "Aiee",       "Oops"};
	for (size_t i = 0; i < FP_COUNT(reasons); i++)
		if (event->crash.kind == FP_CRASH_PANIC && fp_bytes_start_with(fp_bytes_of(event->crash.message), reasons[i]))
			return true;
	return false;
}

// Reads the line's first "FUNCTION+0xOFFSET/0xSIZE [MODULE]".
static bool read_frame(struct fp_cursor line, struct fp_strings *strings, struct printed_frame *frame)
{
	struct fp_cursor name = line;
	if (!skip_past(&line, "+0x"))
		return false;
	name.left -= line.left + strlen("+0x");
	if (!fp_read_number(&line, 16, &frame->offset) || !fp_read_literal(&line, "/") ||
		!fp_read_number(&line, 16, &frame->size))
		return false;
	while (skip_past(&name, " ") || skip_past(&name, "(") || skip_past(&name, ":"))
		continue;
	frame->function = intern_text(strings, fp_rest(&name));
	frame->module = NULL;
	if (fp_read_literal(&line, " [") && !fp_read_literal(&line, "<")) {
		// Some kernels add the module's build ID.
		struct fp_cursor module = fp_cursor_over(fp_read_until(&line, ']'), false);
		frame->module = intern_text(strings, fp_read_token(&module));
	}
	return name.left;
}

static bool starts_with_any(struct fp_cursor line, const char *const *prefixes)
{
	while (*prefixes && !fp_read_literal(&line, *prefixes))
		prefixes++;
	return *prefixes;
}

#define STARTS_WITH(line, ...) starts_with_any((line), (const char *const[]){__VA_ARGS__, NULL})

static void add_frame(struct event *event, struct printed_frame frame)
{
	// Most traces start with the pc again.
	const struct printed_frame *last = event->frames.count ? FP_LAST(&event->frames) : NULL;
	bool is_repeat = last && last->is_exact && last->function == frame.function && last->offset == frame.offset;
	if (!is_repeat && event->frames.count < MAX_FRAMES)
		FP_PUSH(&event->frames, frame);
}

bool read_kernel_detail(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	struct printed_frame frame = {.is_exact =
									  STARTS_WITH(line, "RIP", "EIP", "pc :", "PC is at", "epc ", "NIP", "Krnl PSW")};
	bool is_trace_heading = STARTS_WITH(line, "Call Trace", "Call trace", "Backtrace");
	if (event->is_in_trace &&
		(STARTS_WITH(line, "---[ end", "</TASK>", "Kernel Offset", "Code:", "Sending NMI", "Last Breaking", "CPU") ||
		 is_trace_heading)) {
		// On x86 an interrupted frame has its code and registers in the middle of the trace.
		event->has_whole_trace |= !STARTS_WITH(line, "Code:");
		return false;
	}
	if (event->has_whole_trace)
		return false;
	if (event->crash.kind == FP_CRASH_OOPS && !event->has_task_line)
		take_fault(line, &event->crash);
	// ARM's unwinder prints no heading, and each of its lines is "CALLEE from CALLER".
	bool is_arm_frame = skip_past(&line, " from ") && !frame.is_exact;
	bool is_doubtful = fp_bytes_contain(fp_rest(&line), "? ") || fp_bytes_contain(fp_rest(&line), "(unreliable)") ||
					   STARTS_WITH(line, "lr :", "LR", "ra ");
	bool is_frame =
		!is_doubtful && (event->is_in_trace || is_arm_frame || frame.is_exact) && read_frame(line, strings, &frame);
	if (is_frame)
		add_frame(event, frame);
	event->is_in_trace |= is_trace_heading || (is_arm_frame && is_frame);
	return is_frame || is_doubtful;
}
