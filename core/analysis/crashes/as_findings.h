// Presents crash groups as findings, so that the formats for CI servers and editors can write them.
#pragma once

#include "analysis/crashes/crashes.h"
#include "analysis/findings/findings.h"

// The findings borrow from `crashes`. A process that merely waits is a note.
void crashes_as_findings(const struct crashes *crashes, struct findings *findings);
