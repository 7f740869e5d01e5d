// Writes runs, threads and markers into the page's payload.
#include "analysis/cost/timeline.h"
#include "html/parts.h"

void write_runs(struct page *page, const struct selection *selection)
{
	struct json *json = &page->payload.json;
	json_open(json, "runs", '[');
	for (size_t id = 1; id < selection->profile->runs.count; id++) {
		const struct run *run = &selection->profile->runs.items[id];
		if (!selection->has_run[id])
			continue;
		json_open(json, NULL, '{');
		json_unsigned(json, "id", id);
		json_text(json, "tool", run->importer);
		json_text(json, "release", run->release);
		json_unsigned(json, "duration", run->has_times ? (uint64_t)run->last_time - (uint64_t)run->first_time : 0);
		json_open(json, "facts", '{');
		FP_EACH (fact, &run->facts)
			json_text(json, fact->key, fact->value);
		json_close(json, '}');
		json_close(json, '}');
	}
	json_close(json, ']');
}

void write_threads(struct page *page, const struct selection *selection)
{
	struct json *json = &page->payload.json;
	json_open(json, "threads", '[');
	for (size_t id = 1; id < selection->profile->threads.count; id++) {
		const struct thread *thread = &selection->profile->threads.items[id];
		if (!selection->has_thread[id] || !selection->has_run[thread->run])
			continue;
		json_open(json, NULL, '{');
		json_unsigned(json, "id", id);
		json_unsigned(json, "run", thread->run);
		json_signed(json, "tid", thread->tid);
		json_text(json, "name", thread->name ? thread->name : thread->process);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void write_markers(struct page *page, const struct selection *selection)
{
	struct json *json = &page->payload.json;
	FP_AUTO(markers_deinit) struct markers markers = {0};
	markers_load(selection, &markers);
	json_open(json, "markers", '[');
	FP_EACH (marker, &markers.all) {
		json_open(json, NULL, '{');
		json_unsigned(json, "thread", marker->thread);
		json_text(json, "kind", marker->kind);
		json_text(json, "name", marker->name);
		json_signed(json, "time", marker->time);
		json_signed(json, "duration", marker->duration);
		json_close(json, '}');
	}
	json_close(json, ']');
}
