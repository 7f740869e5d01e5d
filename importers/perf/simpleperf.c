// What Android's simpleperf adds to the format: event names, and symbols, so that no binary is needed.
#include "recording.h"

enum file_kind { FILE_KERNEL, FILE_KERNEL_MODULE, FILE_ELF, FILE_DEX, FILE_SYMBOL_MAP };

#define MAX_JOINED_SIZE (256 << 20)
// Each gets a copy of the symbols; any further ones stay unnamed.
#define MOST_BUILDS_AT_A_PATH 16

struct embedded_symbol {
	uint64_t address, size;
	struct fp_bytes name;
};

struct embedded_file {
	const char *path;
	uint64_t kind, lowest_address, lowest_offset;
	bool has_offset;
	FP_ARRAY(struct embedded_symbol) symbols;
};

static void give_symbols(struct recording *recording, const struct embedded_file *file, fp_module module,
						 uint64_t shift)
{
	FP_EACH (symbol, &file->symbols) {
		FP_AUTO_FREE char *name = fp_bytes_dup(symbol->name);
		fp_add_symbol(recording->sink, module, symbol->address + shift, symbol->size, name);
	}
}

static void add_symbols(struct recording *recording, struct embedded_file *file)
{
	// Old versions leave the offset out; their libraries have each address at the same offset.
	uint64_t shift = file->kind == FILE_ELF && file->has_offset ? file->lowest_offset - file->lowest_address : 0;
	size_t builds = 0;
	if (file->kind == FILE_KERNEL)
		give_symbols(recording, file, recording->kernel, -recording->kernel_anchor);
	else if (file->kind != FILE_KERNEL_MODULE)
		EACH_MODULE_AT (module, recording, file->path) {
			if (++builds > MOST_BUILDS_AT_A_PATH)
				break;
			give_symbols(recording, file, module->id, shift);
		}
	FP_ARRAY_FREE(&file->symbols);
}

static void read_file_entry(struct recording *recording, struct fp_cursor entry)
{
	struct embedded_file file = {.path = recording_text(recording, fp_read_until(&entry, 0))};
	file.kind = fp_read_u32(&entry);
	file.lowest_address = fp_read_u64(&entry);
	for (uint32_t count = fp_read_u32(&entry); count && entry.left; count--) {
		struct embedded_symbol symbol = {.address = fp_read_u64(&entry)};
		symbol.size = fp_read_u32(&entry);
		symbol.name = fp_read_until(&entry, 0);
		FP_PUSH(&file.symbols, symbol);
	}
	file.lowest_offset = fp_read_u64(&entry);
	file.has_offset = !entry.overrun && file.lowest_offset != UINT64_MAX;
	add_symbols(recording, &file);
}

struct field {
	uint64_t number, value;
	struct fp_cursor content;
};

// These messages have only varints and nested bytes.
static bool read_field(struct fp_cursor *message, struct field *field)
{
	uint64_t tag = fp_read_uleb128(message);
	*field = (struct field){.number = tag >> 3, .value = fp_read_uleb128(message)};
	if ((tag & 7) == 2)
		field->content = fp_read_cursor(message, field->value, 1);
	return !message->overrun && ((tag & 7) == 0 || (tag & 7) == 2);
}

static struct embedded_symbol read_symbol_message(struct fp_cursor message)
{
	struct embedded_symbol symbol = {0};
	for (struct field field; read_field(&message, &field);) {
		if (field.number == 1)
			symbol.address = field.value;
		else if (field.number == 2)
			symbol.size = field.value;
		else if (field.number == 3)
			symbol.name = fp_rest(&field.content);
	}
	return symbol;
}

static void read_file_message(struct recording *recording, struct fp_cursor message)
{
	struct embedded_file file = {.has_offset = true};
	for (struct field field, inner; read_field(&message, &field);) {
		if (field.number == 1)
			file.path = recording_text(recording, fp_rest(&field.content));
		else if (field.number == 2)
			file.kind = field.value;
		else if (field.number == 3)
			file.lowest_address = field.value;
		else if (field.number == 4)
			FP_PUSH(&file.symbols, read_symbol_message(field.content));
		else if (field.number == 6 && read_field(&field.content, &inner))
			file.lowest_offset = inner.value;
	}
	file.has_offset = file.lowest_offset != UINT64_MAX;
	add_symbols(recording, &file);
}

