// Walks each CPU's pages record by record, and merges the CPUs through a heap. Each reader stays one event ahead, so a
// gap is known as soon as the last event before it has been delivered.
#include "pages.h"

#include "kernel_stacks.h"
#include "run.h"

#define LARGEST_PAGE (16 << 20)
#define DELTA_BITS 27
#define LENGTH_MASK ((1U << DELTA_BITS) - 1)
#define LOST_EVENTS_FLAG (1U << 31)
#define LOST_COUNT_FLAG (1U << 30)
#define ABSOLUTE_TIME_MASK ((1ULL << 59) - 1)
// So many bytes that were read may stay in memory, for all CPUs together.
#define KEPT_RESIDENT (32 << 20)

enum { RECORD_LONG = 0, RECORD_PADDING = 29, RECORD_TIME_EXTEND = 30, RECORD_TIME_STAMP = 31 };

struct reader {
	const struct cpu_pages *source;
	struct fp_cursor stored, pages, records; // what is left of the file's bytes, of a block, and of a page
	const uint8_t *resident;                 // the first of the file's bytes that was not dropped
	uint32_t blocks_left;
	byte_buffer block;
	uint64_t clock;
	bool has_lost, is_cut; // since the last event
	uint64_t lost_count;
	int64_t time; // of the event that is ready; 0 before the first
	struct fp_cursor payload;
};

struct merge {
	const struct ring *ring;
	struct scheduler *scheduler;
	struct kernel_stacks stacks;
	FP_ARRAY(struct reader *) heap; // the earliest first
	uint64_t damaged, done, total;
};

struct fp_error *read_page_layout(struct fp_bytes header_page, struct page_layout *layout)
{
	struct field_place commit, data;
	if (!find_field(header_page, "commit", &commit) || !find_field(header_page, "data", &data) ||
		(commit.size != 4 && commit.size != 8) || data.offset < 8 + commit.size || !data.size ||
		data.size > LARGEST_PAGE)
		return fp_error_new("its header_page is missing or damaged, so its pages cannot be read");
	layout->size = data.offset + data.size;
	layout->data_offset = data.offset;
	layout->word_size = commit.size;
	return NULL;
}

bool page_is_plausible(const struct page_layout *layout, struct fp_bytes bytes)
{
	struct fp_cursor page = fp_cursor_over(bytes, layout->big_endian);
	fp_skip(&page, 8);
	uint64_t commit = fp_read_word(&page, layout->word_size), high = commit >> 32;
	// On 64 bits the flags are sign-extended.
	return !page.overrun && (commit & LENGTH_MASK) <= layout->size - layout->data_offset &&
		   (!high || high == UINT32_MAX);
}

static void note_damage(struct merge *merge, struct reader *reader)
{
	merge->damaged++;
	reader->has_lost = true;
}

static void release_read_bytes(struct merge *merge, struct reader *reader)
{
	size_t size = (size_t)(reader->stored.at - reader->resident);
	if (size < KEPT_RESIDENT / merge->ring->cpus.count)
		return;
	fp_contents_drop((struct fp_bytes){reader->resident, size});
	reader->resident = reader->stored.at;
	fp_progress(merge->scheduler->threads.sink, merge->done += size, merge->total);
}

static bool next_block(struct merge *merge, struct reader *reader)
{
	const struct ring *ring = merge->ring;
	release_read_bytes(merge, reader);
	if (!ring->compression) {
		reader->pages = fp_read_cursor(&reader->stored, FP_MIN(reader->stored.left, ring->layout.size), 1);
		return reader->pages.left;
	}
	if (!reader->blocks_left)
		return false;
	reader->blocks_left--;
	if (!read_compressed(&reader->stored, ring->compression, &reader->block) && !reader->stored.overrun)
		note_damage(merge, reader);
	reader->is_cut |= reader->stored.overrun;
	reader->pages =
		fp_cursor_over((struct fp_bytes){reader->block.items, reader->block.count}, ring->layout.big_endian);
	return !reader->stored.overrun;
}

static void open_page(struct merge *merge, struct reader *reader)
{
	const struct page_layout *layout = &merge->ring->layout;
	struct fp_cursor page = fp_read_cursor(&reader->pages, FP_MIN(reader->pages.left, layout->size), 1);
	bool is_plausible = page_is_plausible(layout, fp_rest(&page));
	reader->is_cut |= page.left < layout->size;
	reader->clock = fp_read_u64(&page);
	uint32_t commit = (uint32_t)fp_read_word(&page, layout->word_size);
	fp_skip(&page, layout->data_offset - 8 - layout->word_size);
	if (page.overrun)
		return;
	// The kernel hands out no page without a time, but a file system may leave one of zeros.
	if (!is_plausible || !reader->clock || reader->clock > INT64_MAX / 2) {
		note_damage(merge, reader);
		return;
	}
	reader->records = fp_read_cursor(&page, FP_MIN(commit & LENGTH_MASK, page.left), 1);
	reader->has_lost |= (commit & LOST_EVENTS_FLAG) != 0;
	if (commit & LOST_COUNT_FLAG)
		reader->lost_count += fp_read_word(&page, layout->word_size);
}

