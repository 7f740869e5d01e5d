// Dumps a core of about 1 GB with 200 threads, each a few calls deep.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THREADS 200
#define HEAP_SIZE (1 << 30)

static pthread_barrier_t all_started;
static char *volatile heap;

__attribute__((noinline)) static int descend(int depth) // NOLINT(misc-no-recursion)
{
	volatile int kept = depth;
	if (depth)
		return descend(depth - 1) + kept;
	pthread_barrier_wait(&all_started);
	return pause();
}

static void *work(void *unused)
{
	descend(20);
	return unused;
}

int main(void)
{
	pthread_attr_t small;
	pthread_t thread;
	heap = memset(malloc(HEAP_SIZE), 1, HEAP_SIZE);
	pthread_barrier_init(&all_started, NULL, THREADS);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (int i = 1; i < THREADS; i++)
		pthread_create(&thread, &small, work, NULL);
	pthread_barrier_wait(&all_started);
	abort();
}
