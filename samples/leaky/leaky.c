// A sensor logger with planted defects. Each is marked with the kind that Memcheck reports on that line.
// `leaky grow` fills the heap instead, for Massif; its marks give the bytes that each line holds at the peak.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

struct reading {
	struct reading *next;
	int value;
};

// Keeps the compiler from seeing through, or removing, the defects.
static void *launder(void *pointer)
{
	__asm__ volatile("" : "+r"(pointer) : : "memory");
	return pointer;
}

// NOLINTBEGIN(clang-analyzer-*, bugprone-*): the defects are the point

INLINED void put_checksum(volatile char *frame, size_t length)
{
	frame[length] = 0x55; // defect: InvalidWrite
}

SEPARATE static void send_frame(void)
{
	char *frame = launder(malloc(16));
	put_checksum(frame, 16);
	free(launder(frame));
}

SEPARATE static int close_sensor(void)
{
	struct reading *last = launder(calloc(1, sizeof(*last))), *stale = launder(last);
	free(last);
	return *(volatile int *)&stale->value; // defect: InvalidRead
}

SEPARATE static void load_settings(void)
{
	int *verbose = launder(malloc(sizeof(*verbose)));
	if (*verbose == 12345) // defect: UninitCondition
		puts("verbose");
	free(launder(verbose));
}

SEPARATE static void drop_buffer(void)
{
	char *buffer = launder(malloc(64)), *alias = launder(buffer);
	free(buffer);
	free(alias); // defect: InvalidFree
	launder(NULL);
}

SEPARATE static struct reading *take_reading(struct reading *earlier)
{
	struct reading *reading = launder(malloc(sizeof(*reading))); // defect: Leak_IndirectlyLost
	*reading = (struct reading){earlier, 21};
	return reading;
}

SEPARATE static void start_series(void)
{
	struct reading *head = launder(malloc(sizeof(*head))); // defect: Leak_DefinitelyLost
	*head = (struct reading){0};
	for (volatile int i = 0; i < 3; i++)
		head->next = take_reading(head->next);
	launder(head);
}

SEPARATE static void *upload(void *unused)
{
	for (volatile int i = 0; i < 5; i++)
		launder(malloc(200)); // defect: Leak_DefinitelyLost
	return unused;
}

// NOLINTEND(clang-analyzer-*, bugprone-*)

SEPARATE static void *cache_tile(void)
{
	return launder(malloc(65536)); // peak: 1048576
}

SEPARATE static void *log_line(void)
{
	return launder(malloc(4000)); // peak: 256000
}

SEPARATE static void grow(void)
{
	void *blocks[80];
	for (size_t i = 0; i < 80; i++) {
		blocks[i] = i % 5 ? log_line() : cache_tile();
		for (volatile int work = 0; work < 2000; work++)
			continue;
	}
	for (size_t i = 0; i < 80; i++) {
		free(blocks[i]);
		for (volatile int work = 0; work < 1000; work++)
			continue;
	}
}

int main(int argc, char **argv)
{
	pthread_t uploader;
	if (argc > 1 && strcmp(argv[1], "grow") == 0) {
		grow();
		return 0;
	}
	start_series();
	send_frame();
	close_sensor();
	load_settings();
	drop_buffer();
	return pthread_create(&uploader, NULL, upload, NULL) || pthread_join(uploader, NULL);
}
