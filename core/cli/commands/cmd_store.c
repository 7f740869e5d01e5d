// `fieldprof store` adds to, lists and exports the build-ID store.
#include "base/console.h"
#include "base/io/files.h"
#include "base/machine.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "symbols/store/store.h"
#include "symbols/store/store_add.h"
#include "symbols/store/store_export.h"

static struct fp_error *add(const char *store, struct invocation *invocation)
{
	struct symbol_options *user_files = &settings.index.symbols;
	struct store_tally tally = {0};
	for (size_t i = 1; i < invocation->arguments.count; i++)
		FP_PUSH(&user_files->symbols, invocation->arguments.items[i]);
	settings_settle_paths(user_files);
	FP_TRY(store_add(store, user_files, &settings.sources, &tally));
	console_say("%s: %zu files added, %zu already there, %zu skipped for lack of a build ID; %zu sources added", store,
				tally.added, tally.already_there, tally.without_id, tally.sources);
	if (tally.damaged)
		return fp_error_new("%zu files or archives could not be read whole", tally.damaged);
	return tally.added || tally.already_there
			   ? NULL
			   : fp_error_new("no binary or debug file that the store can keep was found");
}

static void list_file(struct document *document, struct table *table, const char *path)
{
	struct stat status = {0};
	stat(path, &status);
	struct candidate *file = candidate_create(path, path, &(struct blob){.path = path}, 0, ORIGIN_STORE);
	unsigned content = file->facts.content;
	const char *name = file->facts.soname ? file->facts.soname : file->facts.debuglink;
	table_add(table, cell_text(fp_intern(&document->strings, file->facts.build_id)));
	table_add(table, cell_text(fp_arch_name(file->facts.arch)));
	table_add(table, cell_text(file->damage                  ? "damaged"
							   : content & ELF_IS_SUPPLEMENT ? "dwz"
							   : !(content & ELF_HAS_CODE)   ? "debug"
							   : content & ELF_HAS_DWARF     ? "binary+debug"
															 : "binary"));
	table_add(table, cell_amount(status.st_size, FP_UNIT_BYTES));
	table_add(table, cell_text(fp_intern(&document->strings, name)));
	table_add(table, cell_text(fp_intern(&document->strings, path)));
	candidate_destroy(file);
}

static struct fp_error *list(const char *store)
{
	static const struct column columns[] = {{"build_id", "build ID", FOR_ALL}, {"arch", NULL, FOR_ALL},
											{"kind", NULL, FOR_ALL},           {"size", NULL, FOR_ALL},
											{"name", NULL, FOR_ALL},           {"file", NULL, FOR_SCRIPTS}};
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(document_deinit) struct document document = {.title = store};
	FP_AUTO(path_list_deinit) path_list folders = {0};
	FP_AUTO(path_list_deinit) path_list files = {0};
	FP_AUTO_FREE char *by_id = fp_format("%s/.build-id", store);
	FP_TRY(destination_choose(writes_documents, store, &destination));
	list_folder(by_id, &folders);
	FP_PUSH(&folders, fp_format("%s/by-crc", store));
	FP_EACH (folder, &folders)
		list_folder(*folder, &files);
	document_add_field(&document, "store", cell_text(store));
	struct table *table = document_add_table(&document, "files", NULL, LAYOUT_GRID);
	for (size_t i = 0; i < FP_COUNT(columns); i++)
		table_add_column(table, columns[i].key, columns[i].heading, columns[i].audience);
	FP_EACH (file, &files)
		list_file(&document, table, *file);
	table->footnote = files.count ? NULL : "The store is empty; `fieldprof store add PATH` fills it.";
	return destination_write(&destination, &document);
}

static struct fp_error *export(const char *store, const char *list_path)
{
	FP_AUTO(export_outcome_deinit) struct export_outcome outcome = {0};
	FP_AUTO_FREE char *wanted = NULL;
	size_t size;
	if (!settings.output || strcmp(settings.output, "-") == 0)
		return fp_error_new("store export needs -o FILE, the archive to write");
	FP_TRY(read_file(strcmp(list_path, "-") == 0 ? "/dev/stdin" : list_path, &wanted, &size));
	FP_TRY(store_export(store, (struct fp_bytes){(const uint8_t *)wanted, size}, settings.output, &outcome));
	FP_EACH (line, &outcome.missing)
		console_say("not in the store: %s", *line);
	if (!outcome.found)
		return fp_error_new("%s has nothing that %s asks for", store, list_path);
	console_say("%s: %zu of %zu builds, in %zu files", settings.output, outcome.found,
				outcome.found + outcome.missing.count, outcome.files);
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *action = invocation->arguments.items[0];
	size_t count = invocation->arguments.count - 1;
	FP_AUTO_FREE char *store = store_folder();
	if (!store)
		return fp_error_new("there is no home folder for the store; set FIELDPROF_STORE");
	if (strcmp(action, "add") == 0 && count)
		return add(store, invocation);
	if (strcmp(action, "list") == 0 && !count)
		return list(store);
	if (strcmp(action, "export") == 0 && count == 1)
		return export(store, invocation->arguments.items[1]);
	return fp_error_new(
		"usage: fieldprof store add PATH... | list | export LIST -o FILE; see `fieldprof store --help`");
}

const struct command store_command = {
	.name = "store",
	.rank = 55,
	.summary = "keep a release's binaries, debug files and sources for every later command",
	.arguments = "add PATH... | list | export LIST -o FILE",
	.least_arguments = 1,
	.most_arguments = ANY_NUMBER,
	.details =
		"A PATH is anything that --symbols takes. The store is $FIELDPROF_STORE, else $XDG_DATA_HOME/fieldprof.\n"
		"A LIST is what `fieldprof symbols --missing` writes; the archive serves as --symbols or for `store add`.\n",
	.examples = "  fieldprof store add rootfs.tar.zst rootfs-dbg.tar.zst\n"
				"  fieldprof store add build/planner --source ~/src/planner\n"
				"  fieldprof store export wanted.txt -o symbols.tar.zst\n",
	.groups = OPTIONS_OUTPUT,
	.options =
		(const struct option_spec[]){
			{"source", 0, OPTION_LIST, &settings.sources.folders, "DIR",
			 "add: also keep the sources found in this folder"},
			{"source-map", 0, OPTION_LIST, &settings.sources.maps, "OLD=NEW",
			 "add: sources that were compiled under OLD are now under NEW"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
