// Analyses laid out as documents. Cells borrow from the profile, which must outlive the document.
#pragma once

#include "analysis/cost/top.h"
#include "analysis/cost/tree.h"
#include "common/document.h"

// The title, the line that says what is counted, and the fields that go with it.
void view_heading(struct document *document, const char *input_name, const struct selection *selection);
// The title alone, for what has no event.
void view_title(struct document *document, const char *input_name, const struct selection *selection);
// Returns what the event's samples count, in the plural; NULL if they count nothing.
const char *counted_things(const struct selection *selection);
// Returns whether it leaves out a part of the runs that it chooses.
bool filter_narrows_runs(const struct filter *filter);

// A `limit` of 0 shows all rows; otherwise it holds for each event.
void view_top(struct document *document, const struct selection *selection, const struct key_list *keys, bool by_total,
			  size_t limit);
void view_tree(struct document *document, const char *key, const char *title, const struct selection *selection,
			   const struct tree *tree, bool goes_up);
void view_symbols(struct document *document, const struct selection *selection, bool with_candidates);
// The selection must have all events.
void view_info(struct document *document, const struct selection *selection);
