// Findings and heap profiles laid out as documents, and the words that all their formats share.
#pragma once

#include "analysis/findings.h"
#include "analysis/heap.h"
#include "common/document.h"
#include "symbols/sources.h"

// All that a format needs to write findings.
struct findings_report {
	const struct findings *findings;
	const struct trust *trust;
	struct sources *sources;
	const struct source_options *source_options;
};

// As view_heading, without the line and the fields about the event.
void view_title(struct document *document, const char *input_name, const struct selection *selection);

struct findings_view {
	size_t limit; // people see so many, or all for 0; scripts always get all
	bool full_names;
};

void view_findings(struct document *document, const struct findings_report *report, struct findings_view view);

struct heap_view {
	const struct heap_snapshot *shown; // whose tree; may be NULL
	double min_share;                  // people see no lighter branches
	unsigned width;                    // of the chart, in columns; 0 for the usual
	bool lists_snapshots;              // for people too
};

// `runs` are all that could have been shown.
void view_heap(struct document *document, const struct heap *heap, const heap_runs *runs, struct heap_view view);
// heap_chart.c
void view_heap_chart(struct document *document, const struct heap *heap, struct heap_view view);
// "1.25 s", "3.4 MiB allocated and freed" or "12.3 M instructions".
const char *heap_time_text(struct document *document, const struct heap *heap, uint64_t time);

// finding_words.c. The results are not yet made printable.
// The message, without what means nothing outside Valgrind's own log.
char *finding_message(const struct finding *finding);
// The function, else where it is: "0x11a4".
char *frame_function_text(const struct stack_frame *frame, bool is_short);
// "FILE:LINE", else the module, else "?".
char *frame_place_text(const struct stack_frame *frame, bool is_short);
// Each stack under its title, a frame a line.
void finding_stack_lines(const struct profile *profile, const struct finding *finding, bool is_short,
						 struct fp_strings *texts, text_list *lines);
// The file on this host if it was found there, else the path as it was compiled.
const char *source_path_here(const struct findings_report *report, const char *file);
