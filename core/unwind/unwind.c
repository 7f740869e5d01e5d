// Walks a copy of the stack from the leaf outwards. Each step applies the rule of the address reached. Where no table
// gives one, the link register and the frame pointer are tried, and such a guess stands only if it leads to an address
// that follows a call. A walk that cannot go on reports why.
#include "unwind/walk.h"

#include "unwind/expression.h"
#include "unwind/stack_top.h"

#include <fieldprof/memory.h>

static inline bool recover(struct frame_state *frame, const struct step *step, uint64_t cfa, uint64_t *value)
{
	uint64_t offset = (uint64_t)(int64_t)step->offset;
	switch (step->how) {
	case RECOVER_LOAD:
		return frame_load(frame, cfa + offset, value);
	case RECOVER_OFFSET:
		*value = frame_wrap(frame, cfa + offset);
		return true;
	case RECOVER_REGISTER:
		if (!frame_register(frame, step->source, value))
			return false;
		*value = frame_wrap(frame, *value + offset);
		return true;
	case RECOVER_EXPRESSION:
		return expression_evaluate(step->ops, step->op_count, frame, cfa, value);
	case RECOVER_LOAD_EXPRESSION:
		return expression_evaluate(step->ops, step->op_count, frame, cfa, value) && frame_load(frame, *value, value);
	default:
		return false;
	}
}

// After a frame record that does not show where its frame ends, the caller's own record must lead to the CFA.
static bool cfa_from_record(const struct frame_state *frame, const struct rule *rule, uint64_t *cfa)
{
	const struct arch *arch = frame->arch;
	if (rule->cfa.how != RECOVER_REGISTER || rule->cfa.source != arch->sp || !frame_register(frame, arch->fp, cfa))
		return false;
	for (size_t i = 0; i < rule->step_count; i++)
		if (rule->steps[i].slot == arch->fp && rule->steps[i].how == RECOVER_LOAD) {
			*cfa -= (uint64_t)(int64_t)rule->steps[i].offset;
			return true;
		}
	return false;
}

// Makes `frame` its caller's. A failure leaves its registers as they were.
static bool apply_rule(struct frame_state *frame, const struct rule *rule)
{
	const struct arch *arch = frame->arch;
	uint64_t cfa, return_address, values[FP_REGISTER_SLOTS], recovered = 0, sp;
	if ((!recover(frame, &rule->cfa, 0, &cfa) && !cfa_from_record(frame, rule, &cfa)) ||
		!recover(frame, &rule->return_address, cfa, &return_address))
		return false;
	// A stack grows down, except across a signal, whose handler may have a stack of its own.
	if (!rule->is_signal_frame && frame_register(frame, arch->sp, &sp) && cfa - arch->cfa_above_sp < sp)
		return false;
	for (size_t i = 0; i < rule->step_count; i++) {
		const struct step *step = &rule->steps[i];
		// Nearly every step is a load, which thus needs no call.
		bool is_recovered = step->how == RECOVER_LOAD
								? frame_load(frame, cfa + (uint64_t)(int64_t)step->offset, &values[i])
								: recover(frame, step, cfa, &values[i]);
		recovered |= (uint64_t)is_recovered << i;
	}

	forget_register(frame, rule->is_signal_frame ? NO_SLOT : arch->link);
	set_register(frame, arch->sp, cfa - arch->cfa_above_sp);
	for (size_t i = 0; i < rule->step_count; i++) {
		const struct step *step = &rule->steps[i];
		// An epilogue has already taken back what lies below the stack pointer.
		bool was_popped = step->how == RECOVER_LOAD && cfa + (uint64_t)(int64_t)step->offset < frame->stack_start;
		if (recovered >> i & 1)
			set_register(frame, step->slot, values[i]);
		else if (!was_popped)
			forget_register(frame, step->slot);
	}
	frame->pc = return_address;
	return true;
}

static bool is_proven_caller(const struct walk *walk)
{
	return walk->site.follows_call || is_signal_site(&walk->site);
}

// Without the binary, all that can be asked is that code lies there.
static bool is_plausible_caller(const struct walk *walk)
{
	return walk->site.is_mapped && (!walk->site.has_code || walk->is_exact || is_proven_caller(walk));
}

// A function that has not touched the stack: the return address is where the call put it.
bool guess_leaf(struct walk *walk)
{
	struct frame_state *frame = &walk->frame;
	const struct arch *arch = frame->arch;
	const struct rule *rule = walk->site.rule;
	bool is_told_apart = has_table(&walk->site) || !walk->site.has_code;
	// A frame whose size must be computed is not empty.
	if (!walk->is_exact || (rule && !rule->is_guess && rule->cfa.how == RECOVER_EXPRESSION))
		return false;
	if (arch->link == NO_SLOT) {
		if (!frame_load(frame, frame->slots[arch->sp], &frame->pc))
			return false;
		frame->slots[arch->sp] += arch->word_size;
	} else if (!frame_register(frame, arch->link, &frame->pc)) {
		return false;
	}
	forget_register(frame, arch->link);
	arrive(walk, false);
	// A link register left over from an earlier call points into this same function, which has no table.
	return is_proven_caller(walk) && (has_table(&walk->site) || is_told_apart || arch->link == NO_SLOT);
}

