// Loads what the summary's sources share, and runs them.
#include "cli/loaded_summary.h"

struct fp_error *loaded_summary_open(const char *path, struct loaded_summary *loaded)
{
	const struct selection *selection = &loaded->input.selection;
	FP_AUTO_FREE char *input = shell_word(path);
	FP_TRY(loaded_profile_open(path, &settings.index, &settings.filter, &loaded->input));
	findings_collect(selection, NULL, &loaded->findings);
	crashes_collect(selection, &loaded->crashes);
	heap_list_runs(selection, &loaded->heaps);
	loaded->summary = (struct summary){selection,
									   &loaded->input.trust,
									   &loaded->findings,
									   &loaded->heaps,
									   &loaded->crashes,
									   fp_intern(&settings.strings, input),
									   settings.options_to_repeat};
	return summary_compute(&loaded->summary);
}

void loaded_summary_deinit(struct loaded_summary *loaded)
{
	summary_deinit(&loaded->summary);
	FP_ARRAY_FREE(&loaded->heaps);
	crashes_deinit(&loaded->crashes);
	findings_deinit(&loaded->findings);
	loaded_profile_deinit(&loaded->input);
}