static void read_meta(struct recording *recording, struct fp_cursor pairs)
{
	while (pairs.left) {
		struct fp_bytes key = fp_read_until(&pairs, 0);
		struct fp_cursor value = fp_cursor_over(fp_read_until(&pairs, 0), false), line;
		if (fp_bytes_equal(key, "simpleperf_version"))
			fp_set_fact(
				recording->sink, "tool_version",
				fp_intern_format(&recording->texts, "simpleperf %s", recording_text(recording, fp_rest(&value))));
		if (!fp_bytes_equal(key, "event_type_info"))
			continue;
		for (size_t i = 0; i < recording->attrs.count && fp_read_line(&value, &line); i++)
			attrs_rename(recording, &recording->attrs.items[i], recording_text(recording, fp_read_until(&line, ',')));
	}
}

void read_simpleperf_feature(struct recording *recording, uint64_t feature, struct fp_cursor content)
{
	if (feature == FEAT_META_INFO)
		read_meta(recording, content);
	while (feature == FEAT_FILE && content.left)
		read_file_entry(recording, fp_read_cursor(&content, fp_read_u32(&content), 1));
	while (feature == FEAT_FILE2 && content.left)
		read_file_message(recording, fp_read_cursor(&content, fp_read_u32(&content), 1));
}

static int compare_addresses(const void *a, const void *b)
{
	return FP_COMPARE(((const struct embedded_symbol *)a)->address, ((const struct embedded_symbol *)b)->address);
}

void read_embedded_kallsyms(struct recording *recording)
{
	struct embedded_file file = {.kind = FILE_KERNEL};
	struct fp_cursor lines = fp_cursor_over(fp_bytes_of(recording->kallsyms ? recording->kallsyms : ""), false), line;
	while (fp_read_line(&lines, &line)) {
		struct embedded_symbol symbol = {0};
		if (!fp_read_number(&line, 16, &symbol.address) || !symbol.address)
			continue;
		struct fp_bytes type = fp_read_token(&line);
		symbol.name = fp_read_token(&line);
		if (type.size == 1 && strchr("tTwW", type.data[0]) && !fp_bytes_start_with(symbol.name, "$"))
			FP_PUSH(&file.symbols, symbol);
	}
	FP_SORT(&file.symbols, compare_addresses);
	for (size_t i = 1; i < file.symbols.count; i++)
		file.symbols.items[i - 1].size =
			FP_MIN(file.symbols.items[i].address - file.symbols.items[i - 1].address, 1 << 20);
	add_symbols(recording, &file);
}

static void read_whole_record(struct recording *recording, struct record *record)
{
	struct fp_cursor *body = &record->body;
	if (record->type == RECORD_KERNEL_SYMBOL) {
		free(recording->kallsyms);
		recording->kallsyms = fp_bytes_dup(fp_read_bytes(body, fp_read_u32(body)));
	}
	if (record->type != RECORD_EVENT_ID)
		return;
	for (struct fp_cursor pairs = fp_read_cursor(body, fp_read_u64(body), 16); pairs.left;) {
		uint64_t index = fp_read_u64(&pairs);
		attrs_add_id(recording, index, fp_read_u64(&pairs));
	}
}

void read_simpleperf_record(struct recording *recording, struct record *record)
{
	size_t held = recording->pieces.count;
	if (record->type == RECORD_SPLIT && held < MAX_JOINED_SIZE) {
		FP_RESIZE(&recording->pieces, held + record->body.left);
		memcpy(recording->pieces.items + held, record->body.at, record->body.left);
	} else if (record->type == RECORD_SPLIT_END) {
		struct fp_cursor joined =
			fp_cursor_over((struct fp_bytes){recording->pieces.items, held}, recording->big_endian);
		struct record whole = read_record(&joined);
		read_whole_record(recording, &whole);
		recording->pieces.count = 0;
	} else {
		read_whole_record(recording, record);
	}
}
