// How to get from one address's frame to its caller's. Every kind of unwind table is reduced to this once per address.
#pragma once

#include "unwind/arch.h"

#include <fieldprof/importer.h>

#include <elfutils/libdw.h>

enum recovery {
	RECOVER_NOTHING,
	RECOVER_LOAD,     // from memory at CFA + offset
	RECOVER_OFFSET,   // CFA + offset itself
	RECOVER_REGISTER, // slot `source`, plus offset
	RECOVER_LOAD_EXPRESSION,
	RECOVER_EXPRESSION,
};

struct step {
	uint8_t slot, how, source;
	uint8_t op_count;
	int32_t offset;
	const Dwarf_Op *ops; // they live as long as the tables
};

struct rule {
	bool is_signal_frame;     // the caller was interrupted, so its address is exact and all its registers count
	bool holds_at_calls_only; // as exception tables do: in a prologue or epilogue it is wrong
	bool is_guess;            // read from the code, not from a table
	uint8_t step_count;
	const struct rule *second_choice; // for when a guess leads nowhere
	struct step cfa;
	struct step return_address; // RECOVER_NOTHING in the outermost frame
	const struct step *steps;
};

// A rule while it is being made.
struct rule_builder {
	struct rule rule;
	struct step room[FP_REGISTER_SLOTS];
};

// Replaces an earlier step for the same slot.
static inline void builder_add_step(struct rule_builder *builder, struct step step)
{
	uint8_t at = 0;
	while (at < builder->rule.step_count && builder->room[at].slot != step.slot)
		at++;
	builder->room[at] = step;
	if (at == builder->rule.step_count)
		builder->rule.step_count++;
}

// The registers of one frame, and the copy of the stack.
struct frame_state {
	const struct arch *arch;
	uint64_t pc;
	uint64_t known;
	uint64_t slots[FP_REGISTER_SLOTS];
	struct fp_cursor stack;
	uint64_t stack_start;
	const struct fp_memory *memory; // a dump of the process, for what lies outside that copy; or NULL
	uint64_t return_mask;           // leaves of a return address only the address
	bool ran_off_copy;              // a load failed above the copy's end
};

static inline bool frame_register(const struct frame_state *frame, unsigned slot, uint64_t *value)
{
	if (slot >= FP_REGISTER_SLOTS || !(frame->known >> slot & 1))
		return false;
	*value = frame->slots[slot];
	return true;
}

static inline uint64_t frame_wrap(const struct frame_state *frame, uint64_t value)
{
	return frame->arch->word_size == 4 ? (uint32_t)value : value;
}

// Loads a word that the copy of the stack does not hold.
bool frame_load_elsewhere(struct frame_state *frame, uint64_t address, uint64_t *value);

static inline __attribute__((always_inline)) bool frame_load(struct frame_state *frame, uint64_t address,
															 uint64_t *value)
{
	struct fp_cursor cursor = frame->stack;
	address = frame_wrap(frame, address);
	fp_skip(&cursor, address - frame->stack_start);
	*value = fp_read_word(&cursor, frame->arch->word_size);
	return !cursor.overrun || frame_load_elsewhere(frame, address, value);
}

// The slot of a DWARF register, or NO_SLOT.
static inline uint8_t slot_of_register(const struct arch *arch, uint64_t number)
{
	// PowerPC's link register has one number in .eh_frame and another in .debug_frame.
	if (arch->link == FP_REGISTER_PPC_LINK && (number == 65 || number == 108))
		return FP_REGISTER_PPC_LINK;
	if (arch == &aarch64_arch && number == 46)
		return FP_REGISTER_AARCH64_VG;
	return number < 32 ? (uint8_t)number : NO_SLOT;
}
