// A thread's name may hold blanks, dashes and brackets, so a line is never split at those. The heading is found from
// its CPU column, and a name in the fields ends at the key that follows it.
#include "text_line.h"

#include "common/text.h"

#include <ctype.h>

#define FRACTION_DIGITS 9
#define LONGEST_SECONDS (INT64_MAX / 2000000000)

static void drop_trailing(struct fp_bytes *text, const char *bytes)
{
	while (text->size && text->data[text->size - 1] && strchr(bytes, text->data[text->size - 1]))
		text->size--;
}

static bool drop_last(struct fp_bytes *text, uint8_t byte)
{
	bool is_there = text->size && text->data[text->size - 1] == byte;
	text->size -= is_there;
	return is_there;
}

// Takes the digits off the end. Returns -1 if there are none.
static int32_t drop_number(struct fp_bytes *text)
{
	size_t end = text->size;
	while (text->size && isdigit(text->data[text->size - 1]))
		text->size--;
	struct fp_cursor digits = fp_cursor_over((struct fp_bytes){text->data + text->size, end - text->size}, false);
	uint64_t number;
	return fp_read_number(&digits, 10, &number) && number <= INT32_MAX ? (int32_t)number : -1;
}

// Reads "NAME-TID (PID) " from its end.
static bool read_thread_column(struct fp_bytes column, struct tracepoint *event, struct fp_bytes *name)
{
	event->pid = -1;
	drop_trailing(&column, " \t");
	if (drop_last(&column, ')')) {
		event->pid = drop_number(&column);
		drop_trailing(&column, " \t-");
		if (!drop_last(&column, '('))
			return false;
		drop_trailing(&column, " \t");
	}
	event->tid = drop_number(&column);
	if (event->tid < 0 || !drop_last(&column, '-'))
		return false;
	size_t extra = column.size - FP_MIN(column.size, THREAD_NAME_LENGTH);
	*name = fp_bytes_trim((struct fp_bytes){column.data + extra, column.size - extra});
	return true;
}

static bool read_time(struct fp_cursor *line, int64_t *time)
{
	struct fp_cursor rest = *line;
	uint64_t seconds, fraction;
	if (!fp_read_number(&rest, 10, &seconds) || seconds > LONGEST_SECONDS || fp_read_u8(&rest) != '.')
		return false;
	size_t before = rest.left;
	if (!fp_read_number(&rest, 10, &fraction) || before - rest.left > FRACTION_DIGITS)
		return false;
	for (size_t digits = before - rest.left; digits < FRACTION_DIGITS; digits++)
		fraction *= 10;
	if (fp_read_u8(&rest) != ':')
		return false;
	*time = (int64_t)(seconds * 1000000000 + fraction);
	*line = rest;
	return true;
}

// The column for interrupts is the third, or on older real-time kernels the fourth, and no other has these letters.
static enum tracepoint_context context_of_flags(struct fp_bytes flags)
{
	for (size_t i = 2; i < FP_MIN(flags.size, 4); i++) {
		if (flags.data[i] == 's')
			return CONTEXT_SOFT_IRQ;
		if (tolower(flags.data[i]) == 'h' || tolower(flags.data[i]) == 'z')
			return CONTEXT_HARD_IRQ;
	}
	return CONTEXT_THREAD;
}

// Reads "CPU] FLAGS SECONDS:".
static bool read_cpu_and_time(struct fp_cursor *line, struct tracepoint *event)
{
	uint64_t cpu;
	if (!fp_read_number(line, 10, &cpu) || cpu > INT16_MAX || fp_read_u8(line) != ']')
		return false;
	event->cpu = (int32_t)cpu;
	event->context = CONTEXT_NOT_KNOWN;
	if (read_time(line, &event->time))
		return true;
	event->context = context_of_flags(fp_read_token(line));
	return read_time(line, &event->time);
}

bool read_event_heading(struct fp_cursor *line, struct tracepoint *event, struct fp_bytes *thread_name)
{
	for (struct fp_cursor search = *line; fp_read_until(&search, '['), search.left;) {
		struct fp_cursor rest = search;
		if (read_cpu_and_time(&rest, event) &&
			read_thread_column((struct fp_bytes){line->at, line->left - search.left - 1}, event, thread_name)) {
			fp_skip_blanks(&rest);
			*line = rest;
			return true;
		}
	}
	return false;
}

