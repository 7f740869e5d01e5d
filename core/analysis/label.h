// The keys that reports group by, and their values.
#pragma once

#include "analysis/selection.h"

enum key {
	// These keys describe a sample as a whole.
	KEY_EVENT,
	KEY_RUN,
	KEY_BOARD,
	KEY_RELEASE,
	KEY_PID,
	KEY_PROCESS,
	KEY_TID,
	KEY_THREAD,
	KEY_CPU,
	KEY_TASK, // needs a selection made with `by_task`
	// These keys describe each frame.
	KEY_MODULE,
	KEY_FUNCTION,
	KEY_FILE,
	KEY_LINE,
	KEY_BUILD, // the module's id: tells two builds at one path apart. Not offered to users.
	KEY_COUNT,
};

typedef unsigned key_set;

#define KEY_BIT(key) (1U << (key))
#define CONTEXT_KEYS (KEY_BIT(KEY_MODULE) - 1)
#define FUNCTION_KEYS (KEY_BIT(KEY_MODULE) | KEY_BIT(KEY_FUNCTION))

// A value is a string of the profile, or a number plus 1. Zero means "not known", and is also the value of unused keys.
union key_value {
	const char *text;
	uint64_t number;
};

struct label {
	union key_value values[KEY_COUNT];
	struct code_range range; // goes with KEY_FUNCTION, where that is not known
	bool is_truncation_mark; // one of the roots of cut stacks, which are no code
};

struct labels {
	FP_ARRAY(struct label) all;
	struct fp_map by_hash;
};

// Equal labels get the same index.
uint32_t labels_add(struct labels *labels, const struct label *label);
void labels_deinit(struct labels *labels);
// Orders by each key in turn, what is not known last.
int label_compare(const struct label *a, const struct label *b);

// Returns the function's name, or else that of its range, or NULL.
static inline const char *label_function(const struct label *label)
{
	return label->values[KEY_FUNCTION].text ? label->values[KEY_FUNCTION].text : label->range.name;
}

const char *key_name(enum key key);
bool key_is_number(enum key key);

struct key_list {
	enum key keys[KEY_COUNT];
	size_t count;
	key_set set;
};

// Parses a list such as "thread,function". The key `line` implies `file`.
struct fp_error *key_list_parse(const char *text, struct key_list *list);
