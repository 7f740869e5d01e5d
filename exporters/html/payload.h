// What the page is told: JSON, and beside it columns of packed integers. page/types.js describes both.
#pragma once

#include "common/json_writer.h"

#include <fieldprof/array.h>

// A packed column holds LEB128 numbers. Similar values are adjacent, so they compress well.
struct packed {
	FP_ARRAY(uint8_t) bytes;
	size_t count;
};

// It must not be moved.
struct payload {
	struct json json;
	char *text;
	size_t text_size;
	FP_ARRAY(uint8_t) numbers;
};

void packed_add(struct packed *column, uint64_t value);
// Adds a number in zigzag encoding, which keeps small magnitudes short.
void packed_add_signed(struct packed *column, int64_t value);

// Opens the outermost object.
struct fp_error *payload_open(struct payload *payload);
// Closes the outermost object, and completes `text`.
struct fp_error *payload_close(struct payload *payload);
void payload_deinit(struct payload *payload);
// Writes [offset, count] to the JSON, and frees the column.
void payload_take_column(struct payload *payload, const char *key, struct packed *column);
