// What the collector's tests record. The arguments are steps, taken in order:
//     spin MS, late MS (burn CPU in two different functions), nap MS, leak, load LIBRARY, ready FILE (creates it),
//     echo (copies standard input), daemon, chroot DIR PROGRAM (executes it with the remaining steps), exit STATUS,
//     thread (the main thread exits, and another takes the remaining steps)
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT_APART __attribute__((noinline))

static volatile long work;
static void *volatile block;

KEPT_APART static void spin(long milliseconds)
{
	for (clock_t end = clock() + milliseconds * 1000; clock() < end;)
		for (int i = 0; i < 1000000; i++)
			work += 1;
}

KEPT_APART static void late(long milliseconds)
{
	for (clock_t end = clock() + milliseconds * 1000; clock() < end;)
		for (int i = 0; i < 1000000; i++)
			work += 2;
}

KEPT_APART static void nap(long milliseconds)
{
	nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
	work++;
}

KEPT_APART static void leak(void)
{
	block = malloc(123456);
	block = NULL;
}

static void create(const char *path)
{
	FILE *file = fopen(path, "w");
	if (!file || fprintf(file, "%d", (int)getpid()) < 0 || fclose(file) != 0)
		exit(90);
}

int main(int argc, char **argv);

static void *take_steps(void *steps)
{
	int count = 0;
	while (((char **)steps)[count])
		count++;
	exit(main(count, steps));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i], *value = i + 1 < argc ? argv[i + 1] : "";
		long number = strtol(value, NULL, 10);
		if (strcmp(step, "spin") == 0)
			spin(number);
		if (strcmp(step, "late") == 0)
			late(number);
		if (strcmp(step, "nap") == 0)
			nap(number);
		if (strcmp(step, "leak") == 0)
			leak();
		if (strcmp(step, "ready") == 0)
			create(value);
		if (strcmp(step, "load") == 0) {
			void *library = dlopen(value, RTLD_NOW);
			if (!library || dlclose(library) != 0)
				return 91;
		}
		for (int c; strcmp(step, "echo") == 0 && (c = getchar()) != EOF;)
			putchar(c);
		if (strcmp(step, "daemon") == 0 && daemon(1, 1) != 0)
			return 92;
		if (strcmp(step, "chroot") == 0)
			return chroot(value) != 0 || execv(argv[i + 2], argv + i + 2) != 0 ? 93 : 0;
		if (strcmp(step, "thread") == 0 && pthread_create(&(pthread_t){0}, NULL, take_steps, argv + i) == 0)
			pthread_exit(NULL);
		if (strcmp(step, "exit") == 0)
			return (int)number;
	}
	return 0;
}
