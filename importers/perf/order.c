// Merges stretches of records by time with a heap. A stretch joins the heap when its round ends, and its records are
// delivered once no older one can follow.
#include "order.h"

void order_add(struct order *order, uint64_t time, struct fp_bytes record, struct slice *slice)
{
	struct stretch *last = order->waiting.count ? FP_LAST(&order->waiting) : NULL;
	if (last && last->slice == slice && last->records.data + last->records.size == record.data &&
		time >= order->last_added) {
		last->records.size += record.size;
	} else {
		FP_PUSH(&order->waiting, (struct stretch){time, order->stretches++, record, slice});
		slice->references++;
	}
	order->held_bytes += record.size;
	order->last_added = time;
	if (time != ORDER_LAST)
		order->latest = FP_MAX(order->latest, time);
}

static bool comes_first(const struct stretch *a, const struct stretch *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void swap(struct stretch *a, struct stretch *b)
{
	struct stretch kept = *a;
	*a = *b;
	*b = kept;
}

static void sift_down(struct stretch *heap, size_t count)
{
	for (size_t at = 0, child; (child = at * 2 + 1) < count; at = child) {
		child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
		if (!comes_first(&heap[child], &heap[at]))
			return;
		swap(&heap[at], &heap[child]);
	}
}

void order_deliver(struct order *order, uint64_t bytes)
{
	struct stretch *first = order->heap.items;
	for (uint64_t done = 0; done < bytes && order->heap.count && first->time <= order->due_until;) {
		size_t before = first->records.size;
		first->time = order->deliver(order->context, &first->records);
		done += before - first->records.size;
		order->held_bytes -= before - first->records.size;
		if (!first->records.size) {
			slice_release(first->slice);
			*first = order->heap.items[--order->heap.count];
		}
		sift_down(first, order->heap.count);
	}
}

static void make_due(struct order *order, uint64_t time)
{
	FP_EACH (stretch, &order->waiting) {
		FP_PUSH(&order->heap, *stretch);
		struct stretch *heap = order->heap.items;
		for (size_t at = order->heap.count - 1; at && comes_first(&heap[at], &heap[(at - 1) / 2]); at = (at - 1) / 2)
			swap(&heap[at], &heap[(at - 1) / 2]);
	}
	order->waiting.count = 0;
	order->due_until = time;
}

void order_end_round(struct order *order)
{
	make_due(order, order->latest_at_last_round);
	order->latest_at_last_round = order->latest;
}

void order_shed(struct order *order)
{
	make_due(order, UINT64_MAX);
	order_deliver(order, order->held_bytes / 2);
	order->due_until = 0;
}

void order_finish(struct order *order)
{
	make_due(order, UINT64_MAX);
	order_deliver(order, UINT64_MAX);
	FP_ARRAY_FREE(&order->waiting);
	FP_ARRAY_FREE(&order->heap);
}
