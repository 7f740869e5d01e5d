// Declares Valgrind's kinds of finding, and derives each finding's level, fingerprint key and suppression from its
// text.
#include "memcheck/kinds.h"

#include <fieldprof/map.h>

#define TOOL "Valgrind"
#define LONGEST_KEY 256

const struct fp_finding_kind valgrind_kinds[] = {
	{"FatalSignal", FP_LEVEL_ERROR, FP_NO_LEAK, 0, TOOL, "A signal ended the program"},
	{"InvalidWrite", FP_LEVEL_ERROR, FP_NO_LEAK, 1, TOOL, "A write to memory that the program does not own"},
	{"InvalidFree", FP_LEVEL_ERROR, FP_NO_LEAK, 2, TOOL, "A block is freed twice, or was never allocated"},
	{"InvalidJump", FP_LEVEL_ERROR, FP_NO_LEAK, 3, TOOL, "A jump to an address that holds no code"},
	{"InvalidRead", FP_LEVEL_ERROR, FP_NO_LEAK, 4, TOOL, "A read of memory that the program does not own"},
	{"Race", FP_LEVEL_ERROR, FP_NO_LEAK, 5, TOOL, "Two threads use the same memory with nothing to order them"},
	{"ConflictingAccess", FP_LEVEL_ERROR, FP_NO_LEAK, 6, TOOL,
	 "Two threads use the same memory with nothing to order them"},
	{"LockOrder", FP_LEVEL_ERROR, FP_NO_LEAK, 7, TOOL, "Locks are taken in an order that can deadlock"},
	{"MismatchedFree", FP_LEVEL_ERROR, FP_NO_LEAK, 8, TOOL,
	 "A block is released by the wrong one of free, delete and delete[]"},
	{"MismatchedAllocateDeallocateSize", FP_LEVEL_ERROR, FP_NO_LEAK, 9, TOOL,
	 "A block is released with the wrong size"},
	{"MismatchedAllocateDeallocateAlignment", FP_LEVEL_ERROR, FP_NO_LEAK, 10, TOOL,
	 "A block is released with the wrong alignment"},
	{"Overlap", FP_LEVEL_ERROR, FP_NO_LEAK, 11, TOOL, "The source and destination of a copy overlap"},
	{"SyscallParam", FP_LEVEL_ERROR, FP_NO_LEAK, 12, TOOL, "A system call is given uninitialised or invalid memory"},
	{"UninitValue", FP_LEVEL_ERROR, FP_NO_LEAK, 13, TOOL, "An uninitialised value is used"},
	{"UninitCondition", FP_LEVEL_ERROR, FP_NO_LEAK, 14, TOOL, "A branch depends on an uninitialised value"},
	{"ClientCheck", FP_LEVEL_ERROR, FP_NO_LEAK, 15, TOOL, "A check that the program asked for failed"},
	{"CoreMemError", FP_LEVEL_ERROR, FP_NO_LEAK, 16, TOOL, "Valgrind's core was handed invalid memory"},
	{"InvalidMemPool", FP_LEVEL_ERROR, FP_NO_LEAK, 17, TOOL, "A memory pool is used that was never declared"},
	{"FishyValue", FP_LEVEL_ERROR, FP_NO_LEAK, 18, TOOL, "An allocation has a size that looks negative"},
	{"InvalidAlignment", FP_LEVEL_ERROR, FP_NO_LEAK, 19, TOOL, "An allocation has an invalid alignment"},
	{"InvalidSizeAndAlignment", FP_LEVEL_ERROR, FP_NO_LEAK, 20, TOOL,
	 "An allocation's size does not suit its alignment"},
	{"InvalidSize", FP_LEVEL_ERROR, FP_NO_LEAK, 21, TOOL, "An allocation has an invalid size"},
	{"FdBadClose", FP_LEVEL_ERROR, FP_NO_LEAK, 22, TOOL, "A file descriptor is closed twice"},
	{"FdBadUse", FP_LEVEL_ERROR, FP_NO_LEAK, 23, TOOL, "A file descriptor is used that is not open"},
	{"Unknown", FP_LEVEL_ERROR, FP_NO_LEAK, 50, TOOL, "An error that Valgrind reported"},
	{"Leak_DefinitelyLost", FP_LEVEL_ERROR, FP_LEAK_DEFINITE, 60, TOOL, "Memory to which no pointer is left"},
	{"Leak_IndirectlyLost", FP_LEVEL_WARNING, FP_LEAK_INDIRECT, 61, TOOL, "Memory to which only lost memory points"},
	{"Leak_PossiblyLost", FP_LEVEL_WARNING, FP_LEAK_POSSIBLE, 62, TOOL,
	 "Memory to whose inside, but not whose start, a pointer is left"},
	{"ReallocSizeZero", FP_LEVEL_WARNING, FP_NO_LEAK, 63, TOOL,
	 "realloc with size 0, which C libraries treat differently"},
	{"FdNotClosed", FP_LEVEL_WARNING, FP_NO_LEAK, 64, TOOL, "A file descriptor is still open at exit"},
	{"Leak_StillReachable", FP_LEVEL_NOTE, FP_LEAK_REACHABLE, 65, TOOL, "Memory that is still in use at exit"},
	{0},
};

