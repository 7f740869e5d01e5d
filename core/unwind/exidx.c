// Reduces the byte code of 32-bit ARM's exception tables (.ARM.exidx and .ARM.extab) to a rule.
#include "unwind/exidx.h"

#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define COMPACT 0x80000000U
#define SP 13
#define LR 14
#define PC 15

// Tables refer to places by 31-bit offsets from the referring word.
static uint32_t referred_by(uint32_t word, uint64_t place)
{
	return (uint32_t)place + (word & 0x40000000 ? word | COMPACT : word & ~COMPACT);
}

static bool find_entry(const struct exidx *table, const struct code *code, uint64_t address, uint64_t *entry)
{
	uint64_t low = 0, high = table->size / ENTRY_SIZE;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2, place = table->address + middle * ENTRY_SIZE;
		struct fp_cursor cursor = code_data(code, place);
		if (referred_by(fp_read_u32(&cursor), place) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	*entry = table->address + (low - 1) * ENTRY_SIZE;
	return low > 0;
}

struct program {
	uint8_t bytes[3 + 255 * 4];
	size_t size;
};

static void append_low_bytes(struct program *program, uint32_t word, unsigned count)
{
	while (count--)
		program->bytes[program->size++] = (uint8_t)(word >> count * 8);
}

static bool read_program(const struct code *code, uint64_t entry, struct program *program)
{
	struct fp_cursor cursor = code_data(code, entry + 4);
	uint32_t word = fp_read_u32(&cursor), more_words;
	if (word == CANNOT_UNWIND || cursor.overrun)
		return false;
	if (!(word & COMPACT)) {
		cursor = code_data(code, referred_by(word, entry + 4));
		word = fp_read_u32(&cursor);
	}
	if (!(word & COMPACT)) {
		// A personality routine's address; those of GCC and clang are followed by the same kind of program.
		word = fp_read_u32(&cursor);
		more_words = word >> 24;
		append_low_bytes(program, word, 3);
	} else {
		bool is_short = (word >> 24 & 0x7f) == 0;
		more_words = is_short ? 0 : word >> 16 & 0xff;
		append_low_bytes(program, word, is_short ? 3 : 2);
	}
	while (more_words--)
		append_low_bytes(program, fp_read_u32(&cursor), 4);
	return !cursor.overrun;
}

// The program moves a virtual stack pointer. Here that is always some register plus a constant.
struct simulation {
	uint8_t base;
	uint32_t offset;
	uint16_t popped;
	uint32_t popped_from[16];
};

static void pop_registers(struct simulation *simulation, unsigned mask)
{
	for (unsigned number = 0; number < 16; number++)
		if (mask >> number & 1) {
			simulation->popped_from[number] = simulation->offset;
			simulation->offset += 4;
		}
	simulation->popped |= (uint16_t)mask;
}

// The instructions from 0xb1 up, most of which step over coprocessor registers.
static bool run_rare_instruction(struct simulation *simulation, uint8_t opcode, struct fp_cursor *program)
{
	if (opcode == 0xb1)
		pop_registers(simulation, fp_read_u8(program) & 0xfU);
	else if (opcode == 0xb2)
		simulation->offset += 0x204 + (uint32_t)fp_read_uleb128(program) * 4;
	else if (opcode == 0xb3 || opcode == 0xc6 || opcode == 0xc8 || opcode == 0xc9)
		simulation->offset += ((fp_read_u8(program) & 0xfU) + 1) * 8 + (opcode == 0xb3 ? 4 : 0);
	else if (opcode == 0xc7)
		simulation->offset += (uint32_t)__builtin_popcount(fp_read_u8(program)) * 4;
	else if ((opcode & 0xf8) == 0xb8 || (opcode & 0xf8) == 0xc0 || (opcode & 0xf8) == 0xd0)
		simulation->offset += ((opcode & 7U) + 1) * 8 + (opcode < 0xc0 ? 4 : 0);
	else
		return false;
	return true;
}

static bool run_instruction(struct simulation *simulation, uint8_t opcode, struct fp_cursor *program)
{
	if (simulation->popped >> SP & 1)
		return false;
	if (opcode < 0x80) {
		uint32_t distance = (opcode & 0x3fU) * 4 + 4;
		simulation->offset += opcode < 0x40 ? distance : -distance;
	} else if (opcode < 0x90) {
		unsigned mask = (opcode & 0xfU) << 12 | (unsigned)fp_read_u8(program) << 4;
		pop_registers(simulation, mask);
		return mask != 0;
	} else if (opcode < 0xa0) {
		simulation->base = opcode & 0xf;
		simulation->offset = 0;
		return !simulation->popped;
	} else if (opcode < 0xb0) {
		pop_registers(simulation, ((2U << (opcode & 7)) - 1) << 4 | (opcode & 8 ? 1U << LR : 0));
	} else {
		return run_rare_instruction(simulation, opcode, program);
	}
	return true;
}

bool exidx_rule(const struct exidx *table, const struct code *code, uint64_t address, struct rule_builder *builder)
{
	uint64_t entry;
	struct program program = {0};
	if (!find_entry(table, code, address, &entry) || !read_program(code, entry, &program))
		return false;
	struct simulation simulation = {.base = SP};
	struct fp_cursor cursor = fp_cursor_over((struct fp_bytes){program.bytes, program.size}, false);
	for (uint8_t opcode; cursor.left && (opcode = fp_read_u8(&cursor)) != 0xb0;)
		if (!run_instruction(&simulation, opcode, &cursor) || cursor.overrun)
			return false;

	builder->rule = (struct rule){
		.is_signal_frame = (simulation.popped >> SP & 1) && (simulation.popped >> PC & 1),
		.holds_at_calls_only = true,
		.cfa = {.how = RECOVER_REGISTER, .source = simulation.base, .offset = (int32_t)simulation.offset},
		.return_address = {.how = RECOVER_REGISTER, .source = LR},
	};
	for (uint8_t number = 0; number < 16; number++) {
		struct step step = {.slot = number,
							.how = RECOVER_LOAD,
							.offset = (int32_t)(simulation.popped_from[number] - simulation.offset)};
		if (!(simulation.popped >> number & 1))
			continue;
		if (number >= LR)
			builder->rule.return_address = step;
		if (number != PC)
			builder_add_step(builder, step);
	}
	return true;
}
