// Parses the filter options, and marks the runs, events, threads and CPUs that they select.
#include "analysis/selection_filter.h"

#include "analysis/selection_events.h"

#include <math.h>

#define THREADS_NAMED 20

static bool is_number(const char *text, int64_t *number)
{
	char *end;
	*number = strtoll(text, &end, 10);
	return *text >= '0' && *text <= '9' && !*end;
}

static const char *run_value(const struct run *run, const char *key)
{
	FP_AUTO_FREE char *tag = fp_format("tag.%s", key);
	if (strcmp(key, "importer") == 0)
		return run->importer;
	if (strcmp(key, "release") == 0)
		return run->release;
	if (strcmp(key, "bundle") == 0)
		return base_name(run->bundle);
	return facts_get(&run->facts, key) ? facts_get(&run->facts, key) : facts_get(&run->facts, tag);
}

static bool run_matches(const struct run *run, uint32_t id, const char *wanted)
{
	int64_t number;
	FP_AUTO_FREE char *key = fp_strndup(wanted, strcspn(wanted, "="));
	return strchr(wanted, '=') ? text_matches(strchr(wanted, '=') + 1, run_value(run, key))
							   : is_number(wanted, &number) && number == id;
}

// "!3", "!KEY=GLOB" and "KEY!=GLOB" leave runs out. Returns the entry without its negation, or NULL if it has none.
static char *negated_entry(const char *wanted)
{
	size_t key_length = strcspn(wanted, "=");
	if (*wanted == '!')
		return fp_strdup(wanted + 1);
	return wanted[key_length] && key_length && wanted[key_length - 1] == '!'
			   ? fp_format("%.*s%s", (int)key_length - 1, wanted, wanted + key_length)
			   : NULL;
}

static bool have_same_key(const char *a, const char *b)
{
	return strchr(a, '=') ? strncmp(a, b, strcspn(a, "=") + 1) == 0 : !strchr(b, '=');
}

static struct fp_error *choose_runs(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const string_list *wanted_list = &selection->filter.runs;
	bool has_any = false;
	for (uint32_t id = 1; id < profile->runs.count; id++) {
		bool is_chosen = profile->runs.items[id].exists;
		FP_EACH (wanted, wanted_list) {
			FP_AUTO_FREE char *unwanted = negated_entry(*wanted);
			bool is_met = unwanted && !run_matches(&profile->runs.items[id], id, unwanted);
			FP_EACH (other, wanted_list)
				is_met = is_met || (!unwanted && have_same_key(*wanted, *other) &&
									run_matches(&profile->runs.items[id], id, *other));
			is_chosen = is_chosen && is_met;
		}
		selection->has_run[id] = is_chosen;
		has_any = has_any || is_chosen;
	}
	if (wanted_list->count && !has_any)
		return fp_error_new(
			"no run matches --run %s%s; `fieldprof info` lists the runs, to be chosen by number or KEY=VALUE",
			wanted_list->items[0], wanted_list->count > 1 ? " and the others" : "");
	return NULL;
}

static bool thread_matches(const struct filter *filter, const struct thread *thread)
{
	bool has_pid = !filter->pids.count, has_name = !filter->threads.count;
	int64_t number;
	FP_EACH (pid, &filter->pids)
		has_pid = has_pid || (is_number(*pid, &number) ? number == thread->pid : text_matches(*pid, thread->process));
	FP_EACH (name, &filter->threads)
		has_name =
			has_name || text_matches(*name, thread->name) || (is_number(*name, &number) && number == thread->tid);
	return has_pid && has_name;
}

// Returns what --thread or --pid could choose, or NULL if there is nothing. No one command lists that for every input.
static char *thread_choices(const struct selection *selection, bool of_processes)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings seen = {0};
	FP_AUTO_FREE string_list choices = {0};
	const struct filter of_pids = {.pids = selection->filter.pids};
	FP_EACH (thread, &selection->profile->threads) {
		const char *name = of_processes ? thread->process : thread->name;
		int32_t number = of_processes ? thread->pid : thread->tid;
		if (!selection->has_run[thread->run] || (!name && number <= 0) || !number ||
			(!of_processes && !thread_matches(&of_pids, thread)))
			continue;
		FP_AUTO_FREE char *choice = name ? fp_strdup(name) : fp_format("%d", number);
		if (!fp_strings_find(&seen, choice))
			FP_PUSH(&choices, fp_intern(&seen, choice));
	}
	if (!choices.count)
		return NULL;
	FP_AUTO_FREE char *named = join_strings(choices.items, FP_MIN(choices.count, THREADS_NAMED), ", ");
	if (choices.count <= THREADS_NAMED)
		return FP_MOVE(named);
	bool is_traced = false, has_costs = false;
	FP_EACH (run, &selection->profile->runs)
		is_traced |= run->is_traced;
	FP_EACH (event, &selection->profile->events)
		has_costs |= event->has_totals;
	const char *advice = is_traced && !of_processes ? ", which `fieldprof threads --limit 0` lists"
						 : has_costs && !is_traced  ? ", which `fieldprof top --by pid,process,tid,thread` lists"
													: "";
	return fp_format("%s and %zu more%s", named, choices.count - THREADS_NAMED, advice);
}

