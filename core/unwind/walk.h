// The steps of a walk up a stack, which the unwinders of samples and of dumps share.
#pragma once

#include "unwind/unwind.h"

struct walk {
	struct process_view *view;
	struct frame_state frame;
	fp_location location;
	struct site site;
	bool is_exact; // the frame was interrupted, not left by a call
	bool callee_had_table;
};

enum outcome { STEPPED, GUESSED, REACHED_BASE, STUCK };

// Empties `result`. Returns false, with the result complete, if the architecture cannot be unwound.
bool walk_start(struct walk *walk, struct process_view *view, const struct fp_capture *capture, struct unwound *result);
// Moves to the caller, and gives the location to show for the frame that was left.
enum outcome walk_on(struct walk *walk, bool after_guess, fp_location *left);
// Moves to the caller of a function that has not touched the stack. A failure spoils the walk.
bool guess_leaf(struct walk *walk);
enum fp_cut why_stuck(const struct site *site, bool ran_off_copy, bool copy_is_whole);

static inline void set_register(struct frame_state *frame, unsigned slot, uint64_t value)
{
	frame->slots[slot] = value;
	frame->known |= 1ULL << slot;
}

static inline void forget_register(struct frame_state *frame, unsigned slot)
{
	if (slot != NO_SLOT)
		frame->known &= ~(1ULL << slot);
}

// Looks up the frame's new pc.
static inline void arrive(struct walk *walk, bool is_exact)
{
	walk->frame.pc &= is_exact ? walk->frame.arch->address_mask : walk->frame.return_mask;
	walk->is_exact = is_exact;
	walk->location = walk->view->locate(walk->view, walk->frame.pc - !is_exact, !is_exact);
	walk->site = walk->view->site_of(walk->view, walk->location);
}

static inline bool is_signal_site(const struct site *site)
{
	return site->rule && site->rule->is_signal_frame;
}

static inline bool has_table(const struct site *site)
{
	return site->rule && !site->rule->is_guess;
}
