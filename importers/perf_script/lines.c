// A thread's name may look like any of the columns after it. Each possible end of the name is therefore tried, and the
// one wins after which the most fields follow, in the widths that perf gives them.
#include "perf_script/lines.h"

#include "common/valgrind_text.h"

#include <ctype.h>

#define LONGEST_COMM 15
#define RECORD_PREFIX "PERF_RECORD_"
// With the blanks before them, perf's columns are at least this wide.
#define TID_WIDTH 5
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16
#define FEWEST_DECIMALS 6

// A word, and its width with the blanks before it.
struct column {
	struct fp_cursor text;
	size_t width;
};

static struct column read_column(struct fp_cursor *line)
{
	size_t before = line->left;
	struct fp_bytes word = fp_read_token(line);
	return (struct column){fp_cursor_over(word, false), before - line->left};
}

static bool ends_with(struct fp_bytes bytes, const char *suffix)
{
	size_t length = strlen(suffix);
	return bytes.size >= length && memcmp(bytes.data + bytes.size - length, suffix, length) == 0;
}

static bool read_id(struct fp_cursor *text, int32_t *id)
{
	uint64_t number;
	bool is_negative = fp_read_literal(text, "-");
	if (!fp_read_number(text, 10, &number) || number > INT32_MAX)
		return false;
	*id = is_negative ? -1 : (int32_t)number;
	return true;
}

static bool parse_ids(struct fp_cursor text, struct sample_line *parsed)
{
	int32_t pid = -1, tid;
	if (!read_id(&text, &tid))
		return false;
	if (fp_read_literal(&text, "/")) {
		pid = tid;
		if (!read_id(&text, &tid))
			return false;
	}
	if (text.left)
		return false;
	parsed->pid = pid;
	parsed->tid = tid;
	return true;
}

static bool parse_cpu(struct fp_cursor text, int32_t *cpu)
{
	return text.left >= strlen("[000]") && fp_read_literal(&text, "[") && read_id(&text, cpu) &&
		   fp_bytes_equal(fp_rest(&text), "]");
}

static bool parse_time(struct fp_cursor text, int64_t *time)
{
	uint64_t seconds, fraction;
	if (!fp_read_number(&text, 10, &seconds) || seconds > INT64_MAX / 1000000000 - 1 || !fp_read_literal(&text, "."))
		return false;
	size_t decimals = text.left - 1;
	if (decimals < FEWEST_DECIMALS || !fp_read_number(&text, 10, &fraction) || !fp_bytes_equal(fp_rest(&text), ":"))
		return false;
	for (; decimals < 9; decimals++)
		fraction *= 10;
	// A 32-bit perf may print garbage for the fraction.
	*time = decimals > 9 ? FP_NO_TIME : (int64_t)(seconds * 1000000000 + fraction);
	return true;
}

static bool parse_number(struct fp_cursor text, unsigned base, uint64_t *number)
{
	return !fp_bytes_start_with(fp_rest(&text), "0x") && fp_read_number(&text, base, number) && !text.left;
}

static bool is_event(struct fp_cursor text)
{
	int64_t time;
	return text.left > 1 && ends_with(fp_rest(&text), ":") && !parse_time(text, &time);
}

struct fp_cursor script_line(struct fp_cursor line)
{
	struct fp_cursor rest = line = without_colour(line);
	fp_skip_log_prefix(&rest);
	// perf's own time and event look like a log's time and sender.
	struct fp_cursor prefix = fp_cursor_over((struct fp_bytes){line.at, line.left - rest.left}, false);
	for (int64_t time; prefix.left;)
		if (parse_time(read_column(&prefix).text, &time))
			return line;
	return without_colour(rest);
}

// Finds " (/path)", " ([name])" or " (inlined)". A symbol may have parentheses too, but none that start so.
static struct fp_bytes take_object(struct fp_bytes *text)
{
	for (size_t at = 0; at + 2 < text->size; at++) {
		struct fp_bytes rest = {text->data + at + 2, text->size - at - 2};
		if (text->data[at] != ' ' || text->data[at + 1] != '(' ||
			!(rest.data[0] == '/' || rest.data[0] == '[' || fp_bytes_start_with(rest, "inlined)")))
			continue;
		size_t length = 0;
		for (int depth = 1; length < rest.size && (depth += (rest.data[length] == '(') - (rest.data[length] == ')'));)
			length++;
		text->size = at;
		return (struct fp_bytes){rest.data, length};
	}
	return (struct fp_bytes){0};
}

