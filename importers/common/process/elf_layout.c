// libelf refuses a file that is cut short, and a core often is, so these few structures are read directly.
#include "common/process/elf_layout.h"

#include <fieldprof/memory.h>

#include <elf.h>

// These bound the work that one lying first page can cause.
#define MAX_HEADERS_OF_BINARY 64
#define MAX_NOTES_OF_BINARY 4096
#define MAX_BUILD_ID 64

static struct fp_cursor part_of(struct fp_cursor file, uint64_t offset, uint64_t size)
{
	fp_skip(&file, offset);
	file.overrun = false;
	return fp_read_cursor(&file, FP_MIN(size, file.left), 1);
}

struct fp_cursor elf_program_headers(struct fp_cursor file, unsigned word_size)
{
	struct fp_cursor header = file;
	fp_skip(&header, offsetof(Elf32_Ehdr, e_entry) + word_size);
	uint64_t offset = fp_read_word(&header, word_size), sections = fp_read_word(&header, word_size);
	fp_skip(&header, 8);
	uint64_t count = fp_read_u16(&header), size = word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	if (count == PN_XNUM) {
		// The true count is at the very end of a core. Without that, the first header's segment ends the table.
		struct fp_cursor info = part_of(
			file, sections + (word_size == 8 ? offsetof(Elf64_Shdr, sh_info) : offsetof(Elf32_Shdr, sh_info)), 4);
		struct fp_cursor first = part_of(file, offset + word_size, word_size);
		count = info.left == 4 ? fp_read_u32(&info) : (uint32_t)((fp_read_word(&first, word_size) - offset) / size);
	}
	struct fp_cursor table = part_of(file, offset, count * size);
	table.overrun = header.overrun || table.left < count * size;
	return table;
}

bool elf_next_program_header(struct fp_cursor *headers, unsigned word_size, struct program_header *header)
{
	size_t size = word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	if (headers->left < size)
		return false;
	struct fp_cursor fields = fp_read_cursor(headers, 1, size);
	header->type = fp_read_u32(&fields);
	header->flags = word_size == 8 ? fp_read_u32(&fields) : 0;
	header->offset = fp_read_word(&fields, word_size);
	header->address = fp_read_word(&fields, word_size);
	fp_skip(&fields, word_size);
	header->file_size = fp_read_word(&fields, word_size);
	header->memory_size = fp_read_word(&fields, word_size);
	header->flags |= word_size == 4 ? fp_read_u32(&fields) : 0;
	return true;
}

static void skip_padding(struct fp_cursor *notes, uint32_t size)
{
	fp_skip(notes, FP_MIN(-size % 4, notes->left));
}

bool elf_next_note(struct fp_cursor *notes, struct elf_note *note)
{
	if (!notes->left)
		return false;
	uint32_t owner_size = fp_read_u32(notes), size = fp_read_u32(notes);
	note->type = fp_read_u32(notes);
	struct fp_cursor owner = fp_read_cursor(notes, owner_size, 1);
	note->owner = fp_read_until(&owner, 0);
	skip_padding(notes, owner_size);
	note->contents = fp_read_cursor(notes, size, 1);
	skip_padding(notes, size);
	return !notes->overrun;
}

struct fp_cursor elf_segment(struct fp_cursor file, const struct program_header *header)
{
	return part_of(file, header->offset, header->file_size);
}

struct fp_bytes elf_build_id(struct fp_cursor file, unsigned word_size)
{
	struct fp_cursor headers = elf_program_headers(file, word_size);
	struct program_header header;
	bool is_elf = fp_bytes_start_with(fp_rest(&file), ELFMAG);
	for (int i = 0; is_elf && i < MAX_HEADERS_OF_BINARY && elf_next_program_header(&headers, word_size, &header); i++) {
		header.file_size = FP_MIN(header.file_size, MAX_NOTES_OF_BINARY);
		struct fp_cursor notes = elf_segment(file, &header);
		for (struct elf_note note; header.type == PT_NOTE && elf_next_note(&notes, &note);)
			if (note.type == NT_GNU_BUILD_ID && fp_bytes_equal(note.owner, "GNU") && note.contents.left <= MAX_BUILD_ID)
				return fp_rest(&note.contents);
	}
	return (struct fp_bytes){0};
}