// Returns whether the record is an event, which is then the reader's payload.
static bool read_ring_record(struct reader *reader)
{
	struct fp_cursor *records = &reader->records;
	uint32_t word = fp_read_u32(records);
	uint32_t type = records->big_endian ? word >> DELTA_BITS : word & 31;
	uint64_t delta = records->big_endian ? word & LENGTH_MASK : word >> 5;
	if (type == RECORD_TIME_EXTEND || type == RECORD_TIME_STAMP) {
		delta |= (uint64_t)fp_read_u32(records) << DELTA_BITS;
		reader->clock = delta + (type == RECORD_TIME_EXTEND ? reader->clock : reader->clock & ~ABSOLUTE_TIME_MASK);
		return false;
	}
	if (type == RECORD_PADDING && !delta) {
		fp_skip(records, records->left);
		return false;
	}
	uint32_t size = type == RECORD_LONG || type == RECORD_PADDING ? fp_read_u32(records) - 4 : type * 4;
	reader->payload = fp_read_cursor(records, size, 1);
	reader->clock += delta;
	return type != RECORD_PADDING && !records->overrun;
}

static bool find_event(struct merge *merge, struct reader *reader)
{
	for (;;) {
		if (reader->records.left) {
			if (read_ring_record(reader))
				return true;
			if (reader->records.overrun && !reader->is_cut)
				note_damage(merge, reader);
		} else if (reader->pages.left) {
			open_page(merge, reader);
		} else if (!next_block(merge, reader)) {
			return false;
		}
	}
}

// Returns false at the end of the CPU's events.
static bool advance(struct merge *merge, struct reader *reader)
{
	if (!find_event(merge, reader)) {
		if (reader->is_cut || reader->has_lost || reader->source->is_cut)
			scheduler_expect_missing_cpu(merge->scheduler, reader->time);
		return false;
	}
	int64_t time = (int64_t)(reader->clock & INT64_MAX);
	if (reader->has_lost)
		scheduler_expect_gap(merge->scheduler, reader->time, time, reader->lost_count);
	reader->has_lost = false;
	reader->lost_count = 0;
	reader->time = time;
	return true;
}

static bool comes_first(const struct reader *a, const struct reader *b)
{
	return a->time != b->time ? a->time < b->time : a < b;
}

static void sift_down(struct merge *merge, size_t at)
{
	struct reader **heap = merge->heap.items;
	for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
		child += child + 1 < merge->heap.count && comes_first(heap[child + 1], heap[child]);
		if (comes_first(heap[at], heap[child]))
			return;
		struct reader *later = heap[at];
		heap[at] = heap[child];
		heap[child] = later;
	}
}

static void deliver(struct merge *merge, const struct reader *reader, struct tracepoint *event)
{
	const struct page_layout *layout = &merge->ring->layout;
	event->time = reader->time;
	event->cpu = reader->source->cpu;
	event->stack = 0;
	if (!decode_payload(merge->ring->formats, reader->payload, event)) {
		merge->damaged++;
		scheduler_expect_gap(merge->scheduler, FP_MAX(event->time - 1, 1), event->time, 0);
		return;
	}
	if (event->type == TP_STACK)
		event->stack = kernel_stack_of(&merge->stacks, fp_cursor_over(event->texts[FIELD_TEXT], layout->big_endian),
									   (uint64_t)event->numbers[FIELD_NUMBER], layout->word_size);
	scheduler_take(merge->scheduler, event);
}

void read_ring(const struct ring *ring, struct scheduler *scheduler)
{
	struct merge merge = {ring, scheduler, {scheduler->threads.sink, ring->kallsyms}};
	FP_AUTO_FREE struct reader *readers = fp_alloc(ring->cpus.count + 1, sizeof(*readers));
	for (size_t i = 0; i < ring->cpus.count; i++) {
		const struct cpu_pages *source = &ring->cpus.items[i];
		readers[i] = (struct reader){source, fp_cursor_over(source->bytes, ring->layout.big_endian),
									 .resident = source->bytes.data};
		readers[i].blocks_left = ring->compression && source->bytes.size ? fp_read_u32(&readers[i].stored) : 0;
		merge.total += source->bytes.size;
		if (advance(&merge, &readers[i]))
			FP_PUSH(&merge.heap, &readers[i]);
	}
	for (size_t i = merge.heap.count / 2; i--;)
		sift_down(&merge, i);
	for (struct tracepoint event = {.pid = -1}; merge.heap.count; sift_down(&merge, 0)) {
		deliver(&merge, merge.heap.items[0], &event);
		if (!advance(&merge, merge.heap.items[0]))
			merge.heap.items[0] = merge.heap.items[--merge.heap.count];
	}
	if (merge.damaged)
		count_damage(scheduler->threads.sink, merge.damaged, "pages or events are damaged, and were skipped");
	for (size_t i = 0; i < ring->cpus.count; i++) {
		fp_contents_drop(ring->cpus.items[i].bytes);
		FP_ARRAY_FREE(&readers[i].block);
	}
	FP_ARRAY_FREE(&merge.heap);
	kernel_stacks_deinit(&merge.stacks);
}
