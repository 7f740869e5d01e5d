// Values as people read them.
#pragma once

#include "analysis/frames/distinct_names.h"
#include "analysis/label.h"
#include "base/format.h"
#include "common/document.h"

const char *unit_name(enum fp_unit unit);
const char *severity_name(enum fp_severity severity);

// Returns the line with tabs as spaces, and truncated with an ellipsis after about `most_bytes`. It is not yet made
// printable.
char *source_line_text(struct fp_bytes line, size_t most_bytes);
// Returns the caveat with its share or count in front. It is not yet made printable.
char *caveat_sentence(const struct caveat *caveat);

// The functions and paths of one table, shortened so that different ones stay different.
struct table_names {
	struct distinct_names functions, paths;
};

// With `full_names`, nothing is shortened.
void table_names_init(struct table_names *names, const struct table *table, bool full_names);
void table_names_deinit(struct table_names *names);
// Returns the cell's value and remark as printable text.
// Without `names`, functions and paths are whole.
char *cell_for_people(const struct cell *cell, struct table_names *names);
bool cell_is_numeric(const struct cell *cell);
// Returns a frame's name in formats that have nothing else to say where it is: the function, else "[MODULE]", else
// "[unknown]".
char *frame_name(const char *function, const char *module);
// Does the same for a label with the keys function and module.
char *label_name(const struct label *label);
// Formats a title such as "planner (tid 812)" from a label with the keys thread and tid.
char *thread_title(const struct label *label);
// Says in the footnote that `count` of some `things` are not shown, unless it is 0.
void table_note_left_out(struct document *document, struct table *table, size_t count, const char *things,
						 const char *hint);
