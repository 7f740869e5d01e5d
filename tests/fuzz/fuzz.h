// The libFuzzer targets. They share one program, and FUZZ_TARGET in the environment names the one to run.
#pragma once

#include "analysis/selection.h"
#include "base/io/blob.h"

// A property that must hold for every input.
#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

// A file with these bytes, which lasts until the next call.
const char *file_kind(struct fp_bytes bytes);
// Imports into an index that is emptied each time, with the binaries in FUZZ_SYMBOLS. NULL if the input is refused.
struct db *import_afresh(const char *path);

void fuzz_import(struct fp_bytes input);
void fuzz_suppressions(struct fp_bytes input);
void fuzz_unwind(struct fp_bytes input);
void fuzz_elf(struct fp_bytes input);
void fuzz_kallsyms(struct fp_bytes input);
