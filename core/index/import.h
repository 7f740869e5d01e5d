// Reads one input into an index.
#pragma once

#include "bundle/container.h"
#include "index/db/writer.h"

#define LOSS_UNREAD_FILES "unread-files"

// Adds the container's undamaged files to the symbol search, until search_paths_forget_input.
void add_input_files(struct search_paths *paths, const struct container *container);

// An error leaves the index as it was, unless `*is_fatal` says that the index itself has failed (a full disk).
// `*was_there` tells that the index already held this input, and nothing was added.
struct fp_error *writer_import(struct writer *writer, const char *path, bool *was_there, bool *is_fatal);
// Returns how to open an input. A compressed file stays as it is if its importer decompresses it.
enum container_mode mode_for_input(const char *path);
