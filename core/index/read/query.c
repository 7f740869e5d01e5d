// Checks that a statement is one query, and copies its rows.
#include "index/read/query.h"

#include "index/db/schema.h"

#include <time.h>

#define STEPS_BETWEEN_CLOCKS 1000
// A query with a time limit may be anyone's, so no value of it may fill the memory.
#define LONGEST_LIMITED_VALUE (1 << 20)

#define LIST_OF_VIEWS \
	"SELECT view.name AS view, group_concat(info.name, ' ') AS columns " \
	"FROM (SELECT name, type FROM sqlite_schema UNION SELECT name, type FROM sqlite_temp_schema) AS view, " \
	"pragma_table_info(view.name) AS info WHERE view.type = 'view' GROUP BY 1"

static struct query_value value_at(sqlite3_stmt *row, int column, struct fp_strings *strings)
{
	switch (sqlite3_column_type(row, column)) {
	case SQLITE_INTEGER:
		return (struct query_value){QUERY_INTEGER, .integer = row_int(row, column)};
	case SQLITE_FLOAT:
		return (struct query_value){QUERY_REAL, .real = sqlite3_column_double(row, column)};
	case SQLITE_BLOB: {
		FP_AUTO_FREE char *hex = hex_of(row_bytes(row, column));
		return (struct query_value){QUERY_TEXT, .text = fp_intern(strings, hex ? hex : "")};
	}
	case SQLITE_TEXT:
		return (struct query_value){QUERY_TEXT, .text = fp_intern(strings, row_text(row, column))};
	default:
		return (struct query_value){QUERY_NULL};
	}
}

struct call_context {
	const struct query_functions *functions;
	struct fp_strings selected_events, names;
	struct fp_map matches; // by a typed name and a function, as ids of `names`: 1 for no and 2 for yes
};

static const char *text_argument(sqlite3_value **arguments, int index)
{
	return (const char *)sqlite3_value_text(arguments[index]);
}

static void call_short_name(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	(void)count;
	const struct call_context *context = sqlite3_user_data(call);
	if (text_argument(arguments, 0))
		sqlite3_result_text(call, context->functions->short_name(text_argument(arguments, 0)), -1, free);
}

static void call_name_matches(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	(void)count;
	struct call_context *context = sqlite3_user_data(call);
	const char *typed = text_argument(arguments, 0), *function = text_argument(arguments, 1);
	uint32_t *known =
		fp_map_at(&context->matches, fp_strings_id(&context->names, typed), fp_strings_id(&context->names, function));
	if (!*known)
		*known = typed && function && context->functions->name_matches(typed, function) ? 2 : 1;
	sqlite3_result_int(call, *known == 2);
}

static void call_selected(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	(void)count;
	const struct call_context *context = sqlite3_user_data(call);
	const char *event = text_argument(arguments, 0);
	sqlite3_result_int(call, event && fp_strings_find(&context->selected_events, event));
}

static void call_context_destroy(void *pointer)
{
	struct call_context *context = pointer;
	fp_strings_deinit(&context->selected_events);
	fp_strings_deinit(&context->names);
	fp_map_deinit(&context->matches);
	free(context);
}

// The database owns the context. DIRECTONLY keeps the functions from the views of an untrusted index.
static void add_functions(const struct profile *profile, const struct query_functions *functions)
{
	const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY;
	sqlite3 *handle = profile->db->handle;
	struct call_context *context = FP_NEW(struct call_context);
	context->functions = functions;
	for (size_t id = 1; id < profile->events.count; id++)
		if (functions->is_selected[id])
			fp_strings_id(&context->selected_events, profile->events.items[id].name);
	sqlite3_create_function(handle, "short_name", 1, flags, context, call_short_name, NULL, NULL);
	sqlite3_create_function(handle, "name_matches", 2, flags, context, call_name_matches, NULL, NULL);
	sqlite3_create_function_v2(handle, "selected", 1, flags, context, call_selected, NULL, NULL, call_context_destroy);
}

static void finalize(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

static double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int is_past(void *deadline)
{
	return seconds_now() > *(double *)deadline;
}

static struct fp_error *read_rows(sqlite3_stmt *statement, struct query_limits limits, struct fp_strings *strings,
								  struct query_result *result)
{
	sqlite3 *handle = sqlite3_db_handle(statement);
	double deadline = seconds_now() + limits.seconds;
	int status;
	if (limits.seconds > 0) {
		sqlite3_progress_handler(handle, STEPS_BETWEEN_CLOCKS, is_past, &deadline);
		sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, LONGEST_LIMITED_VALUE);
	}
	for (size_t rows = 0; (status = sqlite3_step(statement)) == SQLITE_ROW; rows++) {
		result->has_more_rows = limits.rows && rows == limits.rows;
		if (result->has_more_rows)
			break;
		for (size_t column = 0; column < result->columns.count; column++)
			FP_PUSH(&result->values, value_at(statement, (int)column, strings));
	}
	sqlite3_progress_handler(handle, 0, NULL, NULL);
	if (status == SQLITE_INTERRUPT)
		return fp_error_new("the query was stopped after %g s", limits.seconds);
	return status == SQLITE_DONE || status == SQLITE_ROW ? NULL : fp_error_new("%s", sqlite3_errmsg(handle));
}

struct fp_error *query_run(const struct profile *profile, const char *sql, const struct query_functions *functions,
						   struct query_limits limits, struct fp_strings *strings, struct query_result *result)
{
	sqlite3 *handle = profile->db->handle;
	FP_AUTO(finalize) sqlite3_stmt *statement = NULL, *second = NULL;
	const char *rest;
	add_functions(profile, functions);
	schema_add_missing(profile->db, VIEWS_TEMPORARY);
	// Joins come back to the same pages, and a mapped page is checked again at each visit. The cache is in KiB.
	db_execute(profile->db, "PRAGMA mmap_size = 0; PRAGMA cache_size = -100000");
	if (sqlite3_prepare_v2(handle, sql ? sql : LIST_OF_VIEWS, -1, &statement, &rest) != SQLITE_OK)
		return fp_error_new("%s; `fieldprof sql INPUT` lists the views and their columns", sqlite3_errmsg(handle));
	if (!statement || sqlite3_prepare_v2(handle, rest, -1, &second, NULL) != SQLITE_OK || second)
		return fp_error_new("give exactly one SQL statement");
	if (!sqlite3_stmt_readonly(statement) || !sqlite3_column_count(statement))
		return fp_error_new("sql only reads: the statement must be a query");
	for (int column = 0; column < sqlite3_column_count(statement); column++)
		FP_PUSH(&result->columns, fp_intern(strings, sqlite3_column_name(statement, column)));
	return read_rows(statement, limits, strings, result);
}

void query_result_deinit(struct query_result *result)
{
	FP_ARRAY_FREE(&result->columns);
	FP_ARRAY_FREE(&result->values);
}
