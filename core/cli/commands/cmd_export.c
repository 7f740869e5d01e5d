// `fieldprof export` writes a profile for another viewer.
#include "analysis/sched/traces.h"
#include "base/console.h"
#include "cli/loaded_profile.h"

static bool writes_profiles(const struct exporter *exporter)
{
	return exporter->write_profile != NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_TRY(destination_choose(writes_profiles, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	bool shows_states = destination.exporter->holds_spans && selection_has_trace(&loaded.selection);
	if (!loaded.selection.weight && !shows_states)
		console_say("%s: no cost is selected, so the export has no stacks", input);
	FP_TRY(destination_open(&destination, &loaded.trust));
	FP_TRY(destination.exporter->write_profile(&destination.output, &loaded.selection, &loaded.trust));
	return destination_commit(&destination);
}

const struct command export_command = {
	.name = "export",
	.rank = 41,
	.summary = "write the profile for another viewer",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.examples = "  fieldprof export slow.tar.gz --symbols rootfs-dbg/ --format folded -o slow.folded\n"
				"  fieldprof export slow.tar.gz --format folded --weight samples | flamegraph.pl >slow.svg\n",
	.groups = OPTIONS_OF_REPORTS,
	.can_write = writes_profiles,
	.run = run,
};
