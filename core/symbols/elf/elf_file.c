// Opens an ELF file, and reads its build ID, debuglink, soname and segments.
#include "symbols/elf/elf_file.h"

#include "base/bounds.h"
#include "base/io/archives.h"
#include "base/io/files.h"
#include "base/machine.h"
#include "base/text.h"
#include "base/threads.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PERF_BUILD_ID_DIGITS 40

bool build_id_matches(const char *recorded, const char *of_file)
{
	if (!recorded || !of_file)
		return false;
	size_t length = strlen(recorded);
	if (length == PERF_BUILD_ID_DIGITS && starts_with(of_file, recorded))
		return true;
	return starts_with(recorded, of_file) && strspn(recorded + strlen(of_file), "0") == length - strlen(of_file);
}

const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
	return name ? name : "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, header);)
		if (strcmp(elf_section_name(elf, header), name) == 0)
			return section;
	return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = elf_section_named(file->elf, name, header);
	return section && header->sh_type != SHT_NOBITS ? section : NULL;
}

struct fp_bytes elf_file_section_bytes(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	struct fp_cursor cursor = fp_cursor_over(file->mapping.bytes, false);
	if (!elf_file_section(file, name, &header))
		return fp_bytes_of("");
	fp_skip(&cursor, header.sh_offset);
	return fp_read_bytes(&cursor, header.sh_size);
}

struct fp_cursor elf_file_loaded_bytes(const struct elf_file *file, uint64_t address)
{
	struct fp_cursor whole = fp_cursor_over(file->mapping.bytes, elf_file_is_big_endian(file));
	FP_EACH (load, &file->loads)
		if (address - load->address < load->size) {
			fp_skip(&whole, load->offset + (address - load->address));
			return fp_read_cursor(&whole, FP_MIN(load->size - (address - load->address), whole.left), 1);
		}
	return (struct fp_cursor){.overrun = true};
}

