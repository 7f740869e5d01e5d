// `fieldprof heap` shows the heap over time with an allocation tree or with the sites that grow.
#include "analysis/heap/growth_gate.h"
#include "base/console.h"
#include "cli/loaded_profile.h"
#include "common/views/view_gauges.h"
#include "common/views/view_heap.h"
#include "common/views/views.h"

#include <unistd.h>

static const char *wish = "peak", *compared, *fail_on;
static double min_percent = 1;
static bool lists_snapshots, is_unfolded, shows_growth;

static struct fp_error *choose_snapshot(const struct heap *heap, const char *option, const char *name,
										const struct heap_snapshot **chosen)
{
	struct fp_cursor text = fp_cursor_over(fp_bytes_of(name), false);
	uint64_t number;
	bool is_number = fp_read_number(&text, 10, &number) && !text.left;
	if (text_equal(name, "peak") || text_equal(name, "largest")) {
		*chosen = text_equal(name, "largest") ? heap->largest : heap_main_snapshot(heap);
		return NULL;
	}
	*chosen = NULL;
	FP_EACH (snapshot, &heap->snapshots)
		if (is_number ? snapshot->number == number && !*chosen
					  : snapshot->is_detailed && (text_equal(name, "last") || (text_equal(name, "first") && !*chosen)))
			*chosen = snapshot;
	return *chosen
			   ? NULL
			   : fp_error_new("%s %s: expected peak, largest, first, last, or the number of one of the %zu snapshots "
							  "that --list shows",
							  option, name, heap->snapshots.count);
}

static struct fp_error *choose_with_tree(const struct heap *heap, const char *name, const struct heap_snapshot **chosen)
{
	FP_TRY(choose_snapshot(heap, "--compare", name, chosen));
	// An empty heap needs no tree.
	if (*chosen && ((*chosen)->is_detailed || !(*chosen)->heap))
		return NULL;
	return fp_error_new("--compare %s: that snapshot has no tree; --list shows which are detailed", name);
}

static struct fp_error *choose_snapshots(const struct heap *heap, struct heap_view *view)
{
	if (!compared)
		return choose_snapshot(heap, "--snapshot", wish, &view->shown);
	const char *comma = strchr(compared, ',');
	if (!comma)
		return fp_error_new("--compare %s: expected two snapshots, as in 10,last", compared);
	FP_AUTO_FREE char *first = fp_strndup(compared, (size_t)(comma - compared));
	FP_TRY(choose_with_tree(heap, first, &view->before));
	return choose_with_tree(heap, comma + 1, &view->shown);
}

static struct fp_error *add_heap(struct document *document, const struct profile *profile, const heap_runs *runs,
								 struct growth_gate *gate)
{
	FP_AUTO(heap_deinit) struct heap heap = {0};
	FP_AUTO(heap_growth_deinit) struct heap_growth growth = {0};
	struct heap_view view = {NULL, min_percent / 100, settings.output ? 0 : terminal_width(STDOUT_FILENO),
							 lists_snapshots, is_unfolded};
	heap_load(profile, runs->items[0].run, &heap);
	if (shows_growth || fail_on) {
		heap_growth_of_runs(&growth, profile, runs);
		view.growth = &growth;
	}
	FP_TRY(profile_status(profile));
	FP_TRY(choose_snapshots(&heap, &view));
	view_heap(document, &heap, runs, view);
	if (fail_on)
		growth_gate_check_heaps(gate, &growth, runs);
	return NULL;
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(document_deinit) struct document document = {.trust = &loaded.trust};
	FP_AUTO(growth_gate_deinit) struct growth_gate gate = {fail_on};
	FP_AUTO(gauges_deinit) struct gauges gauges = {0};
	FP_AUTO_FREE heap_runs runs = {0};
	FP_TRY(fail_on ? growth_gate_parse(&gate) : NULL);
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	heap_list_runs(&loaded.selection, &runs);
	gauges_load(&loaded.selection, &gauges);
	FP_TRY(profile_status(&loaded.profile));
	if (!runs.count && !gauges.all.count) {
		warn_of(&loaded.trust, FP_INCOMPLETE);
		return fp_error_new(
			"%s: there is no heap profile here; record one with `fieldprof-collect massif`, `heaptrack` or `watch`",
			input);
	}
	document.is_for_people = settings.is_for_people;
	view_title(&document, input, &loaded.selection);
	if (runs.count)
		FP_TRY(add_heap(&document, &loaded.profile, &runs, &gate));
	else if (compared)
		return fp_error_new("--compare: %s is a watch, which has no snapshots", input);
	if (gauges.all.count)
		view_gauges(&document, &gauges, shows_growth || fail_on, lists_snapshots);
	if (gauges.all.count && fail_on)
		growth_gate_check_gauges(&gate, &gauges);
	FP_TRY(destination_write(&destination, &document));
	if (fail_on)
		growth_gate_check_trust(&gate, &loaded.trust);
	FP_EACH (failure, &gate.failures.texts)
		console_say("--fail-on %s: %s", fail_on, *failure);
	invocation->status = gate.failures.texts.count ? EXIT_CHECK_FAILED : EXIT_DONE;
	return NULL;
}

const struct command heap_command = {
	.name = "heap",
	.rank = 31,
	.summary = "chart the heap over time, and show what holds it or keeps growing",
	.arguments = "INPUT",
	.least_arguments = 1,
	.most_arguments = 1,
	.details =
		"Of several heap profiles it shows the largest; --run and --pid choose another.\n"
		"--growth looks at all of them. It leaves out constant caches, those that level off, churn and sawteeth.\n"
		"A snapshot is a number, peak, largest, or the first or last that has a tree.\n"
		"For a watch, it shows each process's memory, descriptors and threads over time.\n"
		"top, tree, annotate and export work on the bytes of the peak.\n",
	.examples = "  fieldprof heap growing.tar.gz --symbols rootfs-dbg/ --growth\n"
				"  fieldprof heap soak-test.tar.gz --symbols rootfs-dbg/ --fail-on growth=64K\n"
				"  fieldprof heap massif.out.1234 --sysroot rootfs/ --list --snapshot 17\n",
	.groups = OPTIONS_OF_REPORTS,
	.options =
		(const struct option_spec[]){
			{"growth", 0, OPTION_FLAG, &shows_growth, NULL, "list only the sites that keep growing, with their rates"},
			{"fail-on", 0, OPTION_TEXT, &fail_on, "growth[=SIZE]",
			 "exit with status 1 if they grow, or by more than SIZE an hour"},
			{"snapshot", 0, OPTION_TEXT, &wish, "N|peak|largest|first|last", "whose tree to show (default: peak)"},
			{"compare", 0, OPTION_TEXT, &compared, "A,B", "show how each site changed between two snapshots"},
			{"list", 0, OPTION_FLAG, &lists_snapshots, NULL, "list all snapshots, or all processes of a watch"},
			{"unfold", 0, OPTION_FLAG, &is_unfolded, NULL,
			 "show the frames of containers and wrappers around the allocator too"},
			{"min", 0, OPTION_REAL, &min_percent, "PERCENT",
			 "leave lighter branches out of text and Markdown (default: 1)"},
			{0},
		},
	.can_write = writes_documents,
	.run = run,
};
