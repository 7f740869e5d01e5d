// Writes caveats into the page's payload: those of all runs, and those that concern one event or one run alone.
#include "common/wording.h"
#include "html/parts.h"

// Assessing a run takes a pass over all stacks, so the runs of a larger fleet share their event's caveats.
#define MOST_RUNS_ASSESSED 24

static void write_trust_as(struct page *page, const char *key, const struct trust *trust)
{
	struct json *json = &page->payload.json;
	json_open(json, key, '{');
	json_double(json, "namedShare", trust->named_share);
	json_double(json, "cutShare", trust->truncated_share);
	json_open(json, "caveats", '[');
	FP_EACH (caveat, &trust->caveats) {
		if (caveat->share == 0 || caveat->is_repeat)
			continue;
		FP_AUTO_FREE char *sentence = caveat_sentence(caveat);
		json_open(json, NULL, '{');
		json_text(json, "severity", severity_name(caveat->severity));
		json_flag(json, "matters", caveat_could_change_answer(caveat));
		json_text(json, "what", sentence);
		json_text(json, "fix", caveat->fix);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

void write_trust(struct page *page, const struct trust *trust)
{
	write_trust_as(page, "trust", trust);
}

static void write_trust_of_runs(struct page *page, const char *key, const struct selection *whole, bool *has_run)
{
	FP_AUTO(trust_deinit) struct trust trust = {0};
	struct selection part = *whole;
	part.has_run = has_run;
	part.weight = 0;
	memset(&part.costs, 0, sizeof(part.costs));
	FP_EACH (cost, &whole->costs)
		if (whole->is_summed[cost->event] && has_run[whole->profile->events.items[cost->event].run])
			part.weight += FP_PUSH(&part.costs, *cost)->weight;
	trust_assess(&part, &trust);
	write_trust_as(page, key, &trust);
	FP_ARRAY_FREE(&part.costs);
}

void write_trust_of_event(struct page *page, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE bool *has_event = selection_runs_with_event(selection);
	FP_AUTO_FREE bool *has_run = fp_alloc(profile->runs.count, sizeof(bool));
	FP_AUTO(fp_strings_deinit) struct fp_strings importers = {0};
	for (size_t id = 1; id < profile->runs.count; id++)
		fp_strings_id(&importers, has_event[id] ? profile->runs.items[id].importer : NULL);
	// A run of the same tool that lacks the event is a caveat in itself.
	for (size_t id = 1; id < profile->runs.count; id++)
		has_run[id] = selection->has_run[id] && fp_strings_find(&importers, profile->runs.items[id].importer);
	write_trust_of_runs(page, "trust", selection, has_run);
}

void write_trust_by_run(struct page *page, const struct selection *selection, const bool *is_wanted)
{
	size_t run_count = selection->profile->runs.count, chosen = 0;
	FP_AUTO_FREE bool *has_run = fp_alloc(run_count, sizeof(bool));
	for (size_t id = 1; id < run_count; id++)
		chosen += selection->has_run[id];
	json_open(&page->payload.json, "trustByRun", '{');
	for (size_t id = 1; chosen > 1 && chosen <= MOST_RUNS_ASSESSED && id < run_count; id++) {
		FP_AUTO_FREE char *key = fp_format("%zu", id);
		has_run[id] = true;
		if (is_wanted[id])
			write_trust_of_runs(page, key, selection, has_run);
		has_run[id] = false;
	}
	json_close(&page->payload.json, '}');
}
