// This is not yajl or jansson, because call trees nest deeper than the first allows, and the second holds the whole
// value in memory.
#include "common/json_writer.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

// The character at the start of valid UTF-8 if a terminal might act on it, else 0: the C0 and C1 controls, and the
// block of punctuation that holds the direction overrides.
static unsigned control_at(const unsigned char *at)
{
	if (*at < 0x20 || *at == 0x7f)
		return *at;
	if (*at == 0xc2 && at[1] < 0xa0)
		return at[1];
	return *at == 0xe2 && at[1] <= 0x81 ? 0x2000U | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU) : 0;
}

// Returns how many bytes at the start are printable ASCII that needs no escape. Most texts have no others.
static size_t plain_length(const char *text)
{
	size_t length = 0;
	while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' && text[length] != '\\')
		length++;
	return length;
}

static void write_string(const struct json *json, const char *text)
{
	size_t plain = plain_length(text);
	fputc_unlocked('"', json->file);
	fwrite_unlocked(text, 1, plain, json->file);
	text += plain;
	FP_AUTO_FREE char *valid = !*text ? NULL : json->spells_controls ? text_printable(text) : text_valid(text);
	for (const unsigned char *at = (const unsigned char *)valid; at && *at; at++) {
		unsigned control = control_at(at);
		if (*at == '"' || *at == '\\')
			fputc_unlocked('\\', json->file);
		if (control)
			fprintf(json->file, "\\u%04x", control);
		else
			fputc_unlocked(*at, json->file);
		at += (control >= 0x80) + (control >= 0x800);
	}
	fputc_unlocked('"', json->file);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		fputc_unlocked(',', json->file);
	if (key) {
		write_string(json, key);
		fputc_unlocked(':', json->file);
	}
	json->needs_comma = true;
}

void json_break(struct json *json)
{
	fputs(json->needs_comma ? ",\n" : "\n", json->file);
	json->needs_comma = false;
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	fputc_unlocked(bracket, json->file);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	fputc_unlocked(bracket, json->file);
	json->needs_comma = true;
}

void json_close_all(struct json *json, const char *brackets)
{
	for (; *brackets; brackets++)
		json_close(json, *brackets);
}

void json_text(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (text)
		write_string(json, text);
	else
		fputs("null", json->file);
}

void json_signed(struct json *json, const char *key, int64_t number)
{
	begin_value(json, key);
	fprintf(json->file, "%" PRId64, number);
}

void json_unsigned(struct json *json, const char *key, uint64_t number)
{
	begin_value(json, key);
	fprintf(json->file, "%" PRIu64, number);
}

void json_thousandths(struct json *json, const char *key, int64_t thousandths)
{
	uint64_t magnitude = thousandths < 0 ? -(uint64_t)thousandths : (uint64_t)thousandths;
	begin_value(json, key);
	fprintf(json->file, magnitude % 1000 ? "%s%" PRIu64 ".%03" PRIu64 : "%s%" PRIu64, thousandths < 0 ? "-" : "",
			magnitude / 1000, magnitude % 1000);
}

void json_double(struct json *json, const char *key, double number)
{
	begin_value(json, key);
	if (isfinite(number))
		fprintf(json->file, "%.15g", number);
	else
		fputs("null", json->file);
}

void json_flag(struct json *json, const char *key, bool flag)
{
	begin_value(json, key);
	fputs(flag ? "true" : "false", json->file);
}
