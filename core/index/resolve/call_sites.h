// The call-site test: a caller's return address follows a call instruction. That tells where a binary was loaded, and
// whether it is the build that ran, for tools that record neither.
#pragma once

#include "index/db/writer.h"

// What to take from the module's run-time addresses to get ELF addresses. False unless exactly one value fits.
bool infer_load_bias(const struct stored_module *module, uint64_t *bias);
// Turns the module's image into a mismatch, and returns true, if nothing vouches for it and its code has no calls where
// the run had them.
bool refuse_if_calls_differ(const struct stored_module *module);
