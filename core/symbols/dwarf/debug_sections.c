// Decompresses DWARF sections, and presents them to libdw in a skeleton ELF file.
#include "symbols/dwarf/debug_sections.h"

#include "base/io/files.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/threads.h"
#include "symbols/elf/section_cache.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#define COMPRESS_ZSTD 2
#define MAX_DEBUG_SECTIONS 256
#define WORTH_A_THREAD (128 << 10)

static const char *const linked_sections[] = {
	".debug_info", ".debug_abbrev",   ".debug_str",    ".debug_str_offsets", ".debug_addr",
	".debug_line", ".debug_line_str", ".debug_ranges", ".debug_rnglists",    ".debug_frame"};

static bool is_64_bit(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

// Succeeds only if the result has exactly this size.
static bool inflate_whole(struct fp_bytes packed, uint8_t *data, size_t size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool is_whole = inflater && libdeflate_zlib_decompress(inflater, packed.data, packed.size, data, size, NULL) ==
									LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return is_whole;
}

static bool decompress_into(void *context, uint8_t *data)
{
	const struct decompressed_section *section = context;
	if (section->method == COMPRESS_ZSTD)
		return ZSTD_decompress(data, section->size, section->packed.data, section->packed.size) == section->size;
	return section->method == ELFCOMPRESS_ZLIB && inflate_whole(section->packed, data, section->size);
}

static void decompress_section(void *context)
{
	struct decompressed_section *section = context;
	if (section->is_too_large)
		return;
	if (section_cache_map(section->packed, (struct cache_content){section->size, decompress_into, section},
						  &section->cached)) {
		section->bytes = section->cached.bytes;
		return;
	}
	section->buffer = on_huge_pages(malloc(section->size + 1), section->size);
	if (section->buffer && decompress_into(section, section->buffer))
		section->bytes = (struct fp_bytes){section->buffer, section->size};
}

// Returns false if the section is absent or plain.
static bool read_compression(const struct elf_file *file, const char *name, struct decompressed_section *section)
{
	GElf_Shdr header;
	struct fp_cursor cursor;
	if (!elf_file_section(file, name, &header)) {
		FP_AUTO_FREE char *gnu_name = fp_format(".z%s", name + 1);
		cursor = fp_cursor_over(elf_file_section_bytes(file, gnu_name), true);
		if (!fp_read_literal(&cursor, "ZLIB"))
			return false;
		section->method = ELFCOMPRESS_ZLIB;
		section->size = fp_read_u64(&cursor);
	} else if (header.sh_flags & SHF_COMPRESSED) {
		unsigned word = is_64_bit(file) ? 8 : 4;
		cursor = fp_cursor_over(elf_file_section_bytes(file, name), elf_file_is_big_endian(file));
		section->method = fp_read_u32(&cursor);
		fp_skip(&cursor, word - 4);
		section->size = fp_read_word(&cursor, word);
		fp_skip(&cursor, word);
	} else {
		return false;
	}
	section->packed = fp_rest(&cursor);
	return true;
}

// Returns NULL if the section needs none.
static struct decompressed_section *start_decompressing(struct elf_file *file, const char *name)
{
	FP_EACH (known, &file->decompressed)
		if (strcmp((*known)->name, name) == 0)
			return *known;
	FP_AUTO_FREE struct decompressed_section *section = FP_NEW(struct decompressed_section);
	if (!read_compression(file, name, section))
		return NULL;
	section->name = fp_strdup(name);
	// Sections may overlap, so their sum counts too.
	section->is_too_large = !is_plausible_ratio(section->packed.size, section->size) ||
							!is_plausible_ratio(file->mapping.bytes.size, file->decompressed_size + section->size);
	file->decompressed_size += section->is_too_large ? 0 : section->size;
	if (section->size < WORTH_A_THREAD || section->is_too_large)
		decompress_section(section);
	else
		section->future = future_start(decompress_section, section);
	return *FP_PUSH(&file->decompressed, FP_MOVE(section));
}

void debug_sections_prepare(struct elf_file *file)
{
	for (size_t i = 0; i < FP_COUNT(linked_sections); i++)
		start_decompressing(file, linked_sections[i]);
}

struct fp_bytes debug_section_of(struct elf_file *file, const char *name)
{
	struct decompressed_section *section = start_decompressing(file, name);
	if (!section)
		return elf_file_section_bytes(file, name);
	future_finish(FP_MOVE(section->future));
	if (section->bytes.data)
		return section->bytes;
	file->dwarf_damage = section->is_too_large ? "a compressed debug section is damaged, or decompresses past the limit"
											   : "a compressed debug section is damaged";
	return fp_bytes_of("");
}

static Elf_Scn *add_section(Elf *elf, uint32_t name, uint32_t type, struct fp_bytes bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);
	if (!data || !gelf_update_shdr(section, &(GElf_Shdr){.sh_name = name, .sh_type = type, .sh_size = bytes.size}))
		return NULL;
	data->d_buf = (void *)bytes.data;
	data->d_size = bytes.size;
	return section;
}

