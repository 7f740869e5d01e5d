// A container is the user's INPUT, opened as a tree of files: a bundle (packed or not), an archive, a folder or one
// file.
#pragma once

#include "base/facts.h"
#include "bundle/checksums.h"
#include "bundle/file.h"

enum container_mode {
	CONTAINER_STREAM, // may leave a bundle's last member to be unpacked as it is read
	CONTAINER_COPY,
	CONTAINER_AS_IS, // for a single file that is not to be unpacked
	CONTAINER_CHECK, // only checksums are wanted: most files cannot be read
};

// This describes one way in which the input is damaged or incomplete.
struct container_damage {
	const char *member; // NULL if it concerns the whole
	const char *what;
};

struct container {
	char *path;
	file_list files; // sorted; in a bundle, paths start below its top folder
	bool is_bundle;
	bool is_single_file;
	fact_list manifest;
	struct checksums checksums;
	FP_ARRAY(struct container_damage) damaged; // complete after container_finish

	struct unpacker *unpacker;
	file_list owned;
	char *top; // the bundle's folder with its slash, or ""
	size_t unreadable;
	struct fp_strings strings;
};

// Opens an input. Errors name `path`. Damage that leaves something to read is recorded, and is no error.
struct fp_error *container_open(const char *path, enum container_mode mode, struct container **container);
// Reads what was left to stream, and gives every file its final state.
struct fp_error *container_finish(struct container *container);
// Returns why an input that is no bundle holds nothing to read, where its files show that; else NULL.
struct fp_error *container_explain(const struct container *container);
void container_close(struct container **container);