static bool guess_frame_record(struct walk *walk)
{
	struct frame_state *frame = &walk->frame;
	const struct arch *arch = frame->arch;
	const struct frame_record *record = &arch->record;
	uint64_t fp, caller_fp;
	if (!record->exists || !frame_register(frame, arch->fp, &fp) || fp % arch->word_size ||
		fp < frame->slots[arch->sp] || !frame_load(frame, fp + (uint64_t)(int64_t)record->caller_fp, &caller_fp) ||
		!frame_load(frame, fp + (uint64_t)(int64_t)record->return_address, &frame->pc))
		return false;
	// SVE's vector length is the same in every frame.
	frame->known &= arch == &aarch64_arch ? 1ULL << FP_REGISTER_AARCH64_VG : 0;
	set_register(frame, arch->fp, caller_fp);
	// Known or not, the stack pointer's slot keeps the walk moving up.
	frame->slots[arch->sp] = fp + (record->gives_sp ? (uint64_t)record->caller_sp : arch->word_size);
	frame->known |= (uint64_t)record->gives_sp << arch->sp;
	arrive(walk, false);
	return is_plausible_caller(walk);
}

// With no copy of the vDSO, a return into it is most likely a return from a signal handler.
static bool guess_signal_frame(struct walk *walk)
{
	const struct arch *arch = walk->frame.arch;
	uint64_t sp = walk->frame.slots[arch->sp];
	if (walk->is_exact || !walk->site.is_in_vdso || walk->site.has_code || !arch->signal_frame_count)
		return false;
	FP_AUTO_FREE struct rule *rule =
		signal_frame_rule(arch, &arch->signal_frames[arch->signal_frame_count - 1], walk->frame.stack.big_endian);
	if (!apply_rule(&walk->frame, rule))
		return false;
	arrive(walk, true);
	return walk->site.is_mapped && walk->frame.slots[arch->sp] - sp < 1 << 16;
}

static bool guess(struct walk *walk)
{
	static bool (*const guesses[])(struct walk *) = {guess_signal_frame, guess_leaf, guess_frame_record};
	for (size_t i = 0; i < FP_COUNT(guesses); i++) {
		struct walk trial = *walk;
		if (guesses[i](&trial)) {
			*walk = trial;
			return true;
		}
	}
	return false;
}

static enum outcome follow_rule(struct walk *walk, const struct rule *rule, bool needs_proof)
{
	uint64_t pc = walk->frame.pc, sp = walk->frame.slots[walk->frame.arch->sp];
	if (!apply_rule(&walk->frame, rule))
		return STUCK;
	if (!walk->frame.pc && !needs_proof)
		return REACHED_BASE;
	arrive(walk, rule->is_signal_frame);
	bool has_moved = walk->frame.pc != pc || walk->frame.slots[walk->frame.arch->sp] != sp;
	if (!has_moved || !walk->site.is_mapped || (needs_proof && !is_plausible_caller(walk)))
		return STUCK;
	return rule->is_guess ? GUESSED : STEPPED;
}

// A frame that holds SVE vectors has a size that depends on VG, which an older perf or kernel does not record.
static bool lacks_vector_length(const struct walk *walk)
{
	return walk->frame.arch == &aarch64_arch && walk->site.rule->cfa.how == RECOVER_EXPRESSION &&
		   !(walk->frame.known >> FP_REGISTER_AARCH64_VG & 1);
}

static enum outcome step(struct walk *walk, bool after_guess)
{
	const struct rule *rule = walk->site.rule;
	walk->frame.ran_off_copy = false;
	if (walk->site.is_stack_base || (rule && rule->return_address.how == RECOVER_NOTHING))
		return REACHED_BASE;
	if (walk->site.switches_stack)
		return STUCK;
	if (!rule || lacks_vector_length(walk))
		return guess(walk) ? GUESSED : STUCK;
	if (!rule->is_guess && !(rule->holds_at_calls_only && walk->is_exact))
		return follow_rule(walk, rule, after_guess || rule->holds_at_calls_only);

	for (; rule; rule = rule->second_choice) {
		struct walk trial = *walk;
		enum outcome outcome = follow_rule(&trial, rule, true);
		walk->frame.ran_off_copy |= trial.frame.ran_off_copy;
		if (outcome != STUCK) {
			*walk = trial;
			return outcome;
		}
	}
	return !walk->frame.ran_off_copy && guess(walk) ? GUESSED : STUCK;
}

