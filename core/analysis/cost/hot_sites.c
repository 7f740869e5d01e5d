// Groups a selection's costs by the function to which attribution.c charges them.
#include "analysis/cost/hot_sites.h"

#include "analysis/frames/merge_names.h"
#include "analysis/frames/names.h"
#include "base/format.h"

// "Mostly" is said of this share of a site's cost or more, and lighter parts are not named at all.
#define MOST 0.6
#define WORTH_NAMING 0.1
#define ACTIVITIES_NAMED 2
#define CALLEES_NAMED 3
// The callers that tell paths apart. Those further out only fragment them.
#define CALLERS_COMPARED 4

// Sums weights by key, to find the heaviest.
struct vote {
	struct fp_map numbers;
	FP_ARRAY(uint64_t) sums;
	uint64_t winner, most;
};

static void vote_add(struct vote *vote, uint64_t key, uint64_t weight)
{
	uint32_t *number = fp_map_at(&vote->numbers, key, 0);
	uint64_t *sum = *number && vote->sums.items ? &vote->sums.items[*number - 1] : FP_PUSH(&vote->sums, 0);
	*number = (uint32_t)(sum - vote->sums.items) + 1;
	*sum += weight;
	if (*sum > vote->most || vote->sums.count == 1) {
		vote->most = *sum;
		vote->winner = key;
	}
}

static void vote_deinit(struct vote *vote)
{
	fp_map_deinit(&vote->numbers);
	FP_ARRAY_FREE(&vote->sums);
}

static struct stack_frame frame_charged(const struct hot_sites *sites, uint32_t stack)
{
	const struct profile *profile = sites->selection->profile;
	const struct attribution *attribution = &sites->attributions[stack];
	const struct location *location = leaf_of(profile, attribution->site_stack ? attribution->site_stack : stack);
	return stack_frame_at(profile, location,
						  attribution->site_stack ? attribution->site_depth : location->frame_count - 1);
}

struct grouping {
	struct fp_map site_by_name, part_by_callee;
	struct fp_strings families;
	uint32_t *family_of_module;
};

static uint32_t site_number(struct hot_sites *sites, struct grouping *grouping, uint32_t stack)
{
	struct stack_frame frame = frame_charged(sites, stack);
	bool is_whole_kernel = frame.code == CODE_KERNEL && sites->selection->profile->stacks.items[stack].parent;
	uint32_t *family = &grouping->family_of_module[frame.module_id];
	if (!*family) {
		FP_AUTO_FREE char *name = module_family_name(&sites->selection->profile->modules.items[frame.module_id]);
		*family = fp_strings_id(&grouping->families, name);
	}
	const char *name = stack_frame_title(&frame);
	uint32_t *number = is_whole_kernel ? fp_map_at(&grouping->site_by_name, 0, 0)
									   : fp_map_at(&grouping->site_by_name, (uintptr_t)name, *family);
	if (!*number) {
		FP_PUSH(&sites->all, (struct hot_site){frame, is_whole_kernel});
		*number = (uint32_t)sites->all.count;
	}
	return *number;
}

static struct site_part part_of(const struct hot_sites *sites, const struct hot_site *site, uint32_t stack)
{
	const struct profile *profile = sites->selection->profile;
	const struct attribution *attribution = &sites->attributions[stack];
	struct site_part part = {attribution->activity, attribution->callee, !attribution->is_below_site};
	const struct location *leaf = leaf_of(profile, stack);
	if (site->is_whole_kernel && !part.activity)
		part.callee = physical_frame(profile, leaf)->function;
	// Code without a name is at least known by its module.
	else if (!part.is_own && !part.activity && !part.callee && profile->modules.items[leaf->module].path)
		part.callee = code_of_frame(profile, leaf, 0) == CODE_KERNEL
						  ? "the kernel"
						  : base_name(profile->modules.items[leaf->module].path);
	return part;
}

static void add_cost(struct hot_sites *sites, struct grouping *grouping, const struct cost *cost)
{
	uint32_t number = site_number(sites, grouping, cost->stack);
	struct hot_site *site = &sites->all.items[number - 1];
	struct site_part part = part_of(sites, site, cost->stack);
	uint32_t *known = fp_map_at(&grouping->part_by_callee,
								(uintptr_t)part.callee ^ (uint64_t)(part.activity * 2 + part.is_own) << 56, number);
	struct site_part *sum = *known && site->parts.items ? &site->parts.items[*known - 1] : FP_PUSH(&site->parts, part);
	*known = (uint32_t)(sum - site->parts.items) + 1;
	sum->weight += cost->weight;
	site->weight += cost->weight;
	site->samples += cost->samples;
	sites->weight += cost->weight;
	sites->samples += cost->samples;
	FP_PUSH(&site->costs, (uint32_t)(cost - sites->selection->costs.items));
}

