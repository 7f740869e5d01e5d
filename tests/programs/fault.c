// Faults three calls deep, on any architecture and with no C library. With -DREADS it reads, and else it writes.
void _start(void); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static int *volatile nowhere;
static volatile int result;

__attribute__((noinline)) static int touch(int *place)
{
#ifdef READS
	return place[2];
#else
	return place[2] = 7;
#endif
}

__attribute__((noinline)) static int middle(void)
{
	volatile int room[20];
	room[0] = 1;
	return touch(nowhere) + room[0];
}

__attribute__((noinline)) static int outer(void)
{
	return middle() + 1;
}

void _start(void) // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
{
	for (;;)
		result = outer();
}
