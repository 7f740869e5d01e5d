// Writes crash groups into the page's payload, each with the stacks of a few crashes. Registers stay out.
#include "analysis/frames/names.h"
#include "base/format.h"
#include "common/crash_text.h"
#include "common/finding_text.h"
#include "html/parts.h"

#define MOST_EXAMPLES 10

static void write_stack_frame(struct page *page, const struct profile *profile, const struct shown_stack *stack,
							  const struct shown_frame *shown)
{
	struct json *json = &page->payload.json;
	FP_AUTO_FREE char *address = shown->frame.function ? NULL : frame_function_text(&shown->frame, true);
	FP_AUTO_FREE char *called = shown == stack->frames.items && stack->called ? short_name(stack->called) : NULL;
	FP_AUTO(fp_strings_deinit) struct fp_strings remarks = {0};
	if (shown->is_guessed)
		fp_intern(&remarks, "guessed");
	if (called)
		fp_intern_format(&remarks, "in %s", called);
	if (shown->folded)
		fp_intern_format(&remarks, "%s more frames of this recursion", format_count(shown->folded).text);
	json_open(json, NULL, '{');
	json_unsigned(json, "site", stack_table_site(&page->stacks, profile, &shown->frame));
	json_text(json, "address", address);
	json_open(json, "remarks", '[');
	FP_EACH (remark, &remarks.texts)
		json_text(json, NULL, *remark);
	json_close_all(json, "]}");
}

static void write_stack(struct page *page, const struct profile *profile, const struct crash *crash, size_t thread)
{
	struct json *json = &page->payload.json;
	struct shown_stack stack = crash_shown_stack(profile, &crash->record.threads.items[thread], false);
	FP_AUTO_FREE char *title = crash_stack_title(profile, crash, thread);
	json_open(json, NULL, '{');
	json_text(json, "title", title);
	json_text(json, "ending", stack.ending);
	json_open(json, "frames", '[');
	FP_EACH (shown, &stack.frames)
		write_stack_frame(page, profile, &stack, shown);
	json_close_all(json, "]}");
	FP_ARRAY_FREE(&stack.frames);
}

static void write_stacks(struct page *page, const struct profile *profile, const struct crash *crash)
{
	struct json *json = &page->payload.json;
	FP_AUTO_FREE bool *is_blamed = fp_alloc(crash->record.threads.count, sizeof(bool));
	is_blamed[crash->culprit] = true;
	json_open(json, "blamed", '[');
	write_stack(page, profile, crash, crash->culprit);
	for (size_t i = 1; crash->cause == CAUSE_DEADLOCK && i < crash->cycle.count; i++) {
		write_stack(page, profile, crash, crash->cycle.items[i]);
		is_blamed[crash->cycle.items[i]] = true;
	}
	json_close(json, ']');
	json_open(json, "others", '[');
	for (size_t i = 0; i < crash->record.threads.count; i++)
		if (!is_blamed[i])
			write_stack(page, profile, crash, i);
	json_close(json, ']');
}

static void write_members(struct json *json, const struct crash_group *group)
{
	json_open(json, "members", '[');
	FP_EACH (member, &group->members) {
		FP_AUTO_FREE char *time = crash_time_text((*member)->record.details.time);
		json_open(json, NULL, '{');
		json_unsigned(json, "run", (*member)->record.run);
		json_text(json, "time", time);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_example(struct page *page, const struct profile *profile, const struct crash *crash)
{
	struct json *json = &page->payload.json;
	FP_AUTO_FREE char *circumstances = crash_circumstances(profile, crash);
	json_open(json, NULL, '{');
	json_unsigned(json, "run", crash->record.run);
	json_text(json, "headline", crash->headline);
	json_text(json, "circumstances", circumstances);
	json_text(json, "message", crash->record.details.message);
	write_stacks(page, profile, crash);
	json_close(json, '}');
}

// The group's own example comes first. The others are for a reader who chooses another run.
static void write_examples(struct page *page, const struct profile *profile, const struct crash_group *group,
						   size_t most)
{
	FP_AUTO(fp_map_deinit) struct fp_map runs = {0};
	json_open(&page->payload.json, "examples", '[');
	write_example(page, profile, group->example);
	*fp_map_at(&runs, group->example->record.run, 0) = 1;
	FP_EACH (member, &group->members)
		if (runs.count < most && !(*fp_map_at(&runs, (*member)->record.run, 0))++)
			write_example(page, profile, *member);
	json_close(&page->payload.json, ']');
}

static void write_crash_group(struct page *page, const struct profile *profile, const struct crash_group *group,
							  size_t most_examples)
{
	struct json *json = &page->payload.json;
	json_text(json, "fingerprint", group->fingerprint);
	json_flag(json, "isNamed", group->example->is_named);
	json_text(json, "title", group->title);
	write_members(json, group);
	write_examples(page, profile, group, most_examples);
}

void write_crashes(struct page *page, const struct crashes *crashes)
{
	struct json *json = &page->payload.json;
	if (!crashes->run_count)
		return;
	json_open(json, "crashes", '[');
	FP_EACH (group, &crashes->groups) {
		json_open(json, NULL, '{');
		write_crash_group(page, crashes->profile, group, MOST_EXAMPLES);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void write_crash_changes(struct page *page, const struct crashes_diff *diff)
{
	struct json *json = &page->payload.json;
	json_open(json, "crashes", '[');
	FP_EACH (change, &diff->changes) {
		json_open(json, NULL, '{');
		json_text(json, "fate", crash_status_name(change->status));
		json_open(json, "countBySide", '[');
		for (enum side side = OLD; side < SIDES; side++)
			json_unsigned(json, NULL, change->count[side]);
		json_close(json, ']');
		// A comparison has no list of runs to choose from.
		write_crash_group(page, diff->sides[change->count[NEW] ? NEW : OLD].profile, change->group, 1);
		json_close(json, '}');
	}
	json_close(json, ']');
}
