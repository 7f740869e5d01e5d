// Decodes PLT stubs for each architecture, and names them from the relocations.
#include "symbols/elf/plt.h"

struct stub {
	uint64_t slot; // the address of the pointer that it jumps through
	uint64_t size;
};

struct stub_section {
	const struct elf_file *binary;
	GElf_Shdr header;
	uint64_t global_offset_table;
};

// Each says whether a stub starts at `code`, which lies at `address`.
typedef bool stub_decoder(const struct stub_section *section, struct fp_cursor code, uint64_t address,
						  struct stub *stub);

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
	uint64_t sign = 1ULL << (bits - 1);
	return (value ^ sign) - sign;
}

// [endbr] [bnd] jmp *SLOT
static bool decode_x86(const struct stub_section *section, struct fp_cursor code, uint64_t address, struct stub *stub)
{
	const uint8_t *start = code.at;
	bool has_endbr = fp_read_literal(&code, "\xf3\x0f\x1e\xfa") || fp_read_literal(&code, "\xf3\x0f\x1e\xfb");
	fp_read_literal(&code, "\xf2");
	bool is_from_ebx = fp_read_literal(&code, "\xff\xa3");
	if (!is_from_ebx && !fp_read_literal(&code, "\xff\x25"))
		return false;
	stub->slot = sign_extend(fp_read_u32(&code), 32);
	if (section->binary->header.e_machine == EM_X86_64)
		stub->slot += address + (uint64_t)(code.at - start);
	else
		stub->slot = (uint32_t)(stub->slot + (is_from_ebx ? section->global_offset_table : 0));
	// One that binds lazily goes on with a push and a jump.
	stub->size = has_endbr || fp_read_u8(&code) == 0x68 ? 16 : 8;
	return true;
}

// [bti c] adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, ...; [autia1716] br x17
static bool decode_aarch64(const struct stub_section *section, struct fp_cursor code, uint64_t address,
						   struct stub *stub)
{
	(void)section;
	code.big_endian = false;
	uint64_t lead = fp_read_literal(&code, "\x5f\x24\x03\xd5") ? 4 : 0;
	uint32_t adrp = fp_read_u32(&code), load = fp_read_u32(&code);
	fp_skip(&code, 4);
	stub->size = lead + (fp_read_u32(&code) == 0xd61f0220 ? 16 : 20);
	stub->slot = ((address + lead) & ~0xfffULL) +
				 (sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21) << 12) + (load >> 10 & 0xfff) * 8;
	return (adrp & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211;
}

// add ip, pc, A; add ip, ip, B ...; ldr pc, [ip, C]!
static bool decode_arm(const struct stub_section *section, struct fp_cursor code, uint64_t address, struct stub *stub)
{
	code.big_endian = code.big_endian && !(section->binary->header.e_flags & EF_ARM_BE8);
	*stub = (struct stub){address + 8, 4};
	uint32_t word = fp_read_u32(&code);
	for (; word >> 12 == (stub->size == 4 ? 0xe28fc : 0xe28cc); word = fp_read_u32(&code), stub->size += 4)
		stub->slot += (uint32_t)((word & 0xff) * 0x100000001ULL >> (word >> 8 & 15) * 2);
	stub->slot = (uint32_t)(stub->slot + (word & 0xfff));
	return stub->size > 4 && word >> 12 == 0xe5bcf;
}

// auipc t3, HIGH; ld t3, LOW(t3)
static bool decode_riscv(const struct stub_section *section, struct fp_cursor code, uint64_t address, struct stub *stub)
{
	(void)section;
	uint32_t high = fp_read_u32(&code), load = fp_read_u32(&code);
	*stub = (struct stub){address + sign_extend(high & 0xfffff000, 32) + sign_extend(load >> 20, 12), 16};
	return (high & 0xfff) == 0xe17 && (load & 0xf8fff) == 0xe0e03;
}

// larl %r1, SLOT; lg %r1, 0(%r1)
static bool decode_s390(const struct stub_section *section, struct fp_cursor code, uint64_t address, struct stub *stub)
{
	(void)section;
	bool is_larl = fp_read_u16(&code) == 0xc010;
	*stub = (struct stub){address + 2 * sign_extend(fp_read_u32(&code), 32), 32};
	return is_larl && fp_read_u32(&code) == 0xe3101000;
}

