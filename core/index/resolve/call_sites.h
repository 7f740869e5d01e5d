// The call-site test: a caller's return address follows a call instruction. That tells where a binary was loaded, and
// whether it is the build that ran, for tools that record neither.
#pragma once

#include "index/db/writer.h"

// Finds the bias to subtract from the module's run-time addresses to get ELF addresses. Returns false unless exactly
// one value fits.
bool infer_load_bias(const struct stored_module *module, uint64_t *bias);
// Rejects an unverified binary if the recorded return addresses do not follow call instructions in it. Sets
// SYMBOLS_MISMATCH and returns true when it rejects.
bool refuse_if_calls_differ(const struct stored_module *module);
