// Gives names to locations. The same pass serves a first import and symbols that arrive later.
#pragma once

#include "index/db/writer.h"

// Resolves the pending modules, several at once. `meanwhile` (may be NULL) runs beside them and may use the database.
void writer_resolve(struct writer *writer, void (*meanwhile)(void *context), void *context);
// Searches again for every module of the index that lacks some file.
struct fp_error *writer_resolve_late(struct writer *writer);
