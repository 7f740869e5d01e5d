// Runs a user's own read-only SQL.
#pragma once

#include "base/text.h"
#include "index/read/profile.h"

enum query_type { QUERY_NULL, QUERY_INTEGER, QUERY_REAL, QUERY_TEXT };

// A blob becomes text, in hex.
struct query_value {
	enum query_type type;
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

struct query_result {
	string_list columns;
	FP_ARRAY(struct query_value) values; // row by row
	bool has_more_rows;                  // than the limit let through
};

// A limit of 0 is none.
struct query_limits {
	size_t rows;
	double seconds;
};

// The functions that a query may call besides SQLite's own, so that it can mean by a name or an event what reports do.
struct query_functions {
	char *(*short_name)(const char *function);
	bool (*name_matches)(const char *typed, const char *function);
	const bool *is_selected; // by event id; it answers selected(event)
};

// With no `sql`, lists the views and their columns. Strings are interned in `strings`.
struct fp_error *query_run(const struct profile *profile, const char *sql, const struct query_functions *functions,
						   struct query_limits limits, struct fp_strings *strings, struct query_result *result);
void query_result_deinit(struct query_result *result);
