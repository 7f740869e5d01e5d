// Lists the caveats that limit how far a selection can be trusted, each with its fix. Every report carries them.
#pragma once

#include "analysis/selection.h"

struct caveat {
	const char *kind; // stable, for scripts
	enum fp_severity severity;
	double share;   // of the selection's weight that it touches; negative if that is not known
	uint64_t count; // or 0. People read the share or the count in front of `what`
	const char *what;
	const char *fix; // or NULL
};

struct trust {
	FP_ARRAY(struct caveat) caveats; // the gravest first
	double named_share;              // of the weight whose leaf has a name
	double truncated_share;
	bool is_incomplete; // some run cannot be taken as whole
	struct fp_strings strings;
};

void trust_assess(const struct selection *selection, struct trust *trust);
void trust_deinit(struct trust *trust);
// Returns the command or option that would give a module better names, or NULL.
const char *module_fix(const struct module *module);
