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
	// In a comparison, a caveat may hold for both sides. People then see only the graver one, with a remark.
	bool is_on_both_sides, is_repeat;
	bool is_minor; // no conclusion rests on what it concerns, whatever its share
};

struct trust {
	FP_ARRAY(struct caveat) caveats; // the gravest first
	double named_share;              // of the weight whose leaf has a name
	double truncated_share;
	bool is_incomplete; // some run cannot be taken as whole
	struct fp_strings strings;
	struct fp_map caveat_by_words; // (id of `what`, id of `kind`) -> index + 1
};

void trust_assess(const struct selection *selection, struct trust *trust);
// Returns this trust's caveat of the same kind and words as another's, or NULL. The list must be as
// trust_assess left it.
struct caveat *trust_find_alike(const struct trust *trust, const struct caveat *caveat);
// Returns whether the caveat could change what a report concludes.
bool caveat_could_change_answer(const struct caveat *caveat);
void trust_deinit(struct trust *trust);
// Returns the command or option that would give a module better names, or NULL.
const char *module_fix(const struct module *module);
