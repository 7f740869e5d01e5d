// `findings --fail-on`: which findings fail a build, and when their absence proves nothing.
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/trust.h"

// Each rule is a list, joined by commas, of kinds and of the groups "any", "errors" and "leaks". Adds a sentence to
// `failures` for each reason to fail; the sentences belong to `findings`. Fails for a word that names nothing.
struct fp_error *finding_gate_check(const string_list *rules, struct findings *findings, const struct trust *trust,
									string_list *failures);
