#include "columns.h"

#include <ctype.h>
#include <stdio.h>

#define EVENT_PREFIX "hardwareeventcount:"

// Titles are compared in lower case and without blanks: the GUI writes "CPU Time: Self" for "CPU Time:Self".
struct key {
	char text[128];
};

static struct key key_of(struct fp_bytes title)
{
	struct key key = {0};
	for (size_t i = 0, length = 0; i < title.size && length < sizeof(key.text) - 1; i++)
		if (title.data[i] != ' ')
			key.text[length++] = (char)tolower(title.data[i]);
	return key;
}

static bool cut_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	bool has_it = length > suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
	if (has_it)
		text[length - suffix_length] = 0;
	return has_it;
}

// Only what adds up over functions: no rates and no percentages.
static bool measure_of(struct fp_bytes title, struct measure *measure)
{
	static const struct {
		const char *key, *name;
		enum fp_unit unit;
	} known[] = {
		{"cputime", "cpu-time", FP_UNIT_NANOSECONDS},
		{"cputime:spintime", "spin-time", FP_UNIT_NANOSECONDS},
		{"cputime:overheadtime", "overhead-time", FP_UNIT_NANOSECONDS},
		{"waittime", "wait-time", FP_UNIT_NANOSECONDS},
		{"clockticks", "cycles", FP_UNIT_COUNT},
		{"instructionsretired", "instructions", FP_UNIT_COUNT},
		{"loads", "loads", FP_UNIT_COUNT},
		{"stores", "stores", FP_UNIT_COUNT},
		{"llcmisscount", "llc-misses", FP_UNIT_COUNT},
	};
	struct key key = key_of(title);
	measure->is_total = !cut_suffix(key.text, ":self") && cut_suffix(key.text, ":total");
	measure->unit = FP_UNIT_COUNT;
	const char *name =
		strncmp(key.text, EVENT_PREFIX, strlen(EVENT_PREFIX)) == 0 ? key.text + strlen(EVENT_PREFIX) : "";
	for (size_t i = 0; i < FP_COUNT(known); i++)
		if (strcmp(key.text, known[i].key) == 0) {
			name = known[i].name;
			measure->unit = known[i].unit;
		}
	snprintf(measure->name, sizeof(measure->name), "%.95s", name);
	return *name;
}

bool is_measure_title(struct fp_bytes title)
{
	struct measure measure;
	// Shorter ones are too common in other tables.
	return title.size > strlen("Stores") && isalpha(*title.data) && measure_of(title, &measure);
}

// Of two columns for one event, the one with self cost is used.
static void add_measure(struct columns *columns, struct measure measure)
{
	FP_EACH (known, &columns->measures)
		if (strcmp(known->name, measure.name) == 0) {
			size_t total_column = known->is_total == measure.is_total
									  ? known->total_column
									  : (known->is_total ? known->column : measure.column) + 1;
			*known = known->is_total && !measure.is_total ? measure : *known;
			known->total_column = total_column;
			return;
		}
	struct measure *added = FP_PUSH(&columns->measures, measure);
	if (strcmp(measure.name, "cpu-time") == 0) {
		*added = columns->measures.items[0];
		columns->measures.items[0] = measure;
	}
}

static void take_function_column(struct columns *columns, const char *key, size_t column)
{
	static const struct {
		const char *key;
		enum shape shape;
		size_t first_caller_depth;
	} known[] = {
		{"function", FLAT},
		{"sourcefunction", FLAT},
		{"functionstack", CALLEES},
		{"sourcefunctionstack", CALLEES},
		{"function/callstack", CALLERS, 1},
		{"sourcefunction/callstack", CALLERS, 1},
		{"sourcefunction/function/callstack", CALLERS, 2},
	};
	for (size_t i = 0; i < FP_COUNT(known); i++) {
		if (strcmp(key, known[i].key) != 0)
			continue;
		if (columns->of_role[FUNCTION]) {
			columns->lists_stacks |= columns->shape == FLAT && known[i].shape == CALLEES;
			return;
		}
		columns->of_role[FUNCTION] = column + 1;
		columns->shape = known[i].shape;
		columns->first_caller_depth = known[i].first_caller_depth;
	}
}

void columns_find(const struct row *header, struct columns *columns)
{
	static const char *const keys[ROLE_COUNT] = {[FULL_FUNCTION] = "function(full)",
												 [MODULE] = "module",
												 [SOURCE_FILE] = "sourcefile",
												 [SOURCE_LINE] = "sourceline",
												 [PID] = "pid",
												 [TID] = "tid",
												 [PROCESS] = "process",
												 [THREAD] = "thread"};
	*columns = (struct columns){0};
	for (size_t column = 0; column < header->cells.count; column++) {
		struct key key = key_of(header->cells.items[column].text);
		struct measure measure = {.column = column};
		if (measure_of(header->cells.items[column].text, &measure))
			add_measure(columns, measure);
		take_function_column(columns, key.text, column);
		for (enum role role = FULL_FUNCTION; role < ROLE_COUNT; role++)
			if (!columns->of_role[role] && strcmp(key.text, keys[role]) == 0)
				columns->of_role[role] = column + 1;
	}
	if (!columns->of_role[FUNCTION])
		columns->of_role[FUNCTION] = columns->of_role[FULL_FUNCTION];
	FP_EACH (measure, &columns->measures)
		measure->is_total = columns->shape == CALLERS || (columns->shape == CALLEES && measure->is_total);
}

void columns_deinit(struct columns *columns)
{
	FP_ARRAY_FREE(&columns->measures);
}
