// Interns the strings and keys of a sink.
#include "index/sink/state.h"

#include "base/bounds.h"

uint32_t sink_key(struct fp_sink *sink, uint64_t key, uint32_t subkey)
{
	uint32_t *number = fp_map_at(&sink->keys, key, subkey);
	if (!*number)
		*number = (uint32_t)sink->keys.count;
	return *number;
}

uint32_t sink_text_id(struct fp_sink *sink, const char *text)
{
	size_t length = text ? strnlen(text, MAX_NAME_LENGTH + 1) : 0;
	if (length > MAX_NAME_LENGTH && !sink->refusal)
		sink->refusal =
			fp_error_new("holds a name of more than %d KiB, which is the limit: %.40s...", MAX_NAME_LENGTH >> 10, text);
	return text ? fp_strings_add(&sink->strings, text, length > MAX_NAME_LENGTH ? 0 : length) : 0;
}

const char *sink_text(struct fp_sink *sink, const char *text)
{
	return fp_strings_text(&sink->strings, sink_text_id(sink, text));
}