// Every name that debug_sections_open takes.
static const char section_names[] = "\0.debug_info\0.debug_abbrev\0.debug_str\0.debug_str_offsets\0.debug_addr\0"
									".debug_line\0.debug_line_str\0.debug_ranges\0.debug_rnglists\0.debug_frame\0"
									".debug_info.dwo\0.debug_abbrev.dwo\0.debug_str.dwo\0.debug_str_offsets.dwo\0"
									".debug_addr.dwo";

// Writes a skeleton ELF file that resembles `like` and has these sections, empty, from number 2 on.
static bool write_outline(int fd, const struct elf_file *like, const struct debug_section *sections, size_t count)
{
	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	GElf_Ehdr header = {.e_type = ET_DYN,
						.e_machine = like->header.e_machine,
						.e_flags = like->header.e_flags,
						.e_version = EV_CURRENT,
						.e_shstrndx = 1};
	memcpy(header.e_ident, like->header.e_ident, EI_NIDENT);
	bool is_built =
		elf && gelf_newehdr(elf, header.e_ident[EI_CLASS]) && gelf_update_ehdr(elf, &header) &&
		add_section(elf, 0, SHT_STRTAB, (struct fp_bytes){(const uint8_t *)section_names, sizeof(section_names)});
	for (size_t i = 0; is_built && i < count; i++) {
		const char *name = memmem(section_names, sizeof(section_names), sections[i].name, strlen(sections[i].name) + 1);
		if (sections[i].bytes.size)
			is_built = name && add_section(elf, (uint32_t)(name - section_names), SHT_PROGBITS, fp_bytes_of(""));
	}
	is_built = is_built && elf_update(elf, ELF_C_WRITE) >= 0;
	elf_end(elf);
	return is_built;
}

// Some versions of libdw ask for a section's data, and others for its raw data, which only a file that was read has.
static bool lend(Elf_Scn *section, struct fp_bytes bytes)
{
	Elf_Data *data = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);
	if (!data || !raw)
		return false;
	data->d_buf = raw->d_buf = (void *)bytes.data;
	data->d_size = raw->d_size = bytes.size;
	return true;
}

Dwarf *debug_sections_open(const struct elf_file *like, const struct debug_section *sections, size_t count)
{
	FP_AUTO(close_fd) int outline = memfd_create("outline", MFD_CLOEXEC);
	Elf *elf = write_outline(outline, like, sections, count) ? elf_begin(outline, ELF_C_READ_MMAP, NULL) : NULL;
	bool is_built = elf != NULL;
	for (size_t i = 0, number = 2; is_built && i < count; i++)
		if (sections[i].bytes.size)
			is_built = lend(elf_getscn(elf, number++), sections[i].bytes);
	Dwarf *dwarf = is_built ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	if (!dwarf)
		elf_end(elf);
	return dwarf;
}

struct fp_cursor debug_sections_cursor(Dwarf *dwarf, const char *name)
{
	Elf *elf = dwarf_getelf(dwarf);
	FP_AUTO_FREE char *gnu_name = fp_format(".z%s", name + 1);
	GElf_Shdr header;
	Elf_Scn *section = elf_section_named(elf, name, &header);
	Elf_Data *data = elf_getdata(section ? section : elf_section_named(elf, gnu_name, &header), NULL);
	GElf_Ehdr elf_header;
	return fp_cursor_over(data && data->d_buf ? (struct fp_bytes){data->d_buf, data->d_size} : fp_bytes_of(""),
						  gelf_getehdr(elf, &elf_header) && elf_header.e_ident[EI_DATA] == ELFDATA2MSB);
}

