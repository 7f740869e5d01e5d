// Stores and parses key and value pairs.
#include "base/facts.h"

#include "base/bounds.h"

static struct fact *find(const fact_list *facts, const char *key)
{
	FP_EACH (fact, facts)
		if (strcmp(fact->key, key) == 0)
			return fact;
	return NULL;
}

void facts_set(fact_list *facts, const char *key, const char *value)
{
	struct fact *fact = find(facts, key);
	if (!fact && facts->count == MAX_FACTS)
		return;
	char *copy = fp_strdup(value);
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

bool facts_parse(fact_list *facts, struct fp_bytes text)
{
	struct fp_cursor lines = fp_cursor_over(text, false), line;
	for (size_t count = 0; fp_read_line(&lines, &line); count++) {
		if (count == MAX_MANIFEST_LINES || text.size - lines.left > MAX_MANIFEST_SIZE)
			return false;
		if (!fp_bytes_contain(fp_rest(&line), "=") || fp_read_literal(&line, "#"))
			continue;
		FP_AUTO_FREE char *key = fp_bytes_dup(fp_bytes_trim(fp_read_until(&line, '=')));
		FP_AUTO_FREE char *value = fp_bytes_dup(fp_bytes_trim(fp_rest(&line)));
		const char *earlier = facts_get(facts, key);
		if (!earlier && facts->count == MAX_FACTS / 2)
			return false;
		FP_AUTO_FREE char *joined = earlier ? fp_format("%s\n%s", earlier, value) : NULL;
		facts_set(facts, key, joined ? joined : value);
	}
	return true;
}

void facts_copy(fact_list *to, const fact_list *from)
{
	FP_EACH (fact, from)
		FP_PUSH(to, (struct fact){fp_strdup(fact->key), fp_strdup(fact->value)});
}

void facts_deinit(fact_list *facts)
{
	FP_EACH (fact, facts) {
		free(fact->key);
		free(fact->value);
	}
	FP_ARRAY_FREE(facts);
}
