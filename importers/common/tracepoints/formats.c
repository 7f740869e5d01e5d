// Parses format files, and reads payloads by them.
#include "common/tracepoints/formats.h"

#include "common/text.h"

#include <ctype.h>

enum { FLAG_HARD_IRQ = 0x08, FLAG_SOFT_IRQ = 0x10, FLAG_NMI = 0x40 };

void event_formats_deinit(struct event_formats *formats)
{
	FP_ARRAY_FREE(&formats->all);
	FP_ARRAY_FREE(&formats->by_id);
}

// Returns "comm" for "char comm[16]".
static struct fp_bytes declared_name(struct fp_bytes declaration)
{
	const uint8_t *bracket = declaration.size && declaration.data[declaration.size - 1] == ']'
								 ? memrchr(declaration.data, '[', declaration.size)
								 : NULL;
	size_t end = bracket ? (size_t)(bracket - declaration.data) : declaration.size, start = end;
	while (start && (isalnum(declaration.data[start - 1]) || declaration.data[start - 1] == '_'))
		start--;
	return (struct fp_bytes){declaration.data + start, end - start};
}

bool find_field(struct fp_bytes text, const char *name, struct field_place *place)
{
	for (struct fp_cursor rest = fp_cursor_over(text, false); skip_past(&rest, "field:");) {
		struct fp_bytes declaration = fp_read_until(&rest, ';');
		uint64_t offset, size;
		if (!fp_bytes_equal(declared_name(declaration), name))
			continue;
		if (!skip_past(&rest, "offset:") || !fp_read_number(&rest, 10, &offset) || !skip_past(&rest, "size:") ||
			!fp_read_number(&rest, 10, &size) || offset > UINT16_MAX || size > INT32_MAX)
			return false;
		*place = (struct field_place){(uint32_t)offset, (uint32_t)size, fp_bytes_contain(declaration, "__data_loc")};
		return true;
	}
	return false;
}

// The bits of prev_state differ between kernels, and the print format pairs each with its letter: { 0x02, "D" }.
static void read_state_letters(struct event_formats *formats, struct fp_cursor text)
{
	memcpy(formats->state_letters, "SD", 2);
	while (skip_past(&text, "{")) {
		uint64_t bit;
		fp_skip_blanks(&text);
		if (!fp_read_number(&text, fp_bytes_start_with(fp_rest(&text), "0x") ? 16 : 10, &bit) || !bit ||
			!skip_past(&text, "\""))
			continue;
		if (bit < 1 << STATE_BITS)
			formats->state_letters[__builtin_ctzll(bit)] = (char)fp_read_u8(&text);
	}
}

void event_formats_add(struct event_formats *formats, struct fp_bytes text)
{
	struct fp_cursor rest = fp_cursor_over(text, false), line;
	uint64_t id;
	if (!fp_read_line(&rest, &line) || !fp_read_literal(&line, "name:"))
		return;
	struct event_format format = {tracepoint_kind_named(fp_read_token(&line))};
	if (!format.kind || !skip_past(&rest, "ID:") || !fp_read_number(&rest, 10, &id) || id > UINT16_MAX ||
		formats->all.count == UINT8_MAX)
		return;
	for (size_t i = 0; format.kind->fields[i].name; i++)
		if (!find_field(text, format.kind->fields[i].name, &format.places[i]))
			return;
	if (format.kind->type == TP_SWITCH && skip_past(&rest, "print fmt:"))
		read_state_letters(formats, rest);
	FP_PUSH(&formats->all, format);
	if (id >= formats->by_id.count)
		FP_RESIZE(&formats->by_id, id + 1);
	formats->by_id.items[id] = (uint8_t)formats->all.count;
}

const struct event_format *event_format_with_id(const struct event_formats *formats, uint64_t id)
{
	return id < formats->by_id.count && formats->by_id.items[id] ? &formats->all.items[formats->by_id.items[id] - 1]
																 : NULL;
}

static enum fp_thread_state state_of_bits(const struct event_formats *formats, uint64_t bits)
{
	uint8_t letters[STATE_BITS];
	size_t count = 0;
	for (bits &= (1 << STATE_BITS) - 1; bits; bits &= bits - 1)
		if (formats->state_letters[__builtin_ctzll(bits)])
			letters[count++] = (uint8_t)formats->state_letters[__builtin_ctzll(bits)];
	return count ? state_of_letters((struct fp_bytes){letters, count}) : FP_RUNNABLE;
}

static int64_t read_integer(struct fp_cursor *field, uint32_t size)
{
	return size == 4   ? (int32_t)fp_read_u32(field)
		   : size == 8 ? (int64_t)fp_read_u64(field)
		   : size == 2 ? (int16_t)fp_read_u16(field)
					   : fp_read_u8(field);
}

// A marker and a stack run to the end of the payload, whatever size they declare.
static struct fp_bytes read_text(struct fp_cursor payload, struct fp_cursor *field, const struct field_place *place,
								 enum field_role role)
{
	if (!place->is_indirect)
		return fp_read_bytes(field, role == FIELD_TEXT ? field->left : place->size);
	uint32_t where = fp_read_u32(field);
	fp_skip(&payload, where & UINT16_MAX);
	struct fp_bytes text = fp_read_bytes(&payload, where >> 16);
	field->overrun |= payload.overrun;
	return text;
}

bool decode_payload(const struct event_formats *formats, struct fp_cursor payload, struct tracepoint *event)
{
	struct fp_cursor common = payload;
	if (!payload.at)
		return false;
	const struct event_format *format = event_format_with_id(formats, fp_read_u16(&common));
	uint8_t flags = fp_read_u8(&common);
	fp_skip(&common, 1);
	event->tid = (int32_t)fp_read_u32(&common);
	event->type = format ? format->kind->type : TP_OTHER;
	event->context = flags & (FLAG_HARD_IRQ | FLAG_NMI) ? CONTEXT_HARD_IRQ
					 : flags & FLAG_SOFT_IRQ            ? CONTEXT_SOFT_IRQ
														: CONTEXT_THREAD;
	bool is_short = common.overrun;
	for (size_t i = 0; format && format->kind->fields[i].name; i++) {
		enum field_role role = format->kind->fields[i].role;
		struct fp_cursor field = payload;
		fp_skip(&field, format->places[i].offset);
		if (role < TEXT_ROLES)
			event->texts[role] = read_text(payload, &field, &format->places[i], role);
		else
			event->numbers[role] = read_integer(&field, format->places[i].size);
		is_short |= field.overrun;
	}
	if (event->type == TP_SWITCH)
		event->numbers[FIELD_STATE] = state_of_bits(formats, (uint64_t)event->numbers[FIELD_STATE]);
	return !is_short;
}
