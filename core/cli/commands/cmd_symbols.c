// `fieldprof symbols` shows which file named each module, or why none did.
#include "cli/loaded_profile.h"
#include "common/views/views.h"
#include "index/read/modules.h"
#include "symbols/store/store.h"

static bool is_verbose, wants_missing;

static struct fp_error *fill(struct document *document, const struct loaded_profile *loaded)
{
	view_symbols(document, &loaded->selection, is_verbose);
	return NULL;
}

static void print_wanted(FILE *file, const struct wanted_build *build)
{
	FP_AUTO_FREE char *path = text_printable(build->path);
	if (is_build_id(build->build_id))
		fprintf(file, "%s %s\n", build->build_id, path);
	else if (build->debuglink_crc)
		fprintf(file, "crc:%08x %s\n", build->debuglink_crc, path);
	else
		fprintf(file, "# no build ID: %s\n", path);
}

static bool is_default_format(const struct exporter *exporter)
{
	return exporter->is_default;
}

static struct fp_error *list_missing(const char *input)
{
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_TRY(destination_choose(is_default_format, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	FP_TRY(destination_open(&destination, NULL));
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	FP_AUTO_FREE wanted_builds builds = {0};
	read_wanted_builds(&loaded.profile, &strings, &builds);
	FP_EACH (build, &builds)
		print_wanted(destination.output.file, build);
	FP_TRY(profile_status(&loaded.profile));
	return destination_commit(&destination);
}

static struct fp_error *run(struct invocation *invocation)
{
	return wants_missing ? list_missing(invocation->arguments.items[0]) : print_report(invocation, fill);
}

const struct command symbols_command = {
	.name = "symbols",
	.rank = 12,
	.summary = "list each module's build ID, the file that names it, or why none does",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details =
		"Status: debug (names, lines and inlines), symtab (names), dynsym (exported names only), mismatch (only\n"
		"another build was found) or missing. Verified means that the file is proven to be the build that ran.\n",
	.examples = "  fieldprof symbols slow.tar.gz\n"
				"  fieldprof symbols slow.tar.gz --symbols rootfs-dbg/ -v\n"
				"  fieldprof symbols slow.tar.gz --missing -o wanted.txt\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"verbose", 'v', OPTION_FLAG, &is_verbose, NULL,
			 "list every file that was considered, and why it was used or refused"},
			{"missing", 0, OPTION_FLAG, &wants_missing, NULL,
			 "list the build IDs whose files are lacking, for `store export`"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
