// Streams JSON of any depth. Texts are made valid UTF-8 on the way.
// Its names must differ from those of Jansson, which the program links too.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Zero the struct except for `file` and `spells_controls`. In each call, `key` is the member's name inside an object,
// and NULL elsewhere.
struct json {
	FILE *file;
	bool spells_controls; // for texts that people will see: as in text_printable
	bool needs_comma;
};

// `bracket` is one of {[ to open, and of }] to close.
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
// Closes several, such as "]}".
void json_close_all(struct json *json, const char *brackets);
// NULL writes null.
void json_text(struct json *json, const char *key, const char *text);
void json_signed(struct json *json, const char *key, int64_t number);
void json_unsigned(struct json *json, const char *key, uint64_t number);
// Writes the number divided by 1,000, exactly, and several times as fast as json_double would.
void json_thousandths(struct json *json, const char *key, int64_t thousandths);
void json_double(struct json *json, const char *key, double number);
void json_flag(struct json *json, const char *key, bool flag);
// Starts the next value on a line of its own.
void json_break(struct json *json);
