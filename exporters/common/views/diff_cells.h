// Cells and phrases for amounts that two sides have. One that a side cannot show is null for scripts, and a question
// mark for people.
#pragma once

#include "analysis/diff/sides.h"
#include "common/document.h"

struct cell cell_measured(uint64_t amount, enum fp_unit unit);
struct cell cell_measured_share(uint64_t part, uint64_t whole);
struct cell cell_change(const uint64_t amounts[SIDES], enum fp_unit unit);
// Returns a new string such as "+300 ms, +25.0%".
char *growth_text(const uint64_t amounts[SIDES], enum fp_unit unit);
// Returns "1.2 s → 1.5 s (+300 ms, +25.0%)".
const char *passage_text(struct document *document, const uint64_t amounts[SIDES], enum fp_unit unit);
// Adds the fields old_NAME and new_NAME.
void add_sums(struct document *document, const char *name, const uint64_t amounts[SIDES]);
