// `fieldprof inputs` lists the files of a folder that other commands could read.
#include "base/io/files.h"
#include "bundle/file.h"
#include "cli/command.h"
#include "cli/output.h"
#include "index/db/index_file.h"
#include "index/plugins/importers.h"

#include <time.h>

struct input_file {
	const char *path, *kind;
	uint64_t size;
	time_t modified;
};

struct listing {
	struct document *document;
	FP_ARRAY(struct input_file) files;
};

static bool is_packed(struct fp_bytes head)
{
	enum { TAR_MAGIC_OFFSET = 257 };
	static const char *const magics[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\3757zXZ", "BZh", "PK\x03\x04"};
	for (size_t i = 0; i < FP_COUNT(magics); i++)
		if (fp_bytes_start_with(head, magics[i]))
			return true;
	struct fp_cursor cursor = fp_cursor_over(head, false);
	fp_skip(&cursor, TAR_MAGIC_OFFSET);
	return fp_bytes_start_with(fp_read_bytes(&cursor, strlen("ustar")), "ustar");
}

static void visit(void *context, const char *path, const char *relative, const struct stat *status)
{
	struct listing *listing = context;
	if (*relative == '.' || strstr(relative, "/."))
		return;
	struct fp_file *file = file_create(relative, path, (uint64_t)status->st_size, status->st_mtime);
	const struct fp_importer *importer = importer_for(file);
	const char *kind = importer                        ? importer->name
					   : db_is_database(path)          ? "index"
					   : is_packed(fp_file_head(file)) ? "bundle or archive"
													   : NULL;
	if (kind)
		FP_PUSH(&listing->files, (struct input_file){document_text(listing->document, "%s", relative), kind,
													 (uint64_t)status->st_size, status->st_mtime});
	file_destroy(file);
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct input_file *a = left, *b = right;
	return a->modified != b->modified ? FP_COMPARE(b->modified, a->modified) : strcmp(a->path, b->path);
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *folder = invocation->arguments.count ? invocation->arguments.items[0] : ".";
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(document_deinit) struct document document = {0};
	struct listing listing = {&document};
	size_t unreadable = 0;
	FP_TRY(destination_choose(writes_documents, folder, &destination));
	FP_TRY(fp_error_wrap(check_folder(folder, 0), "%s", folder));
	struct fp_error *error = walk_folder(folder, visit, &listing, &unreadable);
	FP_SORT(&listing.files, compare_newest_first);
	document_add_field(&document, "folder", cell_text(folder));
	document_add_field(&document, "unreadable_folders", cell_count(unreadable));
	struct table *table = document_add_table(&document, "inputs", NULL, LAYOUT_GRID);
	TABLE_ADD_KEYS(table, FOR_ALL, "modified", "size", "kind", "path");
	FP_EACH (file, &listing.files) {
		char date[sizeof("YYYY-MM-DDThh:mm:ssZ")] = "";
		struct tm parts;
		bool has_date = gmtime_r(&file->modified, &parts) && strftime(date, sizeof(date), "%FT%TZ", &parts);
		TABLE_ADD_CELLS(table, cell_text(has_date ? document_text(&document, "%s", date) : NULL),
						cell_amount(file->size, FP_UNIT_BYTES), cell_text(file->kind), cell_text(file->path));
	}
	table->footnote = unreadable            ? document_text(&document, "Folders that cannot be read: %zu", unreadable)
					  : listing.files.count ? NULL
											: "no inputs";
	FP_ARRAY_FREE(&listing.files);
	return error ? error : destination_write(&destination, &document);
}

const struct command inputs_command = {
	.name = "inputs",
	.rank = 13,
	.summary = "list the recordings below a folder, the newest first",
	.arguments = "[FOLDER]",
	.most_arguments = 1,
	.details =
		"Files are judged by their first bytes, so an archive is listed whatever it holds. Links and hidden files\n"
		"are passed over. A folder of one tool's files is an input too.\n",
	.examples = "  fieldprof inputs ~/recordings\n",
	.groups = OPTIONS_OUTPUT,
	.can_write = writes_documents,
	.run = run,
};
