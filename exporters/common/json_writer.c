// Not yajl or jansson: call trees nest deeper than the first allows, and the second holds the whole value in memory.
#include "common/json_writer.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static void write_string(FILE *file, const char *text)
{
	FP_AUTO_FREE char *valid = text_valid(text);
	fputc_unlocked('"', file);
	for (const unsigned char *at = (const unsigned char *)valid; *at; at++) {
		if (*at == '"' || *at == '\\')
			fprintf(file, "\\%c", *at);
		else if (*at < 0x20 || *at == 0x7f)
			fprintf(file, "\\u%04x", *at);
		else
			fputc_unlocked(*at, file);
	}
	fputc_unlocked('"', file);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		fputc_unlocked(',', json->file);
	if (key) {
		write_string(json->file, key);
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
		write_string(json->file, text);
	else
		fputs("null", json->file);
}

void json_integer(struct json *json, const char *key, int64_t number)
{
	begin_value(json, key);
	fprintf(json->file, "%" PRId64, number);
}

void json_unsigned(struct json *json, const char *key, uint64_t number)
{
	begin_value(json, key);
	fprintf(json->file, "%" PRIu64, number);
}

void json_real(struct json *json, const char *key, double number)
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
