// Valgrind's XML as a series of records: the elements just below the root. The file as a whole is often not well
// formed, so each record is found by its tags and parsed alone, and damage costs only the record that it hits.
#pragma once

#include "common/valgrind_text.h"

#include <fieldprof/importer.h>

// The elements of one record in document order; the first is the record itself.
struct element {
	const char *name;
	uint32_t depth;     // 0 for the record
	size_t start, size; // of its text, if it has no children
};

struct record {
	FP_ARRAY(struct element) elements;
	FP_ARRAY(uint8_t) text;
};

static inline struct fp_cursor element_text(const struct record *record, const struct element *element)
{
	struct fp_bytes bytes =
		element->size ? (struct fp_bytes){record->text.items + element->start, element->size} : fp_bytes_of("");
	return fp_cursor_over(fp_bytes_trim(bytes), false);
}

struct record_visitor {
	void *context;
	bool (*wants)(struct fp_bytes name);
	void (*take)(void *context, const struct record *record);
	// At <valgrindoutput> and at its end tag.
	void (*enter)(void *context);
	void (*leave)(void *context);
};

// Adds the wanted records that are truncated or malformed to `broken`.
struct fp_error *scan_xml_records(struct fp_sink *sink, struct fp_file *file, const struct record_visitor *visitor,
								  uint64_t *broken);
