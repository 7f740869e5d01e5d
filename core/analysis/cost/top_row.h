// One row of a flat profile.
#pragma once

#include "analysis/label.h"

struct top_row {
	struct label label;
	uint64_t samples, self; // where the row is the leaf
	uint64_t total;         // where it is anywhere on the stack, once however deep the recursion
	uint64_t calls;         // into the function, where the tool counted them
	uint64_t of_event;      // all weight of the row's event, for shares
	// If the function is inlined wherever it occurs: the function that holds it, unless there are several.
	const char *host;
	bool is_inlined;
	uint32_t event_number; // its place among the selection's events
};

typedef FP_ARRAY(struct top_row) top_rows;

// Returns a row without weights.
static inline struct top_row top_row_of(const struct selection *selection, const struct label *context,
										const struct label *frame)
{
	struct top_row row = {.label = *frame};
	for (enum key key = 0; KEY_BIT(key) & CONTEXT_KEYS; key++)
		row.label.values[key] = context->values[key];
	while (row.event_number + 1 < selection->events.count && context->values[KEY_EVENT].text &&
		   selection->events.items[row.event_number] != context->values[KEY_EVENT].text)
		row.event_number++;
	return row;
}