// lui t7, HIGH; lw t9, LOW(t7)
static bool decode_mips(const struct stub_section *section, struct fp_cursor code, uint64_t address, struct stub *stub)
{
	(void)section, (void)address;
	uint32_t high = fp_read_u32(&code), load = fp_read_u32(&code);
	*stub = (struct stub){(uint32_t)((high << 16) + sign_extend(load & 0xffff, 16)), 16};
	return high >> 16 == 0x3c0f && load >> 16 == 0x8df9;
}

static stub_decoder *decoder_for(unsigned machine)
{
	static const struct {
		unsigned machine;
		stub_decoder *decode;
	} decoders[] = {{EM_X86_64, decode_x86}, {EM_386, decode_x86},     {EM_AARCH64, decode_aarch64},
					{EM_ARM, decode_arm},    {EM_RISCV, decode_riscv}, {EM_S390, decode_s390},
					{EM_MIPS, decode_mips}};
	for (size_t i = 0; i < FP_COUNT(decoders); i++)
		if (decoders[i].machine == machine)
			return decoders[i].decode;
	return NULL;
}

static bool read_relocation(Elf_Data *data, const GElf_Shdr *header, int number, GElf_Rela *relocation)
{
	GElf_Rel plain;
	if (header->sh_type == SHT_RELA)
		return gelf_getrela(data, number, relocation);
	if (!gelf_getrel(data, number, &plain))
		return false;
	*relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
	return true;
}

// Maps each GOT slot to the id in `names` of the function that fills it. A slot without a symbol is an indirect
// function of this binary, known by its resolver's address.
static void read_slots(const symtab *table, Elf *elf, struct fp_map *slots, struct fp_strings *names)
{
	GElf_Shdr header, symbols_header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if ((header.sh_type != SHT_RELA && header.sh_type != SHT_REL) || !(header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
		Elf_Data *data = elf_getdata(section, NULL), *symbol_data = elf_getdata(symbols, NULL);
		GElf_Rela relocation;
		GElf_Sym symbol;
		bool may_be_indirect = header.sh_flags & SHF_INFO_LINK;
		for (int i = 0;
			 data && gelf_getshdr(symbols, &symbols_header) && read_relocation(data, &header, i, &relocation); i++) {
			int number = (int)GELF_R_SYM(relocation.r_info);
			const struct symbol *resolver =
				!number && may_be_indirect ? symtab_find(table, (uint64_t)relocation.r_addend) : NULL;
			uint32_t name = 0;
			if (resolver && resolver->address == (uint64_t)relocation.r_addend)
				name = fp_strings_add(names, resolver->name, resolver->name_length);
			else if (number && gelf_getsym(symbol_data, number, &symbol))
				name = fp_strings_id(names, elf_strptr(elf, symbols_header.sh_link, symbol.st_name));
			if (name)
				*fp_map_at(slots, relocation.r_offset, 0) = name;
		}
	}
}

void symtab_add_plt(symtab *table, const struct elf_file *binary, struct fp_strings *strings)
{
	static const char *const section_names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
	stub_decoder *decode = decoder_for(binary->header.e_machine);
	if (!decode || (binary->facts.content & ELF_IS_RELOCATABLE))
		return;
	FP_AUTO(fp_map_deinit) struct fp_map slots = {0};
	FP_AUTO(fp_strings_deinit) struct fp_strings names = {0};
	struct stub_section section = {.binary = binary};
	read_slots(table, binary->elf, &slots, &names);
	if (elf_file_section(binary, ".got.plt", &section.header) || elf_file_section(binary, ".got", &section.header))
		section.global_offset_table = section.header.sh_addr;
	for (size_t i = 0; i < FP_COUNT(section_names); i++) {
		if (!elf_file_section(binary, section_names[i], &section.header))
			continue;
		struct fp_cursor code =
			fp_cursor_over(elf_file_section_bytes(binary, section_names[i]), elf_file_is_big_endian(binary));
		for (uint64_t address = section.header.sh_addr; code.left;) {
			struct stub stub;
			const char *target = decode(&section, code, address, &stub)
									 ? fp_strings_text(&names, fp_map_get(&slots, stub.slot, 0))
									 : NULL;
			uint64_t size = FP_MIN(target ? stub.size : 4, code.left);
			if (target) {
				const char *name = fp_intern_format(strings, "%s@plt", target);
				FP_PUSH(table,
						(struct symbol){
							.address = address, .size = size, .name = name, .name_length = (uint32_t)strlen(name)});
			}
			address += size;
			fp_skip(&code, size);
		}
	}
}
