// Reads .gopclntab in the layouts of Go 1.2, 1.16, 1.18 and 1.20. A header locates a sorted list of function entries.
// Each entry points at a record with the function's name and the offsets of its value tables, which give the frame
// size, file and line of every instruction as a run of (change of value, length of code) pairs.
#include "symbols/elf/go_table.h"

#include "base/bounds.h"

#define HEADER_SIZE 8
#define FLAG_TOP_FRAME 1
#define FLAG_SP_WRITE 2
// Where the runtime's moduledata holds the address of the first Go function, in words.
#define MODULE_TEXT_WORD 22

enum go_version { GO_UNKNOWN, GO_1_2, GO_1_16, GO_1_18, GO_1_20 };

struct go_table {
	enum go_version version;
	unsigned quantum, word_size; // the units of code lengths and of addresses
	unsigned field_size;         // of an address or offset in the list of entries
	uint64_t function_count;
	uint64_t text; // what those addresses count from
	struct fp_cursor entries, records, names, unit_files, file_names, values;
};

struct go_function {
	uint64_t entry, end;
	uint32_t name, frame_sizes, files, lines, unit;
	uint8_t flags;
};

static struct fp_cursor at_offset(struct fp_cursor cursor, uint64_t offset)
{
	fp_skip(&cursor, offset);
	return cursor;
}

static enum go_version version_of(uint32_t magic)
{
	switch (magic) {
	case 0xfffffffb:
		return GO_1_2;
	case 0xfffffffa:
		return GO_1_16;
	case 0xfffffff0:
		return GO_1_18;
	case 0xfffffff1:
		return GO_1_20;
	default:
		return GO_UNKNOWN;
	}
}

static bool read_header(struct fp_cursor whole, struct go_table *table)
{
	struct fp_cursor header = whole;
	*table = (struct go_table){.version = version_of(fp_read_u32(&header))};
	uint16_t padding = fp_read_u16(&header);
	table->quantum = fp_read_u8(&header);
	unsigned word = table->word_size = fp_read_u8(&header);
	if (!table->version || padding || !table->quantum || table->quantum > 4 || (word != 4 && word != 8))
		return false;
	table->field_size = table->version >= GO_1_18 ? 4 : word;
	table->function_count = fp_read_word(&header, word);
	if (table->version == GO_1_2) {
		table->entries = header;
		table->records = table->names = table->file_names = table->values = whole;
		fp_read_cursor(&header, table->function_count, 2ULL * word);
		fp_skip(&header, word);
		table->unit_files = at_offset(whole, fp_read_u32(&header));
	} else {
		fp_skip(&header, word);
		table->text = table->version >= GO_1_18 ? fp_read_word(&header, word) : 0;
		struct fp_cursor *parts[] = {&table->names, &table->unit_files, &table->file_names, &table->values,
									 &table->records};
		for (size_t i = 0; i < FP_COUNT(parts); i++)
			*parts[i] = at_offset(whole, fp_read_word(&header, word));
		table->entries = table->records;
	}
	return !header.overrun && table->function_count &&
		   table->function_count < table->entries.left / table->field_size / 2;
}

// Returns the offset in the file at which the table starts, or 0. An external linker or sstrip leaves it no section.
static uint64_t find_table(const struct elf_file *binary, struct go_table *table)
{
	struct fp_cursor file = fp_cursor_over(binary->mapping.bytes, elf_file_is_big_endian(binary));
	GElf_Shdr header;
	if (elf_file_section(binary, ".gopclntab", &header) || elf_file_section(binary, ".data.rel.ro.gopclntab", &header))
		return read_header(at_offset(file, header.sh_offset), table) ? header.sh_offset : 0;
	if (elf_nextscn(binary->elf, NULL) && !elf_file_section(binary, ".go.buildinfo", &header))
		return 0;
	for (struct fp_cursor rest = file; rest.at && rest.left;) {
		struct fp_cursor candidate = rest;
		if (version_of(fp_read_u32(&rest)) && read_header(candidate, table))
			return file.left - candidate.left;
	}
	return 0;
}

// Finds the relative relocation of a position-independent file that is at an address, or that stores an address.
static bool find_relocation(const struct elf_file *binary, uint64_t address, bool by_value, GElf_Rela *found)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section)) && gelf_getshdr(section, &header);) {
		Elf_Data *data = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
		for (int i = 0; data && gelf_getrela(data, i, found); i++)
			if (!GELF_R_SYM(found->r_info) && (by_value ? (uint64_t)found->r_addend : found->r_offset) == address)
				return true;
	}
	return false;
}

static bool is_code(const struct elf_file *binary, uint64_t address)
{
	uint64_t offset;
	return address && segments_offset(&binary->segments, address, &offset);
}

// The header lacks this address where a relocation supplies it, and in newer versions of Go. The runtime's moduledata
// has it too, and is known by its first word, which points at the table. Returns 0 if it is not found.
static uint64_t text_from_moduledata(const struct elf_file *binary, uint64_t table_offset, unsigned word_size)
{
	uint64_t table = 0, distance = (uint64_t)MODULE_TEXT_WORD * word_size;
	FP_EACH (load, &binary->loads)
		if (table_offset - load->offset < load->size)
			table = table_offset - load->offset + load->address;
	GElf_Rela first, text;
	if (table && find_relocation(binary, table, true, &first) &&
		find_relocation(binary, first.r_offset + distance, false, &text))
		return (uint64_t)text.r_addend;
	for (struct fp_cursor words = fp_cursor_over(binary->mapping.bytes, elf_file_is_big_endian(binary));
		 table && words.left;) {
		struct fp_cursor field = at_offset(words, distance);
		uint64_t candidate = fp_read_word(&words, word_size) == table ? fp_read_word(&field, word_size) : 0;
		if (is_code(binary, candidate))
			return candidate;
	}
	return 0;
}

