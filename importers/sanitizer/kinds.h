// The kinds of finding that the sanitizers report.
#pragma once

#include <fieldprof/importer.h>

#define KIND_DIRECT_LEAK "Leak_DefinitelyLost"
#define KIND_INDIRECT_LEAK "Leak_IndirectlyLost"

extern const struct fp_finding_kind sanitizer_kinds[];

// `heading` follows "AddressSanitizer: " or the like. Returns NULL for a kind that is not declared.
const char *kind_of_error_heading(struct fp_bytes heading);
// `message` follows "runtime error: ".
const char *kind_of_runtime_error(struct fp_bytes message);
void describe_sanitizer_finding(const struct fp_finding *finding, const char *tool, struct fp_strings *strings,
								struct fp_finding_details *details);
