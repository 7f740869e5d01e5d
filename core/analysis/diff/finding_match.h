// Which findings of two sides are the same defect.
#pragma once

#include "analysis/diff/sides.h"
#include "analysis/findings/findings.h"

// Fills each side's `groups`, which has room for all its findings, with numbers from 0. Findings with equal numbers are
// the same defect. Returns a number above them all; some below it may be unused.
uint32_t findings_match(const struct findings sides[SIDES], uint32_t *const groups[SIDES]);
