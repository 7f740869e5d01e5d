// Groups the modules of both sides into families by their names without versions, and judges how well each member is
// named from the cost that passes through it.
#include "analysis/diff/common_names.h"

#include "analysis/frames/merge_names.h"
#include "analysis/frames/names.h"
#include "analysis/frames/own_code.h"

// Less unnamed cost than this, in a module or in a whole side, hides nothing that matters.
#define NEGLIGIBLE_SHARE 0.01

// Cost without a name is compared by module, whatever its version.
static const char *name_of_unnamed(struct fp_strings *names, const char *module)
{
	const char *name = module ? base_name(module) : "unknown", *version = strstr(name, ".so.");
	if (*name == '[')
		return fp_intern(names, name);
	return fp_intern_format(names, "[%.*s]", version ? (int)(version + strlen(".so") - name) : (int)strlen(name), name);
}

static const char *name_of_function(const struct common_names *common, const char *function)
{
	FP_AUTO_FREE char *canonical = canonical_name(function);
	FP_AUTO_FREE char *shortened = common->mixes_perf_script  ? plain_name(canonical)
								   : common->uses_short_names ? short_name(canonical)
															  : NULL;
	return fp_intern(common->strings, shortened ? shortened : canonical);
}

// Returns, for each location, the weight of the chosen stacks that pass through it.
static double *weigh_locations(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE double *of_stack = fp_alloc(profile->stacks.count, sizeof(double));
	double *weights = fp_alloc(profile->locations.count, sizeof(double));
	FP_EACH (cost, &selection->costs)
		of_stack[cost->stack] += (double)cost->weight;
	for (size_t id = profile->stacks.count; id-- > 1;) {
		of_stack[profile->stacks.items[id].parent] += of_stack[id];
		weights[profile->stacks.items[id].location] += of_stack[id];
	}
	return weights;
}

struct module_weight {
	double named, unnamed;
};

// The tool itself may have given names, and a map of generated code may have gaps, so the status alone does not tell.
static enum naming naming_of(const struct module *module, struct module_weight weight)
{
	if ((module->status >= SYMBOLS_SYMTAB && module->kind != FP_MODULE_JIT && weight.named > 0) ||
		weight.unnamed < NEGLIGIBLE_SHARE * weight.named)
		return NAMED_ALL;
	return weight.named > 0 ? NAMED_SOME : NAMED_NONE;
}

static void add_side(struct common_names *common, const struct selection *selection, enum side side,
					 struct fp_strings *keys)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE double *of_location = weigh_locations(selection);
	FP_AUTO_FREE struct module_weight *weights = fp_alloc(profile->modules.count, sizeof(*weights));
	for (size_t id = 1; id < profile->locations.count; id++) {
		const struct location *location = &profile->locations.items[id];
		struct module_weight *weight = &weights[location->module];
		*(physical_frame(profile, location)->function ? &weight->named : &weight->unnamed) += of_location[id];
	}
	common->family_of[side] = fp_alloc(profile->modules.count, sizeof(uint32_t));
	for (size_t id = 0; id < profile->modules.count; id++) {
		const struct module *module = &profile->modules.items[id];
		if (weights[id].named + weights[id].unnamed <= 0)
			continue;
		FP_AUTO_FREE char *key = module_family_name(module);
		uint32_t number = common->family_of[side][id] = fp_strings_id(keys, key);
		if (number > common->families.count)
			FP_PUSH(&common->families, (struct module_family){name_of_unnamed(common->strings, module->path),
															  .least = {NAMED_ALL, NAMED_ALL}});
		struct module_family *family = &common->families.items[number - 1];
		family->is_on[side] = true;
		family->is_c_library |= is_c_library(module->path);
		// No file could name code that lies in no module, so neither side is better off.
		if (!module->path || module->kind == FP_MODULE_OTHER) {
			family->is_on[other_side(side)] = true;
			continue;
		}
		enum naming naming = naming_of(module, weights[id]);
		family->least[side] = FP_MIN(family->least[side], naming);
		family->most = FP_MAX(family->most, naming);
		family->largest_share =
			FP_MAX(family->largest_share, weights[id].unnamed / (double)FP_MAX(selection->weight, 1));
	}
	for (size_t id = 1; id < profile->locations.count; id++) {
		const struct location *location = &profile->locations.items[id];
		const char *function = physical_frame(profile, location)->function;
		if (function && of_location[id] > 0 &&
			naming_of(&profile->modules.items[location->module], weights[location->module]) == NAMED_SOME)
			*fp_map_at(&common->known_to_all, (uintptr_t)name_of_function(common, function),
					   common->family_of[side][location->module]) = 1;
	}
}