static void move_to_costliest_line(const struct hot_sites *sites, struct hot_site *site)
{
	FP_AUTO(vote_deinit) struct vote lines = {0};
	FP_EACH (index, &site->costs) {
		const struct cost *cost = &sites->selection->costs.items[*index];
		struct stack_frame frame = frame_charged(sites, cost->stack);
		if (frame.line)
			vote_add(&lines, frame.line, cost->weight);
		if (frame.line && lines.winner == frame.line)
			site->frame = frame;
	}
}

static int compare_parts(const void *left, const void *right)
{
	const struct site_part *a = left, *b = right;
	return a->weight != b->weight ? FP_COMPARE(b->weight, a->weight) : text_compare(a->callee, b->callee);
}

static int compare_sites(const void *left, const void *right)
{
	const struct hot_site *a = left, *b = right;
	int order = FP_COMPARE(b->weight, a->weight);
	order = order ? order : text_compare(a->frame.function, b->frame.function);
	return order ? order : FP_COMPARE(a->frame.address, b->frame.address);
}

void hot_sites_find(const struct selection *selection, bool (*admits)(const struct attribution *),
					struct hot_sites *sites)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE uint32_t *family_of_module = fp_alloc(profile->modules.count, sizeof(uint32_t));
	struct grouping grouping = {.family_of_module = family_of_module};
	*sites = (struct hot_sites){selection, attribute_stacks(profile)};
	FP_EACH (cost, &selection->costs) {
		const struct attribution *attribution = &sites->attributions[cost->stack];
		if (!selection->is_summed[cost->event] || (admits && !admits(attribution)))
			continue;
		// Process 0 is the idle task. The interrupts that it serves are real work.
		if (profile->threads.items[cost->thread].pid == 0 && attribution->activity != ACTIVITY_INTERRUPT)
			sites->idle_weight += cost->weight;
		else
			add_cost(sites, &grouping, cost);
	}
	FP_EACH (site, &sites->all) {
		FP_SORT(&site->parts, compare_parts);
		move_to_costliest_line(sites, site);
	}
	FP_SORT(&sites->all, compare_sites);
	fp_map_deinit(&grouping.site_by_name);
	fp_map_deinit(&grouping.part_by_callee);
	fp_strings_deinit(&grouping.families);
}

void hot_sites_deinit(struct hot_sites *sites)
{
	FP_EACH (site, &sites->all) {
		FP_ARRAY_FREE(&site->parts);
		FP_ARRAY_FREE(&site->costs);
	}
	FP_ARRAY_FREE(&sites->all);
	free(FP_MOVE(sites->attributions));
}

// Hashes the nearest own callers of the charged frame. Recursion counts once.
static uint64_t callers_key(const struct hot_sites *sites, uint32_t stack)
{
	const struct profile *profile = sites->selection->profile;
	const struct attribution *attribution = &sites->attributions[stack];
	const char *seen[CALLERS_COMPARED + 1] = {0};
	uint64_t key = 0;
	size_t count = 0;
	uint32_t depth = attribution->site_depth;
	for (stack = attribution->site_stack; stack && count < FP_COUNT(seen);
		 stack = profile->stacks.items[stack].parent, depth = 0)
		for (const struct location *location = leaf_of(profile, stack);
			 depth < location->frame_count && count < FP_COUNT(seen); depth++) {
			const char *name = frame_title(&frames_of(profile, location)[depth]);
			bool is_new = code_is_own(code_of_frame(profile, location, depth));
			for (size_t i = 0; i < count; i++)
				is_new &= seen[i] != name;
			if (is_new)
				key = (key + (uintptr_t)(seen[count++] = name)) * 0x9e3779b97f4a7c15U;
		}
	return key;
}

