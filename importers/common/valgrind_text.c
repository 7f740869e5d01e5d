// Parses the prefix of a log's line, grouped numbers and frames.
#include "common/valgrind_text.h"

static bool is_digit(uint8_t byte)
{
	return byte >= '0' && byte <= '9';
}

// Skips "00:00:00:03.274 ", from --time-stamp=yes.
static void skip_time_stamp(struct fp_cursor *cursor)
{
	struct fp_cursor stamp = *cursor;
	uint64_t part;
	for (const char *separator = ":::. "; *separator; separator++)
		if (!fp_read_number(&stamp, 10, &part) || fp_read_u8(&stamp) != (uint8_t)*separator)
			return;
	*cursor = stamp;
}

static bool skip_colour_code(struct fp_cursor *cursor)
{
	struct fp_cursor code = *cursor;
	if (!fp_read_literal(&code, "\033["))
		return false;
	while (code.left && (is_digit(*code.at) || *code.at == ';'))
		fp_skip(&code, 1);
	if (!fp_read_literal(&code, "m"))
		return false;
	*cursor = code;
	return true;
}

struct fp_cursor without_colour(struct fp_cursor line)
{
	while (skip_colour_code(&line))
		continue;
	for (const uint8_t *last; line.left && (last = memrchr(line.at, '\033', line.left));) {
		struct fp_cursor tail = fp_cursor_over((struct fp_bytes){last, (size_t)(line.at + line.left - last)}, false);
		if (!skip_colour_code(&tail) || tail.left)
			break;
		line.left = (size_t)(last - line.at);
	}
	return line;
}

bool log_line_parse(struct fp_cursor line, struct log_line *parsed)
{
	for (; line.left >= strlen("==1=="); fp_skip(&line, 1)) {
		if ((*line.at != '=' && *line.at != '-' && *line.at != '*') || line.at[1] != *line.at || !is_digit(line.at[2]))
			continue;
		enum log_channel channel = *line.at == '=' ? LOG_USER : *line.at == '-' ? LOG_VERBOSE : LOG_CLIENT;
		const char mark[] = {(char)*line.at, (char)*line.at, 0};
		struct fp_cursor rest = line;
		uint64_t pid;
		fp_skip(&rest, 2);
		skip_time_stamp(&rest);
		if (!fp_read_number(&rest, 10, &pid) || pid > INT32_MAX || !fp_read_literal(&rest, mark) ||
			(rest.left && !fp_read_literal(&rest, " ")))
			continue;
		*parsed = (struct log_line){(int32_t)pid, channel, without_colour(rest)};
		return true;
	}
	return false;
}

bool is_valgrind_log(struct fp_file *file)
{
	struct fp_cursor text = fp_cursor_over(fp_file_text(file), false), line;
	struct log_line parsed;
	while (fp_read_line(&text, &line))
		if (log_line_parse(line, &parsed) && parsed.channel != LOG_CLIENT)
			return true;
	return false;
}

static const char *const other_banners[] = {"Massif, a ",   "Callgrind, a ", "Cachegrind, a ", "DHAT, a ",
											"Helgrind, a ", "drd, a ",       "Lackey, an ",    "Nulgrind, the "};

bool is_other_tools_banner(struct fp_bytes line)
{
	for (size_t i = 0; i < FP_COUNT(other_banners); i++)
		if (fp_bytes_start_with(line, other_banners[i]))
			return true;
	return false;
}

bool has_other_tools_banner(struct fp_bytes text)
{
	for (size_t i = 0; i < FP_COUNT(other_banners); i++)
		if (fp_bytes_contain(text, other_banners[i]))
			return true;
	return false;
}

bool read_error_summary(struct fp_cursor text, uint64_t *errors, uint64_t *contexts)
{
	return fp_read_literal(&text, "ERROR SUMMARY:") && read_grouped_number(&text, errors) &&
		   skip_past(&text, " from ") && read_grouped_number(&text, contexts);
}

bool read_grouped_number(struct fp_cursor *cursor, uint64_t *number)
{
	if (!fp_read_number(cursor, 10, number))
		return false;
	for (uint64_t group; cursor->left >= 4 && *cursor->at == ',' && is_digit(cursor->at[1]);) {
		fp_skip(cursor, 1);
		if (!fp_read_number(cursor, 10, &group) || __builtin_mul_overflow(*number, 1000, number) ||
			__builtin_add_overflow(*number, group, number))
			return false;
	}
	return true;
}

const char *intern_bytes(struct fp_strings *texts, struct fp_bytes bytes)
{
	bytes = fp_bytes_trim(bytes);
	return bytes.size && *bytes.data ? intern_text(texts, bytes) : NULL;
}

// Takes a closing "(in OBJECT)" or "(FILE:LINE)" off `text`. Paths may hold brackets, and so do C++ names.
static void take_place(struct fp_bytes *text, struct fp_strings *texts, struct raw_frame *frame)
{
	if (!text->size || text->data[text->size - 1] != ')')
		return;
	size_t open = text->size;
	for (size_t depth = 0; open--;) {
		depth += text->data[open] == ')';
		if (text->data[open] == '(' && !--depth)
			break;
	}
	if (open >= text->size || (open && text->data[open - 1] != ' '))
		return;
	struct fp_cursor place = fp_cursor_over((struct fp_bytes){text->data + open + 1, text->size - open - 2}, false);
	const uint8_t *colon = memrchr(place.at, ':', place.left);
	uint64_t line;
	if (fp_read_literal(&place, "in ") || fp_read_literal(&place, "within ")) {
		frame->object = intern_bytes(texts, fp_rest(&place));
	} else {
		struct fp_bytes file = fp_read_bytes(&place, colon ? (size_t)(colon - place.at) : 0);
		if (!fp_read_literal(&place, ":") || !fp_read_number(&place, 10, &line) || place.left)
			return;
		frame->file = intern_bytes(texts, file);
		frame->line = line <= UINT32_MAX ? (uint32_t)line : 0;
	}
	text->size = open;
}

bool raw_frame_parse(struct fp_cursor text, struct fp_strings *texts, struct raw_frame *frame)
{
	*frame = (struct raw_frame){0};
	if (!fp_read_number(&text, 16, &frame->ip) || !fp_read_literal(&text, ":"))
		return false;
	struct fp_bytes name = fp_bytes_trim(fp_rest(&text));
	take_place(&name, texts, frame);
	if (!fp_bytes_equal(fp_bytes_trim(name), "???"))
		frame->function = intern_bytes(texts, name);
	return true;
}

bool raw_frame_is_valgrinds(const struct raw_frame *frame)
{
	return (frame->object && strstr(frame->object, "vgpreload_")) ||
		   (frame->file && strstr(frame->file, "vg_replace_"));
}
