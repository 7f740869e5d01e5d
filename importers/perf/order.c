#include "order.h"

// A stretch of the queue that is already in order.
struct run {
	struct queued *next, *end;
};

void order_add(struct order *order, uint64_t time, struct fp_bytes record, struct slice *slice)
{
	slice->references++;
	order->held_bytes += record.size;
	order->latest = FP_MAX(order->latest, time);
	FP_PUSH(&order->queue, (struct queued){time, record, slice});
}

// Ties keep the order of the file.
static bool comes_first(const struct run *a, const struct run *b)
{
	return a->next->time != b->next->time ? a->next->time < b->next->time : a->next < b->next;
}

static void sift_down(struct run *heap, size_t count, size_t at)
{
	for (size_t child; (child = at * 2 + 1) < count; at = child) {
		child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
		if (!comes_first(&heap[child], &heap[at]))
			return;
		struct run parent = heap[at];
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void deliver_until(struct order *order, uint64_t time, uint64_t bytes_to_keep)
{
	FP_AUTO_ARRAY(struct run) runs = {0};
	FP_EACH (entry, &order->queue) {
		if (!runs.count || entry->time < entry[-1].time)
			FP_PUSH(&runs, (struct run){entry, entry});
		FP_LAST(&runs)->end++;
	}
	for (size_t at = runs.count / 2; at--;)
		sift_down(runs.items, runs.count, at);
	while (runs.count && runs.items->next->time <= time && order->held_bytes > bytes_to_keep) {
		struct queued *entry = runs.items->next++;
		if (runs.items->next == runs.items->end) {
			runs.items[0] = runs.items[--runs.count];
		} else {
			// By now the record has left the processor's cache; its fixed fields, registers and first frames are here.
			for (size_t at = 0; at < FP_MIN(entry[1].record.size, 2560); at += 64)
				__builtin_prefetch(entry[1].record.data + at);
		}
		sift_down(runs.items, runs.count, 0);
		order->deliver(order->context, entry->record);
		order->held_bytes -= entry->record.size;
		slice_release(FP_MOVE(entry->slice));
	}
	size_t kept = 0;
	FP_EACH (entry, &order->queue)
		if (entry->slice)
			order->queue.items[kept++] = *entry;
	order->queue.count = kept;
}

void order_end_round(struct order *order)
{
	deliver_until(order, order->latest_at_last_round, 0);
	order->latest_at_last_round = order->latest;
}

void order_shed(struct order *order)
{
	deliver_until(order, UINT64_MAX, order->held_bytes / 2);
}

void order_finish(struct order *order)
{
	deliver_until(order, UINT64_MAX, 0);
	FP_ARRAY_FREE(&order->queue);
}
