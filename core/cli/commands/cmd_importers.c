// `fieldprof importers` lists the built-in and loaded importers.
#include "cli/command.h"
#include "cli/output.h"
#include "index/plugins/importers.h"

static struct fp_error *run(struct invocation *invocation)
{
	(void)invocation;
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(document_deinit) struct document document = {0};
	FP_TRY(destination_choose(writes_documents, "", &destination));
	struct table *table = document_add_table(&document, "importers", NULL, LAYOUT_GRID);
	table_add_column(table, "name", NULL, FOR_ALL);
	table_add_column(table, "file", "from", FOR_ALL);
	table_add_column(table, "summary", "reads", FOR_ALL);
	for (size_t i = 0; i < importer_count(); i++) {
		table_add(table, cell_text(importer_at(i)->name));
		table_add(table, importer_file(i) ? cell_text(importer_file(i)) : (struct cell){.remark = "built in"});
		table_add(table, cell_text(importer_at(i)->summary));
	}
	return destination_write(&destination, &document);
}

const struct command importers_command = {
	.name = "importers",
	.rank = 70,
	.summary = "list the importers, built in and loaded",
	.arguments = "",
	.details =
		"Plugins come from --plugin, from the folders in FIELDPROF_PLUGIN_PATH, and from PREFIX/lib/fieldprof/plugins.\n",
	.examples = "  fieldprof importers\n"
				"  fieldprof importers --plugin ./folded.so\n",
	.groups = OPTIONS_OUTPUT,
	.can_write = writes_documents,
	.run = run,
};
