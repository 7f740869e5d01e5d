// A new sink, and its runs with what belongs to them: facts, events, threads and losses.
#include "index/sink/sink.h"

#include "base/bounds.h"
#include "base/console.h"

#define FACT_OVERHEAD 64

static void read_module_list(struct fp_sink *sink)
{
	struct fp_file *file = sink->container->is_bundle ? files_find(&sink->container->files, "modules") : NULL;
	struct fp_bytes text = {0};
	if (file && file_is_reliable(file))
		fp_error_free(fp_file_contents(file, &text));
	module_list_parse(&sink->listed, text);
	if (sink->listed.bad_lines)
		sink_count_loss(sink, 0,
						(struct fp_loss){.kind = "bad-module-list",
										 .severity = FP_LOSS,
										 .count = sink->listed.bad_lines,
										 .what = "lines of the bundle's list of modules could not be read"});
}

struct fp_sink *sink_create(struct db *db, struct search_paths *paths, const struct container *container)
{
	struct fp_sink *sink = FP_NEW(struct fp_sink);
	*sink = (struct fp_sink){.db = db, .paths = paths, .container = container};
	sink->bases = (struct id_bases){
		db_run(db, "SELECT max(id) FROM run"),
		db_run(db, "SELECT max(id) FROM event"),
		db_run(db, "SELECT max(id) FROM thread"),
		db_run(db, "SELECT max(id) FROM stack"),
	};
	read_module_list(sink);
	return sink;
}

uint32_t sink_key(struct fp_sink *sink, uint64_t key, uint32_t subkey)
{
	uint32_t *number = fp_map_at(&sink->keys, key, subkey);
	if (!*number)
		*number = (uint32_t)sink->keys.count;
	return *number;
}

uint32_t sink_text_id(struct fp_sink *sink, const char *text)
{
	size_t length = text ? strnlen(text, MAX_NAME_LENGTH + 1) : 0;
	if (length > MAX_NAME_LENGTH && !sink->refusal)
		sink->refusal =
			fp_error_new("holds a name of more than %d KiB, which is the limit: %.40s...", MAX_NAME_LENGTH >> 10, text);
	return text ? fp_strings_add(&sink->strings, text, length > MAX_NAME_LENGTH ? 0 : length) : 0;
}

const char *sink_text(struct fp_sink *sink, const char *text)
{
	return fp_strings_text(&sink->strings, sink_text_id(sink, text));
}

// Each run has its own copy of the manifest's facts, so their total size is limited.
static void inherit_facts(struct fp_sink *sink, fact_list *facts)
{
	facts_copy(facts, &sink->container->manifest);
	FP_EACH (fact, &sink->input->facts)
		facts_set(facts, fact->key, fact->value);
	FP_EACH (fact, facts)
		sink->copied_facts += FACT_OVERHEAD + strlen(fact->key) + strlen(fact->value);
	if (sink->copied_facts >> 20 >= MAX_COPIED_FACTS_MIB)
		sink->refusal =
			fp_error_new("its runs together have more than %d MiB of facts, which is the limit", MAX_COPIED_FACTS_MIB);
}

void fp_begin_run(struct fp_sink *sink, const char *source)
{
	struct sink_run run = {sink->importer, sink_text(sink, source ? source : ""), .first_time = INT64_MAX,
						   .last_time = INT64_MIN};
	if (!sink->refusal)
		inherit_facts(sink, &run.facts);
	FP_PUSH(&sink->runs, run);
}

uint32_t sink_run(struct fp_sink *sink)
{
	if (!sink->runs.count || FP_LAST(&sink->runs)->importer != sink->importer)
		fp_begin_run(sink, sink->input->folder);
	return (uint32_t)sink->runs.count;
}

void fp_set_fact(struct fp_sink *sink, const char *key, const char *value)
{
	uint32_t run = sink_run(sink);
	// What the collector saw on the board outranks what is pieced together from a tool's output.
	if (value && *value && !fp_input_fact(sink->input, key))
		facts_set(&sink->runs.items[run - 1].facts, key, value);
}

void fp_progress(struct fp_sink *sink, uint64_t done, uint64_t total)
{
	(void)sink;
	progress_show("reading", done, total);
}

fp_event fp_add_event(struct fp_sink *sink, const char *name, enum fp_unit unit)
{
	FP_PUSH(&sink->events, (struct sink_event){sink_run(sink), sink_text(sink, name ? name : "samples"), unit});
	return (fp_event)sink->events.count;
}

void fp_rename_event(struct fp_sink *sink, fp_event event, const char *name)
{
	if (SINK_ID(&sink->events, event) && name)
		sink->events.items[event - 1].name = sink_text(sink, name);
}

fp_thread fp_add_thread(struct fp_sink *sink, int32_t pid, int32_t tid, const char *process, const char *name)
{
	uint32_t run = sink_run(sink), process_id = sink_text_id(sink, process), name_id = sink_text_id(sink, name);
	uint32_t names = sink_key(sink, fp_pair(process_id, name_id), run);
	uint32_t *id = fp_map_at(&sink->thread_ids, fp_pair((uint32_t)pid, (uint32_t)tid), names);
	if (!*id) {
		FP_PUSH(&sink->threads, (struct sink_thread){run, pid, tid, fp_strings_text(&sink->strings, process_id),
													 fp_strings_text(&sink->strings, name_id)});
		*id = (uint32_t)sink->threads.count;
	}
	return *id;
}

void sink_count_loss(struct fp_sink *sink, uint32_t run, struct fp_loss loss)
{
	uint32_t kind = sink_text_id(sink, loss.kind ? loss.kind : "other");
	uint32_t what = sink_text_id(sink, loss.what ? loss.what : "something was lost");
	uint32_t *id = fp_map_at(&sink->loss_ids, fp_pair(kind, what), run);
	if (*id) {
		sink->losses.items[*id - 1].loss.count += loss.count;
		return;
	}
	loss.kind = fp_strings_text(&sink->strings, kind);
	loss.what = fp_strings_text(&sink->strings, what);
	loss.fix = sink_text(sink, loss.fix);
	FP_PUSH(&sink->losses, (struct sink_loss){run, loss});
	*id = (uint32_t)sink->losses.count;
}

void fp_count_loss(struct fp_sink *sink, const struct fp_loss *loss)
{
	sink_count_loss(sink, sink_run(sink), SINK_TAKE(loss));
}
