// Evaluates the DWARF expressions that call frame information uses.
#include "unwind/expression.h"

#include <dwarf.h>

#define STACK_SIZE 32

struct machine {
	uint64_t values[STACK_SIZE];
	size_t depth;
	bool has_failed;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == STACK_SIZE)
		machine->has_failed = true;
	else
		machine->values[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
	if (below_top < machine->depth)
		return machine->values[machine->depth - 1 - below_top];
	machine->has_failed = true;
	return 0;
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);
	machine->depth -= machine->depth > 0;
	return value;
}

static void apply_binary(struct machine *machine, uint8_t atom)
{
	uint64_t b = pop(machine), a = pop(machine);
	switch (atom) {
	case DW_OP_plus:
		push(machine, a + b);
		break;
	case DW_OP_minus:
		push(machine, a - b);
		break;
	case DW_OP_mul:
		push(machine, a * b);
		break;
	case DW_OP_and:
		push(machine, a & b);
		break;
	case DW_OP_or:
		push(machine, a | b);
		break;
	case DW_OP_xor:
		push(machine, a ^ b);
		break;
	case DW_OP_shl:
		push(machine, b < 64 ? a << b : 0);
		break;
	case DW_OP_shr:
		push(machine, b < 64 ? a >> b : 0);
		break;
	case DW_OP_shra:
		push(machine, (uint64_t)((int64_t)a >> (b < 64 ? b : 63)));
		break;
	case DW_OP_eq:
		push(machine, a == b);
		break;
	case DW_OP_ne:
		push(machine, a != b);
		break;
	case DW_OP_lt:
		push(machine, (int64_t)a < (int64_t)b);
		break;
	case DW_OP_le:
		push(machine, (int64_t)a <= (int64_t)b);
		break;
	case DW_OP_gt:
		push(machine, (int64_t)a > (int64_t)b);
		break;
	case DW_OP_ge:
		push(machine, (int64_t)a >= (int64_t)b);
		break;
	case DW_OP_swap:
		push(machine, b);
		push(machine, a);
		break;
	default:
		machine->has_failed = true;
	}
}

static void push_register(struct machine *machine, const struct frame_state *frame, uint64_t number, uint64_t offset)
{
	// On x86 the program counter is the register after the last general one; the PLT's rule reads it.
	uint64_t value = frame->pc;
	bool is_pc = frame->arch->link == NO_SLOT && number == frame->arch->word_size * 2U;
	if (!is_pc && !frame_register(frame, slot_of_register(frame->arch, number), &value))
		machine->has_failed = true;
	push(machine, frame_wrap(frame, value + offset));
}

static void apply(struct machine *machine, const Dwarf_Op *op, struct frame_state *frame, uint64_t cfa)
{
	uint64_t value;
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, (uint64_t)(op->atom - DW_OP_lit0));
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, frame, (uint64_t)(op->atom - DW_OP_breg0), op->number);
		break;
	case DW_OP_bregx:
		push_register(machine, frame, op->number, op->number2);
		break;
	case DW_OP_call_frame_cfa:
		push(machine, cfa);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + op->number);
		break;
	case DW_OP_neg:
		push(machine, -pop(machine));
		break;
	case DW_OP_not:
		push(machine, ~pop(machine));
		break;
	case DW_OP_dup:
		push(machine, peek(machine, 0));
		break;
	case DW_OP_over:
		push(machine, peek(machine, 1));
		break;
	case DW_OP_pick:
		push(machine, peek(machine, op->number));
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_deref:
		if (!frame_load(frame, pop(machine), &value))
			machine->has_failed = true;
		push(machine, value);
		break;
	case DW_OP_nop:
	case DW_OP_stack_value:
		break;
	default:
		apply_binary(machine, op->atom);
	}
}

bool expression_evaluate(const Dwarf_Op *ops, size_t count, struct frame_state *frame, uint64_t cfa, uint64_t *result)
{
	struct machine machine = {0};
	for (size_t i = 0; i < count && !machine.has_failed; i++)
		apply(&machine, &ops[i], frame, cfa);
	*result = frame_wrap(frame, pop(&machine));
	return !machine.has_failed;
}
