// Reads .dwo files and the unit index of .dwp files.
#include "symbols/dwarf/dwarf_split.h"

#include "symbols/dwarf/debug_sections.h"

#include <dwarf.h>

// The columns of a package's index that are read here. Version 2 has macros in the last.
enum package_column { COLUMN_INFO = 1, COLUMN_ABBREV = 3, COLUMN_STR_OFFSETS = 6, COLUMN_RNGLISTS = 8 };

struct package_index {
	uint32_t column_count;
	struct fp_cursor ids, rows, columns, offsets, sizes;
};

static bool read_package_index(struct elf_file *file, struct package_index *index)
{
	struct fp_cursor cursor = fp_cursor_over(debug_section_of(file, ".debug_cu_index"), elf_file_is_big_endian(file));
	fp_skip(&cursor, 4);
	index->column_count = fp_read_u32(&cursor);
	uint64_t cells = (uint64_t)fp_read_u32(&cursor) * index->column_count, slots = fp_read_u32(&cursor);
	index->ids = fp_read_cursor(&cursor, slots, 8);
	index->rows = fp_read_cursor(&cursor, slots, 4);
	index->columns = fp_read_cursor(&cursor, index->column_count, 4);
	index->offsets = fp_read_cursor(&cursor, cells, 4);
	index->sizes = fp_read_cursor(&cursor, cells, 4);
	return !cursor.overrun;
}

// Returns the part of a section that belongs to one unit: in a .dwo file, all of it.
static struct fp_bytes contribution(struct elf_file *file, uint64_t id, const char *name, enum package_column column)
{
	struct fp_cursor section = fp_cursor_over(debug_section_of(file, name), false);
	struct package_index index;
	if (!read_package_index(file, &index))
		return fp_rest(&section);
	uint64_t row = 0;
	while (index.ids.left && !row) {
		uint32_t number = fp_read_u32(&index.rows);
		row = fp_read_u64(&index.ids) == id ? number : 0;
	}
	fp_read_cursor(&index.offsets, row - 1, 4ULL * index.column_count);
	fp_read_cursor(&index.sizes, row - 1, 4ULL * index.column_count);
	while (index.columns.left) {
		uint32_t offset = fp_read_u32(&index.offsets), size = fp_read_u32(&index.sizes);
		if (fp_read_u32(&index.columns) == column) {
			fp_skip(&section, offset);
			return fp_read_bytes(&section, size);
		}
	}
	return fp_bytes_of("");
}

static Dwarf *open_contributions(struct elf_file *file, uint64_t id, struct fp_bytes addresses)
{
	struct debug_section sections[] = {
		{".debug_info.dwo", contribution(file, id, ".debug_info.dwo", COLUMN_INFO)},
		{".debug_abbrev.dwo", contribution(file, id, ".debug_abbrev.dwo", COLUMN_ABBREV)},
		{".debug_str_offsets.dwo", contribution(file, id, ".debug_str_offsets.dwo", COLUMN_STR_OFFSETS)},
		{".debug_str.dwo", debug_section_of(file, ".debug_str.dwo")},
		{".debug_addr.dwo", addresses},
	};
	return debug_sections_open(file, sections, FP_COUNT(sections));
}

// Before DWARF 5, libdw can only guess which half of a pair a unit is.
uint64_t skeleton_id(Dwarf_Die *unit)
{
	uint8_t type;
	uint64_t id;
	bool is_half = dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, &id, NULL, NULL) == 0 &&
				   (type == DW_UT_skeleton || type == DW_UT_split_compile);
	return is_half ? id : 0;
}

void split_file_ids(struct elf_file *file, unit_id_list *ids)
{
	struct package_index index;
	if (read_package_index(file, &index)) {
		while (index.ids.left) {
			uint64_t id = fp_read_u64(&index.ids);
			if (fp_read_u32(&index.rows))
				FP_PUSH(ids, id);
		}
		return;
	}
	FP_AUTO(dwarf_close_with_elf) Dwarf *dwarf = open_contributions(file, 0, fp_bytes_of(""));
	Dwarf_Die top;
	for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;)
		if (top.cu && skeleton_id(&top))
			FP_PUSH(ids, skeleton_id(&top));
}

static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned standard, unsigned gnu, Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, standard, attribute) ? attribute : dwarf_attr(die, gnu, attribute);
}

