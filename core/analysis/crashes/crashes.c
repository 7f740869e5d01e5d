// Loads crash records, explains each, and groups them by fingerprint.
#include "analysis/crashes/crashes.h"

#include "analysis/crashes/cause.h"
#include "analysis/crashes/headline.h"
#include "analysis/crashes/signature.h"
#include "analysis/crashes/wait_graph.h"
#include "base/format.h"

struct loader {
	const struct selection *selection;
	struct crashes *crashes;
	struct fp_strings identities;
};

static bool is_selected(const struct selection *selection, const struct crash *crash)
{
	bool has_thread = false;
	FP_EACH (thread, &crash->record.threads)
		has_thread |= selection->has_thread[thread->thread];
	return has_thread && !stack_is_dropped(selection->profile, crash->record.threads.items[crash->culprit].stack);
}

// A board that is packed twice sends the same crash twice.
static bool is_repeat(struct loader *loader, const struct crash *crash)
{
	const struct profile *profile = loader->selection->profile;
	const struct thread *thread = crash_thread(profile, crash, 0);
	const char *board = profile->runs.items[crash->record.run].board;
	size_t known = loader->identities.texts.count;
	if (!board || !crash->record.details.time || thread->pid < 0)
		return false;
	fp_intern_format(&loader->identities, "%jd %d %d %s %s", (intmax_t)crash->record.details.time, thread->pid,
					 thread->tid, crash->fingerprint, board);
	return loader->identities.texts.count == known;
}

static void crash_deinit(struct crash *crash)
{
	FP_ARRAY_FREE(&crash->record.threads);
	FP_ARRAY_FREE(&crash->awaited);
	FP_ARRAY_FREE(&crash->cycle);
}

static void take_record(void *context, struct crash_record *record)
{
	struct loader *loader = context;
	const struct profile *profile = loader->selection->profile;
	FP_AUTO(crash_deinit) struct crash crash = {*record};
	FP_AUTO_FREE stack_frames blamed = {0};
	if (!loader->selection->has_run[record->run])
		return;
	crash_find_waits(profile, &crash);
	bool is_truncated = crash_find_cause(profile, &crash, &blamed);
	if (!is_selected(loader->selection, &crash))
		return;
	crash_sign(profile, &crash, &blamed, is_truncated, &loader->crashes->strings);
	if (is_repeat(loader, &crash))
		return;
	crash_word(profile, &crash, &blamed, &loader->crashes->strings);
	FP_PUSH(&loader->crashes->all, crash);
	crash = (struct crash){0};
}

// A crash of which only the first frames are known joins the bug that starts with those, if there is just one.
static void adopt_partial_crashes(struct crashes *crashes)
{
	FP_AUTO(fp_map_deinit) struct fp_map seen = {0};
	FP_AUTO_ARRAY(const struct crash *) whole = {0};
	FP_EACH (crash, &crashes->all)
		if (!crash->is_partial && !(*fp_map_at(&seen, (uintptr_t)crash->signature, 0))++)
			FP_PUSH(&whole, (const struct crash *)crash);
	FP_EACH (crash, &crashes->all) {
		const struct crash *adopter = NULL;
		size_t count = 0;
		for (size_t i = 0; crash->is_partial && i < whole.count; i++)
			if (crash_may_be(crash, whole.items[i]) && !count++)
				adopter = whole.items[i];
		crash->fingerprint = count == 1 ? adopter->fingerprint : crash->fingerprint;
	}
}

static bool is_better_example(const struct crash *crash, const struct crash *than)
{
	int order = FP_COMPARE(than->is_partial, crash->is_partial);
	order = order ? order : FP_COMPARE(crash->site.line != 0, than->site.line != 0);
	return order ? order > 0 : crash->record.details.time > than->record.details.time;
}

static void add_member(const struct profile *profile, struct crash_group *group, const struct crash *crash)
{
	const struct run *run = &profile->runs.items[crash->record.run];
	int64_t time = crash->record.details.time;
	FP_PUSH(&group->members, crash);
	fp_strings_id(&group->boards, run->board);
	fp_strings_id(&group->releases, run->release);
	group->example = is_better_example(crash, group->example) ? crash : group->example;
	group->first_seen = time && (!group->first_seen || time < group->first_seen) ? time : group->first_seen;
	group->last_seen = FP_MAX(group->last_seen, time);
}

