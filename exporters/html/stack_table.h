// The stacks that a page refers to, with their functions, modules and source lines. Only what is asked for gets in, so
// a filtered report holds nothing of the rest. Everything is numbered from 1.
#pragma once

#include "analysis/frames/stack_frames.h"
#include "html/payload.h"
#include "symbols/sources.h"

struct table_function {
	const char *name, *module;
	bool is_truncation_mark;
};

struct table_file {
	const struct profile *profile;
	uint32_t module;
	const char *path;
	FP_ARRAY(uint32_t) lines; // that some site is on
};

// A line of a function. A node is a site and the node that called it.
struct table_site {
	uint32_t function, module, file, line;
	bool is_inlined, is_own;
};

struct stack_table {
	FP_ARRAY(struct table_function) functions;
	FP_ARRAY(const struct module *) modules;
	FP_ARRAY(struct table_file) files;
	FP_ARRAY(struct table_site) sites;
	struct packed node_parents, node_sites;
	struct fp_map function_ids, module_ids, file_ids, site_ids, node_ids, node_of_stack;
};

// Names are told apart by their pointers. The profiles must outlive the table.
uint32_t stack_table_function(struct stack_table *table, struct table_function function);
uint32_t stack_table_site(struct stack_table *table, const struct profile *profile, const struct stack_frame *frame);
// Does the same, but names unnamed code by its range, as the views of cost do. Links into those views need this.
uint32_t stack_table_cost_site(struct stack_table *table, const struct profile *profile,
							   const struct stack_frame *frame);
// Returns the node of the innermost frame.
uint32_t stack_table_node(struct stack_table *table, const struct profile *profile, uint32_t stack);
uint32_t stack_table_node_of_frames(struct stack_table *table, const struct profile *profile,
									const stack_frames *frames);
// Once, after the last addition. `sources` may be NULL.
void stack_table_write(struct stack_table *table, struct payload *payload, struct sources *sources);
void stack_table_deinit(struct stack_table *table);