static struct fp_error *choose_threads(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct filter *filter = &selection->filter;
	const struct filter of_pids = {.pids = filter->pids};
	bool has_any = false, has_process = false;
	for (size_t id = 0; id < profile->threads.count; id++) {
		const struct thread *thread = &profile->threads.items[id];
		selection->has_thread[id] = thread_matches(filter, thread);
		has_any = has_any || (selection->has_thread[id] && selection->has_run[thread->run]);
		has_process = has_process || (selection->has_run[thread->run] && thread_matches(&of_pids, thread));
	}
	bool is_pid_wrong = filter->pids.count && !has_process;
	const string_list *wanted_list = !is_pid_wrong ? &filter->threads : &filter->pids;
	if (has_any || !wanted_list->items)
		return NULL;
	FP_AUTO_FREE char *choices = thread_choices(selection, is_pid_wrong);
	return fp_error_new("no thread matches %s %s; %s %s", is_pid_wrong ? "--pid" : "--thread", wanted_list->items[0],
						choices ? "choose from:" : "this input names no",
						choices        ? choices
						: is_pid_wrong ? "processes"
									   : "threads");
}

static struct fp_error *choose_cpus(struct selection *selection)
{
	FP_EACH (text, &selection->filter.cpus) {
		struct fp_cursor list = fp_cursor_over(fp_bytes_of(*text), false);
		uint64_t first, last;
		do {
			bool is_read = fp_read_number(&list, 10, &first);
			last = is_read ? first : 0;
			if (!is_read || (fp_read_literal(&list, "-") && !fp_read_number(&list, 10, &last)) || last < first ||
				last > 65535 || (list.left && *list.at != ','))
				return fp_error_new("--cpu %s: expected numbers such as 2 or 0,4-7", *text);
			while (first <= last)
				FP_PUSH(&selection->cpus, (int32_t)first++);
		} while (fp_read_literal(&list, ","));
	}
	bool has_cpus = false;
	FP_EACH (event, &selection->profile->events)
		has_cpus |= event->has_cpus;
	FP_EACH (run, &selection->profile->runs)
		has_cpus |= run->is_traced;
	if (selection->cpus.count && !has_cpus)
		return fp_error_new(
			"--cpu: the recording does not say which CPU each sample came from; record with --sample-cpu");
	return NULL;
}

// Leaves `nanoseconds` alone if no number comes next.
static const char *read_seconds(const char *text, int64_t *nanoseconds)
{
	char *end;
	if (!strchr("0123456789.", *text) || !*text)
		return text;
	double seconds = strtod(text, &end);
	seconds /= starts_with(end, "ms") ? 1000 : 1;
	*nanoseconds = llround(fmin(seconds, 4e9) * 1e9);
	return end + (starts_with(end, "ms") ? 2 : *end == 's');
}

static struct fp_error *choose_time(struct selection *selection)
{
	const char *text = selection->filter.time;
	selection->until = INT64_MAX;
	if (!text)
		return NULL;
	const char *dash = read_seconds(text, &selection->from);
	if (*dash != '-' || *read_seconds(dash + 1, &selection->until) || selection->until <= selection->from)
		return fp_error_new("--time %s: expected seconds from the first sample, such as 1.5-3, 10- or -200ms", text);
	for (size_t id = 0; id < selection->profile->runs.count; id++)
		if (selection->has_run[id] && selection->profile->runs.items[id].has_times)
			return NULL;
	return fp_error_new("--time: this input has no times");
}

static struct fp_error *choose_tasks(struct selection *selection)
{
	const struct filter *filter = &selection->filter;
	if (!filter->tasks.count && !filter->by_task)
		return NULL;
	tasks_load(selection->profile, selection->has_run, &filter->tasks, &selection->tasks);
	if (!selection->tasks.has_any)
		return fp_error_new(
			"%s: this input has no tasks; record a program that has ITT annotations with `fieldprof-collect perf --itt LIB`. `fieldprof info` says if any were left out",
			filter->tasks.count ? "--task" : "--by task");
	if (filter->tasks.count && !selection->tasks.has_wanted)
		return fp_error_new("no task matches --task %s; `fieldprof top --by task` lists them", filter->tasks.items[0]);
	return NULL;
}

struct fp_error *selection_apply_filter(struct selection *selection)
{
	FP_TRY(choose_runs(selection));
	FP_TRY(selection_choose_event(selection));
	FP_TRY(choose_threads(selection));
	FP_TRY(choose_cpus(selection));
	FP_TRY(choose_time(selection));
	FP_TRY(choose_tasks(selection));
	return NULL;
}
