// An output format. The file or folder exporters/NAME defines one of these, called NAME_exporter.
#pragma once

#include "common/document.h"

#include <stdio.h>

struct comparison;
struct findings_report;
struct report;

struct output {
	FILE *file;
	const char *input_name;
	unsigned width; // columns to fit; 0 for any
	bool has_colour;
	bool full_names;
};

// A format has the hooks for what it can write, and NULL for the rest. Failures to write are found by the caller.
struct exporter {
	const char *name, *summary;
	const char *extension; // that selects it when no format is named, or NULL
	bool is_default;
	bool is_for_people; // it is read, not parsed, so functions may be merged and frames folded
	bool holds_trust;   // else the caveats go to standard error
	bool holds_spans;   // it writes a scheduling trace, which has no cost
	bool is_binary;     // never for a terminal
	// For commands that print tables and trees.
	void (*write_document)(const struct output *output, const struct document *document);
	// For `export`.
	struct fp_error *(*write_profile)(const struct output *output, const struct selection *selection,
									  const struct trust *trust);
	// For `findings`, in a format that is no document.
	void (*write_findings)(const struct output *output, const struct findings_report *report);
	// For `diff`, likewise.
	struct fp_error *(*write_comparison)(const struct output *output, const struct comparison *comparison);
	// For `report`.
	struct fp_error *(*write_report)(const struct output *output, const struct report *report);
};

// NULL-terminated. The Makefile writes the list from the files and folders under exporters/.
extern const struct exporter *const built_in_exporters[];
