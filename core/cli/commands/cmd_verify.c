// `fieldprof verify` checks a bundle against its checksums.
#include "bundle/container.h"
#include "cli/command.h"
#include "cli/output.h"

static void list_damage(struct document *document, const struct container *container)
{
	struct table *table = document_add_table(document, "faults", NULL, LAYOUT_GRID);
	table_add_column(table, "member", NULL, FOR_ALL);
	table_add_column(table, "fault", NULL, FOR_ALL);
	FP_EACH (damage, &container->damaged) {
		table_add(table, cell_text(damage->member));
		table_add(table, cell_text(damage->what));
	}
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *path = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(container_close) struct container *container = NULL;
	FP_AUTO(document_deinit) struct document document = {0};
	FP_TRY(destination_choose(writes_documents, path, &destination));
	FP_TRY(container_open(path, CONTAINER_CHECK, &container));
	FP_TRY(container_finish(container));
	if (!container->is_bundle && !container->damaged.count) {
		FP_TRY(fp_error_wrap(container_explain(container), "%s", path));
		return fp_error_new("%s: not a bundle from fieldprof-collect, so it has no checksums", path);
	}

	size_t sound = 0, listed = container->checksums.digests.count;
	FP_EACH (file, &container->files)
		sound += (*file)->state == FILE_SOUND;
	bool is_whole = !container->damaged.count;
	document.title = document_text(&document, "%s is %s: %zu of %zu members match their checksums", path,
								   is_whole ? "whole" : "NOT whole", sound, listed);
	document_add_field(&document, "whole", cell_flag(is_whole));
	document_add_field(&document, "members", cell_count(listed));
	document_add_field(&document, "sound", cell_count(sound));
	list_damage(&document, container);
	invocation->status = is_whole ? EXIT_DONE : EXIT_CHECK_FAILED;
	return destination_write(&destination, &document);
}

const struct command verify_command = {
	.name = "verify",
	.rank = 11,
	.summary = "check a bundle against its checksums",
	.arguments = "BUNDLE",
	.least_arguments = 1,
	.most_arguments = 1,
	.details = "Names each member that is damaged, cut short, missing or not listed. Exit status 1 if there is any.\n",
	.examples = "  fieldprof verify slow.tar.gz\n",
	.groups = OPTIONS_OUTPUT,
	.can_write = writes_documents,
	.run = run,
};
