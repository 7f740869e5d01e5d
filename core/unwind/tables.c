// Finds the rule for an address of one binary: a signal trampoline, then DWARF call frame information, then ARM's
// tables.
#include "unwind/tables.h"

#include "unwind/arm_code.h"
#include "unwind/cfi.h"
#include "unwind/exidx.h"

#include <fieldprof/map.h>

#define CALL_WINDOW 8

struct unwind_tables {
	const struct arch *arch;
	struct code code;
	Dwarf_CFI *eh_frame, *debug_frame;
	uint64_t debug_bias;
	struct exidx exidx;
	FP_ARRAY(struct rule *) rules;
	struct fp_map step_lists, rule_by_steps; // the first numbers each list of steps; the second has index + 1
};

// libdw before 0.192 has no MIPS back end and decodes nothing without one. Any other serves, as it only supplies
// defaults. The file's mapping is private.
static void disguise_mips(Elf *elf)
{
	GElf_Ehdr header;
	if (elf && gelf_getehdr(elf, &header) && header.e_machine == EM_MIPS) {
		header.e_machine = EM_ARM;
		gelf_update_ehdr(elf, &header);
	}
}

static void read_binary(struct unwind_tables *tables, Elf *binary)
{
	struct code *code = &tables->code;
	code->file.data = (const uint8_t *)elf_rawfile(binary, &code->file.size);
	code->big_endian = elf_getident(binary, NULL)[EI_DATA] == ELFDATA2MSB;
	code->big_endian_instructions = code->big_endian && !tables->arch->has_little_endian_code;
	size_t count = 0;
	GElf_Phdr header;
	elf_getphdrnum(binary, &count);
	for (size_t i = 0; i < FP_MIN(count, 256) && gelf_getphdr(binary, (int)i, &header); i++) {
		if (header.p_type == PT_LOAD)
			FP_PUSH(&code->loads, header);
		else if (header.p_type == PT_ARM_EXIDX && tables->arch == &arm_arch)
			tables->exidx = (struct exidx){header.p_vaddr, header.p_filesz};
	}
	tables->eh_frame = dwarf_getcfi_elf(binary);
}

struct unwind_tables *unwind_tables_create(enum fp_arch arch, Elf *binary, Dwarf *debug_frames, uint64_t debug_bias)
{
	if (!arch_table(arch))
		return NULL;
	struct unwind_tables *tables = FP_NEW(struct unwind_tables);
	tables->arch = arch_table(arch);
	disguise_mips(binary);
	disguise_mips(dwarf_getelf(debug_frames));
	if (binary)
		read_binary(tables, binary);
	tables->debug_frame = dwarf_getcfi(debug_frames);
	tables->debug_bias = debug_bias;
	return tables;
}

void unwind_tables_destroy(struct unwind_tables *tables)
{
	if (!tables)
		return;
	FP_EACH (rule, &tables->rules)
		free(*rule);
	FP_ARRAY_FREE(&tables->rules);
	fp_map_deinit(&tables->step_lists);
	fp_map_deinit(&tables->rule_by_steps);
	FP_ARRAY_FREE(&tables->code.loads);
	if (tables->eh_frame)
		dwarf_cfi_end(tables->eh_frame);
	free(tables);
}

static struct rule *finish_rule(const struct rule_builder *builder)
{
	size_t steps_size = builder->rule.step_count * sizeof(struct step);
	struct rule *rule = fp_alloc(1, sizeof(*rule) + steps_size);
	*rule = builder->rule;
	rule->steps = memcpy(rule + 1, builder->room, steps_size);
	return rule;
}

struct rule *signal_frame_rule(const struct arch *arch, const struct signal_frame *frame, bool big_endian)
{
	int32_t low_half = big_endian ? frame->register_size - arch->word_size : 0;
	struct rule_builder builder = {.rule = {
									   .is_signal_frame = true,
									   .cfa = {.how = RECOVER_REGISTER, .source = arch->sp},
									   .return_address = {.how = RECOVER_LOAD, .offset = frame->pc_offset + low_half},
								   }};
	for (uint8_t i = 0; i < frame->register_count; i++)
		builder_add_step(&builder,
						 (struct step){.slot = frame->slots ? frame->slots[i] : i,
									   .how = RECOVER_LOAD,
									   .offset = frame->registers_offset + i * frame->register_size + low_half});
	return finish_rule(&builder);
}

static bool code_matches(const struct code *code, uint64_t address, const struct signal_frame *frame)
{
	struct fp_cursor cursor = code_instructions(code, address);
	for (size_t i = 0; i < frame->units; i++) {
		uint32_t unit = frame->unit == 1   ? fp_read_u8(&cursor)
						: frame->unit == 2 ? fp_read_u16(&cursor)
										   : fp_read_u32(&cursor);
		if (unit != frame->code[i])
			return false;
	}
	return !cursor.overrun;
}

static bool are_alike(const struct step *a, const struct step *b)
{
	return a->how == b->how && a->source == b->source && a->offset == b->offset;
}

