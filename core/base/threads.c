// Implements parallel loops, futures, feeds and consumer queues on POSIX threads.
#include "base/threads.h"

#include <fieldprof/feed.h>
#include <fieldprof/memory.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/resource.h>

#define NICENESS_OF_FUTURES 8

static unsigned requested_jobs;

void jobs_set(unsigned count)
{
	requested_jobs = count;
}

static unsigned jobs_count(void)
{
	cpu_set_t cores;
	if (requested_jobs)
		return requested_jobs;
	return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

struct loop {
	atomic_size_t next;
	size_t count;
	void (*work)(void *, size_t);
	void *context;
};

static void *run_loop(void *argument)
{
	struct loop *loop = argument;
	for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
		loop->work(loop->context, index);
	return NULL;
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
	struct loop loop = {.count = count, .work = work, .context = context};
	pthread_t helpers[31];
	size_t wanted = FP_MIN(count, jobs_count()), started = 0;
	while (started + 1 < wanted && started < FP_COUNT(helpers) &&
		   pthread_create(&helpers[started], NULL, run_loop, &loop) == 0)
		started++;
	run_loop(&loop);
	while (started)
		pthread_join(helpers[--started], NULL);
}

struct future {
	void (*work)(void *);
	void *context;
	pthread_t thread;
	bool has_thread;
};

static void *run_future(void *argument)
{
	const struct future *future = argument;
	// Nobody waits for a future yet, so it gives way to the stages of a pipeline. On Linux this call affects one
	// thread.
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS_OF_FUTURES);
	future->work(future->context);
	return NULL;
}

struct future *future_start(void (*work)(void *context), void *context)
{
	struct future *future = FP_NEW(struct future);
	future->work = work;
	future->context = context;
	future->has_thread = jobs_count() > 1 && pthread_create(&future->thread, NULL, run_future, future) == 0;
	return future;
}

void future_finish(struct future *future)
{
	if (future && !future->has_thread)
		future->work(future->context);
	future_abandon(future);
}

void future_abandon(struct future *future)
{
	if (future && future->has_thread)
		pthread_join(future->thread, NULL);
	free(future);
}

// A bounded queue between two threads, with the thread at its far end.
struct channel {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	bool has_thread, closed;
	void **items;
	size_t first, count, depth;
};

static void channel_init(struct channel *channel, size_t depth, void *(*run)(void *), void *owner)
{
	pthread_mutex_init(&channel->lock, NULL);
	pthread_cond_init(&channel->changed, NULL);
	channel->items = fp_alloc(depth, sizeof(void *));
	channel->depth = depth;
	channel->has_thread = jobs_count() > 1 && pthread_create(&channel->thread, NULL, run, owner) == 0;
}

// Returns false if the channel was closed.
static bool channel_put(struct channel *channel, void *item)
{
	pthread_mutex_lock(&channel->lock);
	while (channel->count == channel->depth && !channel->closed)
		pthread_cond_wait(&channel->changed, &channel->lock);
	bool open = !channel->closed;
	if (open)
		channel->items[(channel->first + channel->count++) % channel->depth] = item;
	pthread_mutex_unlock(&channel->lock);
	pthread_cond_broadcast(&channel->changed);
	return open;
}

// Returns NULL once the channel is closed and empty.
static void *channel_take(struct channel *channel)
{
	void *item = NULL;
	pthread_mutex_lock(&channel->lock);
	while (!channel->count && !channel->closed)
		pthread_cond_wait(&channel->changed, &channel->lock);
	if (channel->count) {
		item = channel->items[channel->first];
		channel->first = (channel->first + 1) % channel->depth;
		channel->count--;
	}
	// Waking the writer for every single free place would cost more than the work.
	bool has_room = channel->count <= channel->depth / 2;
	pthread_mutex_unlock(&channel->lock);
	if (has_room)
		pthread_cond_broadcast(&channel->changed);
	return item;
}

static void channel_close(struct channel *channel)
{
	pthread_mutex_lock(&channel->lock);
	channel->closed = true;
	pthread_mutex_unlock(&channel->lock);
	pthread_cond_broadcast(&channel->changed);
}

static void channel_stop(struct channel *channel)
{
	channel_close(channel);
	if (channel->has_thread)
		pthread_join(channel->thread, NULL);
}

static void channel_deinit(struct channel *channel)
{
	pthread_mutex_destroy(&channel->lock);
	pthread_cond_destroy(&channel->changed);
	free(channel->items);
}

struct fp_feed {
	struct channel channel;
	void *(*produce)(void *);
	void (*discard)(void *, void *);
	void *context;
};

static void *run_feed(void *argument)
{
	struct fp_feed *feed = argument;
	void *item;
	while ((item = feed->produce(feed->context)) && channel_put(&feed->channel, item))
		continue;
	if (item)
		feed->discard(feed->context, item);
	channel_close(&feed->channel);
	return NULL;
}

struct fp_feed *fp_feed_create(void *(*produce)(void *context), void (*discard)(void *context, void *item),
							   void *context, size_t depth)
{
	struct fp_feed *feed = FP_NEW(struct fp_feed);
	*feed = (struct fp_feed){.produce = produce, .discard = discard, .context = context};
	channel_init(&feed->channel, depth, run_feed, feed);
	return feed;
}

void *fp_feed_next(struct fp_feed *feed)
{
	if (feed->channel.has_thread)
		return channel_take(&feed->channel);
	void *item = feed->channel.closed ? NULL : feed->produce(feed->context);
	feed->channel.closed = !item;
	return item;
}

void fp_feed_destroy(struct fp_feed *feed)
{
	if (!feed)
		return;
	channel_stop(&feed->channel);
	for (void *item; (item = channel_take(&feed->channel));)
		feed->discard(feed->context, item);
	channel_deinit(&feed->channel);
	free(feed);
}

struct consumer_queue {
	struct channel channel;
	void (*consume)(void *, void *);
	void *context;
};

static void *run_consumer(void *argument)
{
	struct consumer_queue *queue = argument;
	for (void *item; (item = channel_take(&queue->channel));)
		queue->consume(queue->context, item);
	return NULL;
}

struct consumer_queue *consumer_queue_create(void (*consume)(void *context, void *item), void *context, size_t depth)
{
	struct consumer_queue *queue = FP_NEW(struct consumer_queue);
	*queue = (struct consumer_queue){.consume = consume, .context = context};
	channel_init(&queue->channel, depth, run_consumer, queue);
	return queue;
}

void consumer_queue_put(struct consumer_queue *queue, void *item)
{
	if (queue->channel.has_thread)
		channel_put(&queue->channel, item);
	else
		queue->consume(queue->context, item);
}

void consumer_queue_destroy(struct consumer_queue *queue)
{
	if (!queue)
		return;
	channel_stop(&queue->channel);
	channel_deinit(&queue->channel);
	free(queue);
}