static enum naming least_naming(const struct module_family *family)
{
	return FP_MIN(family->least[OLD], family->least[NEW]);
}

// An unnamed module that only one side has may be a named one of the other side under another file name. Then all such
// modules are compared as one.
static void merge_renamed(struct common_names *common, enum side side)
{
	uint32_t unnamed = 0, number = 0;
	bool has_named = false;
	FP_EACH (family, &common->families) {
		number++;
		has_named |= !family->is_on[side] && family->most == NAMED_ALL;
		if (!unnamed && !family->is_on[other_side(side)] && !family->merged_into && family->most < NAMED_ALL &&
			family->largest_share >= NEGLIGIBLE_SHARE)
			unnamed = number;
	}
	if (!unnamed || !has_named)
		return;
	FP_EACH (family, &common->families)
		if (family->is_on[side] ? !family->is_on[other_side(side)] && family->most < NAMED_ALL
								: family->most == NAMED_ALL)
			family->merged_into = unnamed;
	struct module_family *merged = &common->families.items[unnamed - 1];
	merged->name = fp_intern(common->strings, "[modules that only one side has]");
	merged->least[side] = NAMED_NONE;
	merged->is_uneven = true;
}

static bool has_perf_script(const struct selection *selection)
{
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (selection->has_run[id] && text_equal(selection->profile->runs.items[id].importer, "perf-script"))
			return true;
	return false;
}

void common_names_find(struct common_names *common, const struct selection *const selections[SIDES])
{
	FP_AUTO(fp_strings_deinit) struct fp_strings keys = {0};
	common->mixes_perf_script = has_perf_script(selections[OLD]) != has_perf_script(selections[NEW]);
	add_side(common, selections[OLD], OLD, &keys);
	add_side(common, selections[NEW], NEW, &keys);
	FP_EACH (family, &common->families)
		family->is_uneven = least_naming(family) < family->most && family->is_on[OLD] && family->is_on[NEW];
	merge_renamed(common, OLD);
	merge_renamed(common, NEW);
}

const char *common_name(struct common_names *common, enum side side, uint32_t module, const char *function)
{
	uint32_t number = common->family_of[side][module];
	const char *name = function ? name_of_function(common, function) : NULL;
	if (common->mixes_perf_script &&
		(is_c_library_alias(function) || (number && common->families.items[number - 1].is_c_library))) {
		fp_strings_id(&common->uncompared, name);
		return fp_intern(common->strings, C_LIBRARY_ROW);
	}
	if (!number)
		return name ? name : name_of_unnamed(common->strings, NULL);
	if (common->families.items[number - 1].merged_into)
		number = common->families.items[number - 1].merged_into;
	const struct module_family *family = &common->families.items[number - 1];
	if (name && (!family->is_uneven ||
				 (least_naming(family) == NAMED_SOME && fp_map_get(&common->known_to_all, (uintptr_t)name, number))))
		return name;
	fp_strings_id(&common->uncompared, name);
	return family->name;
}

void common_names_deinit(struct common_names *common)
{
	FP_ARRAY_FREE(&common->families);
	free(common->family_of[OLD]);
	free(common->family_of[NEW]);
	fp_map_deinit(&common->known_to_all);
	fp_strings_deinit(&common->uncompared);
}