struct site_evidence hot_site_evidence(const struct hot_sites *sites, const struct hot_site *site)
{
	const struct selection *selection = sites->selection;
	FP_AUTO(vote_deinit) struct vote threads = {0}, paths = {0};
	FP_AUTO_FREE uint64_t *keys = fp_alloc(site->costs.count, sizeof(uint64_t));
	for (size_t i = 0; i < site->costs.count; i++) {
		const struct cost *cost = &selection->costs.items[site->costs.items[i]];
		vote_add(&threads, (uintptr_t)selection->profile->threads.items[cost->thread].name, cost->weight);
		vote_add(&paths, keys[i] = callers_key(sites, cost->stack), cost->weight);
	}
	struct site_evidence evidence = {0, site->weight ? (double)paths.most / (double)site->weight : 1,
									 (double)threads.most >= MOST * (double)site->weight ? (const char *)threads.winner
																						 : NULL};
	int best_fit = -1;
	uint64_t best_weight = 0;
	for (size_t i = 0; i < site->costs.count; i++) {
		const struct cost *cost = &selection->costs.items[site->costs.items[i]];
		struct site_part part = part_of(sites, site, cost->stack), *heaviest = site->parts.items;
		int fit = 4 * (keys[i] == paths.winner) +
				  2 * (part.callee == heaviest->callee && part.activity == heaviest->activity) +
				  (frame_charged(sites, cost->stack).line == site->frame.line);
		if (fit > best_fit || (fit == best_fit && cost->weight > best_weight)) {
			best_fit = fit;
			best_weight = cost->weight;
			evidence.stack = cost->stack;
		}
	}
	return evidence;
}

// Lists the heaviest callees of the chosen activities.
static char *callees_of(const struct hot_site *site, const bool is_chosen[ACTIVITY_COUNT])
{
	FP_AUTO(fp_strings_deinit) struct fp_strings names = {0};
	FP_EACH (part, &site->parts) {
		bool is_worth_naming = (double)part->weight >= WORTH_NAMING / 2 * (double)site->weight;
		if (!part->callee || !is_chosen[part->activity] || names.texts.count == CALLEES_NAMED ||
			(names.texts.count && !is_worth_naming))
			continue;
		// The callee may be a module's name, which is no alias.
		bool is_plain = site->is_whole_kernel || strstr(part->callee, ".so");
		FP_AUTO_FREE char *name = plain_name(is_plain ? part->callee : without_alias_prefix(part->callee));
		fp_strings_id(&names, name);
	}
	return join_strings((const char **)names.texts.items, names.texts.count, ", ");
}

char *hot_site_activities(const struct hot_site *site)
{
	uint64_t weights[ACTIVITY_COUNT] = {0}, own = 0, named = 0;
	FP_EACH (part, &site->parts)
		*(part->is_own ? &own : &weights[part->activity]) += part->weight;
	bool is_chosen[ACTIVITY_COUNT] = {0};
	const char *words[ACTIVITIES_NAMED];
	size_t count = 0;
	while (count < ACTIVITIES_NAMED) {
		enum activity best = ACTIVITY_COUNT;
		for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
			if (!is_chosen[activity] && (best == ACTIVITY_COUNT || weights[activity] > weights[best]))
				best = activity;
		if (!weights[best] || (double)weights[best] < WORTH_NAMING * (double)site->weight)
			break;
		is_chosen[best] = true;
		named += weights[best];
		words[count++] = site->is_whole_kernel && !best ? "in other kernel code" : activity_words(best);
	}
	double share = site->weight ? (double)named / (double)site->weight : 0;
	if (share < 2 * WORTH_NAMING)
		return fp_strdup((double)own >= MOST * (double)site->weight ? "mostly in its own code"
																	: "in many different calls");
	FP_AUTO_FREE char *how_much =
		share >= MOST ? fp_strdup("mostly") : fp_format("%s of that", format_percent(share).text);
	FP_AUTO_FREE char *activities = join_strings(words, count, " and ");
	FP_AUTO_FREE char *callees = callees_of(site, is_chosen);
	if (count == 1 && is_chosen[ACTIVITY_NONE] && *callees)
		return site->is_whole_kernel ? fp_format("led by %s", callees) : fp_format("%s in %s", how_much, callees);
	if (count == 1 && is_chosen[ACTIVITY_NONE] && site->is_whole_kernel)
		return fp_strdup("in no system call, page fault or interrupt that the stacks name");
	if (count == 1 && is_chosen[ACTIVITY_SYSTEM_CALL])
		return fp_format("%s in the system call%s %s", how_much, strchr(callees, ',') ? "s" : "", callees);
	return fp_format("%s %s%s%s", how_much, activities, *callees ? ": " : "", callees);
}
