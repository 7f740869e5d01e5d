// Chrome trace events, for Perfetto. Its viewer has no notion of samples, so samples that follow each other and share
// callers are merged into nested slices.
#include "analysis/cost/timeline.h"
#include "base/console.h"
#include "common/exporter.h"
#include "common/wording.h"
#include "trace/events.h"
#include "trace/spans.h"

// Markers get a track of their own, since they need not nest with calls. No tid is this high.
#define MARKER_TRACKS (1 << 23)

// The length of a slice's event without its name and category.
#define EVENT_BYTES 80

struct slice {
	uint32_t node;
	int64_t start, end;
};

typedef FP_ARRAY(struct slice) slice_list;

static int compare_gaps(const void *a, const void *b)
{
	return FP_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

// Returns how long a sample stands for where its weight is no time: the usual gap between two.
static int64_t usual_gap(const timed_sample_list *samples)
{
	FP_AUTO_ARRAY(int64_t) gaps = {0};
	for (size_t i = 1; i < samples->count; i++)
		if (samples->items[i].context == samples->items[i - 1].context)
			FP_PUSH(&gaps, samples->items[i].time - samples->items[i - 1].time);
	FP_SORT(&gaps, compare_gaps);
	return gaps.count ? FP_MAX(gaps.items[gaps.count / 2], 1) : 1000000;
}

// Replaces `slices` with those of one thread's samples, parents before their children. `gap` is 0 where weights are the
// lengths.
static void build_slices(const struct calltree *tree, const struct timed_sample *timed, const struct timed_sample *end,
						 int64_t gap, slice_list *slices)
{
	FP_AUTO_ARRAY(size_t) open = {0};
	FP_AUTO_ARRAY(uint32_t) path = {0};
	slices->count = 0;
	for (int64_t now = 0; timed < end; timed++) {
		int64_t length =
			gap ? gap : (int64_t)FP_MIN(timed->weight, (uint64_t)(INT64_MAX / 4 - FP_MIN(now, INT64_MAX / 4)));
		// Timer jitter must not tear slices apart, nor change their sum: a sample that is nearly on time is moved.
		if (timed->time - now > length / 2) {
			now = timed->time;
			open.count = 0;
		}
		path.count = 0;
		for (uint32_t node = timed->node; node != timed->context; node = tree->nodes.items[node].parent)
			FP_PUSH(&path, node);
		for (size_t depth = 0; depth < path.count; depth++) {
			uint32_t node = path.items[path.count - 1 - depth];
			if (depth >= open.count || slices->items[open.items[depth]].node != node) {
				open.count = depth;
				FP_PUSH(&open, slices->count);
				FP_PUSH(slices, (struct slice){node, now, 0});
			}
			slices->items[open.items[depth]].end = now + length;
		}
		open.count = path.count;
		now += length;
	}
}

static void write_slices(struct json *json, const struct calltree *tree, struct track track, const slice_list *slices)
{
	FP_EACH (slice, slices) {
		const struct label *label = calltree_label(tree, slice->node);
		FP_AUTO_FREE char *name = label_name(label);
		const char *module = label->values[KEY_MODULE].text;
		write_slice(json, module ? base_name(module) : "unknown", name, track, slice->start, slice->end - slice->start);
	}
}

// Warns before a trace is written that viewers are unlikely to open, and says how much of the time would fit.
static void check_size(const struct selection *selection, const struct calltree *tree, const timed_sample_list *samples,
					   int64_t gap)
{
	FP_AUTO_FREE size_t *lengths = fp_alloc(tree->labels.all.count + 1, sizeof(size_t));
	for (size_t i = 0; i < tree->labels.all.count; i++) {
		const struct label *label = &tree->labels.all.items[i];
		FP_AUTO_FREE char *name = label_name(label);
		lengths[i] = EVENT_BYTES + strlen(name) +
					 (label->values[KEY_MODULE].text ? strlen(base_name(label->values[KEY_MODULE].text)) : 0);
	}
	FP_AUTO_FREE slice_list slices = {0};
	uint64_t size = 0;
	for (size_t first = 0, end; first < samples->count; first = end) {
		end = end_of_context(samples, first);
		build_slices(tree, &samples->items[first], &samples->items[end], gap, &slices);
		FP_EACH (slice, &slices)
			size += lengths[tree->nodes.items[slice->node].label];
	}
	if (size <= LARGEST_USABLE)
		return;
	double seconds = 0, from = (double)selection->from / 1e9;
	for (size_t id = 1; id < selection->profile->runs.count; id++) {
		const struct run *run = &selection->profile->runs.items[id];
		if (selection->has_run[id])
			seconds =
				FP_MAX(seconds,
					   FP_MIN((double)run->last_time - (double)run->first_time, (double)selection->until) / 1e9 - from);
	}
	console_say("warning: the trace will take about %s, and viewers may fail above %s; export a part, with --thread or "
				"with a range such as --time %.3f-%.3f",
				format_amount(size, FP_UNIT_BYTES).text, format_amount(LARGEST_USABLE, FP_UNIT_BYTES).text, from,
				from + FP_MAX(seconds * LARGEST_USABLE / 2 / (double)size, 0.001));
}

static void write_markers(struct json *json, const struct selection *selection)
{
	FP_AUTO(markers_deinit) struct markers markers = {0};
	FP_AUTO(fp_map_deinit) struct fp_map tracks = {0};
	markers_load(selection, &markers);
	FP_EACH (marker, &markers.all) {
		const struct thread *thread = &selection->profile->threads.items[marker->thread];
		uint32_t *number = fp_map_at(&tracks, (uintptr_t)marker->kind, marker->thread);
		bool is_new = !*number;
		*number = is_new ? (uint32_t)tracks.count : *number;
		struct track track = track_of(selection, thread->run, thread->pid, MARKER_TRACKS + *number);
		FP_AUTO_FREE char *title =
			is_new ? fp_format("%s: %ss", thread->name ? thread->name : "[unknown]", marker->kind) : NULL;
		if (is_new)
			write_name(json, "thread_name", track, title);
		write_slice(json, marker->kind, marker->name, track, marker->time, marker->duration);
	}
}

static struct fp_error *write_profile(const struct output *output, const struct selection *selection,
									  const struct trust *trust)
{
	(void)trust;
	if (!timeline_is_whole(selection))
		return fp_error_new("%s has no times, which a trace needs; the other formats do not", output->input_name);
	FP_AUTO(calltree_deinit) struct calltree tree;
	FP_AUTO_FREE timed_sample_list samples = {0};
	calltree_build(selection, TIMELINE_KEYS | FUNCTION_KEYS, &tree);
	FP_TRY(timeline_samples(selection, &tree, &samples));
	int64_t gap = selection->unit == FP_UNIT_NANOSECONDS ? 0 : usual_gap(&samples);
	FP_AUTO_FREE slice_list slices = {0};
	check_size(selection, &tree, &samples, gap);

	struct json json = {.file = output->file};
	json_open(&json, NULL, '{');
	json_open(&json, "traceEvents", '[');
	for (size_t first = 0, end; first < samples.count; first = end) {
		const union key_value *values = calltree_label(&tree, samples.items[first].context)->values;
		struct track track = track_of(selection, values[KEY_RUN].number - 1, (int64_t)values[KEY_PID].number - 1,
									  (int64_t)values[KEY_TID].number - 1);
		end = end_of_context(&samples, first);
		write_name(&json, "process_name", track, values[KEY_PROCESS].text);
		write_name(&json, "thread_name", track, values[KEY_THREAD].text);
		build_slices(&tree, &samples.items[first], &samples.items[end], gap, &slices);
		write_slices(&json, &tree, track, &slices);
	}
	write_markers(&json, selection);
	write_spans(&json, selection);
	json_close(&json, ']');
	json_close(&json, '}');
	fputc('\n', output->file);
	return profile_status(selection->profile);
}

const struct exporter trace_exporter = {
	.name = "trace",
	.summary = "Chrome trace events, for Perfetto: calls, markers and thread states over time",
	.extension = ".trace.json",
	.holds_spans = true,
	.write_profile = write_profile,
};
