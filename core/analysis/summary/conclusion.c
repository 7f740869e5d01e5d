// Builds the texts that all kinds of conclusion share: places, commands, and the spread over a fleet.
#include "analysis/summary/conclusion.h"

#include "analysis/frames/names.h"
#include "base/format.h"

// More boards or releases than this are counted, not named.
#define MOST_NAMED 3

const char *summary_keep(struct summary *summary, char *text)
{
	FP_AUTO_FREE char *owned = text;
	return fp_intern(&summary->strings, owned);
}

const char *suggested_command_of(struct summary *summary, const char *command, const char *const *words)
{
	const char *line = summary_text(summary, "fieldprof %s %s", command, summary->input);
	for (; *words; words++)
		line = summary_text(summary, "%s %s", line, summary_keep(summary, shell_word(*words)));
	return summary_text(summary, "%s%s", line, summary->options);
}

const char *summary_function(struct summary *summary, const struct stack_frame *frame)
{
	return frame->function ? summary_keep(summary, plain_name(frame->function)) : frame->range;
}

const char *summary_place(struct summary *summary, const struct stack_frame *frame)
{
	return summary_keep(summary, frame_description(frame));
}

struct conclusion *summary_add(struct summary *summary, enum conclusion_kind kind, const char *headline)
{
	return FP_PUSH(&summary->conclusions,
				   (struct conclusion){kind, fp_intern(&summary->strings, headline), .share = -1});
}

static const char *list_of(struct summary *summary, const struct fp_strings *names)
{
	const char *list = summary_keep(
		summary, join_strings((const char **)names->texts.items, FP_MIN(names->texts.count, MOST_NAMED), ", "));
	return names->texts.count > MOST_NAMED
			   ? summary_text(summary, "%s and %zu more", list, names->texts.count - MOST_NAMED)
			   : list;
}

// Returns "3 of 20 boards (a, b, c)".
static const char *count_of(struct summary *summary, const struct fp_strings *some, const struct fp_strings *all,
							const char *things)
{
	size_t count = some->texts.count;
	if (count == all->texts.count)
		return summary_text(summary, "all %s %s", format_count(count).text, things);
	const char *text =
		summary_text(summary, "%s of %s %s", format_count(count).text, format_count(all->texts.count).text, things);
	return count && count <= MOST_NAMED ? summary_text(summary, "%s (%s)", text, list_of(summary, some)) : text;
}

static const char *outliers_of(struct summary *summary, struct fleet *fleet)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings names = {0};
	fleet_find_outliers(fleet);
	FP_EACH (recording, &fleet->recordings) {
		FP_AUTO_FREE char *name = recording->is_outlier ? recording_name(fleet, recording) : NULL;
		if (name)
			fp_intern_format(&names, "%s at %.2g times the median", name,
							 recording->amount / recording->exposure / fleet->median);
	}
	return names.texts.count ? list_of(summary, &names) : NULL;
}

void conclusion_spread(struct summary *summary, struct conclusion *conclusion, struct fleet *fleet, double least)
{
	enum { ALL, AFFECTED };
	struct fp_strings boards[2] = {0}, releases[2] = {0};
	size_t recordings[2] = {0};
	FP_EACH (recording, &fleet->recordings) {
		const struct run *run = &fleet->profile->runs.items[recording->run];
		recording->is_left_out = recording->exposure <= 0 || recording->amount <= least * recording->exposure;
		for (int set = ALL; set <= (recording->is_left_out ? ALL : AFFECTED); set++) {
			fp_strings_id(&boards[set], run->board);
			fp_strings_id(&releases[set], run->release);
			recordings[set]++;
		}
	}
	conclusion->board_count = boards[AFFECTED].texts.count;
	conclusion->release_count = releases[AFFECTED].texts.count;
	if (recordings[ALL] > 1) {
		conclusion->spread =
			boards[ALL].texts.count > 1
				? summary_text(summary, "on %s", count_of(summary, &boards[AFFECTED], &boards[ALL], "boards"))
				: summary_text(summary, "in %s of %s recordings", format_count(recordings[AFFECTED]).text,
							   format_count(recordings[ALL]).text);
		if (releases[ALL].texts.count > 1)
			conclusion->spread = summary_text(summary, "%s, in %s", conclusion->spread,
											  count_of(summary, &releases[AFFECTED], &releases[ALL], "releases"));
		conclusion->outliers = outliers_of(summary, fleet);
	}
	for (int set = ALL; set <= AFFECTED; set++) {
		fp_strings_deinit(&boards[set]);
		fp_strings_deinit(&releases[set]);
	}
}

const char *conclusion_kind_name(enum conclusion_kind kind)
{
	static const char *const names[] = {
		[CONCLUSION_CRASH] = "crash",   [CONCLUSION_DEADLOCK] = "deadlock", [CONCLUSION_ERROR] = "error",
		[CONCLUSION_GROWTH] = "growth", [CONCLUSION_LEAK] = "leak",         [CONCLUSION_STALL] = "stall",
		[CONCLUSION_CPU] = "cpu",       [CONCLUSION_HEAP] = "heap",         [CONCLUSION_BOARD] = "board"};
	return names[kind];
}
