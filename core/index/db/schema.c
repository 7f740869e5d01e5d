#include "index/db/schema.h"

#include "base/embed.h"
#include "base/text.h"

#include <ctype.h>

EMBED(index_schema, "core/index/db/schema.sql");

const char *schema_script(void)
{
	return index_schema;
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

// Accepts the objects that a user may add, which run no code unless a query names them. An index must have no
// expression and no condition.
static bool is_harmless(const char *statement)
{
	const char *columns = strchr(statement, '(');
	if (starts_with(statement, "CREATE INDEX "))
		return columns && !strchr(columns + 1, '(') && !strcasestr(statement, "where");
	return starts_with(statement, "CREATE VIEW ") || starts_with(statement, "CREATE TABLE ");
}

void schema_check_add(struct schema_check *check, const char *statement)
{
	struct fp_cursor script = fp_cursor_over(fp_bytes_of(check->own.texts.count ? "" : index_schema), false);
	while (script.left) {
		FP_AUTO_FREE char *own = read_statement(&script);
		if (*own)
			fp_strings_id(&check->own, own);
	}
	script = fp_cursor_over(fp_bytes_of(statement), false);
	FP_AUTO_FREE char *plain = read_statement(&script);
	if (fp_strings_find(&check->own, plain))
		fp_strings_id(&check->found, plain);
	else
		check->has_danger |= !is_harmless(statement);
}

bool schema_check_passes(const struct schema_check *check)
{
	return !check->has_danger && check->found.texts.count && check->found.texts.count == check->own.texts.count;
}

void schema_check_deinit(struct schema_check *check)
{
	fp_strings_deinit(&check->own);
	fp_strings_deinit(&check->found);
}