static struct fp_bytes without_offset(struct fp_bytes text)
{
	const uint8_t *plus = text.size ? memrchr(text.data, '+', text.size) : NULL;
	size_t length = plus ? (size_t)(plus - text.data) : text.size;
	bool has_offset = plus && fp_bytes_start_with((struct fp_bytes){plus, text.size - length}, "+0x");
	return (struct fp_bytes){text.data, has_offset ? length : text.size};
}

bool frame_line_parse(struct fp_cursor line, struct frame_line *parsed)
{
	*parsed = (struct frame_line){0};
	if (!parse_number(read_column(&line).text, 16, &parsed->address))
		return false;
	struct fp_bytes text = fp_rest(&line), object = without_offset(take_object(&text));
	parsed->is_inlined = fp_bytes_equal(object, "inlined");
	if (ends_with(object, " (deleted)"))
		object.size -= strlen(" (deleted)");
	if (!parsed->is_inlined)
		parsed->object = object;
	text = without_offset(fp_bytes_trim(text));
	if (!fp_bytes_equal(text, "[unknown]"))
		parsed->symbol = text;
	return true;
}

bool source_line_parse(struct fp_cursor line, struct fp_bytes *file, uint32_t *number, bool *is_inlined)
{
	struct fp_bytes text = fp_bytes_trim(fp_rest(&line));
	uint64_t value = 0;
	if (!fp_read_literal(&line, "  ") || !line.left || isblank(*line.at))
		return false;
	*is_inlined = ends_with(text, " (inlined)");
	text.size -= *is_inlined ? strlen(" (inlined)") : 0;
	const uint8_t *colon = text.size ? memrchr(text.data, ':', text.size) : NULL;
	*file = (struct fp_bytes){text.data, colon ? (size_t)(colon - text.data) : 0};
	bool has_number = colon && parse_number((struct fp_cursor){colon + 1, text.size - file->size - 1}, 10, &value);
	*number = has_number && value <= INT32_MAX ? (uint32_t)value : 0;
	return has_number || (ends_with(text, "]") && !fp_bytes_contain(text, " "));
}

// The address of the code comes last, after a tracepoint's payload or the address of the data.
static struct fp_bytes find_frame(struct fp_cursor rest, bool may_be_narrow)
{
	struct fp_bytes frame = {0};
	uint64_t address;
	for (bool is_first = true; rest.left; is_first = false) {
		struct fp_cursor from = rest;
		struct column column = read_column(&rest);
		bool is_padded = column.width >= ADDRESS_WIDTH &&
						 (is_first || column.width > column.text.left + 1 || fp_bytes_contain(fp_rest(&rest), " ("));
		if ((is_padded || (is_first && may_be_narrow)) && parse_number(column.text, 16, &address))
			frame = fp_rest(&from);
	}
	return frame;
}

// The fields `misc` and `tod` stand between the CPU and the time.
static void skip_to_time(struct fp_cursor *line)
{
	struct fp_cursor rest = *line;
	for (int skipped = 0; skipped < 4; skipped++) {
		struct fp_cursor before = rest, word = read_column(&rest).text;
		int64_t time;
		if (parse_time(word, &time)) {
			*line = before;
			return;
		}
		bool is_mode = word.left && word.left <= 2 && *word.at && strchr("KUHGgMES", *word.at);
		bool is_date = word.left >= strlen("10:00:01") && isdigit(*word.at) && (word.at[2] == ':' || word.at[4] == '-');
		if (!is_mode && !is_date)
			return;
	}
}

