// faulty FAULT: runs into the named fault. Tests find each line that matters by the mark in its comment.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEPT static __attribute__((noinline))

struct motor {
	int id, speed;
};

static struct motor *volatile no_motor;
static int (*volatile no_callback)(void);
static volatile int result;
static pthread_mutex_t map_lock = PTHREAD_MUTEX_INITIALIZER, log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;

KEPT int set_speed(struct motor *motor, int speed)
{
	motor->speed = speed; // null-write
	return speed;
}

KEPT int null_write(void)
{
	return set_speed(no_motor, result) + 1;
}

KEPT int null_read(void)
{
	result = no_motor->speed; // null-read
	return result;
}

KEPT int null_call(void)
{
	return no_callback() + 1; // null-call
}

KEPT int read_only(void)
{
	return set_speed(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1) + 1;
}

KEPT int failed_assertion(void)
{
	assert(result > 3000); // assertion
	return 1;
}

KEPT int double_free(void)
{
	void *volatile block = malloc(40);
	free(block);
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc)
	free(block); // double-free
	return 1;
}

KEPT int descend(int depth);

KEPT int visit(int depth)
{
	volatile char scratch[24] = {(char)depth};
	return descend(depth + 1) + scratch[0];
}

KEPT int descend(int depth)
{
	volatile char scratch[24] = {(char)depth};
	return result ? 0 : visit(depth + 1) + scratch[0];
}

KEPT int overflow(void)
{
	return descend(0) + 1;
}

KEPT void log_and_die(int number)
{
	signal(number, SIG_DFL);
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_UNBLOCK, &all, NULL);
	result = raise(number);
}

KEPT int handled(void)
{
	static char room[1 << 16];
	sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof(room)}, NULL);
	sigaction(SIGSEGV, &(struct sigaction){.sa_handler = log_and_die, .sa_flags = SA_ONSTACK}, NULL);
	return null_write() + 1;
}

KEPT void *update_map(void *unused)
{
	pthread_mutex_lock(&map_lock);
	pthread_barrier_wait(&both_hold);
	result = pthread_mutex_lock(&log_lock); // wants-log
	return unused;
}

KEPT void *write_log(void *unused)
{
	pthread_mutex_lock(&log_lock);
	pthread_barrier_wait(&both_hold);
	result = pthread_mutex_lock(&map_lock); // wants-map
	return unused;
}

KEPT void *read_sensor(void *unused)
{
	int never[2];
	char byte;
	pthread_mutex_lock(&map_lock);
	pthread_barrier_wait(&both_hold);
	result = pipe(never) + (int)read(never[0], &byte, 1); // reads
	return unused;
}

static pthread_t start(void *(*body)(void *), const char *name)
{
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	pthread_create(&thread, &small, body, NULL);
	pthread_setname_np(thread, name);
	return thread;
}

KEPT int deadlock(void)
{
	start(update_map, "mapper");
	return pthread_join(start(write_log, "logger"), NULL) + 1; // joins
}

KEPT int held_up(void)
{
	start(read_sensor, "sensor");
	pthread_barrier_wait(&both_hold);
	return pthread_mutex_lock(&map_lock) + 1; // held-up
}

// Memory that does not compress, for the limits on a core's size.
KEPT int large(void)
{
	enum { SIZE = 1 << 20 };
	static unsigned short noise[SIZE];
	for (int i = 0; i < SIZE; i++)
		noise[i] = (unsigned short)random();
	return null_write() + ((volatile unsigned short *)noise)[result];
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} faults[] = {{"null-write", null_write},
				  {"null-read", null_read},
				  {"null-call", null_call},
				  {"read-only", read_only},
				  {"assertion", failed_assertion},
				  {"double-free", double_free},
				  {"overflow", overflow},
				  {"handled", handled},
				  {"deadlock", deadlock},
				  {"held-up", held_up},
				  {"large", large}};
	pthread_barrier_init(&both_hold, NULL, 2);
	for (size_t i = 0; argc > 1 && i < sizeof(faults) / sizeof(*faults); i++)
		if (strcmp(argv[1], faults[i].name) == 0)
			result = faults[i].run(); // main
	return 0;
}
