// Writes each event's samples, arcs and caveats into the page's payload.
#include "analysis/cost/cpu_use.h"
#include "common/wording.h"
#include "html/parts.h"

// The sums of runs without times come first, then the samples of the others.
struct rows {
	struct page *page;
	const struct selection *selection;
	struct packed runs, threads, cpus, nodes, samples, weights, time_steps;
	uint64_t last_time;
};

static const struct run *run_of(const struct profile *profile, const struct cost *cost)
{
	return &profile->runs.items[profile->events.items[cost->event].run];
}

static void add_row(struct rows *rows, const struct cost *cost, uint32_t node)
{
	packed_add(&rows->runs, rows->selection->profile->events.items[cost->event].run);
	packed_add(&rows->threads, cost->thread);
	packed_add(&rows->cpus, (uint32_t)cost->cpu + 1U);
	packed_add(&rows->nodes, node);
	packed_add(&rows->samples, cost->samples);
	packed_add(&rows->weights, cost->weight);
}

static void add_cost(struct rows *rows, const struct cost *cost)
{
	add_row(rows, cost, stack_table_node(&rows->page->stacks, rows->selection->profile, cost->stack));
}

static void add_sample(void *context, const struct cost *sample, int64_t time)
{
	struct rows *rows = context;
	const struct run *run = run_of(rows->selection->profile, sample);
	if (!run->has_times)
		return;
	uint64_t since_start = (uint64_t)time - (uint64_t)run->first_time;
	add_cost(rows, sample);
	packed_add_signed(&rows->time_steps, (int64_t)(since_start - rows->last_time));
	rows->last_time = since_start;
}

static void write_rows(struct rows *rows, const char *key)
{
	struct payload *payload = &rows->page->payload;
	json_open(&payload->json, key, '{');
	payload_take_column(payload, "runs", &rows->runs);
	payload_take_column(payload, "threads", &rows->threads);
	payload_take_column(payload, "cpus", &rows->cpus);
	payload_take_column(payload, "nodes", &rows->nodes);
	payload_take_column(payload, "samples", &rows->samples);
	payload_take_column(payload, "weights", &rows->weights);
	payload_take_column(payload, "timeSteps", &rows->time_steps);
	json_close(&payload->json, '}');
}

static void push_physical_frame(stack_frames *frames, const struct profile *profile, const struct location *location)
{
	FP_PUSH(frames, (struct stack_frame){.function = frame_title(physical_frame(profile, location)),
										 .module_id = location->module,
										 .code = code_of_frame(profile, location, location->frame_count - 1)});
}

// An arc becomes a stack of two frames. Unlike a call_graph it keeps its thread and CPU, for the page's filters.
static void add_arc(void *context, const struct arc_row *arc)
{
	struct rows *rows = context;
	const struct profile *profile = rows->selection->profile;
	FP_AUTO_FREE stack_frames frames = {0};
	push_physical_frame(&frames, profile, arc->callee);
	push_physical_frame(&frames, profile, arc->caller);
	add_row(rows, &arc->cost, stack_table_node_of_frames(&rows->page->stacks, profile, &frames));
}

static void write_runs_with_event(struct page *page, const struct selection *selection)
{
	FP_AUTO_FREE bool *has_event = selection_runs_with_event(selection);
	json_open(&page->payload.json, "runs", '[');
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (has_event[id])
			json_unsigned(&page->payload.json, NULL, id);
	json_close(&page->payload.json, ']');
	write_trust_by_run(page, selection, has_event);
}

static struct fp_error *write_event(struct page *page, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct json *json = &page->payload.json;
	struct rows rows = {page, selection}, arcs = {page, selection};
	bool has_stacks = false;
	if (!selection->costs.count)
		return NULL;
	FP_EACH (cost, &selection->costs) {
		has_stacks |= profile->stacks.items[cost->stack].parent != 0;
		if (!run_of(profile, cost)->has_times)
			add_cost(&rows, cost);
	}
	struct fp_error *error = selection_each_sample(selection, add_sample, &rows);
	selection_each_arc(selection, add_arc, &arcs);
	json_open(json, NULL, '{');
	json_text(json, "name", selection->event);
	json_text(json, "unit", unit_name(selection->unit));
	json_flag(json, "isSpan", (selection->flags & FP_EVENT_SPAN) && !selection->filter.by_samples);
	json_flag(json, "isDerived", selection->flags & FP_EVENT_DERIVED);
	json_flag(json, "hasStacks", has_stacks);
	json_flag(json, "hasCalls", selection->flags & FP_EVENT_CALLS);
	json_double(json, "weightPerCpuTime", weight_per_cpu_nanosecond(selection));
	write_trust_of_event(page, selection);
	write_runs_with_event(page, selection);
	write_rows(&rows, "rows");
	write_rows(&arcs, "arcs");
	json_close(json, '}');
	return error;
}

static struct fp_error *write_other_event(struct page *page, const struct selection *first, const char *event)
{
	FP_AUTO(selection_deinit) struct selection selection = {0};
	struct filter filter = first->filter;
	filter.event = event;
	FP_TRY(selection_make(first->profile, &filter, &selection));
	return write_event(page, &selection);
}

struct fp_error *write_events(struct page *page, const struct selection *selection)
{
	json_open(&page->payload.json, "events", '[');
	FP_TRY(write_event(page, selection));
	FP_EACH (event, &selection->events)
		if (!selection->filter.event && *event != selection->event)
			FP_TRY(write_other_event(page, selection, *event));
	json_close(&page->payload.json, ']');
	return NULL;
}
