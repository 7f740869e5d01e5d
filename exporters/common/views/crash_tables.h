// The tables of crashes and their groups that scripts read.
#pragma once

#include "analysis/crashes/crashes.h"
#include "common/document.h"

void add_crash_tables(struct document *document, const struct crashes *crashes, bool with_registers);
