// Reads an index's crashes. Ids have been checked against the profile.
#pragma once

#include "index/read/profile.h"

struct crash_record {
	uint32_t run;
	struct fp_crash details;
	FP_ARRAY(struct fp_crash_thread) threads; // at least one; the one that crashed comes first
};

// The visitor takes over the record's `threads`.
typedef void crash_visitor(void *context, struct crash_record *record);

// Visits the records in the order of import, and interns their strings in `strings`.
void read_crashes(const struct profile *profile, struct fp_strings *strings, crash_visitor *visit, void *context);
