// Implements the importer interface's runs, facts, events, threads, labels and losses, and stores them.
#include "index/sink/runs.h"

#include "base/bounds.h"
#include "base/console.h"
#include "index/plugins/declarations.h"

#define FACT_OVERHEAD 64

struct sink_loss {
	uint32_t run; // 0 for the whole input
	struct fp_loss loss;
};

struct sink_event {
	uint32_t run;
	const char *name;
	enum fp_unit unit;
	bool has_flags; // else they follow from the name
	unsigned flags;
};

struct sink_thread {
	uint32_t run;
	int32_t pid, tid;
	const char *process, *name;
	bool is_traced;
};

struct sink_label {
	uint32_t run;
	enum fp_label_kind kind;
	int32_t number;
	const char *name;
};

struct sink_runs {
	FP_ARRAY(struct sink_run) all;
	FP_ARRAY(struct sink_loss) losses;
	FP_ARRAY(struct sink_event) events;
	FP_ARRAY(struct sink_thread) threads;
	FP_ARRAY(struct sink_label) labels;
	struct fp_map loss_ids, thread_ids, label_ids;
	uint64_t copied_facts;
};

struct sink_runs *sink_runs_create(void)
{
	return FP_NEW(struct sink_runs);
}

void sink_runs_destroy(struct sink_runs *runs)
{
	FP_EACH (run, &runs->all)
		facts_deinit(&run->facts);
	FP_ARRAY_FREE(&runs->all);
	FP_ARRAY_FREE(&runs->losses);
	FP_ARRAY_FREE(&runs->events);
	FP_ARRAY_FREE(&runs->threads);
	FP_ARRAY_FREE(&runs->labels);
	fp_map_deinit(&runs->label_ids);
	fp_map_deinit(&runs->loss_ids);
	fp_map_deinit(&runs->thread_ids);
	free(runs);
}

uint32_t sink_run_count(const struct fp_sink *sink)
{
	return (uint32_t)sink->runs->all.count;
}

struct sink_run *sink_run_at(const struct fp_sink *sink, uint32_t run)
{
	return &sink->runs->all.items[run - 1];
}

uint32_t sink_run_of_event(const struct fp_sink *sink, fp_event event)
{
	return SINK_ID(&sink->runs->events, event) ? sink->runs->events.items[event - 1].run : 0;
}

fp_thread sink_checked_thread(const struct fp_sink *sink, fp_thread thread)
{
	return SINK_ID(&sink->runs->threads, thread);
}

// Each run has its own copy of the manifest's facts, so their total size is limited.
static void inherit_facts(struct fp_sink *sink, fact_list *facts)
{
	facts_copy(facts, &sink->container->manifest);
	FP_EACH (fact, &sink->input->facts)
		facts_set(facts, fact->key, fact->value);
	FP_EACH (fact, facts)
		sink->runs->copied_facts += FACT_OVERHEAD + strlen(fact->key) + strlen(fact->value);
	if (sink->runs->copied_facts >> 20 >= MAX_COPIED_FACTS_MIB)
		sink->refusal =
			fp_error_new("its runs together have more than %d MiB of facts, which is the limit", MAX_COPIED_FACTS_MIB);
}

void fp_begin_run(struct fp_sink *sink, const char *source)
{
	struct sink_run run = {sink->importer, sink_text(sink, source ? source : ""), .first_time = INT64_MAX,
						   .last_time = INT64_MIN};
	if (!sink->refusal)
		inherit_facts(sink, &run.facts);
	FP_PUSH(&sink->runs->all, run);
}

uint32_t sink_run(struct fp_sink *sink)
{
	if (!sink->runs->all.count || FP_LAST(&sink->runs->all)->importer != sink->importer)
		fp_begin_run(sink, sink->input->folder);
	return (uint32_t)sink->runs->all.count;
}

void fp_set_fact(struct fp_sink *sink, const char *key, const char *value)
{
	uint32_t run = sink_run(sink);
	// What the collector saw on the board outranks what is pieced together from a tool's output.
	if (value && *value && !fp_input_fact(sink->input, key))
		facts_set(&sink->runs->all.items[run - 1].facts, key, value);
}

void fp_progress(struct fp_sink *sink, uint64_t done, uint64_t total)
{
	(void)sink;
	progress_show("reading", done, total);
}

fp_event fp_add_event(struct fp_sink *sink, const char *name, enum fp_unit unit)
{
	FP_PUSH(&sink->runs->events, (struct sink_event){sink_run(sink), sink_text(sink, name ? name : "samples"), unit});
	return (fp_event)sink->runs->events.count;
}

void fp_rename_event(struct fp_sink *sink, fp_event event, const char *name)
{
	if (SINK_ID(&sink->runs->events, event) && name)
		sink->runs->events.items[event - 1].name = sink_text(sink, name);
}

void fp_set_event_flags(struct fp_sink *sink, fp_event id, unsigned flags)
{
	if (!SINK_ID(&sink->runs->events, id))
		return;
	struct sink_event *event = &sink->runs->events.items[id - 1];
	event->has_flags = true;
	event->flags = flags;
}

fp_thread fp_add_thread(struct fp_sink *sink, int32_t pid, int32_t tid, const char *process, const char *name)
{
	uint32_t run = sink_run(sink), process_id = sink_text_id(sink, process), name_id = sink_text_id(sink, name);
	uint32_t names = sink_key(sink, fp_pair(process_id, name_id), run);
	uint32_t *id = fp_map_at(&sink->runs->thread_ids, fp_pair((uint32_t)pid, (uint32_t)tid), names);
	if (!*id) {
		FP_PUSH(&sink->runs->threads, (struct sink_thread){run, pid, tid, fp_strings_text(&sink->strings, process_id),
														   fp_strings_text(&sink->strings, name_id)});
		*id = (uint32_t)sink->runs->threads.count;
	}
	return *id;
}

