// Derives a rule for 32-bit ARM code that has no table, by following its instructions to a return.
#include "unwind/arm_code.h"

#include "unwind/arm_decode.h"

#include <fieldprof/map.h>

#define MAX_INSTRUCTIONS 4000
#define MAX_FORKS 32
#define MAX_STORES 16
#define MAX_FUNCTION_SIZE 8192
#define MAX_PROLOGUE 40

#define AS_IT_WAS INT64_MAX
#define OVERWRITTEN INT64_MIN

// What register `base` held where the path began, plus an offset.
struct value {
	uint8_t base;
	int64_t offset;
};

// Places on the stack are offsets from the stack pointer's base.
struct path {
	uint32_t address;
	uint8_t conditional_left;
	struct value values[16]; // right only for registers that are just added to, as stack and frame pointers are
	int64_t origins[16];     // the place that each register was loaded from
	struct {
		int64_t place, origin;
	} stores[MAX_STORES];
	size_t store_count;
};

struct tracer {
	const struct code *code;
	bool is_thumb;
	FP_ARRAY(struct path) forks;
	struct fp_map visited;
};

static struct arm_instruction decode_at(const struct tracer *tracer, uint32_t address)
{
	return (tracer->is_thumb ? decode_thumb : decode_arm)(code_instructions(tracer->code, address));
}

// Nothing records the mode. Nearly every ARM instruction is unconditional, which puts 0xe in its top bits.
static bool looks_like_thumb(const struct code *code, uint64_t address)
{
	struct fp_cursor around = code_instructions(code, address - 16);
	unsigned unconditional = 0;
	for (int i = 0; i < 12; i++)
		unconditional += fp_read_u32(&around) >> 28 == 0xe;
	return address % 4 || unconditional < 6;
}

static void push(struct path *path, struct arm_instruction instruction)
{
	int64_t place = path->values[ARM_SP].offset -= instruction.amount;
	for (unsigned number = 0; number < 16; number++)
		if (instruction.registers >> number & 1) {
			if (path->store_count < MAX_STORES) {
				path->stores[path->store_count].place = place;
				path->stores[path->store_count++].origin = path->origins[number];
			}
			place += 4;
		}
}

static void pop(struct path *path, struct arm_instruction instruction)
{
	int64_t place = path->values[ARM_SP].offset;
	for (unsigned number = 0; number < 16; number++)
		if (instruction.registers >> number & 1) {
			path->origins[number] = place;
			for (size_t i = 0; i < path->store_count; i++)
				if (path->stores[i].place == place)
					path->origins[number] = path->stores[i].origin;
			place += 4;
		}
	path->values[ARM_SP].offset += instruction.amount;
}

enum progress { GOES_ON, RETURNS, ENDS };

static enum progress advance(struct tracer *tracer, struct path *path)
{
	struct arm_instruction instruction = decode_at(tracer, path->address);
	uint32_t target = path->address + (uint32_t)instruction.amount;
	path->address += instruction.size;
	if (path->conditional_left) {
		path->conditional_left--;
		instruction.effect = instruction.effect == ARM_JUMP ? ARM_BRANCH : ARM_NOTHING;
	}
	switch (instruction.effect) {
	case ARM_NOTHING:
		break;
	case ARM_ADD:
		path->values[instruction.target] = path->values[instruction.source];
		path->values[instruction.target].offset += instruction.amount;
		break;
	case ARM_COMPUTE_SP:
		path->values[ARM_SP].base = NO_SLOT;
		break;
	case ARM_PUSH:
		// After a call that never returns, the path has run on into the next function.
		if ((instruction.registers >> ARM_LR & 1) && path->origins[ARM_LR] == OVERWRITTEN)
			return ENDS;
		push(path, instruction);
		break;
	case ARM_POP:
		pop(path, instruction);
		if (instruction.registers >> ARM_PC & 1) {
			path->origins[ARM_LR] = path->origins[ARM_PC];
			return RETURNS;
		}
		break;
	case ARM_CALL:
		path->origins[ARM_LR] = OVERWRITTEN;
		break;
	case ARM_LEAVE:
		return RETURNS;
	case ARM_JUMP:
		path->address = target;
		break;
	case ARM_BRANCH:
		if (tracer->forks.count < MAX_FORKS)
			FP_PUSH(&tracer->forks, *path)->address = target;
		break;
	case ARM_IF:
		path->conditional_left = (uint8_t)instruction.amount;
		break;
	case ARM_LOST:
		return ENDS;
	}
	return GOES_ON;
}

