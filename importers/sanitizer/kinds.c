// Errors keep the names that the sanitizers give them. Leaks and fatal signals have the names that Valgrind's have.
#include "kinds.h"

#include <fieldprof/map.h>

#define ADDRESS "AddressSanitizer"
#define THREAD "ThreadSanitizer"
#define UNDEFINED "UndefinedBehaviorSanitizer"
#define LEAK "LeakSanitizer"
#define OTHER_UNDEFINED "undefined-behavior"

const struct fp_finding_kind sanitizer_kinds[] = {
	{FP_FINDING_FATAL_SIGNAL, FP_LEVEL_ERROR, FP_NO_LEAK, 0, ADDRESS, "A signal ended the program"},
	{"heap-use-after-free", FP_LEVEL_ERROR, FP_NO_LEAK, 1, ADDRESS, "A block is used after it was freed"},
	{"heap-buffer-overflow", FP_LEVEL_ERROR, FP_NO_LEAK, 1, ADDRESS, "An access beyond either end of a block"},
	{"stack-buffer-overflow", FP_LEVEL_ERROR, FP_NO_LEAK, 1, ADDRESS, "An access beyond the end of a local variable"},
	{"stack-buffer-underflow", FP_LEVEL_ERROR, FP_NO_LEAK, 1, ADDRESS,
	 "An access before the start of a local variable"},
	{"global-buffer-overflow", FP_LEVEL_ERROR, FP_NO_LEAK, 1, ADDRESS, "An access beyond a global variable"},
	{"stack-use-after-return", FP_LEVEL_ERROR, FP_NO_LEAK, 1, ADDRESS,
	 "A local variable is used after its function returned"},
	{"stack-use-after-scope", FP_LEVEL_ERROR, FP_NO_LEAK, 1, ADDRESS, "A local variable is used outside its scope"},
	{"container-overflow", FP_LEVEL_ERROR, FP_NO_LEAK, 4, ADDRESS,
	 "An access between the size and the capacity of a container"},
	{"double-free", FP_LEVEL_ERROR, FP_NO_LEAK, 2, ADDRESS, "A block is freed twice"},
	{"bad-free", FP_LEVEL_ERROR, FP_NO_LEAK, 2, ADDRESS, "Something is freed that was never allocated"},
	{"alloc-dealloc-mismatch", FP_LEVEL_ERROR, FP_NO_LEAK, 8, ADDRESS,
	 "A block is released by the wrong one of free, delete and delete[]"},
	{"new-delete-type-mismatch", FP_LEVEL_ERROR, FP_NO_LEAK, 9, ADDRESS, "A block is deleted as another type"},
	{"data-race", FP_LEVEL_ERROR, FP_NO_LEAK, 5, THREAD, "Two threads use the same memory with nothing to order them"},
	{"lock-order-inversion", FP_LEVEL_ERROR, FP_NO_LEAK, 7, THREAD, "Locks are taken in an order that can deadlock"},
	{"thread-leak", FP_LEVEL_ERROR, FP_NO_LEAK, 30, THREAD, "A thread that ended was never joined"},
	{"signal-unsafe-call", FP_LEVEL_ERROR, FP_NO_LEAK, 20, THREAD, "A signal handler calls what is not safe there"},
	{"use-of-uninitialized-value", FP_LEVEL_ERROR, FP_NO_LEAK, 13, "MemorySanitizer", "An uninitialised value is used"},
	{"signed-integer-overflow", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED, "A signed result does not fit its type"},
	{"shift", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED, "A shift by too much, or of a negative number"},
	{"divide-by-zero", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED, "A division by zero"},
	{"misaligned-pointer-use", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED, "A pointer lacks the alignment of its type"},
	{"pointer-overflow", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED, "Pointer arithmetic leaves its object"},
	{"null-pointer-use", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED, "A null pointer is used"},
	{"out-of-bounds-index", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED, "An index is outside its array"},
	{"invalid-value-load", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED, "A bool or an enum holds no valid value"},
	{"float-cast-overflow", FP_LEVEL_ERROR, FP_NO_LEAK, 25, UNDEFINED,
	 "A floating-point number does not fit its integer"},
	{OTHER_UNDEFINED, FP_LEVEL_ERROR, FP_NO_LEAK, 26, UNDEFINED, "The language does not define what this does"},
	{KIND_DIRECT_LEAK, FP_LEVEL_ERROR, FP_LEAK_DEFINITE, 60, LEAK, "No pointer to these blocks is left"},
	{KIND_INDIRECT_LEAK, FP_LEVEL_WARNING, FP_LEAK_INDIRECT, 61, LEAK, "Only leaked blocks point to these"},
	{0},
};

struct phrase {
	const char *words, *kind;
};

const char *kind_of_error_heading(struct fp_bytes heading)
{
	static const char *const signals[] = {"SEGV ", "BUS ", "FPE ", "ILL ", "ABRT ", "TRAP ", "stack-overflow "};
	static const struct phrase phrases[] = {{"attempting double-free", "double-free"},
											{"attempting free on", "bad-free"},
											{"data race", "data-race"},
											{"thread leak", "thread-leak"},
											{"signal-unsafe call", "signal-unsafe-call"}};
	for (size_t i = 0; i < FP_COUNT(signals); i++)
		if (fp_bytes_start_with(heading, signals[i]))
			return FP_FINDING_FATAL_SIGNAL;
	for (size_t i = 0; i < FP_COUNT(phrases); i++)
		if (fp_bytes_start_with(heading, phrases[i].words))
			return phrases[i].kind;
	for (const struct fp_finding_kind *kind = sanitizer_kinds; kind->name; kind++)
		if (fp_bytes_start_with(heading, kind->name))
			return kind->name;
	return NULL;
}

const char *kind_of_runtime_error(struct fp_bytes message)
{
	static const struct phrase phrases[] = {{"signed integer overflow", "signed-integer-overflow"},
											{"negation of", "signed-integer-overflow"},
											{"shift exponent", "shift"},
											{"left shift of", "shift"},
											{"division by zero", "divide-by-zero"},
											{"misaligned address", "misaligned-pointer-use"},
											{"pointer index expression", "pointer-overflow"},
											{"applying ", "pointer-overflow"},
											{"null pointer", "null-pointer-use"},
											{"out of bounds for type", "out-of-bounds-index"},
											{"not a valid value", "invalid-value-load"},
											{"outside the range of representable", "float-cast-overflow"}};
	for (size_t i = 0; i < FP_COUNT(phrases); i++)
		if (fp_bytes_contain(message, phrases[i].words))
			return phrases[i].kind;
	return OTHER_UNDEFINED;
}

// Suppressions have Valgrind's form, so that one file serves a gate whichever tool ran.
void describe_sanitizer_finding(const struct fp_finding *finding, const char *tool, struct fp_strings *strings,
								struct fp_finding_details *details)
{
	(void)tool;
	bool is_direct_leak = strcmp(finding->kind, KIND_DIRECT_LEAK) == 0;
	if (strcmp(finding->kind, FP_FINDING_FATAL_SIGNAL) == 0) {
		details->fingerprint_key = fp_intern_format(strings, "%.*s", (int)strcspn(finding->what, " "), finding->what);
	} else if (is_direct_leak || strcmp(finding->kind, KIND_INDIRECT_LEAK) == 0) {
		details->suppression_type = "Memcheck:Leak";
		details->suppression_detail = is_direct_leak ? "match-leak-kinds: definite" : "match-leak-kinds: indirect";
	} else {
		details->suppression_type = fp_intern_format(strings, "Sanitizer:%s", finding->kind);
	}
}
