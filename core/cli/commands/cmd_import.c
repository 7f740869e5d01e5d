// `fieldprof import` creates or extends a persistent index.
#include "base/console.h"
#include "base/io/cache_files.h"
#include "cli/settings.h"
#include "index/persistent.h"

static const char *index_path;

static struct fp_error *run(struct invocation *invocation)
{
	if (!index_path)
		return fp_error_new("import needs -o INDEX, the file to create or add to");
	FP_AUTO(import_outcome_deinit) struct import_outcome outcome = {0};
	FP_TRY(persistent_import(index_path, &invocation->arguments, &settings.index, &outcome));
	cache_trim(NULL);
	FP_EACH (failure, &outcome.failures)
		console_say("%s", fp_error_message(*failure));
	if (outcome.failures.count)
		invocation->status = EXIT_UNUSABLE;
	if (!invocation->arguments.count)
		console_say("%s: looked for symbols again", index_path);
	else if (invocation->arguments.count > 1 || !outcome.failures.count)
		console_say("%s: %zu added, %zu already there, %zu unreadable", index_path, outcome.added,
					outcome.already_there, outcome.failures.count);
	return NULL;
}

const struct command import_command = {
	.name = "import",
	.rank = 50,
	.summary = "make a persistent index that stands alone, or add to one",
	.arguments = "[INPUT...] -o INDEX",
	.most_arguments = ANY_NUMBER,
	.details =
		"Every command reads an index as it reads a bundle. An input that is already there is skipped, and a bad one\n"
		"does not stop the rest. What the index already holds takes the symbols given now, also with no INPUT.\n"
		"Where they could lengthen stacks, the bundle is unwound again; if it has moved, name it as an INPUT.\n",
	.examples = "  fieldprof import slow.tar.gz --symbols rootfs-dbg/ -o slow.db\n"
				"  fieldprof import bundles/*.tar.gz -o fleet.db\n"
				"  fieldprof import --symbols late-debug-files/ -o fleet.db\n",
	.groups = OPTIONS_SYMBOLS,
	.options =
		(const struct option_spec[]){
			{"output", 'o', OPTION_TEXT, &index_path, "INDEX", "the index to create or add to"},
			{0},
		},
	.run = run,
};