// Each kind's type in a suppression file, less any size.
static const char *const suppression_types[][2] = {
	{"InvalidWrite", "Memcheck:Addr"},
	{"InvalidFree", "Memcheck:Free"},
	{"InvalidJump", "Memcheck:Jump"},
	{"InvalidRead", "Memcheck:Addr"},
	{"Race", "Helgrind:Race"},
	{"ConflictingAccess", "drd:ConflictingAccess"},
	{"LockOrder", "Helgrind:LockOrder"},
	{"MismatchedFree", "Memcheck:Free"},
	{"MismatchedAllocateDeallocateSize", "Memcheck:SizeMismatch"},
	{"MismatchedAllocateDeallocateAlignment", "Memcheck:AlignMismatch"},
	{"Overlap", "Memcheck:Overlap"},
	{"SyscallParam", "Memcheck:Param"},
	{"UninitValue", "Memcheck:Value"},
	{"UninitCondition", "Memcheck:Cond"},
	{"ClientCheck", "Memcheck:User"},
	{"CoreMemError", "Memcheck:CoreMem"},
	{"InvalidMemPool", "Memcheck:Mempool"},
	{"FishyValue", "Memcheck:FishyValue"},
	{"InvalidAlignment", "Memcheck:BadAlign"},
	{"InvalidSizeAndAlignment", "Memcheck:BadAlign"},
	{"InvalidSize", "Memcheck:BadSize"},
	{"FdBadClose", "CoreError:FdBadClose"},
	{"FdBadUse", "CoreError:FdBadUse"},
	{"Leak_DefinitelyLost", "Memcheck:Leak"},
	{"Leak_IndirectlyLost", "Memcheck:Leak"},
	{"Leak_PossiblyLost", "Memcheck:Leak"},
	{"ReallocSizeZero", "Memcheck:ReallocZero"},
	{"FdNotClosed", "CoreError:FdNotClosed"},
	{"Leak_StillReachable", "Memcheck:Leak"},
};

static const char *const leak_words[][2] = {{"Leak_DefinitelyLost", "definite"},
											{"Leak_IndirectlyLost", "indirect"},
											{"Leak_PossiblyLost", "possible"},
											{"Leak_StillReachable", "reachable"}};

static bool is(const char *text, const char *expected)
{
	return text && strcmp(text, expected) == 0;
}

static const char *look_up(const char *const (*table)[2], size_t count, const char *kind)
{
	for (size_t i = 0; i < count; i++)
		if (is(kind, table[i][0]))
			return table[i][1];
	return NULL;
}

static const char *word_after(struct fp_strings *strings, const char *text, const char *phrase, const char *ends)
{
	const char *word = strstr(text, phrase) ? strstr(text, phrase) + strlen(phrase) : "";
	return fp_intern_format(strings, "%.*s", (int)strcspn(word, ends), word);
}

static void describe_suppression(const struct fp_finding *finding, const char *tool, struct fp_strings *strings,
								 struct fp_finding_details *details)
{
	const char *type = look_up(suppression_types, FP_COUNT(suppression_types), finding->kind), *what = finding->what;
	const char *leak = look_up(leak_words, FP_COUNT(leak_words), finding->kind);
	if (!type && !is(finding->kind, "FatalSignal") && (is(tool, "helgrind") || is(tool, "drd")))
		type = fp_intern_format(strings, "%s:%s", is(tool, "drd") ? "drd" : "Helgrind", finding->kind);
	details->suppression_type = type;
	if (is(type, "Memcheck:Addr") || is(type, "Memcheck:Value"))
		details->suppression_type = fp_intern_format(strings, "%s%s", type, word_after(strings, what, "of size ", " "));
	else if (is(type, "Memcheck:Param"))
		details->suppression_detail = word_after(strings, what, "Syscall param ", " ");
	else if (is(type, "Memcheck:FishyValue"))
		details->suppression_detail = fp_intern_format(
			strings, "%s(%s)", word_after(strings, what, "of function ", " "), word_after(strings, what, "'", "'"));
	else if (is(finding->kind, "InvalidSize"))
		// Valgrind changed this type's name together with the message. Files with either name are in use.
		details->suppression_type =
			strstr(what, "Unsafe allocation") ? "Memcheck:UnsafeZeroSize|BadSize" : "Memcheck:BadSize|UnsafeZeroSize";
	else if (leak)
		details->suppression_detail = fp_intern_format(strings, "match-leak-kinds: %s", leak);
}

// A request to stop is no defect, and neither is a descriptor that the program inherited.
static bool is_harmless(const struct fp_finding *finding)
{
	const char *what = finding->what;
	if (is(finding->kind, "FatalSignal"))
		return strstr(what, "(SIGTERM)") || strstr(what, "(SIGINT)") || strstr(what, "(SIGHUP)");
	return is(finding->kind, "FdNotClosed") && !(finding->stack_count && finding->stacks[0].stack);
}

void describe_valgrind_finding(const struct fp_finding *finding, const char *tool, struct fp_strings *strings,
							   struct fp_finding_details *details)
{
	const char *what = finding->what, *record = strstr(what, " in loss record ");
	if (is_harmless(finding))
		details->level = FP_LEVEL_NOTE;
	// A loss record's number means nothing outside Valgrind's own log.
	if (record && look_up(leak_words, FP_COUNT(leak_words), finding->kind))
		details->message = fp_intern_format(strings, "%.*s", (int)(record - what), what);
	// Up to the bracket, these messages name the system call's parameter or the signal, and hold no address.
	if (is(finding->kind, "SyscallParam") || is(finding->kind, "FatalSignal"))
		details->fingerprint_key =
			fp_intern_format(strings, "%.*s", (int)FP_MIN(strcspn(what, ")"), LONGEST_KEY), what);
	describe_suppression(finding, tool, strings, details);
}