enum fp_cut why_stuck(const struct site *site, bool ran_off_copy, bool copy_is_whole)
{
	if (!site->is_mapped)
		return FP_CUT_BAD_FRAME;
	if (site->switches_stack)
		return FP_CUT_STACK_SWITCH;
	if (!site->rule)
		return site->is_generated ? FP_CUT_JIT : site->has_code ? FP_CUT_NO_TABLE : FP_CUT_NO_BINARY;
	if (ran_off_copy && !copy_is_whole)
		return FP_CUT_STACK_COPY;
	if (site->rule->is_guess)
		return FP_CUT_NO_TABLE;
	// The kernel stops copying at the first page that is not in memory, which need not be the end of the stack.
	return ran_off_copy ? FP_CUT_SHORT_COPY : FP_CUT_BAD_FRAME;
}

// A 64-bit RISC-V kernel reports the registers of a 32-bit program as 64-bit ones.
static void narrow_if_32_bit(struct walk *walk)
{
	struct frame_state *frame = &walk->frame;
	bool is_narrow =
		walk->site.arch ? walk->site.arch == &riscv32_arch : (frame->pc | frame->stack_start) <= UINT32_MAX;
	if (frame->arch != &riscv64_arch || !is_narrow)
		return;
	frame->arch = &riscv32_arch;
	frame->return_mask = frame->arch->address_mask;
	frame->stack_start = (uint32_t)frame->stack_start;
	for (size_t slot = 0; slot < FP_REGISTER_SLOTS; slot++)
		frame->slots[slot] = (uint32_t)frame->slots[slot];
}

bool walk_start(struct walk *walk, struct process_view *view, const struct fp_capture *capture, struct unwound *result)
{
	const struct fp_registers *registers = capture->registers;
	const struct arch *arch = arch_table(registers->arch);
	result->has_guess = false;
	result->depth = 0;
	if (!arch || !(registers->known >> arch->sp & 1)) {
		result->frames[result->depth++] = view->locate(view, registers->pc, false);
		result->cut = FP_CUT_UNKNOWN_ARCH;
		return false;
	}
	// The fields are set one by one, because zeroing the slots first would take as long as unwinding a frame.
	walk->view = view;
	walk->callee_had_table = false;
	struct frame_state *frame = &walk->frame;
	frame->arch = arch;
	frame->pc = registers->pc;
	frame->known = registers->known;
	frame->stack = fp_cursor_over(capture->stack, registers->big_endian);
	frame->stack_start = registers->slots[arch->sp];
	frame->memory = capture->memory;
	frame->return_mask = return_address_mask(view, arch);
	frame->ran_off_copy = false;
	memcpy(frame->slots, registers->slots, sizeof(frame->slots));
	arrive(walk, true);
	narrow_if_32_bit(walk);
	return true;
}

enum outcome walk_on(struct walk *walk, bool after_guess, fp_location *left)
{
	struct process_view *view = walk->view;
	const struct site site = walk->site;
	*left = !walk->is_exact && is_signal_site(&site) ? view->signal_mark(view, walk->location) : walk->location;
	bool may_be_start_up =
		walk->callee_had_table && !walk->is_exact && site.has_code && !has_table(&site) && !site.switches_stack;
	enum outcome outcome =
		may_be_start_up && is_at_stack_top(view, &walk->frame) ? REACHED_BASE : step(walk, after_guess);
	walk->callee_had_table = has_table(&site);
	if (outcome == GUESSED && site.is_in_vdso && walk->is_exact)
		*left = view->signal_mark(view, *left);
	return outcome;
}

void unwind_stack(struct process_view *view, const struct fp_capture *capture, struct unwound *result)
{
	struct walk walk;
	if (!walk_start(&walk, view, capture, result))
		return;
	for (result->cut = FP_CUT_DEPTH; result->depth < MAX_STACK_DEPTH;) {
		struct site site = walk.site;
		enum outcome outcome = walk_on(&walk, result->has_guess, &result->frames[result->depth++]);
		// A precise event names the instruction that caused it, and the registers are from a moment later.
		if (result->depth == 1 && capture->user_depth && capture->user_chain[0] != capture->registers->pc)
			result->frames[0] = view->locate(view, capture->user_chain[0], false);
		result->has_guess |= outcome == GUESSED;
		if (outcome == REACHED_BASE || outcome == STUCK) {
			result->cut = outcome == REACHED_BASE ? FP_CUT_NONE
												  : why_stuck(&site, walk.frame.ran_off_copy, capture->stack_is_whole);
			return;
		}
	}
}
