// Writes scheduling traces into the page's payload. A page cannot hold many millions of spans, so of a long trace it
// gets all that lie around the most urgent stalls, the long ones, and for the rest how busy each thread and CPU was.
#include "analysis/sched/stall_text.h"
#include "analysis/sched/stalls.h"
#include "html/parts.h"

#define MOST_SPANS 400000
#define STALLS_LISTED 200
#define STALLS_IN_DETAIL 20
// The bins of all tracks together, and of one.
#define ALL_BINS 150000
#define MOST_BINS 1000

struct window {
	uint32_t run;
	int64_t from, until;
};

// A thread, or a CPU, with the running time of its spans that are left out.
struct binned_track {
	uint32_t run, thread;
	int32_t cpu;
	int64_t *busy;
};

enum { THREADS, KINDS, END_STEPS, LENGTHS, CPUS, NAMES, OTHERS, COLUMN_COUNT };

struct trace_part {
	const struct selection *selection;
	uint64_t span_count;
	size_t bins; // 0 if every span is written
	FP_ARRAY(struct window) windows;
	FP_ARRAY(struct binned_track) tracks;
	struct fp_map track_numbers;
	bool *has_thread, *has_label;
	struct packed columns[COLUMN_COUNT];
	int64_t last_end;
};

// Other threads stay, since they are the culprits of the chosen ones.
static bool is_chosen(const struct trace_part *part, const struct span *span)
{
	return selected_part(part->selection, span) >= 0;
}

static bool count_span(void *context, const struct span *span)
{
	struct trace_part *part = context;
	part->span_count += is_chosen(part, span);
	return true;
}

static int64_t run_start(const struct run *run)
{
	return run->has_times ? run->first_time : 0;
}

static int64_t run_length(const struct run *run)
{
	return run->has_times ? FP_MAX(run->last_time - run->first_time, 1) : 1;
}

static int64_t bin_width(const struct trace_part *part, const struct run *run)
{
	return run_length(run) / (int64_t)part->bins + 1;
}

// The windows share half of the page's spans. One that cannot hold its whole stall has the end, where the wakers are.
static void choose_windows(struct trace_part *part, const struct stalls *stalls)
{
	const struct profile *profile = part->selection->profile;
	size_t count = FP_MIN(stalls->ranked.count, STALLS_IN_DETAIL);
	part->bins = FP_MIN(ALL_BINS / profile->threads.count + 1, MOST_BINS);
	for (size_t i = 0; i < count; i++) {
		const struct span *span = &stalls->ranked.items[i]->span;
		double share = MOST_SPANS / 2.0 / (double)count / (double)part->span_count;
		int64_t length = (int64_t)(share * (double)selected_trace_length(part->selection));
		int64_t after = FP_MAX((length - span_length(span)) / 2, length / 10);
		FP_PUSH(&part->windows, (struct window){profile->threads.items[span->thread].run, span->end + after - length,
												span->end + after});
	}
}

static bool is_in_window(const struct trace_part *part, const struct span *span)
{
	FP_EACH (window, &part->windows)
		if (span->end >= window->from && span->start <= window->until &&
			window->run == part->selection->profile->threads.items[span->thread].run)
			return true;
	return false;
}

static void add_to_bin(struct trace_part *part, struct binned_track track, const struct span *span)
{
	const struct run *run = &part->selection->profile->runs.items[track.run];
	uint32_t *number = fp_map_at(&part->track_numbers, fp_pair(track.run, track.thread), (uint32_t)track.cpu);
	if (!*number) {
		FP_PUSH(&part->tracks, track)->busy = fp_alloc(part->bins, sizeof(int64_t));
		*number = (uint32_t)part->tracks.count;
	}
	size_t bin = FP_MIN((size_t)(FP_MAX(span->end - run_start(run), 0) / bin_width(part, run)), part->bins - 1);
	int64_t *busy = &part->tracks.items[*number - 1].busy[bin];
	*busy = FP_MIN(*busy + span_length(span), bin_width(part, run));
}

static void pack_span(struct trace_part *part, const struct span *span, int64_t end)
{
	uint32_t name = span_is_state(span) || span->kind == SPAN_INTERRUPT ? span->interrupt : span->label;
	part->has_label[name] = part->has_thread[span->other] = true;
	packed_add(&part->columns[THREADS], span->thread);
	packed_add(&part->columns[KINDS], span->kind | (unsigned)span->flags << 4);
	packed_add_signed(&part->columns[END_STEPS], end - part->last_end);
	packed_add(&part->columns[LENGTHS], (uint64_t)span_length(span));
	packed_add(&part->columns[CPUS], (uint64_t)(span->cpu + 1));
	packed_add(&part->columns[NAMES], name);
	packed_add_signed(&part->columns[OTHERS], span->kind == SPAN_COUNTER ? span->value : span->other);
	part->last_end = end;
}

static bool take_span(void *context, const struct span *span)
{
	struct trace_part *part = context;
	const struct profile *profile = part->selection->profile;
	const struct run *run = run_of_thread(profile, span->thread);
	uint32_t run_id = profile->threads.items[span->thread].run;
	if (!is_chosen(part, span))
		return true;
	part->has_thread[span->thread] = true;
	if (!part->bins || span_length(span) >= bin_width(part, run) || is_in_window(part, span)) {
		pack_span(part, span, span->end - run_start(run));
	} else if (span->kind == SPAN_RUNNING && !thread_is_idle(profile, span->thread)) {
		add_to_bin(part, (struct binned_track){run_id, span->thread, -1}, span);
		add_to_bin(part, (struct binned_track){run_id, 0, span->cpu}, span);
	}
	return true;
}

