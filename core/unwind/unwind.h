// Turns registers and a copy of the stack, or a frame-pointer chain, into locations.
#pragma once

#include "unwind/tables.h"

#include <fieldprof/importer.h>

#define MAX_STACK_DEPTH 2048

// The process being unwound, as its maps are at that moment.
struct process_view {
	// `address` is exact, or for a caller the return address minus 1.
	fp_location (*locate)(struct process_view *view, uint64_t address, bool is_caller);
	bool (*is_mapped)(struct process_view *view, fp_location location);
	struct site (*site_of)(struct process_view *view, fp_location location);
	// Gives the frame that stands for the kernel's call of a signal handler. The trampoline at `location` is not shown,
	// because nothing called it and each C library names it differently.
	fp_location (*signal_mark)(struct process_view *view, fp_location location);
	// Gives a frame that stands for some that are missing.
	fp_location (*gap_mark)(struct process_view *view, const char *name);
	uint64_t highest_address; // of all code that any process of the run has mapped so far
};

// The bits of a return address that are address. Pointer authentication signs those above the address space, whose
// width a recording does not state. No code lies above the highest mapping, so the narrowest width that holds it does.
static inline uint64_t return_address_mask(const struct process_view *view, const struct arch *arch)
{
	uint64_t mask = (1ULL << 36) - 1;
	while (mask < view->highest_address)
		mask = mask << 1 | 1;
	return arch->signs_return_addresses ? mask & arch->address_mask : arch->address_mask;
}

struct unwound {
	enum fp_cut cut;
	bool has_guess;          // some step rests on no unwind table
	bool lacks_leaf_table;   // the leaf's caller may be wrong until its binary is given; only unwind_chain sets it
	uint64_t guessed_frames; // as in struct fp_capture; only unwind_dump sets it
	size_t depth;
	fp_location frames[MAX_STACK_DEPTH]; // leaf first
};

void unwind_stack(struct process_view *view, const struct fp_capture *capture, struct unwound *result);
// Does the same for a capture with a dump of the process.
void unwind_dump(struct process_view *view, const struct fp_capture *capture, struct unwound *result);
void unwind_chain(struct process_view *view, const struct fp_capture *capture, struct unwound *result);
