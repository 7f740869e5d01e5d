// A freestanding program for any architecture in which every function has one caller, so that an address implies its
// whole stack. A debugger steps through it and sends SIGALRM in `leaf`.
#define KEPT __attribute__((noinline, used))

static volatile long sink;

static long rt_sigaction(long number, const void *action)
{
#if defined(__x86_64__)
	register long size __asm__("r10") = 8;
	long call = 13;
	__asm__ volatile("syscall" : "+a"(call) : "D"(number), "S"(action), "d"(0), "r"(size) : "rcx", "r11", "memory");
	return call;
#elif defined(__i386__)
	long call = 174;
	__asm__ volatile("int $0x80" : "+a"(call) : "b"(number), "c"(action), "d"(0), "S"(8) : "memory");
	return call;
#elif defined(__arm__)
	register long a __asm__("r0") = number, b __asm__("r1") = (long)action, c __asm__("r2") = 0, d __asm__("r3") = 8;
	__asm__ volatile("mov ip, r7; mov r7, #174; svc 0; mov r7, ip" : "+r"(a) : "r"(b), "r"(c), "r"(d) : "ip", "memory");
	return a;
#elif defined(__aarch64__)
	register long a __asm__("x0") = number, b __asm__("x1") = (long)action, c __asm__("x2") = 0, d __asm__("x3") = 8;
	__asm__ volatile("mov x8, #134; svc 0" : "+r"(a) : "r"(b), "r"(c), "r"(d) : "x8", "memory");
	return a;
#elif defined(__riscv)
	register long a __asm__("a0") = number, b __asm__("a1") = (long)action, c __asm__("a2") = 0, d __asm__("a3") = 8;
	__asm__ volatile("li a7, 134; ecall" : "+r"(a) : "r"(b), "r"(c), "r"(d) : "a7", "memory");
	return a;
#elif defined(__mips__)
	register long a __asm__("$4") = number, b __asm__("$5") = (long)action, c __asm__("$6") = 0, d __asm__("$7") = 16;
	register long call __asm__("$2") = sizeof(long) == 8 ? 5013 : 4194;
	__asm__ volatile("syscall" : "+r"(call), "+r"(d) : "r"(a), "r"(b), "r"(c) : "$3", "memory");
	return call;
#else
	return number + (long)action;
#endif
}

// Where the C library brings the trampoline, it is written out; elsewhere the test copies the kernel's into the gap.
void trampoline(void);
__asm__(".text\n.balign 16\n.skip 16\n.globl trampoline\n.type trampoline, %function\n"
#if defined(__x86_64__)
		"trampoline: mov $15, %rax; syscall\n"
#elif defined(__i386__)
		"trampoline: mov $173, %eax; int $0x80\n"
#elif defined(__thumb__)
		".thumb\n.thumb_func\ntrampoline: mov.w r7, #173; svc 0\n"
#elif defined(__arm__)
		"trampoline: mov r7, #173; svc 0\n"
#else
		"trampoline:\n"
#endif
		".skip 16\n.balign 16\n");

KEPT static void in_handler(void)
{
	sink += 5;
}

KEPT static void handler(void)
{
	in_handler();
	sink++;
}

KEPT static void install(void)
{
#if defined(__mips__)
	static const struct {
		int flags;
		void (*handler)(void);
		int mask[4];
	} action = {8, handler};
#elif defined(__x86_64__) || defined(__i386__) || defined(__arm__)
	static void (*const action[5])(void) = {handler, (void (*)(void))0x4000004, trampoline};
#else
	static void (*const action[5])(void) = {handler, (void (*)(void))4};
#endif
	sink = rt_sigaction(14, &action);
}

KEPT static long leaf(long count)
{
	for (long i = 0; i < count; i++)
		sink += i;
	return sink;
}

// Its size is known only at run time, so its frame hangs on the frame pointer.
KEPT static long variable_frame(long count)
{
	volatile char *room = __builtin_alloca((unsigned long)count * 24);
	room[0] = 1;
	return leaf(count) + room[0];
}

KEPT static long large_frame(long count)
{
	volatile long room[150];
	room[count] = sink;
	long kept = sink, result = variable_frame(count);
	return result + room[count] + kept * sink;
}

KEPT static void finished(void)
{
	sink = 0;
}

KEPT static void run(void)
{
	install();
	sink = 3;
	sink = large_frame(sink);
	finished();
	sink++;
}

void _start(void);
void _start(void)
{
	for (;;)
		run();
}
