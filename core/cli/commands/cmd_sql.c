// `fieldprof sql` runs a read-only query on an input's index.
#include "cli/loaded_profile.h"

static const char *query =
	"SELECT view.name AS view, group_concat(info.name, ' ') AS columns "
	"FROM sqlite_schema AS view, pragma_table_info(view.name) AS info WHERE view.type = 'view' GROUP BY 1";

static struct cell cell_of_column(struct document *document, sqlite3_stmt *row, int column)
{
	switch (sqlite3_column_type(row, column)) {
	case SQLITE_INTEGER:
		return cell_number(row_int(row, column));
	case SQLITE_FLOAT:
		return cell_real(sqlite3_column_double(row, column));
	case SQLITE_BLOB: {
		const uint8_t *data = sqlite3_column_blob(row, column);
		FP_AUTO_FREE char *hex = hex_of((struct fp_bytes){data, (size_t)sqlite3_column_bytes(row, column)});
		return cell_text(fp_intern(&document->strings, hex ? hex : ""));
	}
	default:
		return cell_text(fp_intern(&document->strings, row_text(row, column)));
	}
}

static void finalize(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

static struct fp_error *run_query(struct document *document, sqlite3 *handle)
{
	FP_AUTO(finalize) sqlite3_stmt *statement = NULL, *second = NULL;
	const char *rest;
	if (sqlite3_prepare_v2(handle, query, -1, &statement, &rest) != SQLITE_OK)
		return fp_error_new("%s; `fieldprof sql INPUT` lists the views and their columns", sqlite3_errmsg(handle));
	if (!statement || sqlite3_prepare_v2(handle, rest, -1, &second, NULL) != SQLITE_OK || second)
		return fp_error_new("give exactly one SQL statement");
	if (!sqlite3_stmt_readonly(statement) || !sqlite3_column_count(statement))
		return fp_error_new("sql only reads: the statement must be a query");

	struct table *table = document_add_table(document, "rows", NULL, LAYOUT_GRID);
	int columns = sqlite3_column_count(statement), status;
	for (int column = 0; column < columns; column++)
		table_add_column(table, fp_intern(&document->strings, sqlite3_column_name(statement, column)), NULL, FOR_ALL);
	while ((status = sqlite3_step(statement)) == SQLITE_ROW)
		for (int column = 0; column < columns; column++)
			table_add(table, cell_of_column(document, statement, column));
	table->footnote = table_rows(table) ? NULL : "no rows";
	return status == SQLITE_DONE ? NULL : fp_error_new("%s", sqlite3_errmsg(handle));
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(document_deinit) struct document document = {0};
	if (invocation->arguments.count > 1)
		query = invocation->arguments.items[1];
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	FP_TRY(run_query(&document, loaded.db->handle));
	warn_of(&loaded.trust, FP_LOSS);
	return destination_write(&destination, &document);
}

const struct command sql_command = {
	.name = "sql",
	.rank = 51,
	.summary = "run a read-only SQL query on the index",
	.arguments = "INPUT [QUERY]",
	.least_arguments = 1,
	.most_arguments = 2,
	.details = "Without QUERY it lists the views and their columns. The views stay as they are in later releases.\n",
	.examples =
		"  fieldprof sql slow.tar.gz\n"
		"  fieldprof sql slow.tar.gz 'SELECT * FROM functions LIMIT 10'\n"
		"  fieldprof sql slow.tar.gz 'SELECT round(seconds) AS second, thread, count(*) FROM samples GROUP BY 1, 2'\n",
	.groups = OPTIONS_SYMBOLS | OPTIONS_OUTPUT,
	.can_write = writes_documents,
	.run = run,
};
