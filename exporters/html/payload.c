// Builds the payload's JSON and its packed columns.
#include "html/payload.h"

void packed_add(struct packed *column, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		FP_PUSH(&column->bytes, (uint8_t)(value | 0x80));
	FP_PUSH(&column->bytes, (uint8_t)value);
	column->count++;
}

void packed_add_signed(struct packed *column, int64_t value)
{
	packed_add(column, value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1);
}

struct fp_error *payload_open(struct payload *payload)
{
	payload->json.file = open_memstream(&payload->text, &payload->text_size);
	if (!payload->json.file)
		return fp_error_errno("cannot build the report");
	payload->json.spells_controls = true;
	json_open(&payload->json, NULL, '{');
	return NULL;
}

struct fp_error *payload_close(struct payload *payload)
{
	json_close(&payload->json, '}');
	return fflush(payload->json.file) || ferror(payload->json.file) ? fp_error_errno("cannot build the report") : NULL;
}

void payload_deinit(struct payload *payload)
{
	if (payload->json.file)
		fclose(payload->json.file);
	free(payload->text);
	FP_ARRAY_FREE(&payload->numbers);
}

void payload_take_column(struct payload *payload, const char *key, struct packed *column)
{
	json_open(&payload->json, key, '[');
	json_unsigned(&payload->json, NULL, payload->numbers.count);
	json_unsigned(&payload->json, NULL, column->count);
	json_close(&payload->json, ']');
	FP_EACH (byte, &column->bytes)
		FP_PUSH(&payload->numbers, *byte);
	FP_ARRAY_FREE(&column->bytes);
}
