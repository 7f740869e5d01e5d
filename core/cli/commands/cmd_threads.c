// `fieldprof threads` shows each thread's time by state, and its wake-up latency.
#include "cli/loaded_trace.h"
#include "common/views/view_threads.h"
#include "common/views/views.h"

static size_t limit = 15;

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(thread_times_deinit) struct thread_times times = {0};
	FP_AUTO(document_deinit) struct document document = {.trust = &loaded.trust};
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(loaded_trace_open(input, &loaded));
	thread_times_compute(&loaded.selection, &times);
	FP_TRY(profile_status(&loaded.profile));
	document.is_for_people = settings.is_for_people;
	view_title(&document, input, &loaded.selection);
	view_threads(&document, &loaded.selection, &times, limit);
	return destination_write(&destination, &document);
}

const struct command threads_command = {
	.name = "threads",
	.rank = 26,
	.summary = "show each thread's time by state, its wake-up latency, and the time in interrupts",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details = "A runnable thread waits for a CPU. A blocked one waits in the kernel, mostly for a disk.\n"
			   "Latency runs from a wake-up until the thread has a CPU. Running time includes interrupts.\n",
	.examples = "  fieldprof threads late.tar.gz\n"
				"  fieldprof threads late.tar.gz --thread control --format json\n",
	.groups = OPTIONS_SYMBOLS | OPTIONS_FILTERS | OPTIONS_OUTPUT,
	.options =
		(const struct option_spec[]){
			{"limit", 'n', OPTION_COUNT, &limit, "N", "show N threads (default: 15); 0 shows all"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
