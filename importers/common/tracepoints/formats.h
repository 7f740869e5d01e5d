// Decodes tracepoints' payloads by the kernel's own format files. Raw pages, trace.dat and perf.data all hold those.
#pragma once

#include "common/tracepoints/tracepoint.h"

#include <fieldprof/array.h>

#define STATE_BITS 16

struct field_place {
	uint32_t offset, size;
	bool is_indirect; // a __data_loc, which says where the text lies
};

struct event_format {
	const struct tracepoint_kind *kind;
	struct field_place places[MOST_FIELDS]; // of the kind's fields
};

// A zeroed one is empty.
struct event_formats {
	FP_ARRAY(struct event_format) all;
	FP_ARRAY(uint8_t) by_id;        // index + 1
	char state_letters[STATE_BITS]; // by bit of prev_state; 0 for one that only says the thread was preempted
};

void event_formats_deinit(struct event_formats *formats);
// Takes the text of a `format` file. One that is of no use, or lacks a field, is passed over.
void event_formats_add(struct event_formats *formats, struct fp_bytes text);
// Finds a line such as "field:int prio; offset:28; size:4;", in a format file or in `header_page`.
bool find_field(struct fp_bytes text, const char *name, struct field_place *place);
// Returns NULL for an event that is not decoded.
const struct event_format *event_format_with_id(const struct event_formats *formats, uint64_t id);
// Fills in the type, context, thread and fields. Returns false if the payload is too short for them.
bool decode_payload(const struct event_formats *formats, struct fp_cursor payload, struct tracepoint *event);
