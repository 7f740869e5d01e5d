// Asks each source for its conclusions, and ranks them.
#include "analysis/summary/summary.h"

#include "analysis/frames/activity_names.h"
#include "analysis/frames/names.h"
#include "analysis/summary/sources.h"

#define OWN_FRAMES_SHOWN 5

static summary_source *const sources[] = {
	conclude_on_crashes,     conclude_on_findings, conclude_on_cpu,       conclude_on_stalls, conclude_on_waits,
	conclude_on_heap_growth, conclude_on_gauges,   conclude_on_heap_peak, conclude_on_board,
};

struct fp_error *summary_compute(struct summary *summary)
{
	for (size_t i = 0; i < FP_COUNT(sources); i++)
		FP_TRY(sources[i](summary));
	FP_AUTO_ARRAY(struct conclusion) added = {summary->conclusions.items, summary->conclusions.count};
	memset(&summary->conclusions, 0, sizeof(summary->conclusions));
	for (enum conclusion_kind kind = 0; kind <= CONCLUSION_BOARD; kind++)
		FP_EACH (conclusion, &added)
			if (conclusion->kind == kind)
				FP_PUSH(&summary->conclusions, *conclusion);
	return profile_status(summary->selection->profile);
}

void summary_deinit(struct summary *summary)
{
	FP_ARRAY_FREE(&summary->overview);
	FP_ARRAY_FREE(&summary->conclusions);
	fp_strings_deinit(&summary->strings);
}

// Returns the function that the innermost own frame called, or a well-known one below that.
static const char *callee_of(const stack_frames *frames, const struct stack_frame *site)
{
	const char *first = NULL;
	for (const struct stack_frame *frame = site; frame-- > frames->items && frame->code != CODE_KERNEL;) {
		const struct known_function *known = frame->function ? activity_of_library_function(frame->function) : NULL;
		if (known)
			return known->name;
		first = first ? first : frame->function;
		if (frame->function && !ends_with(frame->function, "@plt") &&
			(is_c_library(frame->module) || frame->code == CODE_LIBRARY))
			return without_alias_prefix(frame->function);
	}
	return first;
}

char *conclusion_short_path(const struct summary *summary, const struct conclusion *conclusion)
{
	FP_AUTO_FREE stack_frames frames = {0};
	FP_AUTO(fp_strings_deinit) struct fp_strings names = {0};
	stack_expand_recorded(summary->selection->profile, conclusion->stack, &frames);
	const struct stack_frame *site = own_site(&frames);
	const char *callee = site ? callee_of(&frames, site) : NULL;
	// Each name is listed once, the innermost first, which folds recursion.
	if (callee) {
		FP_AUTO_FREE char *name = plain_name(callee);
		fp_strings_id(&names, name);
	}
	size_t most = names.texts.count + OWN_FRAMES_SHOWN;
	FP_EACH (frame, &frames) {
		bool is_shown = site ? frame >= site && frame_is_own(frame) : frame->code != CODE_UNKNOWN;
		FP_AUTO_FREE char *name = is_shown && frame->function ? plain_name(frame->function) : NULL;
		fp_strings_id(&names, name ? name : is_shown ? frame->range : NULL);
	}
	if (names.texts.count < 2)
		return NULL;
	FP_AUTO_FREE string_list path = {0};
	if (names.texts.count > most + 1) {
		FP_PUSH(&path, (const char *)*FP_LAST(&names.texts));
		FP_PUSH(&path, (const char *)"…");
	}
	for (size_t i = names.texts.count > most + 1 ? most - 1 : names.texts.count; i--;)
		FP_PUSH(&path, (const char *)names.texts.items[i]);
	return join_strings(path.items, path.count, " → ");
}
