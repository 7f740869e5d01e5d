// Tells the kind of a report from the words of its heading.
#include "memcheck/headings.h"

#define LONGEST_HEADING 200

// Each row has the start of a heading, a phrase in it, and the kind.
static const char *const errors[][3] = {
	{"Invalid read", "", "InvalidRead"},
	{"Invalid write", "", "InvalidWrite"},
	{"Invalid free", "", "InvalidFree"},
	{"Mismatched free", "", "MismatchedFree"},
	{"Mismatched ", "alignment", "MismatchedAllocateDeallocateAlignment"},
	{"Mismatched ", "size", "MismatchedAllocateDeallocateSize"},
	{"Conditional jump", "", "UninitCondition"},
	{"Use of uninitialised", "", "UninitValue"},
	{"Syscall param", "", "SyscallParam"},
	{"Source and destination overlap", "", "Overlap"},
	{"Jump to the invalid address", "", "InvalidJump"},
	{"Illegal memory pool address", "", "InvalidMemPool"},
	{"Uninitialised byte(s) found", "", "ClientCheck"},
	{"Unaddressable byte(s) found", "", "ClientCheck"},
	{"Argument '", "fishy", "FishyValue"},
	{"realloc", "() with size 0", "ReallocSizeZero"},
	{"Invalid alignment value", "", "InvalidAlignment"},
	{"Invalid size value", "alignment", "InvalidSizeAndAlignment"},
	{"Unsafe allocation with size of zero", "", "InvalidSize"},
	{"", "invalid size value", "InvalidSize"},
	{"File descriptor", "already closed", "FdBadClose"},
	{"File descriptor", "", "FdBadUse"},
	{"Open ", "descriptor", "FdNotClosed"},
	{"Open ", "socket", "FdNotClosed"},
	{"Process terminating", "", "FatalSignal"},
	{"", "contains unaddressable byte", "CoreMemError"},
};

const char *kind_of_heading(struct fp_bytes heading, struct report *report)
{
	struct fp_cursor text = fp_cursor_over(heading, false);
	if (read_leak_sizes(&text, report))
		for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
			if (fp_read_literal(&text, leak_kinds[kind].phrase))
				return leak_kinds[kind].kind;
	for (size_t i = 0; i < FP_COUNT(errors); i++)
		if (fp_bytes_start_with(heading, errors[i][0]) && fp_bytes_contain(heading, errors[i][1]))
			return errors[i][2];
	return NULL;
}

struct fp_bytes heading_after_message(struct fp_bytes line)
{
	struct fp_cursor text = fp_cursor_over(line, false);
	struct report ignored;
	for (fp_skip(&text, line.size > LONGEST_HEADING ? line.size - LONGEST_HEADING : 1); text.left; fp_skip(&text, 1))
		if (*text.at != ' ' && kind_of_heading(fp_rest(&text), &ignored))
			return fp_rest(&text);
	return fp_bytes_of("");
}