// An exception table describes a function's body. The code itself also shows a frame that is half built or half gone.
static struct rule *find_arm_rule(struct unwind_tables *tables, uint64_t address, bool is_caller)
{
	struct rule_builder listed, traced;
	bool is_listed = exidx_rule(&tables->exidx, &tables->code, address, &listed);
	if ((is_listed && (is_caller || listed.rule.is_signal_frame)) ||
		!arm_code_rule(&tables->code, address + is_caller, is_caller, &traced))
		return is_listed ? finish_rule(&listed) : NULL;
	if (is_listed && are_alike(&listed.rule.cfa, &traced.rule.cfa) &&
		are_alike(&listed.rule.return_address, &traced.rule.return_address))
		return finish_rule(&listed);
	if (is_listed)
		traced.rule.second_choice = *FP_PUSH(&tables->rules, finish_rule(&listed));
	return finish_rule(&traced);
}

static struct rule *find_rule(struct unwind_tables *tables, uint64_t address, bool is_caller)
{
	const struct arch *arch = tables->arch;
	// Trampolines first: where they do have a table, it often only marks them, or follows the frame pointer.
	for (size_t i = 0; i < arch->signal_frame_count; i++) {
		const struct signal_frame *frame = &arch->signal_frames[i];
		bool is_on_system_call = !is_caller && frame->unit == 4 && code_matches(&tables->code, address - 4, frame);
		if (is_on_system_call || code_matches(&tables->code, address + is_caller, frame))
			return signal_frame_rule(arch, frame, tables->code.big_endian);
	}
	struct rule_builder builder;
	if (!cfi_rule(tables->eh_frame, arch, address, &builder) &&
		!cfi_rule(tables->debug_frame, arch, address + tables->debug_bias, &builder))
		return arch == &arm_arch ? find_arm_rule(tables, address, is_caller) : NULL;
	// On MIPS libdw cannot tell a return address that is still in its register from an undefined one.
	if ((arch == &mips_arch || arch == &mips64_arch) && !is_caller &&
		builder.rule.return_address.how == RECOVER_NOTHING)
		builder.rule.return_address = (struct step){.how = RECOVER_REGISTER, .source = arch->link};
	return finish_rule(&builder);
}

bool unwind_tables_follows_call(const struct unwind_tables *tables, uint64_t return_address)
{
	struct fp_cursor before = code_instructions(&tables->code, return_address - CALL_WINDOW);
	struct fp_cursor window = fp_read_cursor(&before, CALL_WINDOW, 1);
	return !window.overrun && tables->arch->ends_in_call(window);
}

// Returns the number of the list that is list `before` with this step added.
static uint32_t add_to_list(struct unwind_tables *tables, uint32_t before, const struct step *step)
{
	uint64_t fields = fp_pair((uint32_t)step->offset, (uint32_t)(step->slot << 16 | step->how << 8 | step->source));
	uint32_t *number = fp_map_at(&tables->step_lists, fields, before);
	return *number ? *number : (*number = (uint32_t)tables->step_lists.count);
}

static bool is_plain(const struct rule *rule)
{
	bool has_expression = rule->cfa.ops || rule->return_address.ops;
	for (size_t i = 0; i < rule->step_count; i++)
		has_expression |= rule->steps[i].ops != NULL;
	return !has_expression && !rule->second_choice;
}

// Takes over the rule. Thousands of addresses have a few dozen rules between them, and one copy of each stays in the
// processor's cache.
static const struct rule *intern_rule(struct unwind_tables *tables, struct rule *rule)
{
	if (!is_plain(rule))
		return *FP_PUSH(&tables->rules, rule);
	uint32_t list = add_to_list(tables, add_to_list(tables, 0, &rule->cfa), &rule->return_address);
	for (size_t i = 0; i < rule->step_count; i++)
		list = add_to_list(tables, list, &rule->steps[i]);
	uint32_t flags = (uint32_t)(rule->is_signal_frame << 2 | rule->holds_at_calls_only << 1 | rule->is_guess);
	uint32_t *known = fp_map_at(&tables->rule_by_steps, list, flags);
	if (*known) {
		free(rule);
	} else {
		FP_PUSH(&tables->rules, rule);
		*known = (uint32_t)tables->rules.count;
	}
	return tables->rules.items[*known - 1];
}

static struct site site_with_rule(struct unwind_tables *tables, uint64_t address, bool is_caller, struct rule *rule)
{
	return (struct site){
		.rule = rule ? intern_rule(tables, rule) : NULL,
		.arch = tables->arch,
		.is_mapped = true,
		.has_code = tables->code.file.size > 0,
		.follows_call = is_caller && unwind_tables_follows_call(tables, address + 1),
	};
}

struct site unwind_tables_site(struct unwind_tables *tables, uint64_t address, bool is_caller)
{
	return site_with_rule(tables, address, is_caller, find_rule(tables, address, is_caller));
}

// Go keeps no register across a call. Where calls use a link register, a frame holds it in its lowest word.
struct site unwind_tables_go_site(struct unwind_tables *tables, uint64_t address, bool is_caller, int32_t frame_size)
{
	const struct arch *arch = tables->arch;
	int32_t pushed = arch->link == NO_SLOT ? arch->word_size : 0;
	struct rule_builder builder = {
		.rule = {
			.cfa = {.how = RECOVER_REGISTER, .source = arch->sp, .offset = frame_size + pushed + arch->cfa_above_sp},
			.return_address = {.how = RECOVER_LOAD, .offset = -(pushed ? pushed : frame_size) - arch->cfa_above_sp},
		}};
	if (!pushed && !frame_size)
		builder.rule.return_address = (struct step){.how = RECOVER_REGISTER, .source = arch->link};
	return site_with_rule(tables, address, is_caller, finish_rule(&builder));
}
