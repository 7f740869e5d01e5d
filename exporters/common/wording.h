// Values as people read them.
#pragma once

#include "analysis/label.h"
#include "common/document.h"

struct formatted {
	char text[48];
};

// "12,345".
struct formatted format_count(uint64_t count);
// "1.25 s", "3.4 MiB", "12.3 M".
struct formatted format_amount(uint64_t amount, enum fp_unit unit);
// "12.3%", and "<0.1%" for what is not quite nothing.
struct formatted format_share(double share);
const char *unit_name(enum fp_unit unit);
const char *severity_name(enum fp_severity severity);

// With tabs as spaces, and cut with an ellipsis after about `most_bytes`. Not yet made printable.
char *source_line_text(struct fp_bytes line, size_t most_bytes);
// With its share or count in front. Not yet made printable.
char *caveat_sentence(const struct caveat *caveat);
// Printable, with its remark.
char *cell_for_people(const struct cell *cell, bool full_names);
bool cell_is_numeric(const struct cell *cell);
// A frame's name in formats that have nothing else to say where it is: the function, else "[MODULE]", else "[unknown]".
char *frame_name(const char *function, const char *module);
// The same for a label with the keys function and module.
char *label_name(const struct label *label);
// "planner (tid 812)", from a label with the keys thread and tid.
char *thread_title(const struct label *label);
