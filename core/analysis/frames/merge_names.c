// Renames frames and modules in place, so that all later grouping sees them as equal.
#include "analysis/frames/merge_names.h"

#include "analysis/frames/names.h"

#include <ctype.h>

char *module_family_name(const struct module *module)
{
	if (module->kind == FP_MODULE_KERNEL || module->kind == FP_MODULE_JIT || !module->path)
		return fp_format("/%d", module->path ? (int)module->kind : -1);
	char *key = fp_strdup(base_name(module->path)), *end = key;
	for (const char *at = key; *at;)
		if (strchr("-_.", *at) && isdigit((unsigned char)at[1]))
			at += 1 + strspn(at + 1, "0123456789");
		else
			*end++ = *at++;
	*end = 0;
	return key;
}

static void merge_clones(struct profile *profile)
{
	FP_AUTO(fp_map_deinit) struct fp_map ids = {0};
	FP_EACH (frame, &profile->frames) {
		uint32_t *id = frame->function ? fp_map_at(&ids, (uintptr_t)frame->function, 0) : NULL;
		if (id && !*id) {
			FP_AUTO_FREE char *name = canonical_name(frame->function);
			*id = fp_strings_id(&profile->strings, name);
		}
		frame->function = id ? fp_strings_text(&profile->strings, *id) : NULL;
	}
}

static bool has_several_bundles(const struct profile *profile)
{
	uint32_t first = 0;
	FP_EACH (run, &profile->runs) {
		if (run->exists && first && run->bundle_id != first)
			return true;
		first = run->exists ? run->bundle_id : first;
	}
	return false;
}

static void merge_versions(struct profile *profile)
{
	struct family {
		const char *path; // of its latest member
		bool has_several_paths;
	};
	FP_AUTO(fp_strings_deinit) struct fp_strings names = {0};
	FP_AUTO_FREE struct family *families = fp_alloc(profile->modules.count + 1, sizeof(*families));
	FP_AUTO_FREE uint32_t *family_of = fp_alloc(profile->modules.count, sizeof(uint32_t));
	for (size_t id = 1; id < profile->modules.count; id++) {
		const struct module *module = &profile->modules.items[id];
		FP_AUTO_FREE char *name = module->kind == FP_MODULE_FILE && module->path ? module_family_name(module) : NULL;
		struct family *family = &families[family_of[id] = fp_strings_id(&names, name)];
		family->has_several_paths |= name && family->path && family->path != module->path;
		family->path = module->path;
	}
	for (size_t id = 1; id < profile->modules.count; id++)
		if (families[family_of[id]].has_several_paths)
			profile->modules.items[id].shared_name =
				fp_intern(&profile->strings, fp_strings_text(&names, family_of[id]));
}

void profile_merge_names(struct profile *profile)
{
	merge_clones(profile);
	if (has_several_bundles(profile))
		merge_versions(profile);
}
