// Unwinds a thread of a core or a snapshot. There are few of these and each matters, so more is tried than for a
// sample: where the walk is stuck the stack is searched for a return address, and a stack of any depth is followed to
// its base.
#include "unwind/walk.h"

#include <fieldprof/memory.h>

#define WORDS_SEARCHED 4096
#define MAX_SEARCHES 8
// A return address that a search finds must lead this far, or as far as there are tables.
#define STEPS_OF_PROOF 8
// A prologue saves its registers next to the return address.
#define SAVED_REGISTERS 10
#define MAX_STEPS (1 << 21)
#define INNER_FRAMES_KEPT (MAX_STACK_DEPTH / 2)
#define FRAMES_DROPPED_AT_ONCE (MAX_STACK_DEPTH / 4)

static bool leads_on(struct walk walk)
{
	for (int steps = 0; steps < STEPS_OF_PROOF; steps++) {
		bool had_table = has_table(&walk.site);
		fp_location left;
		enum outcome outcome = walk_on(&walk, true, &left);
		if (outcome == REACHED_BASE || outcome == STUCK)
			return steps && (outcome == REACHED_BASE || !had_table);
	}
	return true;
}

// The caller's frame may be counted from a frame pointer, which the callee either kept or saved.
static bool settle_frame_base(struct walk *walk, uint64_t slot)
{
	const struct step *cfa = &walk->site.rule->cfa;
	const struct arch *arch = walk->frame.arch;
	if (leads_on(*walk))
		return true;
	if (cfa->how != RECOVER_REGISTER || cfa->source == arch->sp || cfa->source >= FP_REGISTER_SLOTS)
		return false;
	for (uint64_t below = 1, value; below <= SAVED_REGISTERS; below++)
		if (frame_load(&walk->frame, slot - below * arch->word_size, &value) && value > slot) {
			set_register(&walk->frame, cfa->source, value);
			if (leads_on(*walk))
				return true;
		}
	return false;
}

// Takes the word at `slot` for the return address into the caller.
static bool return_through(struct walk *walk, uint64_t slot, uint64_t address)
{
	struct frame_state *frame = &walk->frame;
	const struct arch *arch = frame->arch;
	uint64_t caller_sp = slot + (uint64_t)(int64_t)arch->sp_from_return_slot, caller_fp;
	frame->pc = address;
	arrive(walk, false);
	if (!walk->site.follows_call || !walk->site.rule || caller_sp < frame->slots[arch->sp])
		return false;
	forget_register(frame, arch->link);
	set_register(frame, arch->sp, caller_sp);
	if (arch->sp_from_return_slot)
		return settle_frame_base(walk, slot);
	// The slot is part of a frame record, which does not show where its frame ends.
	if (!frame_load(frame, slot - (uint64_t)arch->record.return_address, &caller_fp) || caller_fp <= slot)
		return false;
	forget_register(frame, arch->sp);
	frame->slots[arch->sp] += arch->word_size;
	set_register(frame, arch->fp, caller_fp);
	return leads_on(*walk);
}

static bool search_for_caller(struct walk *walk)
{
	const struct arch *arch = walk->frame.arch;
	uint64_t slot = walk->frame.slots[arch->sp], word;
	for (int count = 0; count < WORDS_SEARCHED && frame_load(&walk->frame, slot, &word); count++) {
		struct walk trial = *walk;
		word &= walk->frame.return_mask;
		if (word && word <= walk->view->highest_address && return_through(&trial, slot, word)) {
			*walk = trial;
			walk->callee_had_table = false;
			return true;
		}
		slot += arch->word_size;
	}
	return false;
}

// A snapshot has no link register. A function that keeps its return address there hides its caller.
static bool hides_caller(const struct walk *walk)
{
	const struct rule *rule = walk->site.rule;
	uint64_t value;
	return rule && rule->return_address.how == RECOVER_REGISTER &&
		   !frame_register(&walk->frame, rule->return_address.source, &value);
}

struct dump_walk {
	struct walk walk;
	struct unwound *result;
	bool keeps_outer_frames;
	unsigned searches;
	uint64_t dropped; // frames from the middle
};

// Makes room for a frame and a mark. Returns false if there is none.
static bool make_room(struct dump_walk *dump)
{
	struct unwound *result = dump->result;
	if (result->depth + 2 <= MAX_STACK_DEPTH)
		return true;
	if (!dump->keeps_outer_frames || dump->dropped >= MAX_STEPS)
		return false;
	result->depth -= FRAMES_DROPPED_AT_ONCE;
	dump->dropped += FRAMES_DROPPED_AT_ONCE;
	fp_location *middle = result->frames + INNER_FRAMES_KEPT;
	memmove(middle, middle + FRAMES_DROPPED_AT_ONCE, (result->depth - INNER_FRAMES_KEPT) * sizeof(*middle));
	return true;
}

static enum outcome take_frame(struct dump_walk *dump)
{
	struct walk *walk = &dump->walk;
	struct unwound *result = dump->result;
	fp_location *frame = &result->frames[result->depth++];
	struct walk before = *walk, trial = *walk;
	// A call through a bad pointer faults before the callee can do anything, so its caller is no guess.
	if (!walk->site.is_mapped && guess_leaf(&trial)) {
		*frame = walk->location;
		*walk = trial;
		return STEPPED;
	}
	enum outcome outcome = walk_on(walk, result->has_guess, frame);
	if (outcome != STUCK)
		return outcome;
	bool ran_off_dump = walk->frame.ran_off_copy && before.site.rule;
	result->cut = ran_off_dump ? FP_CUT_NOT_DUMPED : why_stuck(&before.site, false, true);
	// A table that leads to no code shows a corrupt stack, and a search would only hide that.
	bool is_corrupt = has_table(&before.site) && walk->frame.pc != before.frame.pc;
	*walk = before;
	if (is_corrupt || ran_off_dump || before.site.switches_stack || dump->searches++ >= MAX_SEARCHES ||
		!search_for_caller(walk))
		return STUCK;
	if (hides_caller(&before))
		result->frames[result->depth++] = walk->view->gap_mark(walk->view, "[caller not saved]");
	return GUESSED;
}

void unwind_dump(struct process_view *view, const struct fp_capture *capture, struct unwound *result)
{
	struct dump_walk dump = {.result = result, .keeps_outer_frames = capture->keeps_outer_frames};
	enum outcome outcome = STEPPED;
	result->guessed_frames = 0;
	if (!walk_start(&dump.walk, view, capture, result))
		return;
	while (outcome != REACHED_BASE && outcome != STUCK && make_room(&dump)) {
		outcome = take_frame(&dump);
		result->has_guess |= outcome == GUESSED;
		result->guessed_frames |= (uint64_t)(outcome == GUESSED) << FP_MIN(result->depth, 63);
	}
	if (outcome != STUCK)
		result->cut = outcome == REACHED_BASE ? FP_CUT_NONE : FP_CUT_DEPTH;
	if (dump.dropped) {
		FP_AUTO_FREE char *name = fp_format("[%ju frames left out]", (uintmax_t)dump.dropped + 1);
		result->frames[INNER_FRAMES_KEPT] = view->gap_mark(view, name);
	}
}
