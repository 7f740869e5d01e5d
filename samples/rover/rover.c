// A rover with three bugs, for crashes.tar.gz. Its argument says what it is asked to do.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEP __attribute__((noinline))
#define TOP_SPEED 3000

struct wheel {
	const char *name;
	int rpm;
};

static struct wheel wheels[] = {{"left"}, {"right"}};
static pthread_mutex_t map_lock = PTHREAD_MUTEX_INITIALIZER, log_lock = PTHREAD_MUTEX_INITIALIZER;

STEP struct wheel *find_wheel(const char *name);
STEP void set_speed(struct wheel *wheel, int rpm);
STEP int drive(const char *name, int rpm);

struct wheel *find_wheel(const char *name)
{
	for (size_t i = 0; i < sizeof(wheels) / sizeof(*wheels); i++)
		if (strcmp(wheels[i].name, name) == 0)
			return &wheels[i];
	return NULL;
}

void set_speed(struct wheel *wheel, int rpm)
{
	assert(rpm <= TOP_SPEED);
	wheel->rpm = rpm;
}

int drive(const char *name, int rpm)
{
	set_speed(find_wheel(name), rpm);
	return wheels[0].rpm == wheels[1].rpm;
}

static void *update_map(void *unused)
{
	pthread_setname_np(pthread_self(), "mapper");
	pthread_mutex_lock(&map_lock);
	sleep(1);
	pthread_mutex_lock(&log_lock);
	return unused;
}

static void *log_position(void *unused)
{
	pthread_setname_np(pthread_self(), "logger");
	pthread_mutex_lock(&log_lock);
	sleep(1);
	pthread_mutex_lock(&map_lock);
	return unused;
}

// The main thread is the watchdog.
STEP static int explore(void)
{
	pthread_t mapper, logger;
	pthread_create(&mapper, NULL, update_map, NULL);
	pthread_create(&logger, NULL, log_position, NULL);
	sleep(3);
	abort();
}

int main(int argc, char **argv)
{
	return argc == 3 ? !drive(argv[1], (int)strtol(argv[2], NULL, 10)) : explore();
}
