// Takes the gravest caveats first, and only one of those that have the same kind and the same fix.
#include "common/caveat_lines.h"

#include "common/wording.h"

#define MOST_LINES 3

static bool is_stated(const string_list *stated, const char *kind)
{
	for (size_t i = 0; stated && i < stated->count; i++)
		if (text_equal(stated->items[i], kind))
			return true;
	return false;
}

void caveat_lines_choose(const struct trust *trust, bool lists_all, const string_list *stated,
						 struct caveat_lines *lines)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings causes = {0};
	size_t others = 0, grave = 0;
	*lines = (struct caveat_lines){0};
	for (size_t i = 0; trust && i < trust->caveats.count; i++) {
		const struct caveat *caveat = &trust->caveats.items[i];
		if (caveat->share == 0 || caveat->is_repeat || is_stated(stated, caveat->kind))
			continue;
		FP_AUTO_FREE char *cause = fp_format("%s %s", caveat->kind, caveat->fix ? caveat->fix : caveat->what);
		bool matters = caveat_could_change_answer(caveat);
		if (!lists_all && (!matters || lines->shown.count == MOST_LINES || fp_strings_find(&causes, cause))) {
			others++;
			grave += matters;
			continue;
		}
		FP_AUTO_FREE char *sentence = caveat_sentence(caveat);
		const char *text = fp_intern_format(&lines->strings, "%s%s", sentence,
											caveat->is_on_both_sides ? ", and likewise in the other input" : "");
		fp_strings_id(&causes, cause);
		FP_PUSH(&lines->shown, (struct caveat_line){caveat->severity, text, caveat->fix});
	}
	if (others)
		lines->rest = fp_intern_format(&lines->strings, "%zu %s%scaveat%s: see `fieldprof info`", others,
									   lines->shown.count ? "more " : "", grave ? "" : "minor ", plural(others));
}

void caveat_lines_deinit(struct caveat_lines *lines)
{
	FP_ARRAY_FREE(&lines->shown);
	fp_strings_deinit(&lines->strings);
}
