// A 100 Hz control loop that misses one cycle. Its cause is a priority inversion: in the second second, `logger` holds
// the lock on the pose when `mapper` takes the CPU from it for 40 ms. All threads run on CPU 0.
// Build it with -D_GNU_SOURCE -pthread.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000
#define PERIOD (10 * MS)
#define CYCLES 200

static pthread_mutex_t pose_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t log_wanted, map_wanted;
static int marker = -1;

static void mark(const char *text)
{
	if (marker < 0)
		marker = open("/sys/kernel/tracing/instances/fieldprof/trace_marker", O_WRONLY | O_CLOEXEC);
	if (marker >= 0 && write(marker, text, strlen(text)) < 0) {
		close(marker);
		marker = -1;
	}
}

static int64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t)time.tv_sec * 1000 * MS + time.tv_nsec;
}

static inline __attribute__((always_inline)) void work(int64_t length)
{
	for (int64_t end = now() + length; now() < end;)
		for (volatile int i = 0; i < 2000; i++)
			continue;
}

static void become(const char *name, int priority)
{
	cpu_set_t first = {0};
	CPU_SET(0, &first);
	pthread_setname_np(pthread_self(), name);
	if (sched_setaffinity(0, sizeof(first), &first) ||
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = priority}))
		perror(name);
}

static void *write_log(void *unused)
{
	become("logger", 10);
	for (int entry = 1; sem_wait(&log_wanted) == 0; entry++) {
		pthread_mutex_lock(&pose_lock);
		if (entry == 15)
			sem_post(&map_wanted);
		work(MS);
		pthread_mutex_unlock(&pose_lock);
	}
	return unused;
}

static void *build_map(void *unused)
{
	become("mapper", 30);
	while (sem_wait(&map_wanted) == 0)
		work(40 * (int64_t)MS);
	return unused;
}

static __attribute__((noinline)) void read_pose(void)
{
	mark("B|0|read pose");
	pthread_mutex_lock(&pose_lock);
	pthread_mutex_unlock(&pose_lock);
	mark("E");
}

static void *control(void *unused)
{
	become("control", 50);
	int64_t due = now();
	for (int cycle = 1; cycle <= CYCLES; cycle++) {
		while (due < now())
			due += PERIOD;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due / (1000 * MS), due % (1000 * MS)}, NULL);
		mark("B|0|cycle");
		read_pose();
		work(2 * (int64_t)MS);
		mark("E");
		if (now() - due > PERIOD)
			mark("deadline missed");
		if (cycle % 10 == 0)
			sem_post(&log_wanted);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	sem_init(&log_wanted, 0, 0);
	sem_init(&map_wanted, 0, 0);
	pthread_create(&thread, NULL, write_log, NULL);
	pthread_create(&thread, NULL, build_map, NULL);
	pthread_create(&thread, NULL, control, NULL);
	return pthread_join(thread, NULL);
}
