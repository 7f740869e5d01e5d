// Each stack starts from its caller's attribution, and its frames refine that from the outermost in.
//
// The outermost well-known function names the activity, because that is what the own code asked for: the `brk` below
// `malloc` is allocation. Only page faults, interrupts, waits for I/O and lock contention override it.
#include "analysis/frames/attribution.h"

struct meaning {
	const char *name;
	enum activity activity;
};

struct attributor {
	const struct profile *profile;
	struct fp_map numbers; // by function, and by whether it is the kernel's
	FP_ARRAY(struct meaning) meanings;
};

static struct meaning meaning_of(struct attributor *attributor, const char *function, bool is_kernel)
{
	uint32_t *number = fp_map_at(&attributor->numbers, (uintptr_t)function, is_kernel);
	if (*number && attributor->meanings.items)
		return attributor->meanings.items[*number - 1];
	const struct known_function *known = is_kernel ? NULL : activity_of_library_function(function);
	*number = (uint32_t)attributor->meanings.count + 1;
	return *FP_PUSH(&attributor->meanings,
					is_kernel ? (struct meaning){system_call_name(function), activity_of_kernel_function(function)}
					: known   ? (struct meaning){known->name, known->activity}
							  : (struct meaning){0});
}

static bool overrides(enum activity inner, const struct attribution *outer)
{
	if (outer->activity == ACTIVITY_INTERRUPT || inner == ACTIVITY_NONE)
		return false;
	if (inner == ACTIVITY_PAGE_FAULT || inner == ACTIVITY_INTERRUPT || inner == ACTIVITY_DISK_WAIT)
		return true;
	if (outer->activity == ACTIVITY_LOCKING)
		return inner == ACTIVITY_CONTENDING || inner == ACTIVITY_SYSTEM_CALL;
	return outer->activity == ACTIVITY_NONE &&
		   (!outer->is_settled || inner == ACTIVITY_SYSTEM_CALL || inner == ACTIVITY_CONTENDING);
}

static void enter_foreign_frame(struct attributor *attributor, struct attribution *attribution,
								const struct location *location, const char *function, enum code_kind code)
{
	if (!attribution->is_below_site)
		attribution->callee = code == CODE_KERNEL ? NULL : function;
	attribution->is_below_site = true;
	if (!function || code == CODE_LIBRARY || code == CODE_UNKNOWN)
		return;
	struct meaning meaning = meaning_of(attributor, function, code == CODE_KERNEL);
	if (overrides(meaning.activity, attribution)) {
		// A lock goes to the kernel only if another thread holds it, or waits for it.
		bool is_contended = attribution->activity == ACTIVITY_LOCKING && meaning.activity <= ACTIVITY_SYSTEM_CALL;
		attribution->activity = (uint8_t)(is_contended ? ACTIVITY_CONTENDING : meaning.activity);
		if (!is_contended && meaning.activity != ACTIVITY_DISK_WAIT)
			attribution->callee = meaning.name;
	} else if (!attribution->activity && !attribution->is_settled && attribution->site_stack &&
			   !ends_with(function, "@plt") &&
			   is_c_library(attributor->profile->modules.items[location->module].path)) {
		attribution->is_settled = true;
		attribution->callee = function;
	}
}

struct attribution *attribute_stacks(const struct profile *profile)
{
	struct attributor attributor = {profile};
	struct attribution *all = fp_alloc(profile->stacks.count, sizeof(*all));
	for (uint32_t id = 1; id < profile->stacks.count; id++) {
		struct attribution attribution = all[profile->stacks.items[id].parent];
		const struct location *location = leaf_of(profile, id);
		for (uint32_t depth = location->frame_count; location->kind != FP_AT_CUT && depth--;) {
			enum code_kind code = code_of_frame(profile, location, depth);
			if (code == CODE_OWN || (code == CODE_LIBRARY && attribution.site_code != CODE_OWN))
				attribution = (struct attribution){id, depth, .site_code = (uint8_t)code};
			else
				enter_foreign_frame(&attributor, &attribution, location, frames_of(profile, location)[depth].function,
									code);
		}
		all[id] = attribution;
	}
	fp_map_deinit(&attributor.numbers);
	FP_ARRAY_FREE(&attributor.meanings);
	return all;
}
