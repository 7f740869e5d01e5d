// Reads fields one at a time.
#include "pprof/message.h"

enum wire_type { VARINT = 0, FIXED_64 = 1, WITH_LENGTH = 2, FIXED_32 = 5 };

bool read_field(struct fp_cursor *message, struct field *field)
{
	if (!message->left)
		return false;
	uint64_t tag = fp_read_uleb128(message);
	*field = (struct field){tag >> 3, (tag & 7) == WITH_LENGTH};
	if ((tag & 7) == VARINT)
		field->value = fp_read_uleb128(message);
	else if (field->has_bytes)
		field->bytes = fp_read_cursor(message, fp_read_uleb128(message), 1);
	else if ((tag & 7) == FIXED_64 || (tag & 7) == FIXED_32)
		field->value = fp_read_word(message, (tag & 7) == FIXED_32 ? 4 : 8);
	else
		message->overrun = true;
	message->overrun |= !field->number;
	return !message->overrun;
}

bool read_numbers(struct fp_cursor message, uint64_t *values, size_t count)
{
	memset(values, 0, count * sizeof(*values));
	for (struct field field; read_field(&message, &field);)
		if (field.number < count)
			values[field.number] = field.value;
	return !message.overrun;
}

void append_numbers(struct field field, number_list *numbers)
{
	if (!field.has_bytes)
		FP_PUSH(numbers, field.value);
	while (field.bytes.left)
		FP_PUSH(numbers, fp_read_uleb128(&field.bytes));
}
