// An ELF file, read through libelf, and the facts that tell which build it is. One thread at a time.
#pragma once

#include "base/io/blob.h"
#include "symbols/elf/segments.h"

#include <fieldprof/machine.h>

#include <elfutils/libdw.h>
#include <gelf.h>

// Real files have a handful of program headers.
#define MAX_SEGMENTS 64

enum elf_content {
	ELF_HAS_CODE = 1, // a runtime binary, not a debug file alone
	ELF_HAS_DYNSYM = 2,
	ELF_HAS_SYMTAB = 4,
	ELF_HAS_DWARF = 8,
	ELF_HAS_DEBUG_FRAME = 16,
	ELF_IS_RELOCATABLE = 32,
	ELF_IS_SUPPLEMENT = 64,    // made by dwz
	ELF_HAS_SPLIT_UNITS = 128, // a .dwo or .dwp file
	ELF_HAS_MINI_DEBUG = 256,
	ELF_IS_OBJECT = 512, // a compiler's output, which is neither a kernel module nor a debug file
};

struct elf_facts {
	enum fp_arch arch;
	unsigned content;                    // of enum elf_content
	char *build_id, *debuglink, *soname; // NULL where absent; the build ID in hex
	uint32_t debuglink_crc;
};

struct decompressed_section {
	char *name;
	uint32_t method;
	uint64_t size;
	bool is_too_large;
	struct fp_bytes packed, bytes;
	uint8_t *buffer; // holds `bytes`, unless the cache does
	struct mapping cached;
	struct future *future; // while `bytes` is not ready
};

struct elf_file {
	char *name; // for people
	struct mapping mapping;
	Elf *elf;
	GElf_Ehdr header;
	struct elf_facts facts;
	segment_list segments; // the offsets are right only with ELF_HAS_CODE
	segment_list loads;    // all loaded segments, as far as the file holds their bytes

	bool dwarf_was_opened;
	Dwarf *dwarf;
	const char *dwarf_damage;
	FP_ARRAY(struct decompressed_section *) decompressed;
	uint64_t decompressed_size;
	struct Dwfl *relocator;
	uint64_t dwarf_bias; // what to add to an address to look it up in `dwarf`
};

struct fp_error *elf_file_open(const struct blob *blob, const char *name, struct elf_file **file);
void elf_file_close(struct elf_file **file);
void dwarf_close_with_elf(Dwarf **dwarf);
void elf_facts_copy(struct elf_facts *to, const struct elf_facts *from);
void elf_facts_deinit(struct elf_facts *facts);

// Returns the section's name, which is empty if it has none.
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);
// Returns the first of that name, or NULL.
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
// Returns NULL if there is no such section, or it has no bytes in this file.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
// Returns the section as it lies in the file; empty if absent.
struct fp_bytes elf_file_section_bytes(const struct elf_file *file, const char *name);
// Returns the bytes from an address to the end of its segment; an overrun cursor if nothing is loaded there.
struct fp_cursor elf_file_loaded_bytes(const struct elf_file *file, uint64_t address);
bool elf_file_is_big_endian(const struct elf_file *file);
// Returns the DWARF, or NULL. It is opened on first use, because that decompresses sections. In a relocatable file,
// addresses count from the start of .text.
Dwarf *elf_file_dwarf(struct elf_file *file);
// Gets the path and ID of the dwz file that this one refers to; the caller frees both. Returns false if there is none.
bool elf_file_supplement(const struct elf_file *file, char **path, char **id);
// Returns the ELF file inside .gnu_debugdata (MiniDebugInfo), which holds the symbols that .dynsym lacks; or NULL.
struct elf_file *elf_file_mini_debug(const struct elf_file *file);

// Returns whether a real compressed section could be that large, so that a small file cannot ask for all memory.
bool is_plausible_ratio(uint64_t packed, uint64_t size);

// Compares build IDs. A recorded ID may be truncated or zero-padded to perf's 20 bytes. Returns false if either is
// NULL.
bool build_id_matches(const char *recorded, const char *of_file);
