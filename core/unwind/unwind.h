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
	// What stands for the kernel's call of a signal handler. Nothing called the trampoline at `location`, and it
	// has another name, or none, in each C library.
	fp_location (*signal_mark)(struct process_view *view, fp_location location);
};

struct unwound {
	enum fp_cut cut;
	bool has_guess; // some step rests on no unwind table
	size_t depth;
	fp_location frames[MAX_STACK_DEPTH]; // leaf first
};

void unwind_stack(struct process_view *view, const struct fp_capture *capture, struct unwound *result);
void unwind_chain(struct process_view *view, const struct fp_capture *capture, struct unwound *result);
