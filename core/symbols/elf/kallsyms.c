// Parses the text of /proc/kallsyms into symbol tables.
#include "symbols/elf/kallsyms.h"

#include "base/text.h"

// The table has no sizes. A function ends at the next symbol; the last one is given two pages, as perf does.
#define REACH_OF_LAST 8192
#define REACH 0x100000

struct entry {
	uint64_t address;
	uint8_t type;
	struct fp_bytes name, module;
};

static bool read_entry(struct fp_cursor line, struct entry *entry)
{
	fp_skip_log_prefix(&line);
	if (!fp_read_number(&line, 16, &entry->address))
		return false;
	struct fp_bytes type = fp_read_token(&line);
	entry->name = fp_read_token(&line);
	fp_skip_blanks(&line);
	entry->module = fp_read_literal(&line, "[") ? fp_read_until(&line, ']') : (struct fp_bytes){0};
	entry->type = type.size == 1 ? type.data[0] : 0;
	return entry->type && entry->name.size;
}

static bool is_function(const struct entry *entry)
{
	bool is_text = (entry->type | 0x20) == 't' || (entry->type | 0x20) == 'w';
	return is_text && entry->name.data[0] != '$' && !fp_bytes_start_with(entry->name, ".L");
}

// Recognises the linker symbols that mark the end of a range of code.
static bool is_end_mark(struct fp_bytes name)
{
	return name.data[0] == '_' && (fp_bytes_equal(name, "_etext") || fp_bytes_equal(name, "_einittext"));
}

static void add_entry(struct kallsyms *kallsyms, const struct entry *entry)
{
	uint32_t module = entry->module.size ? fp_strings_add(&kallsyms->module_names, (const char *)entry->module.data,
														  entry->module.size)
										 : 0;
	if (module >= kallsyms->tables.count)
		FP_RESIZE(&kallsyms->tables, module + 1);
	bool is_end = is_end_mark(entry->name);
	struct symbol symbol = {
		.address = entry->address,
		.name = (const char *)entry->name.data,
		.name_length = (uint32_t)entry->name.size,
		.preference = is_end ? 0 : symbol_preference(entry->name, false, true, (entry->type | 0x20) == 'w'),
		.reach = is_end ? 0 : REACH,
	};
	FP_PUSH(&kallsyms->tables.items[module], symbol);
}

struct fp_error *kallsyms_parse(char *text, size_t size, struct kallsyms **result)
{
	FP_AUTO(kallsyms_release) struct kallsyms *kallsyms = FP_NEW(struct kallsyms);
	*kallsyms = (struct kallsyms){.text = text, .size = size, .references = 1};
	struct fp_cursor lines = fp_cursor_over((struct fp_bytes){(const uint8_t *)text, size}, false), line;
	size_t entries = 0;
	while (fp_read_line(&lines, &line)) {
		struct entry entry;
		if (!read_entry(line, &entry))
			continue;
		entries++;
		if (entry.address && is_function(&entry))
			add_entry(kallsyms, &entry);
	}
	if (!kallsyms->tables.count)
		return fp_error_new(entries ? "every address in it is zero (kptr_restrict hid them)"
									: "not a copy of /proc/kallsyms");
	FP_EACH (table, &kallsyms->tables) {
		symtab_sort(table);
		if (table->count)
			FP_LAST(table)->size = FP_MIN(FP_LAST(table)->size, REACH_OF_LAST);
	}
	*result = FP_MOVE(kallsyms);
	return NULL;
}

struct kallsyms *kallsyms_share(struct kallsyms *kallsyms)
{
	kallsyms->references++;
	return kallsyms;
}

void kallsyms_release(struct kallsyms **slot)
{
	struct kallsyms *kallsyms = FP_MOVE(*slot);
	if (!kallsyms || --kallsyms->references)
		return;
	FP_EACH (table, &kallsyms->tables)
		FP_ARRAY_FREE(table);
	FP_ARRAY_FREE(&kallsyms->tables);
	fp_strings_deinit(&kallsyms->module_names);
	free(kallsyms->text);
	free(kallsyms);
}

bool kallsyms_address_of(const struct kallsyms *kallsyms, const char *name, uint64_t *address)
{
	struct fp_cursor lines = fp_cursor_over((struct fp_bytes){(const uint8_t *)kallsyms->text, kallsyms->size}, false);
	struct fp_cursor line;
	struct entry entry;
	while (fp_read_line(&lines, &line))
		if (read_entry(line, &entry) && !entry.module.size && fp_bytes_equal(entry.name, name)) {
			*address = entry.address;
			return true;
		}
	return false;
}

const symtab *kallsyms_table(const struct kallsyms *kallsyms, const char *module_name)
{
	uint32_t module = fp_strings_find(&kallsyms->module_names, module_name);
	const symtab *table = module || !module_name ? &kallsyms->tables.items[module] : NULL;
	return table && table->count ? table : NULL;
}

char *kernel_module_name(const char *path)
{
	const char *start = base_name(path);
	start += *start == '[';
	char *name = fp_strndup(start, strcspn(start, ".]"));
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}
