// Reduces libdw's view of DWARF call frame information at one address to a rule.
#include "unwind/cfi.h"

#include <fieldprof/memory.h>

#include <dwarf.h>

// The most that libdw builds in the caller's own array: the CFA, an offset, and "this is the value".
#define SIMPLE_OPS 3

static struct step step_for(Dwarf_Frame *frame, const struct arch *arch, int number)
{
	Dwarf_Op simple[SIMPLE_OPS], *ops = NULL;
	size_t count = 0;
	struct step step = {.slot = slot_of_register(arch, (uint64_t)number), .how = RECOVER_NOTHING};
	if (dwarf_frame_register(frame, number, simple, &ops, &count) != 0 || count > UINT8_MAX || (!count && ops))
		return step;
	if (!count || ops[0].atom == DW_OP_regx) {
		step.how = RECOVER_REGISTER;
		step.source = count ? slot_of_register(arch, ops[0].number) : step.slot;
		return step;
	}
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;
	if (ops == simple) {
		step.how = is_value ? RECOVER_OFFSET : RECOVER_LOAD;
		step.offset = count > 1 && ops[1].atom == DW_OP_plus_uconst ? (int32_t)ops[1].number : 0;
	} else {
		step.how = is_value ? RECOVER_EXPRESSION : RECOVER_LOAD_EXPRESSION;
		step.ops = ops;
		step.op_count = (uint8_t)count;
	}
	return step;
}

static bool read_cfa(Dwarf_Frame *frame, const struct arch *arch, struct step *cfa)
{
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count || count > UINT8_MAX)
		return false;
	// A single operation lies inside `frame`, which is about to be freed.
	if (count == 1 && ops[0].atom == DW_OP_bregx)
		*cfa = (struct step){.how = RECOVER_REGISTER,
							 .source = slot_of_register(arch, ops[0].number),
							 .offset = (int32_t)ops[0].number2};
	else
		*cfa = (struct step){.how = RECOVER_EXPRESSION, .ops = ops, .op_count = (uint8_t)count};
	return true;
}

bool cfi_rule(Dwarf_CFI *table, const struct arch *arch, uint64_t address, struct rule_builder *builder)
{
	FP_AUTO_FREE Dwarf_Frame *frame = NULL;
	struct rule *rule = &builder->rule;
	Dwarf_Addr start;
	*rule = (struct rule){0};
	if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0 || !read_cfa(frame, arch, &rule->cfa))
		return false;
	int return_column = dwarf_frame_info(frame, &start, NULL, &rule->is_signal_frame);
	// In .debug_frame, the entries of functions that the linker discarded start at 0.
	if (return_column < 0 || start == 0)
		return false;
	rule->return_address = step_for(frame, arch, return_column);

	for (int slot = 0; slot < FP_REGISTER_SLOTS; slot++) {
		bool is_link = slot == FP_REGISTER_PPC_LINK;
		if ((is_link && arch->link != slot) || (!rule->is_signal_frame && (slot == arch->sp || slot == arch->link)))
			continue;
		// libdw also calls a register undefined that the table merely leaves alone, so such a one keeps its value.
		struct step step = step_for(frame, arch, is_link ? 65 : slot);
		bool is_kept = step.how == RECOVER_NOTHING || (step.how == RECOVER_REGISTER && step.source == slot);
		bool is_pc = (slot == return_column && arch->link == NO_SLOT) || (arch == &arm_arch && slot == 15);
		if (!is_kept && !is_pc)
			builder_add_step(builder, step);
	}
	return true;
}
