// A daemon that leaks what its first argument names: memory, descriptors, threads or nothing. It also has a constant
// cache, a cache that fills and levels off, churn and a sawtooth.
// usage: grower WHAT TICKS MICROSECONDS_PER_TICK
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static
#define CACHE_ENTRIES 40
#define BATCH_ENTRIES 16

static void *volatile kept;

SITE void load_map(void)
{
	kept = memset(malloc(8 << 20), 1, 8 << 20);
}

SITE void warm_cache(int tick)
{
	if (tick < CACHE_ENTRIES)
		kept = memset(malloc(30000), 1, 30000);
}

SITE void format_reply(void)
{
	kept = malloc(700);
	free(kept);
}

SITE void queue_batch(int tick)
{
	static void *batch[BATCH_ENTRIES];
	for (int i = 0; i < BATCH_ENTRIES && tick % BATCH_ENTRIES == 0; i++)
		free(batch[i]);
	batch[tick % BATCH_ENTRIES] = memset(malloc(2000), 1, 2000);
}

SITE void open_session(void)
{
	kept = memset(malloc(4000), 1, 4000); // leaks: open_session
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

// The ticks keep to the clock, so that a busy machine does not change the leak's pace.
static void await_tick(struct timespec *due, long microseconds)
{
	due->tv_nsec += microseconds * 1000;
	due->tv_sec += due->tv_nsec / 1000000000;
	due->tv_nsec %= 1000000000;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	struct timespec due;
	if (argc != 4)
		return 2;
	load_map();
	clock_gettime(CLOCK_MONOTONIC, &due);
	for (int tick = 0; tick < strtol(argv[2], NULL, 10); tick++) {
		warm_cache(tick);
		format_reply();
		queue_batch(tick);
		if (strcmp(argv[1], "memory") == 0)
			open_session();
		if (strcmp(argv[1], "descriptors") == 0 && tick % 8 == 0)
			socket(AF_UNIX, SOCK_DGRAM, 0);
		if (strcmp(argv[1], "threads") == 0 && tick % 32 == 0)
			pthread_create(&thread, NULL, idle, NULL);
		await_tick(&due, strtol(argv[3], NULL, 10));
	}
	return 0;
}
