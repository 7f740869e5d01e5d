// `fieldprof crashes` explains crashes and hangs, grouped by bug.
#include "analysis/crashes/as_findings.h"
#include "cli/gdb_folder.h"
#include "common/finding_text.h"
#include "common/views/crash_tables.h"
#include "common/views/view_crashes.h"
#include "common/views/views.h"

static struct crashes_view view = {.limit = 10};
static const char *group, *gdb_folder;

// A crash cannot be suppressed.
static bool can_write(const struct exporter *exporter)
{
	return exporter->write_document || (exporter->write_findings && strcmp(exporter->name, "suppressions") != 0);
}

static struct fp_error *write_as_findings(struct destination *destination, const struct trust *trust,
										  const struct crashes *crashes)
{
	FP_AUTO(findings_deinit) struct findings findings;
	crashes_as_findings(crashes, &findings);
	FP_TRY(destination_open(destination, trust));
	destination->exporter->write_findings(
		&destination->output, &(struct findings_report){&findings, trust, view.sources, &settings.sources, "crashes"});
	return destination_commit(destination);
}

// The group's best example may be a kernel's line about the same bug.
static struct fp_error *lay_out_for_gdb(const char *input, const struct loaded_profile *loaded,
										const struct crashes *crashes)
{
	if (crashes->groups.count != 1)
		return fp_error_new(
			crashes->groups.count
				? "--gdb opens one core: choose its bug with --group FINGERPRINT, or itself with --run N"
				: "--gdb: there is no crash here");
	const struct crash *chosen = crashes->groups.items->example;
	FP_EACH (crash, &crashes->all)
		if (!facts_get(&loaded->profile.runs.items[chosen->record.run].facts, FP_FACT_FILES_OF_CORE))
			chosen = crash;
	return gdb_folder_write(gdb_folder, input, loaded, chosen);
}

static struct fp_error *write_report(struct destination *destination, const struct loaded_profile *loaded,
									 const struct crashes *crashes)
{
	FP_AUTO(sources_destroy) struct sources *sources = sources_create(&settings.sources, &settings.index.symbols);
	FP_AUTO(document_deinit)
	struct document document = {.trust = &loaded->trust, .is_for_people = settings.is_for_people};
	view.sources = sources;
	view.full_names = settings.full_names;
	if (!destination->exporter->write_document)
		return write_as_findings(destination, &loaded->trust, crashes);
	view_title(&document, destination->output.input_name, &loaded->selection);
	document.subtitle = document.title;
	document.title = crashes_verdict(&document, crashes);
	if (document.is_for_people)
		view_crashes_for_people(&document, crashes, &view);
	else
		add_crash_tables(&document, crashes, view.shows_registers);
	return destination_write(destination, &document);
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(crashes_deinit) struct crashes crashes = {0};
	FP_TRY(destination_choose(can_write, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	crashes_collect(&loaded.selection, &crashes);
	FP_TRY(profile_status(&loaded.profile));
	if (!crashes.run_count) {
		warn_of(&loaded.trust, FP_INCOMPLETE);
		return fp_error_new("%s: holds no core, snapshot or kernel log; `fieldprof summary` says what it shows", input);
	}
	if (group)
		FP_TRY(crashes_keep_group(&crashes, group));
	if (gdb_folder)
		FP_TRY(lay_out_for_gdb(input, &loaded, &crashes));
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
			{"gdb", 0, OPTION_TEXT, &gdb_folder, "DIR",
			 "lay the core and its files out in a new folder, with a script for GDB"},
			{"limit", 'n', OPTION_COUNT, &view.limit, "N",
			 "show N bugs in text and Markdown (default: 10); 0 shows all"},
			{0},
		},
	.can_write = can_write,
	.run = run,
};
