// The caveats that people see above an answer.
#pragma once

#include "analysis/trust.h"

struct caveat_line {
	enum fp_severity severity;
	const char *text, *fix; // not yet made printable; `fix` may be NULL
};

struct caveat_lines {
	FP_ARRAY(struct caveat_line) shown;
	const char *rest; // a line that counts the others, or NULL
	struct fp_strings strings;
};

// Chooses at most three that could change the answer, or with `lists_all` every one that touches anything. Those of the
// kinds in `stated` are left out. `trust` and `stated` may be NULL.
void caveat_lines_choose(const struct trust *trust, bool lists_all, const string_list *stated,
						 struct caveat_lines *lines);
void caveat_lines_deinit(struct caveat_lines *lines);
