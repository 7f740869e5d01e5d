#include "index/db/batch_text.h"

static char *put_field(char *end, uint64_t value)
{
	size_t length = 1;
	for (uint64_t limit = 10; length < LONGEST_FIELD - 1 && value >= limit; limit *= 10)
		length++;
	for (size_t at = length; at--; value /= 10)
		end[at] = (char)('0' + value % 10);
	end[length] = ',';
	return end + length + 1;
}

void batch_text_add(struct batch_text *batch, const uint64_t *fields, size_t count)
{
	char *end = batch->text + batch->length;
	*end++ = batch->rows++ ? ',' : '[';
	*end++ = '[';
	for (size_t i = 0; i < count; i++)
		end = put_field(end, fields[i]);
	end[-1] = ']';
	batch->length = (size_t)(end - batch->text);
}

const char *batch_text_take(struct batch_text *batch)
{
	memcpy(batch->text + batch->length, "]", 2);
	batch->rows = batch->length = 0;
	return batch->text;
}

// Digits and the one byte after them, which is returned.
static inline uint8_t read_field(struct fp_cursor *text, int64_t *field)
{
	uint64_t value = 0;
	uint8_t byte;
	while ((uint8_t)((byte = fp_read_u8(text)) - '0') < 10)
		value = value * 10 + (uint8_t)(byte - '0');
	*field = (int64_t)value;
	return byte;
}

static bool scan(struct fp_cursor text, size_t count, int64_t base, row_visitor *visit, void *context)
{
	for (uint8_t before = fp_read_u8(&text); before != ']'; before = fp_read_u8(&text)) {
		int64_t fields[BATCH_FIELDS] = {0};
		if (fp_read_u8(&text) != '[')
			return false;
		for (size_t i = 0; i < count; i++)
			if (read_field(&text, &fields[i]) != (i + 1 < count ? ',' : ']'))
				return false;
		fields[count - 1] = (int64_t)((uint64_t)fields[count - 1] + (uint64_t)base);
		visit(context, fields);
	}
	return true;
}

void batch_text_scan(struct db *db, sqlite3_stmt *row, int column, size_t count, int64_t base, row_visitor *visit,
					 void *context)
{
	if (!scan(fp_cursor_over(row_bytes(row, column), false), count, base, visit, context))
		db_fail(db, "a damaged index: its samples cannot be read");
}
