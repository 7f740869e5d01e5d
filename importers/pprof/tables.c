// Notes where each message lies, and decodes a location when a sample first needs it.
#include "pprof/tables.h"

#include "common/named_modules.h"
#include "common/text.h"

#define FIELD_ID 1

enum { MAPPING_START = 2, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID, MAPPING_FIELDS };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_FIELDS };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_FIELDS };

bool tables_read(struct tables *tables, struct fp_cursor profile)
{
	uint64_t first_file = 0;
	for (struct field field; read_field(&profile, &field);) {
		uint64_t values[MAPPING_FIELDS];
		if (field.number == PROFILE_STRING) {
			FP_PUSH(&tables->strings, field.bytes.left ? intern_text(&tables->texts, fp_rest(&field.bytes)) : NULL);
		} else if (field.number == PROFILE_SAMPLE_TYPE) {
			FP_PUSH(&tables->sample_types, field.bytes);
		} else if (field.number >= PROFILE_MAPPING && field.number <= PROFILE_FUNCTION) {
			tables->broken_references += !read_numbers(field.bytes, values, FP_COUNT(values));
			FP_PUSH(&tables->messages, field.bytes);
			*fp_map_at(&tables->message_numbers, values[FIELD_ID], (uint32_t)field.number) =
				(uint32_t)tables->messages.count;
			first_file = field.number == PROFILE_MAPPING && !first_file ? values[MAPPING_FILE] : first_file;
		} else if (field.number < PROFILE_FIELDS) {
			tables->numbers[field.number] = field.value;
		}
	}
	tables->program = tables_string(tables, first_file);
	return !profile.overrun;
}

const char *tables_string(struct tables *tables, uint64_t index)
{
	tables->broken_references += index && index >= tables->strings.count;
	return index < tables->strings.count ? tables->strings.items[index] : NULL;
}

// An id that is not there gives an empty message.
static struct fp_cursor message_of(struct tables *tables, enum profile_field kind, uint64_t id)
{
	uint32_t number = fp_map_get(&tables->message_numbers, id, kind);
	tables->broken_references += id && !number;
	return number ? tables->messages.items[number - 1] : (struct fp_cursor){0};
}

// fieldprof's export writes "[unknown]", "[libc.so.6]" or "[app+0x1a40]" for code without a name.
static bool is_placeholder(const char *function, const char *path)
{
	struct fp_cursor text = fp_cursor_over(fp_bytes_of(function), false);
	return strcmp(function, "[unknown]") == 0 || (path && strcmp(function, path) == 0) ||
		   (path && fp_read_literal(&text, "[") && fp_read_literal(&text, path + folder_length(path)));
}

static struct fp_name name_of(struct tables *tables, struct fp_cursor line_message, const char *path)
{
	uint64_t line[LINE_FIELDS], function[FUNCTION_FIELDS];
	read_numbers(line_message, line, FP_COUNT(line));
	read_numbers(message_of(tables, PROFILE_FUNCTION, line[LINE_FUNCTION]), function, FP_COUNT(function));
	const char *name = tables_string(tables, function[FUNCTION_NAME]),
			   *symbol = tables_string(tables, function[FUNCTION_SYSTEM_NAME]);
	// The core demangles, and then --no-demangle works too.
	if (symbol && (!name || strncmp(symbol, "_Z", 2) == 0 || strncmp(symbol, "_R", 2) == 0))
		name = symbol;
	return (struct fp_name){name && !is_placeholder(name, path) ? name : NULL,
							tables_string(tables, function[FUNCTION_FILE]),
							line[LINE_NUMBER] <= INT32_MAX ? (uint32_t)line[LINE_NUMBER] : 0};
}

static fp_location add_location(struct tables *tables, struct fp_cursor message)
{
	uint64_t location[LOCATION_LINE], mapping[MAPPING_FIELDS];
	FP_AUTO_ARRAY(struct fp_name) names = {0};
	read_numbers(message, location, FP_COUNT(location));
	read_numbers(message_of(tables, PROFILE_MAPPING, location[LOCATION_MAPPING]), mapping, FP_COUNT(mapping));
	const char *path = tables_string(tables, mapping[MAPPING_FILE]),
			   *build_id = tables_string(tables, mapping[MAPPING_BUILD_ID]);
	for (struct field field; read_field(&message, &field);) {
		struct fp_name name = field.number == LOCATION_LINE ? name_of(tables, field.bytes, path) : (struct fp_name){0};
		if (name.function || name.line)
			FP_PUSH(&names, name);
	}
	struct fp_location_info info = {sizeof(info),
									add_named_module(tables->sink, path, fp_bytes_of(build_id ? build_id : "")),
									.names = names.items, .name_count = names.count};
	// A mapping of the whole address space says nothing of where its file lies.
	uint64_t address = location[LOCATION_ADDRESS], start = mapping[MAPPING_START], limit = mapping[MAPPING_LIMIT];
	if (info.module && kind_of_module(path) == FP_MODULE_FILE && address >= start && address < limit &&
		limit != UINT64_MAX) {
		info.kind = FP_AT_FILE_OFFSET;
		info.address = address - start + mapping[MAPPING_OFFSET];
	}
	return fp_add_location(tables->sink, &info);
}

fp_location tables_location(struct tables *tables, uint64_t id)
{
	uint32_t *location = fp_map_at(&tables->locations, id, 0);
	if (!*location)
		*location = add_location(tables, message_of(tables, PROFILE_LOCATION, id));
	return *location;
}

void tables_deinit(struct tables *tables)
{
	FP_ARRAY_FREE(&tables->strings);
	FP_ARRAY_FREE(&tables->messages);
	FP_ARRAY_FREE(&tables->sample_types);
	fp_map_deinit(&tables->message_numbers);
	fp_map_deinit(&tables->locations);
	fp_strings_deinit(&tables->texts);
}
