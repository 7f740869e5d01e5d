// Unwinds stacks again when unwind tables arrive late. That needs the bundle, because an index does not keep stack
// memory.
#pragma once

#include "index/db/writer.h"

// Imports again each input whose stacks the writer's late search could lengthen, or else records a loss that says why
// not. `inputs` (may be NULL) are further paths where such an input may be. Afterwards the writer can take no more
// inputs.
struct fp_error *writer_unwind_again(struct writer *writer, const char *index_path, const string_list *inputs);
