// Commands put the most important items first, so cutting the ends of lists keeps the answer.
#include "cli/mcp/shorten.h"

#include "base/text.h"

// However short the other lists get, so many caveats stay.
#define FEWEST_CAVEATS 10

static size_t size_of(const json_t *value)
{
	return json_dumpb(value, NULL, 0, JSON_COMPACT);
}

// Adds to `left_out` how many items went, by the key of their list.
static json_t *cut_copy(json_t *value, const char *key, size_t length, json_t *left_out)
{
	if (json_is_object(value)) {
		json_t *copy = json_object(), *member;
		const char *member_key;
		json_object_foreach(value, member_key, member)
			json_object_set_new(copy, member_key, cut_copy(member, member_key, length, left_out));
		return copy;
	}
	if (!json_is_array(value))
		return json_incref(value);
	json_t *copy = json_array();
	size_t count = json_array_size(value);
	size_t kept = FP_MIN(count, text_equal(key, "caveats") ? FP_MAX(length, FEWEST_CAVEATS) : length);
	for (size_t i = 0; i < kept; i++)
		json_array_append_new(copy, cut_copy(json_array_get(value, i), key, length, left_out));
	if (kept < count)
		json_object_set_new(
			left_out, key,
			json_integer(json_integer_value(json_object_get(left_out, key)) + (json_int_t)(count - kept)));
	return copy;
}

static json_t *cut_to(json_t *result, size_t length)
{
	json_t *left_out = json_object(), *copy = cut_copy(result, "", length, left_out);
	json_object_set_new(
		copy, "cut_short",
		json_pack("{s:o, s:o}", "items_left_out", left_out, "to_get_more",
				  json_sprintf("Lists were cut to their first %zu items. Ask a narrower question with the "
							   "tool's filters, or raise max_bytes.",
							   length)));
	return copy;
}

json_t *shortened(json_t *result, size_t max_bytes)
{
	if (size_of(result) <= max_bytes)
		return json_incref(result);
	json_t *best = NULL;
	// No list of more items than there are bytes can fit.
	for (size_t fits = 0, too_long = max_bytes; too_long - fits > 1;) {
		size_t length = FP_MIN(2 * fits + 1, (fits + too_long) / 2);
		json_auto_t *copy = cut_to(result, length);
		if (size_of(copy) > max_bytes) {
			too_long = length;
			continue;
		}
		fits = length;
		json_decref(best);
		best = json_incref(copy);
	}
	return best;
}
