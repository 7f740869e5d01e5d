// Spends a quarter of a second in the planted function that its argument names, and little anywhere else.
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static char from[1 << 18], to[1 << 18];
static volatile size_t size = sizeof(from);
static volatile unsigned sink;

__attribute__((noinline)) static void copy_frame(void)
{
	memmove(to, from, size); // planted: copy_frame
	sink = (unsigned char)to[sink % size];
}

__attribute__((noinline)) static void map_buffer(void)
{
	munmap(mmap(0, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), size); // planted: map_buffer
	sink = 1;
}

int main(int count, char **words)
{
	while (clock() < CLOCKS_PER_SEC / 4)
		for (int i = 0; i < 50; i++)
			(count > 1 && strcmp(words[1], "copy_frame") == 0 ? copy_frame : map_buffer)();
	return 0;
}
