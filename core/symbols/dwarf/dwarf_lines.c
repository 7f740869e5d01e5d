// Parses the header of a DWARF line program, and runs its state machine.
#include "symbols/dwarf/dwarf_lines.h"

#include "symbols/dwarf/debug_sections.h"

#include <dwarf.h>

struct line_sections line_sections_of(Dwarf *dwarf)
{
	Dwarf *supplement = dwarf_getalt(dwarf);
	return (struct line_sections){
		debug_sections_cursor(dwarf, ".debug_line"),
		{debug_sections_cursor(dwarf, ".debug_line_str"), debug_sections_cursor(dwarf, ".debug_str"),
		 supplement ? debug_sections_cursor(supplement, ".debug_str") : (struct fp_cursor){.overrun = true}}};
}

bool line_program_open(const struct line_sections *sections, Dwarf_Die *unit, struct line_program *program)
{
	struct fp_cursor lines = sections->lines;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	*program = (struct line_program){0};
	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
		return false;
	fp_skip(&lines, offset);
	uint32_t length = fp_read_u32(&lines);
	unsigned offset_size = length == UINT32_MAX ? 8 : 4;
	struct fp_cursor *code = &program->code;
	*code = fp_read_cursor(&lines, offset_size == 8 ? fp_read_u64(&lines) : length, 1);
	unsigned version = fp_read_u16(code);
	fp_skip(code, version >= 5 ? 2 : 0);
	struct fp_cursor header = fp_read_cursor(code, fp_read_word(code, offset_size), 1);
	program->step = fp_read_u8(&header);
	fp_skip(&header, version >= 4 ? 2 : 1);
	program->line_base = (int8_t)fp_read_u8(&header);
	program->line_range = fp_read_u8(&header);
	program->operand_counts = fp_read_bytes(&header, (uint64_t)fp_read_u8(&header) - 1);
	if (header.overrun || !program->line_range || version < 2 || version > 5)
		return false;
	line_files_read(header, version, offset_size, &sections->strings, &program->files);
	return true;
}

void line_program_deinit(struct line_program *program)
{
	line_files_deinit(&program->files);
}

struct line_machine {
	uint64_t address, file;
	uint32_t line;
	bool has_rows, is_discarded, is_stopped;
	struct line_range open; // the last row, which ends where the next begins
};

static void add_row(struct line_machine *machine, line_visitor *visit, void *context)
{
	machine->open.high = machine->address;
	if (machine->has_rows && !machine->is_discarded && machine->open.high > machine->open.low)
		machine->is_stopped = !visit(context, &machine->open);
	machine->open = (struct line_range){.low = machine->address, .file = machine->file, .line = machine->line};
	machine->has_rows = true;
}

// Reads the low 32 bits of a signed number, which is all that a line has.
static uint32_t read_signed(struct fp_cursor *cursor)
{
	size_t before = cursor->left;
	uint32_t value = (uint32_t)fp_read_uleb128(cursor);
	size_t bits = (before - cursor->left) * 7;
	return bits && bits < 32 && value >> (bits - 1) ? value | UINT32_MAX << bits : value;
}

static void run_extended(struct fp_cursor *code, struct line_machine *machine, line_visitor *visit, void *context)
{
	struct fp_cursor operands = fp_read_cursor(code, fp_read_uleb128(code), 1);
	uint8_t opcode = fp_read_u8(&operands);
	if (opcode == DW_LNE_end_sequence) {
		add_row(machine, visit, context);
		*machine = (struct line_machine){.file = 1, .line = 1, .is_stopped = machine->is_stopped};
	} else if (opcode == DW_LNE_set_address) {
		uint64_t highest = operands.left == 4 ? UINT32_MAX : UINT64_MAX;
		machine->address = fp_read_word(&operands, (unsigned)operands.left);
		// Linkers leave 0, 1, -1 or -2 for code that they dropped.
		if (!machine->has_rows)
			machine->is_discarded = machine->address <= 1 || machine->address >= highest - 1;
	}
}

void line_program_run(const struct line_program *program, line_visitor *visit, void *context)
{
	struct line_machine machine = {.file = 1, .line = 1};
	unsigned first_special = (unsigned)program->operand_counts.size + 1;
	for (struct fp_cursor code = program->code; code.left && !machine.is_stopped;) {
		unsigned opcode = fp_read_u8(&code);
		if (opcode >= first_special) {
			machine.address += (opcode - first_special) / program->line_range * program->step;
			machine.line += (uint32_t)program->line_base + (opcode - first_special) % program->line_range;
			add_row(&machine, visit, context);
			continue;
		}
		switch (opcode) {
		case 0:
			run_extended(&code, &machine, visit, context);
			break;
		case DW_LNS_copy:
			add_row(&machine, visit, context);
			break;
		case DW_LNS_advance_pc:
			machine.address += fp_read_uleb128(&code) * program->step;
			break;
		case DW_LNS_advance_line:
			machine.line += read_signed(&code);
			break;
		case DW_LNS_set_file:
			machine.file = fp_read_uleb128(&code);
			break;
		case DW_LNS_const_add_pc:
			machine.address += (255 - first_special) / program->line_range * program->step;
			break;
		case DW_LNS_fixed_advance_pc:
			machine.address += fp_read_u16(&code);
			break;
		default:
			for (uint8_t count = program->operand_counts.data[opcode - 1]; count; count--)
				fp_read_uleb128(&code);
		}
	}
}
