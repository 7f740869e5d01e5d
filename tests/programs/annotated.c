// Burns CPU in one function under two ITT tasks: three parts in "plan" and one in "drive".
//     annotated ROUNDS [kill]
// The lint has no ITT header, and sees an empty program.
#if __has_include(<ittnotify.h>)
#include <ittnotify.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static __itt_domain *domain;
static __itt_string_handle *plan;

static long cpu_time(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

__attribute__((noinline)) static void burn(long microseconds)
{
	for (long end = cpu_time() + microseconds; cpu_time() < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static void burn_in(__itt_string_handle *task, long microseconds)
{
	__itt_task_begin(domain, __itt_null, __itt_null, task);
	burn(microseconds);
	__itt_task_end(domain);
}

static void *work(void *rounds)
{
	__itt_thread_set_name("a worker with a long name");
	__itt_event tick = __itt_event_create("tick", 4);
	for (int round = atoi(rounds); round--;) {
		__itt_frame_begin_v3(domain, NULL);
		__itt_event_start(tick);
		burn_in(plan, 75000);
		__itt_event_end(tick);
		burn_in(__itt_string_handle_create("drive"), 25000);
		__itt_frame_end_v3(domain, NULL);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	// These are made before the collector is loaded, and "drive" after.
	domain = __itt_domain_create("robot");
	plan = __itt_string_handle_create("plan");
	__itt_pause();
	__itt_resume();
	printf("%d\n", getpid());
	fflush(stdout);
	pthread_t worker;
	pthread_create(&worker, NULL, work, argv[1]);
	pthread_join(worker, NULL);
	if (argc < 3)
		return 0;
	if (fork() == 0) {
		printf("%d\n", getpid());
		fflush(stdout);
		for (int i = 0; i < 100; i++)
			burn_in(plan, 0);
		return 0;
	}
	wait(NULL);
	__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("last"));
	raise(SIGKILL);
}
#endif
