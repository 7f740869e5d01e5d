// musl and uClibc call main and each thread's function from code that has no unwind table and, once stripped, no
// name. What lies just above that code's frame is known, though: the kernel's argument vector in the main thread, and
// musl's thread descriptor in any other. A frame is the outermost if one of them is near, and no word on the way there
// could be a return address into code that has a table, as the program's own does.
#include "unwind/stack_top.h"

#define WORDS_TO_ARGUMENTS 32
// Thread-local variables lie between a thread's stack and its descriptor.
#define WORDS_TO_DESCRIPTOR 256
#define MAX_ARGUMENTS 4096
#define MAX_ARGUMENT_BYTES (8 << 20)

// `words` starts at `address`, and holds argc, that many pointers to strings further up, and a null pointer.
static bool is_argument_vector(struct fp_cursor words, uint64_t address, unsigned word_size)
{
	uint64_t count = fp_read_word(&words, word_size), previous = address;
	if (!count || count > MAX_ARGUMENTS)
		return false;
	while (count--) {
		uint64_t argument = fp_read_word(&words, word_size);
		if (argument <= previous || argument - address > MAX_ARGUMENT_BYTES)
			return false;
		previous = argument;
	}
	return !fp_read_word(&words, word_size) && !words.overrun;
}

// A descriptor starts with its own address and two other pointers. The head of an empty list repeats its own.
static bool is_thread_descriptor(struct fp_cursor words, uint64_t address, unsigned word_size)
{
	if (fp_read_word(&words, word_size) != address)
		return false;
	uint64_t second = fp_read_word(&words, word_size), third = fp_read_word(&words, word_size);
	return second && third && second != address && third != address;
}

static bool holds_program_frame(struct process_view *view, const struct frame_state *frame, struct fp_cursor words,
								size_t count)
{
	while (count--) {
		uint64_t address = fp_read_word(&words, frame->arch->word_size) & frame->return_mask;
		if (!address || address > view->highest_address)
			continue;
		struct site site = view->site_of(view, view->locate(view, address - 1, true));
		if (site.follows_call && site.rule && !site.rule->is_guess && !site.is_stack_base)
			return true;
	}
	return false;
}

bool is_at_stack_top(struct process_view *view, const struct frame_state *frame)
{
	unsigned word_size = frame->arch->word_size;
	uint64_t address = frame->slots[frame->arch->sp];
	struct fp_cursor above = frame->stack;
	fp_skip(&above, address - frame->stack_start);
	struct fp_cursor words = above;
	for (size_t count = 0; count < WORDS_TO_DESCRIPTOR && words.left; count++, address += word_size) {
		if ((count < WORDS_TO_ARGUMENTS && is_argument_vector(words, address, word_size)) ||
			is_thread_descriptor(words, address, word_size))
			return !holds_program_frame(view, frame, above, count);
		fp_skip(&words, word_size);
	}
	return false;
}
