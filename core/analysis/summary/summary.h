// What went wrong in an input, the worst first. Text, Markdown, JSON and the page all show these records.
#pragma once

#include "analysis/summary/conclusion.h"

struct fp_error *summary_compute(struct summary *summary);
void summary_deinit(struct summary *summary);
// Returns the path that explains the conclusion in a few names, such as "main → run → parse → malloc", or NULL if it
// would only repeat the headline. The caller frees it.
char *conclusion_short_path(const struct summary *summary, const struct conclusion *conclusion);
