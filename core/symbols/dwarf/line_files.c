// Reads the tables of folders and files of DWARF 2 to 5, and joins their names into paths.
#include "symbols/dwarf/line_files.h"

#include "base/text.h"

#include <dwarf.h>
#include <limits.h>

#define MD5_SIZE 16

// Reads the offset of a name in `section`. One that leads to no name sets `overrun`: a file must not lose its folder.
static struct fp_bytes read_name_in(struct fp_cursor section, struct fp_cursor *header, unsigned offset_size)
{
	fp_skip(&section, fp_read_word(header, offset_size));
	struct fp_cursor longest = fp_read_cursor(&section, FP_MIN(section.left, PATH_MAX), 1);
	size_t room = longest.left;
	struct fp_bytes name = fp_read_until(&longest, 0);
	return name.size < room ? name : fp_read_bytes(header, UINT64_MAX);
}

struct field {
	struct fp_bytes bytes;
	uint64_t number;
};

// An unsupported form sets `overrun`.
static struct field read_field(struct fp_cursor *header, uint64_t form, unsigned offset_size,
							   const struct line_strings *strings)
{
	switch (form) {
	case DW_FORM_string:
		return (struct field){fp_read_until(header, 0)};
	case DW_FORM_line_strp:
		return (struct field){read_name_in(strings->line_str, header, offset_size)};
	case DW_FORM_strp:
		return (struct field){read_name_in(strings->str, header, offset_size)};
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return (struct field){read_name_in(strings->supplement_str, header, offset_size)};
	case DW_FORM_udata:
		return (struct field){.number = fp_read_uleb128(header)};
	case DW_FORM_data1:
		return (struct field){.number = fp_read_u8(header)};
	case DW_FORM_data2:
		return (struct field){.number = fp_read_u16(header)};
	case DW_FORM_data4:
		return (struct field){.number = fp_read_u32(header)};
	case DW_FORM_data8:
		return (struct field){.number = fp_read_u64(header)};
	case DW_FORM_data16:
		return (struct field){fp_read_bytes(header, MD5_SIZE)};
	case DW_FORM_block:
		return (struct field){fp_read_bytes(header, fp_read_uleb128(header))};
	default:
		return (struct field){fp_read_bytes(header, UINT64_MAX)};
	}
}

// A table of DWARF 5 starts with the meaning and form of each field of its entries.
static void read_described_table(struct fp_cursor *header, unsigned offset_size, const struct line_strings *strings,
								 line_entries *entries)
{
	uint8_t field_count = fp_read_u8(header);
	struct fp_cursor layout = *header;
	for (int i = 0; i < 2 * field_count; i++)
		fp_read_uleb128(header);
	for (uint64_t count = fp_read_uleb128(header); count && field_count && !header->overrun; count--) {
		struct fp_cursor fields = layout;
		struct line_entry *entry = FP_PUSH(entries, (struct line_entry){0});
		header->overrun = !header->left;
		for (int i = 0; i < field_count; i++) {
			uint64_t meaning = fp_read_uleb128(&fields);
			struct field field = read_field(header, fp_read_uleb128(&fields), offset_size, strings);
			if (meaning == DW_LNCT_path)
				entry->name = field.bytes;
			else if (meaning == DW_LNCT_directory_index)
				entry->folder = field.number;
			else if (meaning == DW_LNCT_MD5 && field.bytes.size == MD5_SIZE)
				entry->md5 = field.bytes.data;
		}
	}
}

// Before DWARF 5, both tables count from 1 and end with an empty name.
static void read_plain_tables(struct fp_cursor *header, struct line_files *files)
{
	files->first_folder_is_implied = true;
	FP_PUSH(&files->folders, (struct line_entry){0});
	FP_PUSH(&files->files, (struct line_entry){0});
	for (struct fp_bytes name; (name = fp_read_until(header, 0)).size;)
		FP_PUSH(&files->folders, (struct line_entry){name});
	for (struct fp_bytes name; (name = fp_read_until(header, 0)).size;) {
		FP_PUSH(&files->files, (struct line_entry){name, fp_read_uleb128(header)});
		fp_read_uleb128(header); // the file's date
		fp_read_uleb128(header); // and size
	}
}

void line_files_read(struct fp_cursor header, unsigned version, unsigned offset_size,
					 const struct line_strings *strings, struct line_files *files)
{
	*files = (struct line_files){0};
	if (version < 5) {
		read_plain_tables(&header, files);
	} else {
		read_described_table(&header, offset_size, strings, &files->folders);
		read_described_table(&header, offset_size, strings, &files->files);
	}
	if (header.overrun)
		files->files.count = 0;
}

// Drops "." and resolves ".." in place, so that one source file has one name.
static void tidy_path(char *path)
{
	char *start = path + (*path == '/'), *floor = start, *end = start;
	for (const char *at = start; *at;) {
		size_t length = strcspn(at, "/");
		const char *next = at + length + (at[length] == '/');
		bool is_up = length == 2 && at[0] == '.' && at[1] == '.';
		if (is_up && end > floor) {
			while (end > floor && *--end != '/')
				continue;
		} else if (length && !(length == 1 && *at == '.')) {
			if (end > start)
				*end++ = '/';
			end = (char *)memmove(end, at, length) + length;
			floor = is_up ? end : floor;
		}
		at = next;
	}
	*end = 0;
}

// Returns the file's name behind that of its folder, or NULL.
static char *path_in_header(const struct line_files *files, const struct line_entry *file)
{
	FP_AUTO_FREE char *name = fp_bytes_dup(file->name);
	if (*name == '/' || (!file->folder && files->first_folder_is_implied))
		return FP_MOVE(name);
	if (file->folder >= files->folders.count)
		return NULL;
	FP_AUTO_FREE char *folder = fp_bytes_dup(files->folders.items[file->folder].name);
	return *folder ? fp_format("%s/%s", folder, name) : FP_MOVE(name);
}

char *line_files_path(const struct line_files *files, uint64_t number, const char *unit_folder)
{
	if (number >= files->files.count || !files->files.items[number].name.size)
		return NULL;
	FP_AUTO_FREE char *listed = path_in_header(files, &files->files.items[number]);
	if (!listed)
		return NULL;
	// After -fdebug-prefix-map, the unit's folder may be relative, and the header's folders then start with it already.
	bool is_whole = *listed == '/' || !unit_folder || !*unit_folder ||
					(starts_with(listed, unit_folder) && listed[strlen(unit_folder)] == '/' &&
					 (files->files.items[number].folder || !files->first_folder_is_implied));
	char *path = is_whole ? FP_MOVE(listed) : fp_format("%s/%s", unit_folder, listed);
	tidy_path(path);
	return path;
}

void line_files_deinit(struct line_files *files)
{
	FP_ARRAY_FREE(&files->folders);
	FP_ARRAY_FREE(&files->files);
}
