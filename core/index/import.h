// Reads one input into an index.
#pragma once

#include "index/writer.h"

// An error leaves the index as it was, unless `*is_fatal` says that the index itself has failed (a full disk).
// `*was_there` tells that the index already held this input, and nothing was added.
struct fp_error *writer_import(struct writer *writer, const char *path, bool *was_there, bool *is_fatal);
