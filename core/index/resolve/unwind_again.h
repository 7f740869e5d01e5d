// An index holds stacks, not the memory that they were unwound from. Late unwind tables therefore need the bundle.
#pragma once

#include "index/db/writer.h"

// Imports again each input whose stacks the writer's late search could lengthen, or else leaves a loss that says why
// not. `inputs` (may be NULL) are further places where such an input may be.
// Afterwards the writer can take no more inputs.
struct fp_error *writer_unwind_again(struct writer *writer, const char *index_path, const string_list *inputs);
