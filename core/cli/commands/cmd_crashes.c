// `fieldprof crashes` explains crashes and hangs, grouped by bug.
#include "cli/loaded_profile.h"
#include "common/views/view_crashes.h"
#include "common/views/views.h"

static struct crashes_view view = {.limit = 10};
static const char *group;

static struct fp_error *write_report(struct destination *destination, const struct loaded_profile *loaded,
									 const struct crashes *crashes)
{
	FP_AUTO(sources_destroy) struct sources *sources = sources_create(&settings.sources, &settings.index.symbols);
	FP_AUTO(document_deinit)
	struct document document = {.trust = &loaded->trust, .is_for_people = settings.is_for_people};
	view.sources = sources;
	view.full_names = settings.full_names;
	view_title(&document, destination->output.input_name, &loaded->selection);
	document.subtitle = document.title;
	document.title = crashes_verdict(&document, crashes);
	view_crashes(&document, crashes, &view);
	return destination_write(destination, &document);
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(crashes_deinit) struct crashes crashes = {0};
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	crashes_collect(&loaded.selection, &crashes);
	FP_TRY(profile_status(&loaded.profile));
	if (!crashes.run_count) {
		warn_of(&loaded.trust, FP_INCOMPLETE);
		return fp_error_new("%s: holds no core, snapshot or kernel log; `fieldprof summary` says what it shows", input);
	}
	if (group)
		FP_TRY(crashes_keep_group(&crashes, group));
	return write_report(&destination, &loaded, &crashes);
}

const struct command crashes_command = {
	.name = "crashes",
	.rank = 29,
	.summary = "explain crashes and hangs at their source lines, grouped by bug",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details = "INPUT holds cores, snapshots of a hanging process, or the kernel's log.\n"
			   "A bug's fingerprint survives a rebuild, other inlining and another architecture.\n",
	.examples = "  fieldprof crashes core --sysroot rootfs/ --symbols rootfs-dbg/\n"
				"  fieldprof crashes fleet.db --group 3fa1 --stacks\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"group", 0, OPTION_TEXT, &group, "FINGERPRINT", "show one bug; the first digits are enough"},
			{"stacks", 0, OPTION_FLAG, &view.shows_whole_stacks, NULL, "show every frame of every thread"},
			{"registers", 0, OPTION_FLAG, &view.shows_registers, NULL, "show the registers below each stack"},
			{"limit", 'n', OPTION_COUNT, &view.limit, "N",
			 "show N bugs in text and Markdown (default: 10); 0 shows all"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
