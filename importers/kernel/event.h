// One crash in a kernel's log, while its lines are being read. Texts are interned in the log's strings.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

#define MAX_CODE_BYTES 32

// A frame of the kernel, as in "vfs_write+0x235/0x3f0 [ext4]".
struct printed_frame {
	const char *function, *module; // `module` is NULL for the kernel proper
	uint64_t offset, size;
	bool is_exact; // else it is a return address
};

// The mapping in which a process stopped, as in "libfoo.so[11c7,7fb559a8c000+1000]".
struct printed_mapping {
	const char *name; // NULL if there is none
	uint64_t start, size;
	bool has_file_offset;
	uint64_t file_offset; // of the pc
};

struct event {
	struct fp_crash crash; // its size is 0 while there is no event
	enum fp_arch arch;
	int32_t tid; // or -1
	const char *name, *kernel_release;
	bool has_task_line; // "CPU: 0 PID: 812 Comm: ..." has been seen

	bool has_pc;
	uint64_t pc, link; // the link register is arm64's, or 0
	struct printed_mapping mapping;
	uint8_t code[MAX_CODE_BYTES]; // from the pc on
	size_t code_size;

	FP_ARRAY(struct printed_frame) frames; // the innermost first
	bool is_in_trace, has_whole_trace;
};

static inline bool event_is_of_kernel(const struct event *event)
{
	return event->crash.kind == FP_CRASH_OOPS || event->crash.kind == FP_CRASH_PANIC ||
		   event->crash.kind == FP_CRASH_LOCKUP;
}
