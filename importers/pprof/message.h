// Protocol Buffers' wire format, as far as profile.proto uses it.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

struct field {
	uint64_t number;
	bool has_bytes;
	uint64_t value;
	struct fp_cursor bytes;
};

typedef FP_ARRAY(uint64_t) number_list;

// Returns false at the end of the message. If that is for damage, the cursor's `overrun` is set.
bool read_field(struct fp_cursor *message, struct field *field);
// Sets `values[N]` to the number in field N, for each N below `count`, and to 0 where there is none. Returns false if
// the message is damaged.
bool read_numbers(struct fp_cursor message, uint64_t *values, size_t count);
// Appends a repeated field's numbers, whether they are packed or not.
void append_numbers(struct field field, number_list *numbers);