static struct path new_path(uint32_t address)
{
	struct path path = {.address = address};
	for (uint8_t number = 0; number < 16; number++) {
		path.values[number].base = number;
		path.origins[number] = AS_IT_WAS;
	}
	return path;
}

// `path` is at the function's return.
static void write_rule(const struct path *path, struct rule_builder *builder)
{
	builder->rule = (struct rule){
		.is_guess = true,
		.cfa = {.how = RECOVER_REGISTER,
				.source = path->values[ARM_SP].base,
				.offset = (int32_t)path->values[ARM_SP].offset},
		.return_address = {.how = RECOVER_REGISTER, .source = ARM_LR},
	};
	for (unsigned number = 4; number <= ARM_LR; number++) {
		if (path->origins[number] == AS_IT_WAS || path->origins[number] == OVERWRITTEN || number == ARM_SP)
			continue;
		struct step step = {.slot = (uint8_t)number,
							.how = RECOVER_LOAD,
							.offset = (int32_t)(path->origins[number] - path->values[ARM_SP].offset)};
		if (number == ARM_LR)
			builder->rule.return_address = step;
		else
			builder_add_step(builder, step);
	}
}

// Any path to a return undoes the frame, wherever in the function it starts.
static bool trace_to_return(struct tracer *tracer, uint32_t address, bool is_caller, struct rule_builder *builder)
{
	FP_PUSH(&tracer->forks, new_path(address))->origins[ARM_LR] = is_caller ? OVERWRITTEN : AS_IT_WAS;
	while (tracer->forks.count) {
		struct path path = tracer->forks.items[--tracer->forks.count];
		enum progress progress = GOES_ON;
		while (progress == GOES_ON && tracer->visited.count < MAX_INSTRUCTIONS &&
			   !(*fp_map_at(&tracer->visited, path.address, 0))++)
			progress = advance(tracer, &path);
		struct value sp = path.values[ARM_SP];
		bool is_sp_known =
			sp.base == ARM_SP ? sp.offset >= 0 : sp.base == 7 || sp.base == 11 || (sp.base != NO_SLOT && !is_caller);
		if (progress == RETURNS && path.origins[ARM_LR] != OVERWRITTEN && is_sp_known) {
			write_rule(&path, builder);
			return true;
		}
	}
	return false;
}

// For a function that never returns: the nearest push of the link register is taken for its start.
static bool read_prologue(struct tracer *tracer, uint32_t address, struct rule_builder *builder)
{
	uint32_t start = address, stride = tracer->is_thumb ? 2 : 4;
	struct arm_instruction instruction;
	do {
		start -= stride;
		instruction = decode_at(tracer, start);
		if (address - start > MAX_FUNCTION_SIZE || code_instructions(tracer->code, start).overrun)
			return false;
	} while (instruction.effect != ARM_PUSH || !(instruction.registers >> ARM_LR & 1));

	struct path forward = new_path(start);
	for (int i = 0; i < MAX_PROLOGUE && forward.address < address; i++) {
		enum arm_effect effect = decode_at(tracer, forward.address).effect;
		if (effect != ARM_NOTHING && effect != ARM_ADD && effect != ARM_PUSH && effect != ARM_IF)
			break;
		advance(tracer, &forward);
	}
	struct path back = new_path(address);
	back.values[ARM_SP].offset = -forward.values[ARM_SP].offset - instruction.amount;
	pop(&back, instruction);
	write_rule(&back, builder);
	return true;
}

// What a new thread's first function returns to is the exit system call.
static bool ends_the_thread(const struct tracer *tracer, uint32_t address)
{
	struct fp_cursor code = code_instructions(tracer->code, address);
	uint32_t first = tracer->is_thumb ? fp_read_u16(&code) : fp_read_u32(&code);
	if (!tracer->is_thumb)
		return first == 0xe3a07001 && fp_read_u32(&code) == 0xef000000;
	return (first == 0x2701 || (first == 0xf04f && fp_read_u16(&code) == 0x0701)) && fp_read_u16(&code) == 0xdf00;
}

bool arm_code_rule(const struct code *code, uint64_t address, bool is_caller, struct rule_builder *builder)
{
	struct tracer tracer = {.code = code, .is_thumb = looks_like_thumb(code, address)};
	builder->rule = (struct rule){0};
	bool is_found =
		!code_instructions(code, address).overrun && (ends_the_thread(&tracer, (uint32_t)address) ||
													  trace_to_return(&tracer, (uint32_t)address, is_caller, builder) ||
													  read_prologue(&tracer, (uint32_t)address, builder));
	FP_ARRAY_FREE(&tracer.forks);
	fp_map_deinit(&tracer.visited);
	return is_found;
}
