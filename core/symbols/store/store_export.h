// Answers a list of wanted builds with one archive, which serves as --symbols or for `store add`.
#pragma once

#include "base/text.h"

#include <fieldprof/map.h>

struct export_outcome {
	size_t found, files;
	string_list missing; // lines of the list
	struct fp_strings strings;
};

// Each line of `wanted` starts with a build ID, or "crc:" and a debuglink's CRC; '#' starts a comment. The extension of
// `output` chooses the compression. Nothing is written if nothing was found.
struct fp_error *store_export(const char *store, struct fp_bytes wanted, const char *output,
							  struct export_outcome *outcome);
void export_outcome_deinit(struct export_outcome *outcome);
