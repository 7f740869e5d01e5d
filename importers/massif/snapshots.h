// One file of Massif's: its snapshots and their trees.
#pragma once

#include "common/load_map.h"

#include <fieldprof/importer.h>

// Reads each profile in the file as a run of its own. `pid` is 0 if it is not known.
struct fp_error *read_snapshots(struct fp_sink *sink, struct fp_file *file, const struct load_map *map, int32_t pid);
