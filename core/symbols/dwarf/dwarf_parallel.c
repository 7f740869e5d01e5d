// Divides .debug_info into parts. libdw's handles are for one thread, so each part gets its own over the same sections.
#include "symbols/dwarf/dwarf_parallel.h"

#include "base/threads.h"
#include "symbols/dwarf/debug_sections.h"

#define LEAST_PART_SIZE (2 << 20)
#define MOST_PARTS 8

struct part {
	Dwarf *dwarf, *supplement;
	struct symbolization found;
};

struct naming {
	const struct split_files *split;
	uint64_t bias, part_size;
	struct part parts[MOST_PARTS];
};

static void name_part(void *context, size_t number)
{
	struct naming *naming = context;
	struct part *part = &naming->parts[number];
	struct unit_range units = {number * naming->part_size, (number + 1) * naming->part_size};
	dwarf_name_addresses(part->dwarf, units, naming->split, naming->bias, &part->found);
}

// As in one walk over all units, the first that names an address stands.
static void take_part(struct symbolization *all, const struct symbolization *part)
{
	for (size_t i = 0; i < all->addresses.count; i++) {
		struct named_address *address = &all->addresses.items[i];
		if (address->count)
			continue;
		address->first = (uint32_t)all->frames.count;
		address->count = part->addresses.items[i].count;
		for (size_t depth = 0; depth < address->count; depth++) {
			const struct fp_name *frame = &part->frames.items[part->addresses.items[i].first + depth];
			FP_PUSH(&all->frames, (struct fp_name){fp_intern(&all->strings, frame->function),
												   fp_intern(&all->strings, frame->file), frame->line});
		}
	}
	FP_EACH (checksum, &part->checksums)
		FP_PUSH(&all->checksums, (struct source_checksum){fp_intern(&all->strings, checksum->path),
														  fp_intern(&all->strings, checksum->md5)});
}

static bool open_part(struct dwarf_files files, const struct symbolization *wanted, struct part *part)
{
	FP_EACH (address, &wanted->addresses)
		FP_PUSH(&part->found.addresses, *address);
	part->dwarf = debug_sections_open_linked(files.main);
	part->supplement = files.supplement ? debug_sections_open_linked(files.supplement) : NULL;
	if (part->dwarf && part->supplement)
		dwarf_setalt(part->dwarf, part->supplement);
	return part->dwarf && (part->supplement || !files.supplement);
}

// Returns false, having done nothing, if the handles cannot be opened.
static bool name_in_parts(struct dwarf_files files, struct naming *naming, size_t count,
						  struct symbolization *symbolization)
{
	bool is_open = true;
	for (size_t i = 0; i < count && is_open; i++)
		is_open = open_part(files, symbolization, &naming->parts[i]);
	if (is_open)
		parallel_for(count, name_part, naming);
	for (struct part *part = naming->parts; part < naming->parts + count; part++) {
		if (is_open)
			take_part(symbolization, &part->found);
		symbolization_deinit(&part->found);
		dwarf_close_with_elf(&part->dwarf);
		dwarf_close_with_elf(&part->supplement);
	}
	return is_open;
}

void dwarf_name_in_parallel(struct dwarf_files files, uint64_t bias, struct symbolization *symbolization)
{
	Dwarf *dwarf = elf_file_dwarf(files.main);
	if (!dwarf)
		return;
	if (files.supplement && elf_file_dwarf(files.supplement))
		dwarf_setalt(dwarf, files.supplement->dwarf);
	else
		files.supplement = NULL;
	bias += files.main->dwarf_bias;
	// Relocated and split DWARF have state that the parts would share.
	uint64_t size =
		files.main->relocator || files.split->files.count ? 0 : debug_sections_cursor(dwarf, ".debug_info").left;
	size_t count = (size_t)FP_MIN(size / LEAST_PART_SIZE, MOST_PARTS);
	if (count < 2 || !name_in_parts(files, &(struct naming){files.split, bias, size / count + 1}, count, symbolization))
		dwarf_name_addresses(dwarf, ALL_UNITS, files.split, bias, symbolization);
}
