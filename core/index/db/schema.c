// Splits the schema scripts into statements, and compares a database's statements with them.
#include "index/db/schema.h"

#include "base/embed.h"
#include "base/text.h"
#include "base/version.h"

#include <ctype.h>

EMBED(index_schema, "core/index/db/schema.sql");
EMBED(index_schema_1, "core/index/db/schema-1.sql");

static const char *schema_script(int format)
{
	return format == INDEX_FORMAT ? index_schema : index_schema_1;
}

struct fp_bytes schema_script_for(const struct db *db)
{
	const char *script = schema_script(db->format);
	// The views come last.
	return (struct fp_bytes){(const uint8_t *)script,
							 db->is_packed ? (size_t)(strstr(script, "\nCREATE VIEW ") - script) : strlen(script)};
}

// Returns the next statement, with one blank for each run of blanks and comments.
static char *read_statement(struct fp_cursor *script)
{
	FP_AUTO_ARRAY(char) text = {0};
	for (bool is_quoted = false, owes_blank = false; script->left;) {
		if (!is_quoted && fp_read_literal(script, "--")) {
			fp_read_until(script, '\n');
			owes_blank = true;
			continue;
		}
		uint8_t byte = fp_read_u8(script);
		if (!is_quoted && byte == ';')
			break;
		if (!is_quoted && isspace(byte)) {
			owes_blank = true;
			continue;
		}
		if (owes_blank && text.count)
			FP_PUSH(&text, ' ');
		FP_PUSH(&text, (char)byte);
		owes_blank = false;
		is_quoted ^= byte == '\'';
	}
	return fp_strndup(text.items, text.count);
}

char *schema_normalise(const char *statement)
{
	struct fp_cursor script = fp_cursor_over(fp_bytes_of(statement), false);
	return read_statement(&script);
}

static void add_statements(struct fp_bytes text, struct fp_strings *statements)
{
	for (struct fp_cursor script = fp_cursor_over(text, false); script.left;) {
		FP_AUTO_FREE char *statement = read_statement(&script);
		if (*statement)
			fp_strings_id(statements, statement);
	}
}

void schema_statements(int format, struct fp_strings *statements)
{
	add_statements(fp_bytes_of(schema_script(format)), statements);
}

bool schema_defines_name(const struct fp_strings *statements, const char *name)
{
	FP_EACH (statement, &statements->texts) {
		// Each statement starts with "CREATE", a type and the name.
		const char *defined = strchr(*statement + strlen("CREATE "), ' ') + 1;
		if (strncasecmp(defined, name, strlen(name)) == 0 && defined[strlen(name)] == ' ')
			return true;
	}
	return false;
}

// Accepts the objects that a user may add, which run no code unless a query names them. An index must have no
// expression and no condition.
static bool is_harmless(const char *statement)
{
	const char *columns = strchr(statement, '(');
	if (starts_with(statement, "CREATE INDEX "))
		return columns && !strchr(columns + 1, '(') && !strcasestr(statement, "where");
	return starts_with(statement, "CREATE VIEW ") || starts_with(statement, "CREATE TABLE ");
}

bool schema_is_valid(struct db *db)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings expected = {0}, found = {0};
	bool is_valid = true;
	add_statements(schema_script_for(db), &expected);
	FOR_EACH_ROW (row, db, "SELECT sql, name FROM sqlite_schema WHERE sql NOTNULL") {
		FP_AUTO_FREE char *statement = schema_normalise(row_text(row, 0));
		if (fp_strings_find(&expected, statement))
			fp_strings_id(&found, statement);
		else
			is_valid &= is_harmless(row_text(row, 0)) && !schema_defines_name(&expected, row_text(row, 1));
	}
	FP_EACH (statement, &expected.texts)
		is_valid &= starts_with(*statement, "CREATE VIEW ") || fp_strings_find(&found, *statement);
	return is_valid;
}

void schema_add_missing(struct db *db, enum view_lifetime lifetime)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings expected = {0}, found = {0};
	add_statements(schema_script_for(db), &expected);
	FOR_EACH_ROW (row, db, "SELECT sql FROM sqlite_schema WHERE sql NOTNULL UNION SELECT sql FROM sqlite_temp_schema") {
		FP_AUTO_FREE char *statement = schema_normalise(row_text(row, 0));
		fp_strings_id(&found, statement);
	}
	FP_EACH (statement, &expected.texts)
		if (!fp_strings_find(&found, *statement)) {
			FP_AUTO_FREE char *temporary = fp_format("CREATE TEMP %s", *statement + strlen("CREATE "));
			db_execute(db, lifetime == VIEWS_TEMPORARY ? temporary : *statement);
		}
}
