// unsound BUG: does what a sanitizer reports. Tests find each line that matters by the mark in its comment.
// NOLINTBEGIN(clang-analyzer-*)
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int *volatile block;
static volatile int result;

__attribute__((noinline)) static void allocate(void)
{
	block = malloc(24); // allocate
}

__attribute__((noinline)) static void use_after_free(void)
{
	allocate();
	free(block);       // free
	result = block[1]; // use
}

static void *count(void *unused)
{
	result = 1; // race-there
	return unused;
}

static void *leak(void *unused)
{
	allocate();
	block = NULL;
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	const char *bug = argv[argc - 1];
	if (strcmp(bug, "use") == 0)
		use_after_free();
	if (strcmp(bug, "null") == 0)
		block[1] = 1; // null
	if (strcmp(bug, "overflow") == 0)
		result = argc + 0x7fffffff; // overflow
	// Once a thread has ended, no stale pointer is left on its stack.
	if (strcmp(bug, "leak") == 0 && pthread_create(&thread, NULL, leak, NULL) == 0)
		pthread_join(thread, NULL);
	if (strcmp(bug, "race") == 0 && pthread_create(&thread, NULL, count, NULL) == 0) {
		usleep(100000);
		result = 2; // race-here
		pthread_join(thread, NULL);
	}
	return 0;
}
// NOLINTEND(clang-analyzer-*)
