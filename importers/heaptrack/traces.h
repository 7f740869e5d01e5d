// heaptrack's tree of stacks, and the lines that define it: modules in the raw form, strings and named addresses in the
// interpreted one.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

struct traced_address {
	uint64_t address;
	enum fp_address_kind kind;
	const char *module; // or NULL
	uint32_t first_name, name_count;
};

// Addresses, traces and strings count from 1.
struct trace {
	uint32_t address, parent;
	uint32_t site; // index + 1 of its site in the history, once it has allocated
};

struct mapped_module {
	uint64_t start, end, bias;
	const char *path;
};

// A zeroed one is empty.
struct traces {
	bool has_sized_strings; // since format 3
	const char *program;
	struct fp_strings texts;
	FP_ARRAY(const char *) strings;
	FP_ARRAY(struct fp_name) names;
	FP_ARRAY(struct traced_address) addresses;
	FP_ARRAY(struct trace) all;
	FP_ARRAY(struct mapped_module) modules; // as they are now
	bool are_modules_sorted;
	struct fp_map address_numbers; // by run-time address, for as long as the modules stay
};

// Each of these takes what follows a line's letter, and returns false if it is malformed.
bool traces_take_program(struct traces *traces, struct fp_cursor text);
bool traces_take_module(struct traces *traces, struct fp_cursor text);
bool traces_take_string(struct traces *traces, struct fp_cursor text);
bool traces_take_address(struct traces *traces, struct fp_cursor text);
bool traces_take_trace(struct traces *traces, struct fp_cursor text, bool is_raw);

// Returns the stack of each trace by its number, without the allocator's frames. `arch` is the board's, if that is
// known. The caller frees the result.
fp_stack *traces_build_stacks(const struct traces *traces, struct fp_sink *sink, enum fp_arch arch);
void traces_deinit(struct traces *traces);