// Stands in for libdw's own search, which would look at the host's files and ask debuginfod.
static int find_nothing(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base, const char *path,
						const char *debuglink, GElf_Word crc, char **found) // NOLINT(readability-non-const-parameter)
{
	(void)module, (void)user, (void)name, (void)base, (void)path, (void)debuglink, (void)crc, (void)found;
	return -1;
}

static struct fp_error *patch(const struct elf_file *file, int copy, uint64_t at, size_t size, uint64_t value)
{
	uint8_t bytes[8];
	for (size_t i = 0; i < size; i++)
		bytes[elf_file_is_big_endian(file) ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
	return pwrite(copy, bytes, size, (off_t)at) < 0 ? fp_error_errno("cannot write") : NULL;
}

// Writes a copy of the file for Dwfl. Nothing in it is compressed, as older versions lack zstd, and it has no link to a
// dwz file.
static struct fp_error *write_plain_copy(struct elf_file *file, int copy)
{
	size_t word = is_64_bit(file) ? 8 : 4, decompressed = 0;
	GElf_Shdr header;
	FP_TRY(write_all(copy, file->mapping.bytes.data, file->mapping.bytes.size));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_section_name(file->elf, &header);
		uint64_t at =
			file->header.e_shoff + elf_ndxscn(section) * (is_64_bit(file) ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
		if (strstr(name, "gnu_debugaltlink"))
			FP_TRY(patch(file, copy, at, 4, 0));
		if (!starts_with(name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		if (++decompressed > MAX_DEBUG_SECTIONS ||
			!is_plausible_ratio(file->mapping.bytes.size, (uint64_t)lseek(copy, 0, SEEK_CUR)))
			return fp_error_new("too many compressed sections");
		struct fp_bytes bytes = debug_section_of(file, name);
		FP_TRY(patch(file, copy, at + 8, word, header.sh_flags & ~(uint64_t)SHF_COMPRESSED));
		FP_TRY(patch(file, copy, at + 8 + 2 * word, word, (uint64_t)lseek(copy, 0, SEEK_CUR)));
		FP_TRY(patch(file, copy, at + 8 + 3 * word, word, bytes.size));
		FP_TRY(write_all(copy, bytes.data, bytes.size));
	}
	return NULL;
}

// A kernel module's DWARF means nothing until its relocations are applied, which only Dwfl does.
static void open_relocated(struct elf_file *file)
{
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing,
											 .section_address = dwfl_offline_section_address};
	FP_AUTO(close_fd) int copy = memfd_create("module", MFD_CLOEXEC);
	struct fp_error *error = write_plain_copy(file, copy);
	file->relocator = error ? NULL : dwfl_begin(&callbacks);
	fp_error_free(error);
	Dwfl_Module *module = file->relocator ? dwfl_report_offline(file->relocator, "module", "module", copy) : NULL;
	if (!module)
		return;
	copy = -1;
	dwfl_report_end(file->relocator, NULL, NULL);
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
	GElf_Shdr header;
	if (dwarf && elf_section_named(dwarf_getelf(dwarf), ".text", &header)) {
		file->dwarf = dwarf;
		file->dwarf_bias = header.sh_addr;
	}
}

Dwarf *debug_sections_open_linked(struct elf_file *file)
{
	struct debug_section sections[FP_COUNT(linked_sections)];
	debug_sections_prepare(file);
	for (size_t i = 0; i < FP_COUNT(sections); i++)
		sections[i] = (struct debug_section){linked_sections[i], debug_section_of(file, linked_sections[i])};
	// A dwz file may hold strings alone, which libdw takes for no DWARF at all.
	if (!sections[0].bytes.size && (file->facts.content & ELF_IS_SUPPLEMENT))
		sections[0].bytes = (struct fp_bytes){(const uint8_t *)"", 1};
	return debug_sections_open(file, sections, FP_COUNT(sections));
}

Dwarf *elf_file_dwarf(struct elf_file *file)
{
	if (file->dwarf_was_opened || !(file->facts.content & (ELF_HAS_DWARF | ELF_HAS_DEBUG_FRAME | ELF_IS_SUPPLEMENT)))
		return file->dwarf;
	file->dwarf_was_opened = true;
	if ((file->facts.content & (ELF_IS_RELOCATABLE | ELF_IS_SUPPLEMENT)) == ELF_IS_RELOCATABLE)
		open_relocated(file);
	else
		file->dwarf = debug_sections_open_linked(file);
	if (!file->dwarf && !file->dwarf_damage)
		file->dwarf_damage = "its DWARF is damaged";
	return file->dwarf;
}
