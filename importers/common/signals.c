// MIPS has numbers of its own. All other architectures that the unwinder knows agree.
#include "common/signals.h"

#include <fieldprof/memory.h>

const char *signal_name(enum fp_arch arch, int32_t signal)
{
	static const struct {
		const char *name;
		int32_t usual, on_mips;
	} signals[] = {{"SIGHUP", 1, 1},    {"SIGINT", 2, 2},    {"SIGQUIT", 3, 3},   {"SIGILL", 4, 4},
				   {"SIGTRAP", 5, 5},   {"SIGABRT", 6, 6},   {"SIGBUS", 7, 10},   {"SIGFPE", 8, 8},
				   {"SIGKILL", 9, 9},   {"SIGSEGV", 11, 11}, {"SIGPIPE", 13, 13}, {"SIGTERM", 15, 15},
				   {"SIGSTOP", 19, 23}, {"SIGXCPU", 24, 30}, {"SIGXFSZ", 25, 31}, {"SIGSYS", 31, 12}};
	for (size_t i = 0; i < FP_COUNT(signals); i++)
		if (signal == (fp_arch_narrow(arch) == FP_ARCH_MIPS ? signals[i].on_mips : signals[i].usual))
			return signals[i].name;
	return NULL;
}
