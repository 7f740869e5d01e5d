// Interns and orders labels, and parses lists of keys.
#include "analysis/label.h"

static const struct {
	const char *name;
	bool is_number;
} keys[KEY_COUNT] = {
	[KEY_EVENT] = {"event", false},     [KEY_RUN] = {"run", true},        [KEY_BOARD] = {"board", false},
	[KEY_RELEASE] = {"release", false}, [KEY_PID] = {"pid", true},        [KEY_PROCESS] = {"process", false},
	[KEY_TID] = {"tid", true},          [KEY_THREAD] = {"thread", false}, [KEY_CPU] = {"cpu", true},
	[KEY_TASK] = {"task", false},       [KEY_MODULE] = {"module", false}, [KEY_FUNCTION] = {"function", false},
	[KEY_FILE] = {"file", false},       [KEY_LINE] = {"line", true},      [KEY_BUILD] = {"build", true},
};

const char *key_name(enum key key)
{
	return keys[key].name;
}

bool key_is_number(enum key key)
{
	return keys[key].is_number;
}

uint32_t labels_add(struct labels *labels, const struct label *label)
{
	uint64_t hash = label->range.start;
	for (size_t key = 0; key < KEY_COUNT; key++)
		hash = (hash << 7 | hash >> 57) * 0x9e3779b97f4a7c15U + label->values[key].number;
	for (uint32_t attempt = 0;; attempt++) {
		uint32_t *number = fp_map_at(&labels->by_hash, hash, attempt);
		if (!*number) {
			FP_PUSH(&labels->all, *label);
			*number = (uint32_t)labels->all.count;
		}
		const struct label *known = &labels->all.items[*number - 1];
		bool is_same = known->is_truncation_mark == label->is_truncation_mark && known->range.name == label->range.name;
		for (size_t key = 0; key < KEY_COUNT; key++)
			is_same &= known->values[key].number == label->values[key].number;
		if (is_same)
			return *number - 1;
	}
}

void labels_deinit(struct labels *labels)
{
	FP_ARRAY_FREE(&labels->all);
	fp_map_deinit(&labels->by_hash);
}

int label_compare(const struct label *a, const struct label *b)
{
	for (size_t key = 0; key < KEY_COUNT; key++) {
		union key_value left = a->values[key], right = b->values[key];
		int order =
			keys[key].is_number ? FP_COMPARE(left.number - 1, right.number - 1) : text_compare(left.text, right.text);
		if (order)
			return order;
	}
	return text_compare(a->range.name, b->range.name);
}

static void add_key(struct key_list *list, enum key key)
{
	if (!(list->set & KEY_BIT(key)))
		list->keys[list->count++] = key;
	list->set |= KEY_BIT(key);
}

struct fp_error *key_list_parse(const char *text, struct key_list *list)
{
	*list = (struct key_list){0};
	struct fp_cursor names = fp_cursor_over(fp_bytes_of(text), false);
	do {
		struct fp_bytes name = fp_bytes_trim(fp_read_until(&names, ','));
		enum key key = 0;
		while (key < KEY_BUILD && !fp_bytes_equal(name, keys[key].name))
			key++;
		if (key == KEY_BUILD) {
			char names_of_keys[256] = "", *end = names_of_keys;
			for (key = 0; key < KEY_BUILD; key++)
				end = stpcpy(stpcpy(end, " "), keys[key].name);
			return fp_error_new("--by: there is no key \"%.*s\"; the keys are%s", (int)name.size, name.data,
								names_of_keys);
		}
		if (key == KEY_LINE)
			add_key(list, KEY_FILE);
		add_key(list, key);
	} while (names.left);
	return NULL;
}