// A process that only waits comes after those that failed.
static int compare_groups(const void *left, const void *right)
{
	const struct crash_group *a = left, *b = right;
	int order = FP_COMPARE(a->example->cause == CAUSE_WAITING, b->example->cause == CAUSE_WAITING);
	order = order ? order : FP_COMPARE(b->members.count, a->members.count);
	return order ? order : FP_COMPARE(a->members.items[0], b->members.items[0]);
}

static void give_titles(struct crashes *crashes)
{
	FP_AUTO(fp_map_deinit) struct fp_map uses = {0};
	FP_EACH (group, &crashes->groups)
		(*fp_map_at(&uses, (uintptr_t)group->example->title, 0))++;
	FP_EACH (group, &crashes->groups) {
		const struct crash *crash = group->example;
		bool is_ambiguous = fp_map_get(&uses, (uintptr_t)crash->title, 0) > 1 && crash->callers;
		group->title = is_ambiguous ? fp_intern_format(&crashes->strings, "%s, from %s", crash->title, crash->callers)
									: crash->title;
	}
}

static void make_groups(struct crashes *crashes)
{
	FP_AUTO(fp_map_deinit) struct fp_map by_fingerprint = {0};
	FP_EACH (crash, &crashes->all) {
		uint32_t *number = fp_map_at(&by_fingerprint, (uintptr_t)crash->fingerprint, 0);
		if (!*number) {
			FP_PUSH(&crashes->groups, (struct crash_group){crash->fingerprint, crash});
			*number = (uint32_t)crashes->groups.count;
		}
		add_member(crashes->profile, &crashes->groups.items[*number - 1], crash);
	}
	FP_SORT(&crashes->groups, compare_groups);
	give_titles(crashes);
}

static void free_groups(struct crashes *crashes)
{
	FP_EACH (group, &crashes->groups) {
		FP_ARRAY_FREE(&group->members);
		fp_strings_deinit(&group->boards);
		fp_strings_deinit(&group->releases);
	}
	FP_ARRAY_FREE(&crashes->groups);
}

void crashes_collect(const struct selection *selection, struct crashes *crashes)
{
	const struct profile *profile = selection->profile;
	*crashes = (struct crashes){.profile = profile};
	for (size_t id = 1; id < profile->runs.count; id++)
		crashes->run_count +=
			selection->has_run[id] && facts_get(&profile->runs.items[id].facts, FP_FACT_SHOWS_CRASHES);
	struct loader loader = {selection, crashes};
	read_crashes(profile, &crashes->strings, take_record, &loader);
	fp_strings_deinit(&loader.identities);
	adopt_partial_crashes(crashes);
	make_groups(crashes);
}

char *crashes_count_text(const struct crashes *crashes)
{
	size_t count = crashes->all.count, snapshots = 0;
	FP_EACH (crash, &crashes->all)
		snapshots += crash->record.details.kind == FP_CRASH_SNAPSHOT;
	const char *things = !snapshots ? "crashes" : snapshots == count ? "snapshots" : "crashes and snapshots";
	if (crashes->groups.count < 2)
		return count ? fp_format("All %s %s show this", format_count(count).text, things) : fp_strdup("No crashes");
	return fp_format("%s %s show %s different %s", format_count(count).text, things,
					 format_count(crashes->groups.count).text, snapshots ? "things" : "bugs");
}

struct fp_error *crashes_keep_group(struct crashes *crashes, const char *prefix)
{
	size_t matches = 0, kept = 0;
	FP_EACH (group, &crashes->groups)
		matches += starts_with(group->fingerprint, prefix);
	if (matches != 1)
		return fp_error_new("--group %s: %s", prefix,
							matches ? "several fingerprints start so" : "no crash here has that fingerprint");
	free_groups(crashes);
	FP_EACH (crash, &crashes->all) {
		if (starts_with(crash->fingerprint, prefix))
			crashes->all.items[kept++] = *crash;
		else
			crash_deinit(crash);
	}
	crashes->all.count = kept;
	make_groups(crashes);
	return NULL;
}

void crashes_deinit(struct crashes *crashes)
{
	free_groups(crashes);
	FP_EACH (crash, &crashes->all)
		crash_deinit(crash);
	FP_ARRAY_FREE(&crashes->all);
	fp_strings_deinit(&crashes->strings);
}
