// Sleeps in two functions and burns the CPU in a third, and prints how long each took by its own clock.
#include <stdio.h>
#include <time.h>

#define KEPT __attribute__((noinline))

static volatile long sink;

static long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static inline __attribute__((always_inline)) long nap(long milliseconds)
{
	long start = now(CLOCK_MONOTONIC);
	nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
	return now(CLOCK_MONOTONIC) - start;
}

KEPT static long wait_for_sensor(void)
{
	return nap(100);
}

KEPT static long wait_for_motor(void)
{
	return nap(30);
}

KEPT static void burn(void)
{
	for (long end = now(CLOCK_THREAD_CPUTIME_ID) + 70000000; now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 200000; i++)
			sink += i;
}

int main(void)
{
	long sensor = 0, motor = 0;
	for (int round = 0; round < 3; round++) {
		sensor += wait_for_sensor();
		burn();
		motor += wait_for_motor();
	}
	printf("%ld %ld\n", sensor, motor);
	return 0;
}