struct go_table *go_table_open(const struct elf_file *binary)
{
	struct go_table table;
	uint64_t offset = find_table(binary, &table);
	if (!offset)
		return NULL;
	if (table.version >= GO_1_18 && !table.text)
		table.text = text_from_moduledata(binary, offset, table.word_size);
	struct fp_cursor first = table.entries;
	if (!is_code(binary, table.text + fp_read_word(&first, table.field_size)))
		return NULL;
	return memcpy(FP_NEW(struct go_table), &table, sizeof(table));
}

static struct fp_cursor entry_numbered(const struct go_table *table, uint64_t number)
{
	return at_offset(table->entries, number * 2 * table->field_size);
}

static bool read_function(const struct go_table *table, uint64_t number, struct go_function *function)
{
	struct fp_cursor entry = entry_numbered(table, number);
	function->entry = table->text + fp_read_word(&entry, table->field_size);
	struct fp_cursor record = at_offset(table->records, fp_read_word(&entry, table->field_size));
	function->end = table->text + fp_read_word(&entry, table->field_size);
	fp_skip(&record, table->field_size);
	function->name = fp_read_u32(&record);
	fp_skip(&record, 8); // the size of the arguments, and where deferred calls return
	function->frame_sizes = fp_read_u32(&record);
	function->files = fp_read_u32(&record);
	function->lines = fp_read_u32(&record);
	fp_skip(&record, 4); // the number of further value tables
	function->unit = table->version >= GO_1_16 ? fp_read_u32(&record) : 0;
	fp_skip(&record, table->version >= GO_1_20 ? 5 : 1); // the first line, and the runtime's number for the function
	function->flags = table->version >= GO_1_16 ? fp_read_u8(&record) : 0;
	return !entry.overrun && !record.overrun && function->entry < function->end;
}

static bool find_function(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = table->function_count;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		struct fp_cursor entry = entry_numbered(table, middle);
		if (table->text + fp_read_word(&entry, table->field_size) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && read_function(table, low - 1, function) && address < function->end;
}

static struct fp_bytes string_at(struct fp_cursor strings, uint32_t offset)
{
	fp_skip(&strings, offset);
	struct fp_cursor within_limit = fp_read_cursor(&strings, FP_MIN(strings.left, MAX_MANGLED_LENGTH), 1);
	return fp_read_until(&within_limit, 0);
}

// Returns the value for the instruction `distance` bytes into a function, or -1 if the table does not reach it.
static int32_t value_at(const struct go_table *table, uint32_t offset, uint64_t distance)
{
	struct fp_cursor pairs = at_offset(table->values, offset);
	uint32_t value = UINT32_MAX;
	for (uint64_t reached = 0; offset && pairs.left;) {
		uint32_t zigzag = (uint32_t)fp_read_uleb128(&pairs);
		uint64_t length = fp_read_uleb128(&pairs) * table->quantum;
		if ((!zigzag && reached) || !length)
			break;
		value += zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
		reached += length;
		if (distance < reached)
			return (int32_t)value;
	}
	return -1;
}

void go_table_add_functions(const struct go_table *table, symtab *symbols)
{
	struct go_function function;
	for (uint64_t number = 0; number < table->function_count && read_function(table, number, &function); number++) {
		struct fp_bytes name = string_at(table->names, function.name);
		if (name.size)
			FP_PUSH(symbols, (struct symbol){function.entry, function.end - function.entry, (const char *)name.data,
											 (uint32_t)name.size});
	}
}

bool go_table_line(const struct go_table *table, uint64_t address, struct go_line *line)
{
	struct go_function function;
	if (!find_function(table, address, &function))
		return false;
	int32_t file = value_at(table, function.files, address - function.entry);
	int32_t number = value_at(table, function.lines, address - function.entry);
	if (file < 0 || number <= 0)
		return false;
	struct fp_cursor slot = at_offset(table->unit_files, ((uint64_t)function.unit + (uint32_t)file) * 4);
	*line = (struct go_line){string_at(table->file_names, fp_read_u32(&slot)), (uint32_t)number};
	return !slot.overrun && line->file.size;
}

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
	// These leave the goroutine's stack for good, so what runs on the thread's own stack has no other caller.
	static const char *const last_calls[] = {"runtime.goexit", "runtime.mcall", "runtime.morestack"};
	struct go_function function;
	if (!find_function(table, address, &function))
		return false;
	*frame = (struct go_frame){value_at(table, function.frame_sizes, address - function.entry),
							   function.flags & FLAG_TOP_FRAME, function.flags & FLAG_SP_WRITE};
	for (size_t i = 0; i < FP_COUNT(last_calls); i++)
		frame->is_outermost |= fp_bytes_equal(string_at(table->names, function.name), last_calls[i]);
	return frame->size >= 0 && frame->size < INT32_MAX / 2;
}
