// Ordered key and value pairs, as in a manifest.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

struct fact {
	char *key, *value;
};

typedef FP_ARRAY(struct fact) fact_list;

// Copies the key and the value, and replaces the value of an existing key. Keys beyond MAX_FACTS are dropped.
void facts_set(fact_list *facts, const char *key, const char *value);
const char *facts_get(const fact_list *facts, const char *key);
// Adds the `key=value` lines of `text`. A key that repeats continues its value on a new line.
// False if it stopped at a limit, which leaves room for the keys of a run.
bool facts_parse(fact_list *facts, struct fp_bytes text);
// `to` must be empty.
void facts_copy(fact_list *to, const fact_list *from);
void facts_deinit(fact_list *facts);
