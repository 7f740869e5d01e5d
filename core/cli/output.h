// Where a command's result goes, and in which format.
#pragma once

#include "base/io/atomic_file.h"
#include "common/exporter.h"

struct destination {
	const struct exporter *exporter;
	struct output output;
	struct atomic_file atomic; // a named file appears whole or not at all
};

// This is the `can_write` hook of commands that print tables and trees.
bool writes_documents(const struct exporter *exporter);

// Chooses the format from the settings, among those that `can_write` accepts. Called before the work, so that a
// mistake shows at once. It sets `is_for_people` in the settings.
struct fp_error *destination_choose(bool (*can_write)(const struct exporter *), const char *input_name,
									struct destination *destination);
// Gives `output` its file. If the format has no place for `trust` (may be NULL), that goes to standard error.
struct fp_error *destination_open(struct destination *destination, const struct trust *trust);
struct fp_error *destination_commit(struct destination *destination);
void destination_deinit(struct destination *destination);
// Opens the destination, writes the document and commits it.
struct fp_error *destination_write(struct destination *destination, const struct document *document);
// Says on standard error those caveats that could change the answer and have at least this severity.
void warn_of(const struct trust *trust, enum fp_severity least);
