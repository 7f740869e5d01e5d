// `fieldprof heap` shows the heap over time and an allocation tree.
#include "base/console.h"
#include "cli/loaded_profile.h"
#include "common/views/view_heap.h"
#include "common/views/views.h"

#include <unistd.h>

static const char *wish = "peak";
static double min_percent = 1;
static bool lists_snapshots, is_unfolded;

static struct fp_error *choose_snapshot(const struct heap *heap, const struct heap_snapshot **chosen)
{
	struct fp_cursor text = fp_cursor_over(fp_bytes_of(wish), false);
	uint64_t number;
	*chosen = strcmp(wish, "largest") == 0 ? heap->largest : heap_main_snapshot(heap);
	if (strcmp(wish, "peak") == 0 || strcmp(wish, "largest") == 0)
		return NULL;
	if (fp_read_number(&text, 10, &number) && !text.left)
		FP_EACH (snapshot, &heap->snapshots)
			if (snapshot->number == number) {
				*chosen = snapshot;
				return NULL;
			}
	return fp_error_new(
		"--snapshot %s: expected peak, largest, or the number of one of the %zu snapshots that --list shows", wish,
		heap->snapshots.count);
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(heap_deinit) struct heap heap = {0};
	FP_AUTO(document_deinit) struct document document = {.trust = &loaded.trust};
	FP_AUTO_FREE heap_runs runs = {0};
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	heap_list_runs(&loaded.selection, &runs);
	if (!runs.count) {
		warn_of(&loaded.trust, FP_INCOMPLETE);
		return fp_error_new("%s: there is no heap profile here; record one with `fieldprof-collect massif`", input);
	}
	heap_load(&loaded.profile, runs.items[0].run, &heap);
	FP_TRY(profile_status(&loaded.profile));
	struct heap_view view = {NULL, min_percent / 100, settings.output ? 0 : terminal_width(STDOUT_FILENO),
							 lists_snapshots, is_unfolded};
	FP_TRY(choose_snapshot(&heap, &view.shown));
	view_title(&document, input, &loaded.selection);
	view_heap(&document, &heap, &runs, view);
	return destination_write(&destination, &document);
}

const struct command heap_command = {
	.name = "heap",
	.rank = 31,
	.summary = "chart the heap over time, and show where a snapshot's bytes were allocated",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details = "Of several heap profiles it shows the largest; --run and --pid choose another.\n"
			   "top, tree, annotate and export work on the bytes of the peak.\n",
	.examples = "  fieldprof heap growing.tar.gz --symbols rootfs-dbg/\n"
				"  fieldprof heap massif.out.1234 --sysroot rootfs/ --list --snapshot 17\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"snapshot", 0, OPTION_TEXT, &wish, "N|peak|largest", "whose tree to show (default: peak)"},
			{"list", 0, OPTION_FLAG, &lists_snapshots, NULL, "list all snapshots"},
			{"unfold", 0, OPTION_FLAG, &is_unfolded, NULL,
			 "show the frames of containers and wrappers around the allocator too"},
			{"min", 0, OPTION_REAL, &min_percent, "PERCENT",
			 "leave lighter branches out of text and Markdown (default: 1)"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
