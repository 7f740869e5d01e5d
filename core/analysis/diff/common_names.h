// The names that both sides of a comparison can show. Where a module has names on one side and lacks them on the other,
// its functions would all seem new or gone, so its cost is compared as a whole.
#pragma once

#include "analysis/diff/sides.h"
#include "analysis/selection.h"

#define C_LIBRARY_ROW "[C library]"

// How many of a module's functions have names.
enum naming { NAMED_NONE, NAMED_SOME, NAMED_ALL };

// All builds and versions of one module, on both sides.
struct module_family {
	const char *name; // as its row is shown: "[libfoo.so]"
	bool is_on[SIDES];
	enum naming least[SIDES], most; // among its members
	double largest_share;           // of a side's cost that one member has no names for
	bool is_uneven;                 // its members differ in naming, so that its functions are not comparable
	bool is_c_library;
	uint32_t merged_into; // the index + 1 of the family that stands for this one, or 0
};

struct common_names {
	struct fp_strings *strings; // borrowed; equal names on both sides are equal pointers into it
	bool uses_short_names;      // parameters and template arguments are dropped
	// Only one side has perf's own names. They may lack parameters, and be any of a C library function's aliases.
	bool mixes_perf_script;
	FP_ARRAY(struct module_family) families;
	uint32_t *family_of[SIDES];   // by module: an index + 1, or 0 if it is on no chosen stack
	struct fp_map known_to_all;   // by name and family: the functions that even its least named members show
	struct fp_strings uncompared; // the functions whose cost went to their module's row
};

// Set `strings` and `uses_short_names` first, and zero the rest.
void common_names_find(struct common_names *common, const struct selection *const selections[SIDES]);
void common_names_deinit(struct common_names *common);
// The name under which a function of that module is compared. `function` is NULL where there is none.
const char *common_name(struct common_names *common, enum side side, uint32_t module, const char *function);
