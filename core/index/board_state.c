// Detects a board that was throttled, overloaded or short of memory, and programs that had been replaced, from the
// collector's readings.
#include "index/board_state.h"

// Memory is short when less than one part in this many is available.
#define SCARCE_MEMORY 20
// A board is overloaded when its load average is this many times its number of CPUs.
#define HEAVY_LOAD 4
// Further lines of a fact are counted, not listed.
#define LINES_LISTED 5

static const char *const phases[] = {"before", "after"};

// A reading is one number, or one for each CPU or sensor. It is empty where the board has none.
static struct fp_cursor state_value(const fact_list *facts, const char *phase, const char *name)
{
	FP_AUTO_FREE char *key = fp_format("%s.%s", phase, name);
	const char *text = facts_get(facts, key);
	return fp_cursor_over((struct fp_bytes){(const uint8_t *)(text ? text : ""), text ? strlen(text) : 0}, false);
}

static bool next_number(struct fp_cursor *numbers, uint64_t *number)
{
	struct fp_cursor token = fp_cursor_over(fp_read_token(numbers), false);
	return fp_read_number(&token, 10, number);
}

// Returns how far a counter rose during the run, on the CPU where it rose most.
static uint64_t rise(const fact_list *facts, const char *name)
{
	struct fp_cursor before = state_value(facts, "before", name), after = state_value(facts, "after", name);
	uint64_t most = 0;
	for (uint64_t from, to; next_number(&before, &from) && next_number(&after, &to);)
		if (to > from && to - from > most)
			most = to - from;
	return most;
}

// A low current frequency is only an idle CPU; heat and power limits lower the greatest allowed one.
static char *find_throttling(const fact_list *facts)
{
	uint64_t events = rise(facts, "throttle_count");
	if (events)
		return fp_format("its CPU overheated %ju times during the run", (uintmax_t)events);
	for (size_t i = 0; i < FP_COUNT(phases); i++) {
		struct fp_cursor limits = state_value(facts, phases[i], "scaling_max_freq");
		struct fp_cursor tops = state_value(facts, phases[i], "cpuinfo_max_freq");
		for (uint64_t limit, top; next_number(&limits, &limit) && next_number(&tops, &top);)
			if (limit < top)
				return fp_format("a CPU was held to %ju of %ju MHz %s the run", (uintmax_t)limit / 1000,
								 (uintmax_t)top / 1000, phases[i]);
	}
	return NULL;
}

static char *find_memory_shortage(const fact_list *facts)
{
	uint64_t killed = rise(facts, "oom_kill"), swapped = rise(facts, "pswpout");
	if (killed)
		return fp_format("the kernel killed %ju of its processes during the run", (uintmax_t)killed);
	for (size_t i = 0; i < FP_COUNT(phases); i++) {
		struct fp_cursor totals = state_value(facts, phases[i], "MemTotal");
		struct fp_cursor availables = state_value(facts, phases[i], "MemAvailable");
		uint64_t total, available;
		if (next_number(&totals, &total) && next_number(&availables, &available) && available < total / SCARCE_MEMORY)
			return fp_format("%ju of %ju MiB were available %s the run", (uintmax_t)available / 1024,
							 (uintmax_t)total / 1024, phases[i]);
	}
	return swapped ? fp_format("%ju pages were swapped out during the run", (uintmax_t)swapped) : NULL;
}

static char *find_overload(const fact_list *facts)
{
	const char *text = facts_get(facts, "cpus");
	struct fp_cursor count = fp_cursor_over(fp_bytes_of(text ? text : ""), false);
	uint64_t cpus;
	if (!next_number(&count, &cpus) || !cpus)
		return NULL;
	for (size_t i = 0; i < FP_COUNT(phases); i++) {
		struct fp_cursor averages = state_value(facts, phases[i], "load");
		uint64_t load;
		if (next_number(&averages, &load) && load / HEAVY_LOAD >= cpus)
			return fp_format("its load average was %ju on %ju CPU%s %s the run", (uintmax_t)load, (uintmax_t)cpus,
							 cpus == 1 ? "" : "s", phases[i]);
	}
	return NULL;
}

static const struct condition {
	const char *fact, *kind, *words, *fix;
	char *(*find)(const fact_list *facts);
} conditions[] = {
	{"throttled", LOSS_THROTTLED, "throttled", "times are longer than on a cool board; check its cooling and power",
	 find_throttling},
	{"short_of_memory", LOSS_SHORT_OF_MEMORY, "short of memory",
	 "paging and reclaim may be what is slow; `fieldprof-collect massif` shows what holds the heap",
	 find_memory_shortage},
	{"overloaded", LOSS_OVERLOADED, "overloaded",
	 "threads may be slow from waiting for a CPU or a disk; `fieldprof-collect perf --all` shows what else runs",
	 find_overload},
};

// A fact of which each line is worth a note.
static const struct listed_fact {
	const char *key, *kind, *before, *after, *rest, *fix;
} listed_facts[] = {
	{"warning", "collector-warning", "the collector warned: ", "", "more warnings of the collector", NULL},
	{"replaced", LOSS_REPLACED_BINARY, "", " had been replaced or deleted on disk, and its old build was still running",
	 "more binaries had been replaced or deleted on disk", "restart the program if it should run the installed build"},
};

static void count_listed_facts(struct fp_sink *sink, const fact_list *facts)
{
	for (const struct listed_fact *fact = listed_facts; fact < listed_facts + FP_COUNT(listed_facts); fact++) {
		const char *text = facts_get(facts, fact->key);
		struct fp_cursor lines = fp_cursor_over(fp_bytes_of(text ? text : ""), false), line;
		struct fp_loss loss = {.kind = fact->kind, .severity = FP_NOTE, .fix = fact->fix};
		size_t count = 0;
		while (fp_read_line(&lines, &line))
			if (++count <= LINES_LISTED) {
				FP_AUTO_FREE char *subject = fp_bytes_dup(fp_rest(&line));
				FP_AUTO_FREE char *what = fp_format("%s%s%s", fact->before, subject, fact->after);
				loss.what = what;
				sink_count_loss(sink, 0, loss);
			}
		if (count > LINES_LISTED) {
			loss.what = fact->rest;
			loss.count = count - LINES_LISTED;
			sink_count_loss(sink, 0, loss);
		}
	}
}

void judge_board_state(struct fp_sink *sink)
{
	count_listed_facts(sink, &sink->container->manifest);
	for (uint32_t run = 1; run <= sink_run_count(sink); run++) {
		fact_list *facts = &sink_run_at(sink, run)->facts;
		count_listed_facts(sink, facts);
		for (const struct condition *condition = conditions; condition < conditions + FP_COUNT(conditions);
			 condition++) {
			FP_AUTO_FREE char *cause = condition->find(facts);
			if (!cause)
				continue;
			FP_AUTO_FREE char *what = fp_format("the board was %s: %s", condition->words, cause);
			facts_set(facts, condition->fact, cause);
			sink_count_loss(
				sink, run,
				(struct fp_loss){.kind = condition->kind, .severity = FP_LOSS, .what = what, .fix = condition->fix});
		}
	}
}
