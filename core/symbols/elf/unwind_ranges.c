// Lists the code that each entry of an unwind table covers. libdw finds the entry of an address, but does not tell
// where that entry starts, so the headers of .eh_frame's entries are read here.
#include "symbols/elf/unwind_ranges.h"

#include <fieldprof/map.h>

#include <dwarf.h>

#define EXIDX_CANTUNWIND 1

// Loaded bytes, with the address that pc-relative pointers in them count from.
struct loaded {
	struct fp_cursor bytes;
	uint64_t end_address;
	unsigned word_size;
};

static struct loaded loaded_at(const struct elf_file *binary, uint64_t address, uint64_t size)
{
	struct fp_cursor bytes = elf_file_loaded_bytes(binary, address);
	bytes = fp_read_cursor(&bytes, FP_MIN(size, bytes.left), 1);
	return (struct loaded){bytes, address + bytes.left, binary->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
}

static uint64_t address_of(const struct loaded *in)
{
	return in->end_address - in->bytes.left;
}

// An encoding that no linker uses for these fields overruns the cursor.
static uint64_t read_pointer(struct loaded *in, uint8_t encoding)
{
	uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? address_of(in) : 0;
	uint64_t mask = in->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	switch (encoding & 0x6f) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_signed:
		return (base + fp_read_word(&in->bytes, in->word_size)) & mask;
	case DW_EH_PE_udata4:
		return (base + fp_read_u32(&in->bytes)) & mask;
	case DW_EH_PE_sdata4:
		return (base + (uint64_t)(int32_t)fp_read_u32(&in->bytes)) & mask;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return base + fp_read_u64(&in->bytes);
	default:
		fp_skip(&in->bytes, UINT64_MAX);
		return 0;
	}
}

// Returns how the entries that refer to this CIE encode their addresses.
static uint8_t read_address_encoding(struct loaded cie)
{
	uint8_t version = fp_read_u8(&cie.bytes);
	struct fp_cursor letters = fp_cursor_over(fp_read_until(&cie.bytes, 0), false);
	if (!fp_read_literal(&letters, "z"))
		return DW_EH_PE_absptr;
	fp_read_uleb128(&cie.bytes); // the code alignment
	fp_read_uleb128(&cie.bytes); // the data alignment
	if (version == 1)
		fp_skip(&cie.bytes, 1); // the return column
	else
		fp_read_uleb128(&cie.bytes);
	fp_read_uleb128(&cie.bytes); // the size of what the letters stand for
	for (uint8_t letter; (letter = fp_read_u8(&letters));) {
		uint8_t encoding = strchr("RPL", letter) ? fp_read_u8(&cie.bytes) : 0;
		if (letter == 'R')
			return encoding;
		if (letter == 'P')
			read_pointer(&cie, encoding);
	}
	return cie.bytes.overrun ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

static void add_range(symtab *table, const struct elf_file *binary, uint64_t start, uint64_t size)
{
	FP_EACH (segment, &binary->segments)
		if (start - segment->address < segment->size && size)
			FP_PUSH(table, (struct symbol){start, FP_MIN(size, segment->address + segment->size - start), ""});
}

static void add_eh_frame(symtab *table, const struct elf_file *binary, struct loaded section)
{
	FP_AUTO(fp_map_deinit) struct fp_map encodings = {0}; // + 1, by the CIE's address
	for (uint64_t start = address_of(&section), size; (size = fp_read_u32(&section.bytes));
		 start = address_of(&section)) {
		struct fp_cursor body = fp_read_cursor(&section.bytes, size, 1);
		struct loaded entry = {body, address_of(&section), section.word_size};
		uint32_t distance_to_cie = fp_read_u32(&entry.bytes);
		if (!distance_to_cie) {
			*fp_map_at(&encodings, start, 0) = read_address_encoding(entry) + 1U;
			continue;
		}
		// An unknown CIE gives DW_EH_PE_omit, which cannot be read.
		uint8_t encoding = (uint8_t)(fp_map_get(&encodings, start + 4 - distance_to_cie, 0) - 1);
		uint64_t first = read_pointer(&entry, encoding), length = read_pointer(&entry, encoding & 0x0f);
		if (!entry.bytes.overrun)
			add_range(table, binary, first, length);
	}
}

static uint64_t read_prel31(struct loaded *in)
{
	uint64_t base = address_of(in);
	return (uint32_t)(base + (uint64_t)((int32_t)(fp_read_u32(&in->bytes) << 1) >> 1)) & ~1U;
}

// Each entry reaches to the next. The linker gives all code between two real entries one that says "cannot unwind".
static void add_exidx(symtab *table, const struct elf_file *binary, struct loaded section)
{
	for (uint64_t start = read_prel31(&section), next; section.bytes.left; start = next) {
		bool is_function = fp_read_u32(&section.bytes) != EXIDX_CANTUNWIND;
		next = section.bytes.left ? read_prel31(&section) : UINT32_MAX;
		if (is_function && next > start)
			add_range(table, binary, start, next - start);
	}
}

void symtab_add_unwind_ranges(symtab *table, const struct elf_file *binary)
{
	GElf_Shdr section;
	bool has_section = elf_file_section(binary, ".eh_frame", &section);
	if (has_section)
		add_eh_frame(table, binary, loaded_at(binary, section.sh_addr, section.sh_size));
	GElf_Phdr header;
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(binary->elf, i, &header); i++) {
		struct loaded content = loaded_at(binary, header.p_vaddr, header.p_filesz);
		if (header.p_type == PT_ARM_EXIDX && binary->facts.arch == FP_ARCH_ARM)
			add_exidx(table, binary, content);
		if (header.p_type == PT_GNU_EH_FRAME && !has_section && fp_read_u8(&content.bytes) == 1) {
			uint8_t encoding = fp_read_u8(&content.bytes);
			fp_skip(&content.bytes, 2);
			add_eh_frame(table, binary, loaded_at(binary, read_pointer(&content, encoding), UINT64_MAX));
		}
	}
}