fp_thread fp_begin_thread(struct fp_sink *sink, int32_t tid)
{
	FP_PUSH(&sink->runs->threads, (struct sink_thread){sink_run(sink), -1, tid, .is_traced = true});
	return (fp_thread)sink->runs->threads.count;
}

void fp_name_thread(struct fp_sink *sink, fp_thread id, int32_t pid, const char *process, const char *name)
{
	struct sink_thread *thread = sink_checked_thread(sink, id) ? &sink->runs->threads.items[id - 1] : NULL;
	if (thread && thread->is_traced)
		*thread =
			(struct sink_thread){thread->run, pid, thread->tid, sink_text(sink, process), sink_text(sink, name), true};
}

bool sink_thread_is_idle(const struct fp_sink *sink, fp_thread thread)
{
	return sink->runs->threads.items[thread - 1].tid == 0;
}

fp_label fp_add_label(struct fp_sink *sink, enum fp_label_kind kind, int32_t number, struct fp_bytes name)
{
	uint32_t run = sink_run(sink);
	uint32_t text = fp_strings_add(&sink->strings, (const char *)name.data, FP_MIN(name.size, MAX_NAME_LENGTH));
	kind = FP_MIN(kind, FP_LABEL_SOFT_IRQ);
	uint32_t *id = fp_map_at(&sink->runs->label_ids, fp_pair(text, (uint32_t)number), run << 2 | kind);
	if (!*id) {
		FP_PUSH(&sink->runs->labels, (struct sink_label){run, kind, number, fp_strings_text(&sink->strings, text)});
		*id = (uint32_t)sink->runs->labels.count;
	}
	return *id;
}

fp_label sink_checked_label(const struct fp_sink *sink, fp_label label)
{
	return SINK_ID(&sink->runs->labels, label);
}

enum fp_label_kind sink_label_kind(const struct fp_sink *sink, fp_label label)
{
	return sink->runs->labels.items[label - 1].kind;
}

void sink_count_loss(struct fp_sink *sink, uint32_t run, struct fp_loss loss)
{
	uint32_t kind = sink_text_id(sink, loss.kind ? loss.kind : "other");
	uint32_t what = sink_text_id(sink, loss.what ? loss.what : "something was lost");
	uint32_t *id = fp_map_at(&sink->runs->loss_ids, fp_pair(kind, what), run);
	if (*id) {
		sink->runs->losses.items[*id - 1].loss.count += loss.count;
		return;
	}
	loss.kind = fp_strings_text(&sink->strings, kind);
	loss.what = fp_strings_text(&sink->strings, what);
	loss.fix = sink_text(sink, loss.fix);
	FP_PUSH(&sink->runs->losses, (struct sink_loss){run, loss});
	*id = (uint32_t)sink->runs->losses.count;
}

void fp_count_loss(struct fp_sink *sink, const struct fp_loss *loss)
{
	sink_count_loss(sink, sink_run(sink), SINK_TAKE(loss));
}

static struct db_value known(int32_t number)
{
	return number < 0 ? db_null : db_int(number);
}

void sink_runs_store(const struct fp_sink *sink, int64_t bundle)
{
	struct db *db = sink->db;
	int64_t id = sink->bases.run;
	FP_EACH (run, &sink->runs->all) {
		bool has_times = run->first_time <= run->last_time;
		id++;
		db_run(db, "INSERT INTO run VALUES (?, ?, ?, ?, ?, ?)", db_int(id), db_int(bundle), db_text(run->importer),
			   db_text(run->source), has_times ? db_int(run->first_time) : db_null,
			   has_times ? db_int(run->last_time) : db_null);
		FP_EACH (fact, &run->facts)
			db_run(db, "INSERT INTO fact VALUES (?, ?, ?)", db_int(id), db_text(fact->key), db_text(fact->value));
	}
	FP_EACH (kept, &sink->runs->losses)
		db_run(db, "INSERT INTO loss VALUES (?, ?, ?, ?, ?, ?, ?)", db_int(bundle), SINK_VALUE(sink, run, kept->run),
			   db_text(kept->loss.kind), db_int(kept->loss.severity), db_int(kept->loss.count),
			   db_text(kept->loss.what), db_text(kept->loss.fix));
	id = sink->bases.event;
	FP_EACH (event, &sink->runs->events) {
		unsigned flags = event->has_flags ? event->flags : default_event_flags(event->name, event->unit);
		id++;
		db_run(db, "INSERT INTO event (id, run_id, name, unit, flags) VALUES (?, ?, ?, ?, ?)", db_int(id),
			   db_int(sink->bases.run + event->run), db_text(event->name), db_int(event->unit), db_int(flags));
	}
	id = sink->bases.thread;
	FP_EACH (thread, &sink->runs->threads) {
		id++;
		db_run(db, "INSERT INTO thread VALUES (?, ?, ?, ?, ?, ?, ?)", db_int(id), db_int(sink->bases.run + thread->run),
			   known(thread->pid), known(thread->tid), db_text(thread->process), db_text(thread->name),
			   db_int(thread->is_traced));
	}
	id = sink->bases.label;
	FP_EACH (label, &sink->runs->labels) {
		id++;
		db_run(db, "INSERT INTO label VALUES (?, ?, ?, ?, ?)", db_int(id), db_int(sink->bases.run + label->run),
			   db_int(label->kind), known(label->number), db_text(label->name));
	}
}