static void write_stall(struct json *json, const struct profile *profile, const struct stall *stall)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	const struct blame_part *cause = stall_cause(stall);
	const struct run *run = run_of_thread(profile, stall->span.thread);
	json_open(json, NULL, '{');
	json_unsigned(json, "thread", stall->span.thread);
	json_signed(json, "start", stall->span.start - run_start(run));
	json_signed(json, "end", stall->span.end - run_start(run));
	json_text(json, "what", stall_text(profile, stall, &strings));
	json_text(json, "cause", stall_cause_text(profile, stall, &strings));
	json_text(json, "culpritSite", stack_site_text(profile, stall->culprit_stack, &strings));
	json_text(json, "wallClock", wall_clock_text(run, stall->span.start, &strings));
	json_flag(json, "isSecondary", stall->is_secondary);
	json_open(json, "involved", '[');
	for (size_t i = 0; i < blame_through_count(cause); i++)
		json_unsigned(json, NULL, cause->chain[i]);
	if (cause->culprit)
		json_unsigned(json, NULL, cause->culprit);
	json_close_all(json, "]}");
}

static void write_names(struct json *json, const struct trace_part *part)
{
	const struct profile *profile = part->selection->profile;
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	json_open(json, "threads", '{');
	for (uint32_t id = 1; id < profile->threads.count; id++) {
		if (!part->has_thread[id])
			continue;
		json_open(json, fp_intern_format(&strings, "%u", id), '{');
		json_unsigned(json, "run", profile->threads.items[id].run);
		json_signed(json, "tid", profile->threads.items[id].tid);
		json_text(json, "name", thread_name_text(profile, id, &strings));
		json_close(json, '}');
	}
	json_close(json, '}');
	json_open(json, "labels", '{');
	for (uint32_t id = 1; id < profile->labels.count; id++)
		if (part->has_label[id])
			json_text(json, fp_intern_format(&strings, "%u", id),
					  profile->labels.items[id].kind == FP_LABEL_MARKER ? profile->labels.items[id].name
																		: interrupt_text(profile, id, &strings));
	json_close(json, '}');
}

static void write_extents(struct json *json, const struct trace_part *part)
{
	const struct profile *profile = part->selection->profile;
	json_open(json, "runs", '[');
	for (uint32_t id = 1; id < profile->runs.count; id++) {
		const struct run *run = &profile->runs.items[id];
		if (!part->selection->has_run[id] || !run->is_traced)
			continue;
		json_open(json, NULL, '{');
		json_unsigned(json, "id", id);
		json_signed(json, "length", run_length(run));
		json_signed(json, "binWidth", part->bins ? bin_width(part, run) : 0);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_bins(struct payload *payload, const struct trace_part *part)
{
	json_open(&payload->json, "bins", '[');
	FP_EACH (track, &part->tracks) {
		int64_t width = bin_width(part, &part->selection->profile->runs.items[track->run]);
		struct packed percents = {0};
		for (size_t bin = 0; bin < part->bins; bin++)
			packed_add(&percents, track->busy[bin] ? 1 + (uint64_t)(99 * (double)track->busy[bin] / (double)width) : 0);
		json_open(&payload->json, NULL, '{');
		json_unsigned(&payload->json, "run", track->run);
		json_unsigned(&payload->json, "thread", track->thread);
		json_signed(&payload->json, "cpu", track->cpu);
		payload_take_column(payload, "percents", &percents);
		json_close(&payload->json, '}');
		free(track->busy);
	}
	json_close(&payload->json, ']');
}

void write_trace(struct page *page, const struct selection *selection)
{
	static const char *const keys[COLUMN_COUNT] = {"threads", "kinds", "endSteps", "lengths",
												   "cpus",    "names", "others"};
	if (!selection_has_trace(selection))
		return;
	const struct profile *profile = selection->profile;
	struct json *json = &page->payload.json;
	FP_AUTO_FREE bool *has_thread = fp_alloc(profile->threads.count, sizeof(bool));
	FP_AUTO_FREE bool *has_label = fp_alloc(profile->labels.count, sizeof(bool));
	FP_AUTO(baseline_deinit) struct baseline baseline;
	FP_AUTO(stalls_deinit) struct stalls stalls;
	struct trace_part part = {selection, .has_thread = has_thread, .has_label = has_label};
	baseline_learn(selection, &baseline);
	stalls_find(selection, &baseline, 0, &stalls);
	read_spans(profile, SPANS_FORWARDS, count_span, &part);
	if (part.span_count > MOST_SPANS)
		choose_windows(&part, &stalls);
	read_spans(profile, SPANS_FORWARDS, take_span, &part);

	json_open(json, "trace", '{');
	json_unsigned(json, "stallCount", stalls.count - stalls.secondary_count);
	json_open(json, "stalls", '[');
	for (size_t i = 0; i < FP_MIN(stalls.ranked.count, STALLS_LISTED); i++) {
		has_thread[stalls.ranked.items[i]->span.thread] = true;
		write_stall(json, profile, stalls.ranked.items[i]);
	}
	json_close(json, ']');
	write_names(json, &part);
	write_extents(json, &part);
	write_bins(&page->payload, &part);
	json_open(json, "spans", '{');
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		payload_take_column(&page->payload, keys[i], &part.columns[i]);
	json_close_all(json, "}}");
	FP_ARRAY_FREE(&part.windows);
	FP_ARRAY_FREE(&part.tracks);
	fp_map_deinit(&part.track_numbers);
}
