// DHAT's program points: each is a stack, with what it allocated and how those blocks were used.
#pragma once

#include "common/load_map.h"

#include <fieldprof/importer.h>

#include <jansson.h>

// Adds the events, and snapshots of the peak and the end, to the current run. `pid` is 0 if it is not known.
void report_program_points(struct fp_sink *sink, const json_t *profile, const struct load_map *map, int32_t pid);
