// Runs one stage of a pipeline ahead of the next, on its own thread unless the user asked for `--jobs 1`.
#ifndef FIELDPROF_FEED_H
#define FIELDPROF_FEED_H

#include <stddef.h>

struct fp_feed;

// Calls `produce` until it returns NULL, keeping at most `depth` items ready.
// `discard` releases items that were never taken.
struct fp_feed *fp_feed_create(void *(*produce)(void *context), void (*discard)(void *context, void *item),
							   void *context, size_t depth);
// The next item in order, or NULL once there are no more.
void *fp_feed_next(struct fp_feed *feed);
// After this `produce` is no longer running. Accepts NULL.
void fp_feed_destroy(struct fp_feed *feed);

#endif
