// `fieldprof sql` runs a read-only query on an input's index.
#include "analysis/frames/names.h"
#include "cli/loaded_profile.h"
#include "index/read/query.h"

static struct query_limits limits;

static struct cell cell_of_value(const struct query_value *value)
{
	switch (value->type) {
	case QUERY_INTEGER:
		return cell_number(value->integer);
	case QUERY_REAL:
		return cell_real(value->real);
	case QUERY_TEXT:
		return cell_text(value->text);
	default:
		return cell_null;
	}
}

static struct fp_error *run_query(struct document *document, const struct selection *selection, const char *sql)
{
	FP_AUTO(query_result_deinit) struct query_result result = {0};
	const struct query_functions functions = {short_name, name_matches, selection->has_event};
	FP_TRY(query_run(selection->profile, sql, &functions, limits, &document->strings, &result));
	struct table *table = document_add_table(document, "rows", NULL, LAYOUT_GRID);
	FP_EACH (column, &result.columns)
		table_add_column(table, *column, NULL, FOR_ALL);
	FP_EACH (value, &result.values)
		table_add(table, cell_of_value(value));
	table->footnote = result.has_more_rows ? "… and more rows" : table_rows(table) ? NULL : "no rows";
	if (result.has_more_rows)
		document_add_field(document, "more_rows", cell_text("there are more rows; raise the limit, or use OFFSET"));
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(document_deinit) struct document document = {0};
	const char *sql = invocation->arguments.count > 1 ? invocation->arguments.items[1] : NULL;
	settings.index.needs_sample_rows = true;
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	FP_TRY(run_query(&document, &loaded.selection, sql));
	// For people, a query's rows stand alone.
	if (destination.exporter->holds_trust && !settings.is_for_people)
		document.trust = &loaded.trust;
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
	.details =
		"Without QUERY it lists the views and their columns. The views stay as they are in later releases.\n"
		"selected(event) is true for the event that reports show. short_name(function) is the name that they print,\n"
		"and name_matches('NAME', function) tests a name as --function does.\n",
	.examples = "  fieldprof sql slow.tar.gz\n"
				"  fieldprof sql slow.tar.gz 'SELECT * FROM functions WHERE selected(event) LIMIT 10'\n"
				"  fieldprof sql slow.tar.gz 'SELECT event, thread, count(*) FROM samples GROUP BY event, thread'\n",
	.groups = OPTIONS_SYMBOLS | OPTIONS_OUTPUT,
	.options =
		(const struct option_spec[]){
			{"event", 'e', OPTION_TEXT, &settings.filter.event, "NAME", "the event for which selected(event) is true"},
			{"limit", 'n', OPTION_COUNT, &limits.rows, "N", "stop after N rows"},
			{"timeout", 0, OPTION_REAL, &limits.seconds, "SECONDS", "stop a query that takes longer"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
