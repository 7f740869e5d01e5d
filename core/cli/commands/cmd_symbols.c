// `fieldprof symbols` shows which file named each module, or why none did.
#include "cli/loaded_profile.h"
#include "common/views/views.h"
#include "symbols/store/store.h"

static bool is_verbose, wants_missing;

static struct fp_error *fill(struct document *document, const struct loaded_profile *loaded)
{
	view_symbols(document, &loaded->selection, is_verbose);
	return NULL;
}

static void print_wanted(FILE *file, sqlite3_stmt *row)
{
	FP_AUTO_FREE char *path = text_printable(row_text(row, 2));
	if (is_build_id(row_text(row, 0)))
		fprintf(file, "%s %s\n", row_text(row, 0), path);
	else if (row_int(row, 1))
		fprintf(file, "crc:%08x %s\n", (uint32_t)row_int(row, 1), path);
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
	FOR_EACH_ROW (row, loaded.db,
				  "SELECT DISTINCT coalesce(build_id, binary_build_id), debuglink_crc, path FROM module "
				  "WHERE reason NOTNULL AND path NOTNULL AND kind NOT IN (?, ?) ORDER BY path, 1",
				  db_int(FP_MODULE_JIT), db_int(FP_MODULE_OTHER))
		print_wanted(destination.output.file, row);
	FP_TRY(db_status(loaded.db));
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
