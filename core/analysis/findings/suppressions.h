// Valgrind's suppression files, applied on the host, where the names are known.
#pragma once

#include "analysis/findings/findings.h"

struct suppression {
	const char *name, *tools, *type;
	const char *detail;   // the line after the type that some types have, or NULL
	string_list patterns; // "fun:GLOB", "obj:GLOB", "src:GLOB[:LINE]" or "..."
	size_t uses;
};

typedef FP_ARRAY(uint32_t) suppression_numbers;

// A zeroed one is empty.
struct suppressions {
	FP_ARRAY(struct suppression) all;
	// Each suppression is filed under a function that every stack it matches must have. The first list has the rest.
	FP_ARRAY(suppression_numbers) filed;
	struct fp_strings filing_names; // their ids are indexes of `filed`
	struct fp_strings strings;
};

// Adds the suppressions of a file. Fails with the line number if the file is malformed.
struct fp_error *suppressions_read(struct suppressions *suppressions, const char *path);
void suppressions_deinit(struct suppressions *suppressions);
// Serves as a finding_filter whose context is a struct suppressions. Counts a use of the first suppression that
// matches. None may be added after the first call.
bool suppressions_match(void *context, const struct profile *profile, const struct finding *finding);
// Adds a suppression that matches the finding, and returns it. Returns NULL if the finding has no stack or its kind
// cannot be suppressed.
const struct suppression *suppressions_add_for(struct suppressions *suppressions, const struct profile *profile,
											   const struct finding *finding);