static bool starts_with_key(struct fp_cursor text, const char *key)
{
	return fp_read_literal(&text, key) && fp_read_u8(&text) == '=';
}

// Moves past "KEY=", passing over the words before it.
static bool skip_to_value(struct fp_cursor *fields, const char *key)
{
	for (fp_skip_blanks(fields); fields->left && !starts_with_key(*fields, key); fp_skip_blanks(fields))
		fp_read_token(fields);
	fp_skip(fields, strlen(key) + 1);
	return !fields->overrun;
}

// The name ends at the last place, within its greatest length, where the next key stands.
static struct fp_bytes read_thread_name(struct fp_cursor *fields, const char *next_key)
{
	for (size_t length = FP_MIN(fields->left, THREAD_NAME_LENGTH + 1); length--;)
		if (fields->at[length] == ' ' &&
			starts_with_key((struct fp_cursor){fields->at + length + 1, fields->left - length - 1}, next_key))
			return fp_read_bytes(fields, length);
	return fp_read_token(fields);
}

static bool read_keyed_fields(struct fp_cursor fields, const struct tracepoint_kind *kind, struct tracepoint *event)
{
	for (const struct tracepoint_field *field = kind->fields; field->name; field++) {
		int64_t *number = &event->numbers[field->role];
		if (!skip_to_value(&fields, field->name))
			return false;
		if (field->role == FIELD_TEXT)
			event->texts[FIELD_TEXT] = fp_bytes_trim(fp_rest(&fields));
		else if (field->role < TEXT_ROLES)
			event->texts[field->role] = read_thread_name(&fields, field[1].name ? field[1].name : "oom_score_adj");
		else if (field->role == FIELD_STATE)
			*number = state_of_letters(fp_read_token(&fields));
		else if (kind->type == TP_NEW_TASK && field->role == FIELD_NUMBER
					 ? !fp_read_number(&fields, 16, (uint64_t *)number)
					 : !read_signed_number(&fields, number))
			return false;
	}
	return true;
}

// Reads "NAME:TID [PRIORITY]", as trace-cmd's plugin prints a thread.
static bool read_short_thread(struct fp_cursor *fields, struct fp_bytes *name, int64_t *tid, int64_t *priority)
{
	fp_skip_blanks(fields);
	for (size_t length = FP_MIN(fields->left, THREAD_NAME_LENGTH + 1); length--;) {
		struct fp_cursor rest = *fields;
		*name = fp_read_bytes(&rest, length);
		if (fp_read_literal(&rest, ":") && read_signed_number(&rest, tid) && fp_read_literal(&rest, " [") &&
			read_signed_number(&rest, priority) && fp_read_literal(&rest, "]")) {
			*fields = rest;
			return true;
		}
	}
	return false;
}

static bool read_short_fields(struct fp_cursor fields, struct tracepoint *event)
{
	int64_t *numbers = event->numbers;
	if (!read_short_thread(&fields, &event->texts[FIELD_NAME], &numbers[FIELD_TID], &numbers[FIELD_PRIORITY]))
		return false;
	if (event->type != TP_SWITCH)
		return skip_past(&fields, "CPU:") && read_signed_number(&fields, &numbers[FIELD_NUMBER]);
	numbers[FIELD_STATE] = state_of_letters(fp_read_token(&fields));
	return skip_past(&fields, "==>") && read_short_thread(&fields, &event->texts[FIELD_NEXT_NAME],
														  &numbers[FIELD_NEXT_TID], &numbers[FIELD_NEXT_PRIORITY]);
}

bool read_event_fields(struct fp_cursor line, struct tracepoint *event)
{
	bool is_stack = fp_read_literal(&line, "<stack trace");
	const struct tracepoint_kind *kind = tracepoint_kind_named(fp_read_until(&line, ':'));
	event->type = is_stack ? TP_STACK : kind ? kind->type : TP_OTHER;
	if (event->type == TP_OTHER || event->type == TP_STACK)
		return true;
	if (event->type != TP_MARKER)
		return read_keyed_fields(line, kind, event) || read_short_fields(line, event);
	fp_skip_blanks(&line);
	fp_read_literal(&line, "tracing_mark_write: ");
	event->texts[FIELD_TEXT] = fp_rest(&line);
	return true;
}
