// Says why stacks are truncated, and what would help on this board, with this recording and this program.
#pragma once

#include "analysis/trust_weights.h"

struct truncation_advice {
	const char *kind; // of the caveat
	const char *why;
	const char *fix;   // NULL if nothing would help
	bool names_module; // the module in which the stacks end is part of the cause
};

// `module` is the one in which most of these stacks end.
struct truncation_advice advise_on_truncation(const struct trust_weights *weights, enum fp_cut cut, size_t module);
// Does the same for the stack of a core or a snapshot, where no option of a recorder helps.
struct truncation_advice advise_on_truncated_dump(const struct trust_weights *weights, enum fp_cut cut, size_t module);
