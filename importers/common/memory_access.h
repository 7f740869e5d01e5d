// Tells a load from a store, by the instruction.
#pragma once

#include <fieldprof/importer.h>

// `code` starts at the instruction, and has the byte order of the program's data.
enum fp_access memory_access_of(enum fp_arch arch, bool is_thumb, struct fp_cursor code);