char *skeleton_dwo_path(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(either_attribute(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	return name && folder && *name != '/' ? fp_format("%s/%s", folder, name) : fp_strdup(name);
}

// The attribute's own bytes: libdw would check the offset against sections that it may not have been shown.
static uint64_t section_offset(const Dwarf_Attribute *attribute, const struct split_unit *unit)
{
	if (!attribute || attribute->form != DW_FORM_sec_offset)
		return 0;
	struct fp_cursor info = debug_sections_cursor(dwarf_cu_getdwarf(attribute->cu),
												  attribute->cu == unit->top.cu ? ".debug_info.dwo" : ".debug_info");
	fp_skip(&info, (uintptr_t)attribute->valp - (uintptr_t)info.at);
	return fp_read_word(&info, unit->offset_size);
}

bool split_unit_open(struct elf_file *file, Dwarf_Die *skeleton, struct split_unit *unit)
{
	Dwarf *linked = dwarf_cu_getdwarf(skeleton->cu);
	Dwarf_Attribute attribute;
	uint64_t id = skeleton_id(skeleton);
	*unit = (struct split_unit){.addresses = debug_sections_cursor(linked, ".debug_addr")};
	dwarf_cu_info(skeleton->cu, &unit->version, NULL, NULL, NULL, NULL, &unit->address_size, &unit->offset_size);
	dwarf_lowpc(skeleton, &unit->base_address);
	fp_skip(&unit->addresses,
			section_offset(either_attribute(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute), unit));
	if (unit->version >= 5) {
		unit->range_lists = fp_cursor_over(contribution(file, id, ".debug_rnglists.dwo", COLUMN_RNGLISTS),
										   elf_file_is_big_endian(file));
	} else {
		unit->range_lists = debug_sections_cursor(linked, ".debug_ranges");
		fp_skip(&unit->range_lists, section_offset(dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute), unit));
	}
	unit->dwarf = open_contributions(file, id, fp_rest(&unit->addresses));
	for (Dwarf_CU *cu = NULL; unit->dwarf && dwarf_get_units(unit->dwarf, cu, &cu, NULL, NULL, &unit->top, NULL) == 0;)
		if (unit->top.cu && skeleton_id(&unit->top) == id)
			return true;
	split_unit_deinit(unit);
	return false;
}

void split_unit_deinit(struct split_unit *unit)
{
	dwarf_close_with_elf(&unit->dwarf);
}

bool split_ranges_start(const struct split_unit *unit, Dwarf_Die *die, struct split_ranges *ranges)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr(die, DW_AT_ranges, &attribute))
		return false;
	*ranges = (struct split_ranges){unit->range_lists, unit->base_address};
	if (attribute.form != DW_FORM_rnglistx) {
		fp_skip(&ranges->entries, section_offset(&attribute, unit));
		return true;
	}
	Dwarf_Word number = UINT64_MAX;
	dwarf_formudata(&attribute, &number);
	fp_skip(&ranges->entries, unit->offset_size == 8 ? 20 : 12);
	struct fp_cursor offsets = ranges->entries;
	fp_read_cursor(&offsets, number, unit->offset_size);
	uint64_t offset = fp_read_word(&offsets, unit->offset_size);
	fp_skip(&ranges->entries, offsets.overrun ? UINT64_MAX : offset);
	return true;
}

static uint64_t read_indexed_address(const struct split_unit *unit, struct fp_cursor *entries)
{
	struct fp_cursor addresses = unit->addresses;
	fp_read_cursor(&addresses, fp_read_uleb128(entries), unit->address_size);
	return fp_read_word(&addresses, unit->address_size);
}

static bool next_pair(const struct split_unit *unit, struct split_ranges *ranges, uint64_t *low, uint64_t *high)
{
	for (;;) {
		uint64_t start = fp_read_word(&ranges->entries, unit->address_size);
		uint64_t end = fp_read_word(&ranges->entries, unit->address_size);
		if (start != (unit->address_size == 4 ? UINT32_MAX : UINT64_MAX)) {
			*low = ranges->base + start;
			*high = ranges->base + end;
			return start || end;
		}
		ranges->base = end;
	}
}

// A .dwo file has no relocations, so its lists hold no plain addresses.
bool split_ranges_next(const struct split_unit *unit, struct split_ranges *ranges, uint64_t *low, uint64_t *high)
{
	struct fp_cursor *entries = &ranges->entries;
	if (unit->version < 5)
		return next_pair(unit, ranges, low, high);
	uint8_t kind;
	while ((kind = fp_read_u8(entries)) == DW_RLE_base_addressx)
		ranges->base = read_indexed_address(unit, entries);
	if (kind == DW_RLE_offset_pair) {
		*low = ranges->base + fp_read_uleb128(entries);
		*high = ranges->base + fp_read_uleb128(entries);
		return true;
	}
	if (kind != DW_RLE_startx_endx && kind != DW_RLE_startx_length)
		return false;
	*low = read_indexed_address(unit, entries);
	*high = kind == DW_RLE_startx_endx ? read_indexed_address(unit, entries) : *low + fp_read_uleb128(entries);
	return true;
}
