// Slices go on their thread's own track, and its states on one beside that. The CPUs form a process of their own.
#include "trace/spans.h"

#include "analysis/sched/traces.h"
#include "base/console.h"
#include "base/format.h"
#include "trace/events.h"

// No pid or tid is this high.
#define STATE_TRACKS (1 << 22)
#define CPU_TRACKS (1 << 24)
#define CPU_PROCESS (1 << 22)
// The length of a span's events, about.
#define SPAN_BYTES 170

struct span_writer {
	struct json *json;
	const struct selection *selection;
	struct fp_map named; // the tracks that have their names
	struct fp_strings strings;
	uint64_t count;
};

static struct track named_track(struct span_writer *writer, struct track track, const char *process, const char *name,
								const char *suffix)
{
	if (!(*fp_map_at(&writer->named, (uint64_t)track.pid, UINT32_MAX))++)
		write_name(writer->json, "process_name", track, process);
	if (!(*fp_map_at(&writer->named, (uint64_t)track.pid, (uint32_t)track.tid))++)
		write_name(writer->json, "thread_name", track, fp_intern_format(&writer->strings, "%s%s", name, suffix));
	return track;
}

// A thread whose process is not known stands as one of its own.
static struct track thread_track(struct span_writer *writer, uint32_t id, bool is_for_states)
{
	const struct profile *profile = writer->selection->profile;
	const struct thread *thread = &profile->threads.items[id];
	const char *name = thread_name_text(profile, id, &writer->strings);
	struct track track = track_of(writer->selection, thread->run, thread->pid < 0 ? thread->tid : thread->pid,
								  (int64_t)thread->tid + (is_for_states ? STATE_TRACKS : 0));
	return named_track(writer, track, thread->process ? thread->process : name, name, is_for_states ? ": state" : "");
}

static struct track cpu_track(struct span_writer *writer, const struct span *span)
{
	bool is_interrupt = span->kind == SPAN_INTERRUPT;
	char name[16];
	snprintf(name, sizeof(name), "CPU %d", span->cpu);
	struct track track = track_of(writer->selection, writer->selection->profile->threads.items[span->thread].run,
								  CPU_PROCESS, CPU_TRACKS + span->cpu * 2 + is_interrupt);
	return named_track(writer, track, "CPUs", name, is_interrupt ? ": interrupts" : "");
}

static void write_state(struct span_writer *writer, const struct span *span, int64_t start)
{
	const struct profile *profile = writer->selection->profile;
	struct json *json = writer->json;
	open_timed_event(json, "X", "state", span_kind_name(span->kind), thread_track(writer, span->thread, true), start);
	json_double(json, "dur", (double)span_length(span) / 1000);
	json_open(json, "args", '{');
	if (span->cpu >= 0)
		json_signed(json, "cpu", span->cpu);
	if (span_is_wait(span) && (span->other || span->interrupt))
		json_text(json, "woken_by",
				  span->other ? thread_name_text(profile, span->other, &writer->strings)
							  : interrupt_text(profile, span->interrupt, &writer->strings));
	json_close_all(json, "}}");
}

static void write_marker(struct span_writer *writer, const struct span *span, int64_t start)
{
	const char *name = writer->selection->profile->labels.items[span->label].name, *kind = span_kind_name(span->kind);
	struct track track = thread_track(writer, span->thread, false);
	struct json *json = writer->json;
	if (span->kind == SPAN_COUNTER) {
		open_timed_event(json, "C", kind, name, track, start);
		json_open(json, "args", '{');
		json_signed(json, "value", span->value);
		json_close_all(json, "}}");
	} else if (span->kind == SPAN_ASYNC) {
		for (int is_end = 0; is_end <= 1; is_end++) {
			open_timed_event(json, is_end ? "e" : "b", kind, name, track, start + is_end * span_length(span));
			json_unsigned(json, "id", writer->count);
			json_close(json, '}');
		}
	} else {
		write_slice(json, kind, name, track, start, span_length(span));
	}
}

static bool write_span(void *context, const struct span *span)
{
	struct span_writer *writer = context;
	const struct profile *profile = writer->selection->profile;
	if (!writer->selection->has_thread[span->thread] || selected_part(writer->selection, span) < 0 ||
		(thread_is_idle(profile, span->thread) && span->kind != SPAN_INTERRUPT))
		return true;
	int64_t start = span->start - FP_MAX(run_of_thread(profile, span->thread)->first_time, 0);
	writer->count++;
	if (span->kind > SPAN_INTERRUPT)
		write_marker(writer, span, start);
	else if (span_is_state(span) && span_length(span))
		write_state(writer, span, start);
	if (span->cpu >= 0 && span->kind == SPAN_RUNNING)
		write_slice(writer->json, "thread", thread_name_text(profile, span->thread, &writer->strings),
					cpu_track(writer, span), start, span_length(span));
	else if (span->cpu >= 0 && span->kind == SPAN_INTERRUPT)
		write_slice(writer->json, "interrupt", interrupt_text(profile, span->interrupt, &writer->strings),
					cpu_track(writer, span), start, span_length(span));
	if (writer->count == LARGEST_USABLE / SPAN_BYTES)
		console_say("warning: the trace passes %s at %.3f s, and viewers may fail above that; export a part, with "
					"--thread or --time",
					format_amount(LARGEST_USABLE, FP_UNIT_BYTES).text, (double)start / 1e9);
	return true;
}

void write_spans(struct json *json, const struct selection *selection)
{
	struct span_writer writer = {json, selection};
	read_spans(selection->profile, SPANS_FORWARDS, write_span, &writer);
	fp_map_deinit(&writer.named);
	fp_strings_deinit(&writer.strings);
}
