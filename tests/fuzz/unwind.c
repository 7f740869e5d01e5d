// Unwinds through an ELF file: exception tables, CFI and its expressions, and the reading of ARM code.
// The input's last bytes are also the stack.
#include "fuzz.h"

#include "symbols/elf/elf_file.h"
#include "unwind/unwind.h"

#define STACK_SIZE 256
#define STACK_ADDRESS 0x7000
#define STARTS 8

struct place {
	uint64_t address;
	bool is_caller;
};

struct one_file {
	struct process_view view; // first, so that its hooks can find the rest
	struct unwind_tables *tables;
	struct segment code;
	FP_ARRAY(struct place) places; // by location - 1
};

// Any word of the stack is taken as an address in the code, so that walks go on.
static fp_location locate(struct process_view *view, uint64_t address, bool is_caller)
{
	struct one_file *file = (struct one_file *)view;
	FP_PUSH(&file->places,
			(struct place){file->code.address + (address - file->code.address) % file->code.size, is_caller});
	return (fp_location)file->places.count;
}

static bool is_mapped(struct process_view *view, fp_location location)
{
	return ((struct one_file *)view)->places.items[location - 1].address % 61;
}

static struct site site_of(struct process_view *view, fp_location location)
{
	const struct one_file *file = (struct one_file *)view;
	struct place place = file->places.items[location - 1];
	// A walk in a circle is cut short here, to leave time for others.
	return location > 5 ? (struct site){0} : unwind_tables_site(file->tables, place.address, place.is_caller);
}

static fp_location signal_mark(struct process_view *view, fp_location location)
{
	(void)view;
	return location;
}

void fuzz_unwind(struct fp_bytes input)
{
	FP_AUTO(elf_file_close) struct elf_file *elf = NULL;
	fp_error_free(elf_file_open(&(struct blob){.path = file_kind(input), .size = input.size}, "input", &elf));
	if (!elf || !elf->segments.count || !elf->segments.items[0].size || input.size < STACK_SIZE)
		return;
	struct one_file file = {{locate, is_mapped, site_of, signal_mark}, .code = elf->segments.items[0]};
	file.tables = unwind_tables_create(elf->facts.arch, elf->elf,
									   elf->facts.content & ELF_HAS_DEBUG_FRAME ? elf_file_dwarf(elf) : NULL, 0);
	struct fp_registers registers = {
		.arch = elf->facts.arch, .big_endian = elf_file_is_big_endian(elf), .known = (1ULL << FP_REGISTER_SLOTS) - 1};
	for (size_t i = 0; i < FP_REGISTER_SLOTS; i++)
		registers.slots[i] = STACK_ADDRESS;
	static struct unwound result;
	for (uint64_t start = 0; file.tables && start < STARTS; start++) {
		registers.pc =
			file.code.address + ((start * (file.code.size / STARTS + 1) + input.data[input.size - 1]) & ~1ULL);
		const uint64_t chain[] = {registers.pc, registers.pc + 8, registers.pc + 20};
		struct fp_capture capture = {.user_chain = chain,
									 .user_depth = FP_COUNT(chain),
									 .registers = &registers,
									 .stack = {input.data + input.size - STACK_SIZE, STACK_SIZE},
									 .is_frame_chain = true};
		file.places.count = 0;
		(start % 8 ? unwind_stack : unwind_chain)(&file.view, &capture, &result);
		REQUIRE(result.depth >= 1 && result.depth <= MAX_STACK_DEPTH);
	}
	unwind_tables_destroy(file.tables);
	FP_ARRAY_FREE(&file.places);
}
