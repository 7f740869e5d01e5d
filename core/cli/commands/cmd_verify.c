// `fieldprof verify` checks a bundle, a store or an index against its checksums.
#include "bundle/container.h"
#include "cli/command.h"
#include "cli/output.h"
#include "index/db/index_file.h"
#include "symbols/store/store_check.h"

struct tally {
	const char *noun; // what the members are
	size_t members, sound, faults;
};

// Returns the table that the faults go into.
static struct table *add_result(struct invocation *invocation, struct document *document, struct tally tally)
{
	document->title =
		document_text(document, "%s is %s: %zu of %zu %s match their checksums", invocation->arguments.items[0],
					  tally.faults ? "NOT whole" : "whole", tally.sound, tally.members, tally.noun);
	document_add_field(document, "whole", cell_flag(!tally.faults));
	document_add_field(document, "members", cell_count(tally.members));
	document_add_field(document, "sound", cell_count(tally.sound));
	invocation->status = tally.faults ? EXIT_CHECK_FAILED : EXIT_DONE;
	struct table *table = document_add_table(document, "faults", NULL, LAYOUT_GRID);
	table_add_column(table, "member", NULL, FOR_ALL);
	table_add_column(table, "fault", NULL, FOR_ALL);
	return table;
}

static void add_fault(struct document *document, struct table *table, const char *member, const char *what)
{
	table_add(table, cell_text(fp_intern(&document->strings, member)));
	table_add(table, cell_text(fp_intern(&document->strings, what)));
}

static struct fp_error *verify_bundle(struct invocation *invocation, const char *path, struct document *document)
{
	FP_AUTO(container_close) struct container *container = NULL;
	FP_TRY(container_open(path, CONTAINER_CHECK, &container));
	FP_TRY(container_finish(container));
	if (!container->is_bundle && !container->damaged.count) {
		FP_TRY(fp_error_wrap(container_explain(container), "%s", path));
		return fp_error_new(
			"%s: not a bundle from fieldprof-collect, a store or an index, unless its first bytes are damaged", path);
	}
	struct tally tally = {"members", container->checksums.digests.count, 0, container->damaged.count};
	FP_EACH (file, &container->files)
		tally.sound += (*file)->state == FILE_SOUND;
	struct table *table = add_result(invocation, document, tally);
	FP_EACH (damage, &container->damaged)
		add_fault(document, table, damage->member, damage->what);
	return NULL;
}

static struct fp_error *verify_store(struct invocation *invocation, const char *path, struct document *document)
{
	FP_AUTO(store_audit_deinit) struct store_audit audit = {0};
	store_audit(path, &audit);
	if (!audit.files && !audit.faults.count)
		return fp_error_new("%s: no file of this store can be read", path);
	if (audit.unchecked && !audit.faults.count)
		return fp_error_new("%s: no damage was found, but %zu of its %zu files have no checksums yet; the next "
							"`fieldprof store add` writes them",
							path, audit.unchecked, audit.files);
	struct table *table =
		add_result(invocation, document, (struct tally){"files", audit.files, audit.sound, audit.faults.count});
	FP_EACH (fault, &audit.faults)
		add_fault(document, table, fault->file, fault->what);
	return NULL;
}

static struct fp_error *verify_index(struct invocation *invocation, const char *path, struct document *document)
{
	FP_AUTO(index_audit_deinit) struct index_audit audit = {0};
	FP_TRY(db_audit(path, &audit));
	if (!audit.has_checksums && !audit.faults.count)
		return fp_error_new("%s: no damage was found, but it has no checksums yet; `fieldprof import -o` writes them",
							path);
	struct table *table =
		add_result(invocation, document, (struct tally){"tables", audit.tables, audit.sound, audit.faults.count});
	FP_EACH (fault, &audit.faults)
		add_fault(document, table, fault->table, fault->what);
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *path = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(document_deinit) struct document document = {0};
	FP_TRY(destination_choose(writes_documents, path, &destination));
	if (is_store(path))
		FP_TRY(verify_store(invocation, path, &document));
	else if (db_is_database(path))
		FP_TRY(verify_index(invocation, path, &document));
	else
		FP_TRY(verify_bundle(invocation, path, &document));
	return destination_write(&destination, &document);
}

const struct command verify_command = {
	.name = "verify",
	.rank = 11,
	.summary = "check a bundle, a store or an index against its checksums",
	.arguments = "BUNDLE|STORE|INDEX",
	.least_arguments = 1,
	.most_arguments = 1,
	.details =
		"Names each member, file or table that is damaged, cut short, missing or not listed. Exit status 1 if there is any.\n",
	.examples = "  fieldprof verify slow.tar.gz\n"
				"  fieldprof verify ~/.local/share/fieldprof\n",
	.groups = OPTIONS_OUTPUT,
	.can_write = writes_documents,
	.run = run,
};
