// What the core needs to know about the findings of Valgrind's tools.
#pragma once

#include <fieldprof/importer.h>

extern const struct fp_finding_kind valgrind_kinds[];

void describe_valgrind_finding(const struct fp_finding *finding, const char *tool, struct fp_strings *strings,
							   struct fp_finding_details *details);
