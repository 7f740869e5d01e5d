// The tables of a profile to which its samples refer: strings, mappings, functions and locations.
#pragma once

#include "pprof/message.h"

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

enum profile_field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DROP_FRAMES,
	PROFILE_KEEP_FRAMES,
	PROFILE_TIME,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_SAMPLE_TYPE,
	PROFILE_DOC_URL,
	PROFILE_FIELDS,
};

// Set `sink`, and zero the rest. It borrows the profile's bytes.
struct tables {
	struct fp_sink *sink;
	FP_ARRAY(const char *) strings;
	FP_ARRAY(struct fp_cursor) messages, sample_types;
	struct fp_map message_numbers; // by id and field
	struct fp_map locations;
	struct fp_strings texts;
	const char *program; // the first mapping's file, or NULL
	uint64_t numbers[PROFILE_FIELDS];
	uint64_t broken_references;
};

// Returns false if the profile is damaged or cut short. What came before that is kept.
bool tables_read(struct tables *tables, struct fp_cursor profile);
// Returns NULL for the empty string, and for one that is not there.
const char *tables_string(struct tables *tables, uint64_t index);
fp_location tables_location(struct tables *tables, uint64_t id);
void tables_deinit(struct tables *tables);