// Takes the columns up to the event. Returns a score for how well they fit.
static int parse_columns(struct fp_cursor *line, bool is_squeezed, struct sample_line *parsed)
{
	struct fp_cursor rest = *line, after;
	struct column column = read_column(&rest);
	int score = 0;
	bool is_tid_narrow = false;
	after = rest;
	// Without widths to go by, a lone number is a period if an event and an address follow, as they do for a flat
	// profile.
	bool is_period = is_squeezed ? !parsed->fields && is_event(read_column(&after).text) &&
									   parse_number(read_column(&after).text, 16, &(uint64_t){0})
								 : column.width >= PERIOD_WIDTH;
	if ((!is_period || fp_bytes_contain(fp_rest(&column.text), "/")) && parse_ids(column.text, parsed)) {
		parsed->fields |= HAS_TID;
		is_tid_narrow = column.width < TID_WIDTH;
		*line = rest;
		column = read_column(&rest);
	}
	if (parse_cpu(column.text, &parsed->cpu)) {
		parsed->fields |= HAS_CPU;
		score += 2;
		*line = rest;
	}
	skip_to_time(line);
	rest = *line;
	if (parse_time((column = read_column(&rest)).text, &parsed->time)) {
		parsed->fields |= HAS_TIME;
		score += 16;
		*line = rest;
		column = read_column(&rest);
	}
	after = rest;
	struct column next = read_column(&after);
	if ((is_event(next.text) || (column.width >= PERIOD_WIDTH && column.width < ADDRESS_WIDTH)) &&
		parse_number(column.text, 10, &parsed->period)) {
		parsed->fields |= HAS_PERIOD;
		score += is_squeezed || column.width >= PERIOD_WIDTH ? 2 : -1;
		*line = rest;
		column = next;
		rest = after;
	}
	if (is_event(column.text) && !fp_bytes_start_with(fp_rest(&column.text), RECORD_PREFIX)) {
		parsed->fields |= HAS_EVENT;
		parsed->event = (struct fp_bytes){column.text.at, column.text.left - 1};
		score += 4;
		*line = rest;
	}
	if (parsed->fields & HAS_TID)
		score += is_tid_narrow && !(is_squeezed && (parsed->fields & HAS_TIME)) ? -1 : 2;
	return score;
}

// Returns 0 if what follows the name makes no sample.
static int parse_after_comm(struct fp_bytes comm, struct fp_cursor rest, bool is_squeezed, struct sample_line *parsed)
{
	*parsed = (struct sample_line){comm.size ? HAS_COMM : 0, comm, .pid = -1, .tid = -1, .cpu = -1};
	int score = 1 + parse_columns(&rest, is_squeezed, parsed);
	struct fp_bytes text = fp_bytes_trim(fp_rest(&rest));
	if (fp_bytes_start_with(text, RECORD_PREFIX)) {
		parsed->record = text;
		return score + 4;
	}
	parsed->frame = find_frame(rest, is_squeezed && (parsed->fields & (HAS_TIME | HAS_EVENT)));
	parsed->fields |= parsed->frame.size ? HAS_FRAME : 0;
	bool may_have_payload = (parsed->fields & HAS_TIME) || fp_bytes_contain(parsed->event, ":");
	struct fp_cursor first = rest;
	bool starts_with_address = parsed->frame.size && parse_number(read_column(&first).text, 16, &(uint64_t){0});
	if (text.size && !starts_with_address && !may_have_payload)
		return 0;
	return score + (starts_with_address ? 3 : 0);
}

bool sample_line_parse(struct fp_cursor line, struct sample_line *parsed)
{
	struct fp_bytes whole = fp_bytes_trim(fp_rest(&line));
	// A mail or a web page may have made one blank of each run of them.
	bool is_squeezed = !fp_bytes_contain(fp_rest(&line), "  ");
	int best = 0;
	for (struct fp_cursor rest = line;; fp_read_token(&rest)) {
		struct fp_bytes comm = {whole.data, rest.at > whole.data ? (size_t)(rest.at - whole.data) : 0};
		struct sample_line candidate;
		if (!whole.size || comm.size > LONGEST_COMM)
			break;
		int score = parse_after_comm(comm, rest, is_squeezed, &candidate);
		if (score > 0 && score >= best) {
			best = score;
			*parsed = candidate;
		}
		if (comm.size >= whole.size)
			break;
	}
	return best;
}
