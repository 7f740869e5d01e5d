// Ways to use more than one core. With one job, all work happens on the calling thread. See also fieldprof/feed.h.
#pragma once

#include <stddef.h>

// Sets the number of threads. 0 means one per core.
void jobs_set(unsigned count);

// Calls `work` for each index below `count`, starting with the lowest, and waits for all.
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

// A future is work that runs ahead if there is a core for it, and otherwise when its result is needed.
struct future;

struct future *future_start(void (*work)(void *context), void *context);
// future_finish waits for the result. After future_abandon, the work has either ended or will never begin. Both accept
// NULL.
void future_finish(struct future *future);
void future_abandon(struct future *future);

// A consumer queue is the reverse of a feed: `consume` takes the items in order, at most `depth` items behind.
struct consumer_queue;

struct consumer_queue *consumer_queue_create(void (*consume)(void *context, void *item), void *context, size_t depth);
void consumer_queue_put(struct consumer_queue *queue, void *item);
// Waits until every item is consumed. Accepts NULL.
void consumer_queue_destroy(struct consumer_queue *queue);