bool elf_file_is_big_endian(const struct elf_file *file)
{
	return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

static void read_soname(struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Dyn entry;
	for (int i = 0; data && !file->facts.soname && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			file->facts.soname = fp_strdup(elf_strptr(file->elf, header->sh_link, entry.d_un.d_val));
}

static unsigned content_of_section(const struct elf_file *file, const GElf_Shdr *header)
{
	if (header->sh_type == SHT_NOBITS || !header->sh_size)
		return 0;
	const char *name = elf_section_name(file->elf, header);
	if (header->sh_flags & SHF_EXECINSTR)
		return ELF_HAS_CODE;
	if (header->sh_type == SHT_SYMTAB)
		return ELF_HAS_SYMTAB;
	if (header->sh_type == SHT_DYNSYM)
		return ELF_HAS_DYNSYM;
	if (strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0)
		return ELF_HAS_DWARF;
	if (strcmp(name, ".debug_info.dwo") == 0 || strcmp(name, ".zdebug_info.dwo") == 0)
		return ELF_HAS_SPLIT_UNITS;
	if (strcmp(name, ".gnu_debugdata") == 0)
		return ELF_HAS_MINI_DEBUG;
	return strcmp(name, ".debug_frame") == 0 || strcmp(name, ".zdebug_frame") == 0 ? ELF_HAS_DEBUG_FRAME : 0;
}

// DWARF 5's .debug_sup: in a supplement, its own checksum; in a debug file, the path and checksum of its supplement.
static char *read_debug_sup(const struct elf_file *file, bool of_supplement, char **path)
{
	struct fp_cursor cursor = fp_cursor_over(elf_file_section_bytes(file, ".debug_sup"), false);
	fp_skip(&cursor, 2);
	if (fp_read_u8(&cursor) != of_supplement)
		return NULL;
	struct fp_bytes name = fp_read_until(&cursor, 0);
	char *id = hex_of(fp_read_bytes(&cursor, fp_read_uleb128(&cursor)));
	if (id && path)
		*path = fp_bytes_dup(name);
	return id;
}

bool elf_file_supplement(const struct elf_file *file, char **path, char **id)
{
	struct fp_cursor link = fp_cursor_over(elf_file_section_bytes(file, ".gnu_debugaltlink"), false);
	struct fp_bytes name = fp_read_until(&link, 0);
	*id = link.left ? hex_of(fp_rest(&link)) : read_debug_sup(file, false, path);
	if (link.left)
		*path = fp_bytes_dup(name);
	return *id != NULL;
}

static unsigned role_of_relocatable(const struct elf_file *file)
{
	GElf_Shdr header;
	if (!elf_section_named(file->elf, ".text", &header))
		return file->facts.build_id ? ELF_IS_SUPPLEMENT : ELF_IS_OBJECT;
	return file->facts.build_id || elf_section_named(file->elf, ".modinfo", &header) ? 0 : ELF_IS_OBJECT;
}

static void read_facts(struct elf_file *file)
{
	struct elf_facts *facts = &file->facts;
	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
	facts->build_id = id_size > 0 ? hex_of((struct fp_bytes){id, (size_t)id_size}) : read_debug_sup(file, true, NULL);
	facts->debuglink = fp_strdup(dwelf_elf_gnu_debuglink(file->elf, &facts->debuglink_crc));
	facts->arch = fp_arch_of_elf(file->header.e_machine, file->header.e_ident[EI_CLASS] == ELFCLASS64);
	facts->content = file->header.e_type == ET_REL ? ELF_IS_RELOCATABLE | role_of_relocatable(file) : 0;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
		facts->content |= content_of_section(file, &header);
		if (header.sh_type == SHT_DYNAMIC)
			read_soname(file, section, &header);
	}
	// sstrip leaves no sections at all.
	if (!elf_nextscn(file->elf, NULL))
		facts->content |= ELF_HAS_CODE;
}

static void read_segments(struct elf_file *file)
{
	size_t count = 0;
	GElf_Phdr header;
	elf_getphdrnum(file->elf, &count);
	for (size_t i = 0; i < count && file->loads.count < MAX_SEGMENTS && gelf_getphdr(file->elf, (int)i, &header); i++) {
		if (header.p_type == PT_LOAD)
			FP_PUSH(&file->loads, (struct segment){header.p_offset, header.p_vaddr, header.p_filesz});
		if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
			FP_PUSH(&file->segments, (struct segment){header.p_offset, header.p_vaddr, header.p_memsz});
	}
}

__attribute__((constructor)) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct fp_error *elf_file_open(const struct blob *blob, const char *name, struct elf_file **result)
{
	FP_AUTO(elf_file_close) struct elf_file *file = FP_NEW(struct elf_file);
	file->name = fp_strdup(name);
	FP_TRY(blob_map(blob, &file->mapping));
	if (!fp_bytes_start_with(file->mapping.bytes, ELFMAG))
		return fp_error_new("not an ELF file");
	file->elf = elf_memory((char *)file->mapping.bytes.data, file->mapping.bytes.size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return fp_error_new("a damaged ELF file: %s", elf_errmsg(-1));
	struct fp_cursor table = fp_cursor_over(file->mapping.bytes, false);
	fp_skip(&table, file->header.e_shoff);
	fp_skip(&table, file->header.e_shoff ? (uint64_t)file->header.e_shnum * file->header.e_shentsize : 0);
	if (table.overrun)
		return fp_error_new("an ELF file that is cut short");
	read_facts(file);
	read_segments(file);
	*result = FP_MOVE(file);
	return NULL;
}

void elf_facts_copy(struct elf_facts *to, const struct elf_facts *from)
{
	*to = *from;
	to->build_id = fp_strdup(from->build_id);
	to->debuglink = fp_strdup(from->debuglink);
	to->soname = fp_strdup(from->soname);
}

void elf_facts_deinit(struct elf_facts *facts)
{
	free(facts->build_id);
	free(facts->debuglink);
	free(facts->soname);
	*facts = (struct elf_facts){0};
}

void dwarf_close_with_elf(Dwarf **dwarf)
{
	Elf *elf = dwarf_getelf(*dwarf);
	dwarf_end(FP_MOVE(*dwarf));
	elf_end(elf);
}

void elf_file_close(struct elf_file **slot)
{
	struct elf_file *file = FP_MOVE(*slot);
	if (!file)
		return;
	if (file->relocator)
		dwfl_end(file->relocator);
	else
		dwarf_close_with_elf(&file->dwarf);
	FP_EACH (section, &file->decompressed) {
		future_abandon((*section)->future);
		free((*section)->name);
		mapping_deinit(&(*section)->cached);
		free((*section)->buffer);
		free(*section);
	}
	FP_ARRAY_FREE(&file->decompressed);
	elf_end(file->elf);
	mapping_deinit(&file->mapping);
	elf_facts_deinit(&file->facts);
	FP_ARRAY_FREE(&file->segments);
	FP_ARRAY_FREE(&file->loads);
	free(file->name);
	free(file);
}

bool is_plausible_ratio(uint64_t packed, uint64_t size)
{
	return size <= DECOMPRESS_ALLOWANCE + packed * MAX_DECOMPRESS_RATIO;
}

static struct fp_error *decompress_mini_debug(struct fp_bytes packed, struct blob *copy)
{
	struct unpack_budget budget = {0};
	FP_AUTO(archive_reader_close) struct archive_reader *reader = NULL;
	FP_TRY(archive_reader_open((struct packed_input){.bytes = packed, .budget = &budget}, &reader));
	char buffer[16384];
	bool is_stream = archive_reader_next(reader) && !reader->name;
	for (size_t count; is_stream && (count = archive_reader_read(reader, buffer, sizeof(buffer)));
		 copy->size += count) {
		if (!is_plausible_ratio(packed.size, copy->size))
			return fp_error_new("too large");
		FP_TRY(write_all(copy->fd, buffer, count));
	}
	return reader->problems.damage ? fp_error_new("%s", reader->problems.damage) : NULL;
}

struct elf_file *elf_file_mini_debug(const struct elf_file *file)
{
	struct fp_bytes packed = elf_file_section_bytes(file, ".gnu_debugdata");
	if (!packed.size)
		return NULL;
	FP_AUTO(close_fd) int copy = memfd_create("symbols", MFD_CLOEXEC);
	struct blob blob = {.fd = copy};
	struct elf_file *inner = NULL;
	struct fp_error *error = decompress_mini_debug(packed, &blob);
	fp_error_free(error ? error : elf_file_open(&blob, file->name, &inner));
	return inner;
}
