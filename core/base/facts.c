#include "base/facts.h"

// Keeps a hostile file from making the linear search, or the joining of lines, quadratic.
#define MAX_PARSED_LINES 4096

static struct fact *find(const fact_list *facts, const char *key)
{
	FP_EACH (fact, facts)
		if (strcmp(fact->key, key) == 0)
			return fact;
	return NULL;
}

void facts_set(fact_list *facts, const char *key, const char *value)
{
	char *copy = fp_strdup(value);
	struct fact *fact = find(facts, key);
	if (!fact)
		fact = FP_PUSH(facts, (struct fact){.key = fp_strdup(key)});
	free(fact->value);
	fact->value = copy;
}

const char *facts_get(const fact_list *facts, const char *key)
{
	const struct fact *fact = find(facts, key);
	return fact ? fact->value : NULL;
}

void facts_parse(fact_list *facts, struct fp_bytes text)
{
	struct fp_cursor lines = fp_cursor_over(text, false), line;
	for (size_t count = 0; count < MAX_PARSED_LINES && fp_read_line(&lines, &line); count++) {
		if (!fp_bytes_contain(fp_rest(&line), "=") || fp_read_literal(&line, "#"))
			continue;
		FP_AUTO_FREE char *key = fp_bytes_dup(fp_bytes_trim(fp_read_until(&line, '=')));
		FP_AUTO_FREE char *value = fp_bytes_dup(fp_bytes_trim(fp_rest(&line)));
		const char *earlier = facts_get(facts, key);
		FP_AUTO_FREE char *joined = earlier ? fp_format("%s\n%s", earlier, value) : NULL;
		facts_set(facts, key, joined ? joined : value);
	}
}

void facts_deinit(fact_list *facts)
{
	FP_EACH (fact, facts) {
		free(fact->key);
		free(fact->value);
	}
	FP_ARRAY_FREE(facts);
}
