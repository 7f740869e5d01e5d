// Writes findings and heap profiles into the page's payload.
#include "common/finding_text.h"
#include "html/parts.h"

static void write_frame(struct page *page, const char *key, const struct profile *profile,
						const struct stack_frame *frame)
{
	struct json *json = &page->payload.json;
	FP_AUTO_FREE char *address = frame->function ? NULL : frame_function_text(frame, true);
	json_open(json, key, '{');
	json_unsigned(json, "site", stack_table_site(&page->stacks, profile, frame));
	json_text(json, "address", address);
	json_close(json, '}');
}

void write_finding(struct page *page, const struct profile *profile, const struct finding *finding)
{
	struct json *json = &page->payload.json;
	FP_AUTO_FREE char *message = finding_message(finding);
	FP_AUTO_FREE stack_frames frames = {0};
	json_text(json, "kind", finding->kind);
	json_text(json, "level", level_name(finding->level));
	json_text(json, "message", message);
	json_text(json, "fingerprint", finding->fingerprint.text);
	json_unsigned(json, "count", finding->count);
	json_unsigned(json, "bytes", finding->bytes);
	json_flag(json, "isLeak", finding_is_leak(finding));
	write_frame(page, "frame", profile, &finding->site);
	json_open(json, "occurrences", '[');
	FP_EACH (occurrence, &finding->occurrences) {
		json_open(json, NULL, '{');
		json_unsigned(json, "run", occurrence->run);
		json_unsigned(json, "thread", occurrence->thread);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "stacks", '[');
	FP_EACH (stack, &finding->stacks) {
		json_open(json, NULL, '{');
		json_text(json, "title", stack->title);
		json_open(json, "frames", '[');
		stack_expand(profile, stack->stack, &frames);
		FP_EACH (frame, &frames)
			write_frame(page, NULL, profile, frame);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

void write_findings(struct page *page, const struct findings *findings)
{
	struct json *json = &page->payload.json;
	if (!findings->run_count && !findings->all.count)
		return;
	json_open(json, "findings", '{');
	json_flag(json, "hasLeakCheck", findings->has_leak_check);
	json_unsigned(json, "lost", findings->lost_bytes);
	json_unsigned(json, "possiblyLost", findings->possibly_lost_bytes);
	json_unsigned(json, "reachable", findings->reachable_bytes);
	json_open(json, "all", '[');
	FP_EACH (finding, &findings->all) {
		json_open(json, NULL, '{');
		write_finding(page, findings->profile, finding);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

// Returns the function that `summary` and `diff` blame for an allocation.
static uint32_t allocating_function(struct page *page, const stack_frames *frames)
{
	const struct stack_frame *site = allocation_site(frames), none = {0};
	site = site ? site : frames->count ? frames->items : &none;
	return stack_table_function(&page->stacks, (struct table_function){stack_frame_title(site), site->module});
}

static void write_snapshot(struct page *page, const struct heap *heap, const struct heap_snapshot *snapshot)
{
	struct json *json = &page->payload.json;
	FP_AUTO_FREE stack_frames frames = {0};
	struct packed allocations = {0};
	FP_EACH (allocation, &snapshot->allocations) {
		stack_expand(heap->profile, allocation->stack, &frames);
		packed_add(&allocations, stack_table_node_of_frames(&page->stacks, heap->profile, &frames));
		packed_add(&allocations, allocating_function(page, &frames));
		packed_add(&allocations, allocation->bytes);
	}
	json_open(json, NULL, '{');
	json_unsigned(json, "number", snapshot->number);
	json_unsigned(json, "time", snapshot->time);
	json_unsigned(json, "heap", snapshot->heap);
	json_unsigned(json, "extra", snapshot->extra);
	json_unsigned(json, "stacks", snapshot->stacks);
	json_flag(json, "isDetailed", snapshot->is_detailed);
	json_flag(json, "isPeak", snapshot == heap_main_snapshot(heap));
	payload_take_column(&page->payload, "allocations", &allocations);
	json_close(json, '}');
}

void write_heaps(struct page *page, const struct profile *profile, const heap_runs *runs)
{
	struct json *json = &page->payload.json;
	json_open(json, "heaps", '[');
	FP_EACH (run, runs) {
		FP_AUTO(heap_deinit) struct heap heap = {0};
		heap_load(profile, run->run, &heap);
		if (!heap.snapshots.count)
			continue;
		json_open(json, NULL, '{');
		json_unsigned(json, "run", run->run);
		json_text(json, "timeUnit", heap.time_unit);
		json_open(json, "snapshots", '[');
		FP_EACH (snapshot, &heap.snapshots)
			write_snapshot(page, &heap, snapshot);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}
