// Numbers of the perf.data format: the kernel's from linux/perf_event.h, which may be older on the host than on the
// board, and perf's own, which no installed header has. Names are spelt as there, without the prefix PERF_.
#pragma once

#include <fieldprof/cursor.h>

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_THROTTLE = 5,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_AUX = 11,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_KSYMBOL = 17,
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_LAST_KNOWN_OF_KERNEL = 22,
	RECORD_USER_TYPE_START = 64,
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_KNOWN_OF_PERF = 84,
	RECORD_FIRST_OF_SIMPLEPERF = 32769,
	RECORD_KERNEL_SYMBOL = 32769,
	RECORD_SPLIT = 32772,
	RECORD_SPLIT_END = 32773,
	RECORD_EVENT_ID = 32774,
	RECORD_LAST_KNOWN_OF_SIMPLEPERF = 32778,
};

enum sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_IDENTIFIER = 1 << 16,
};

enum read_field {
	FORMAT_TOTAL_TIME_ENABLED = 1,
	FORMAT_TOTAL_TIME_RUNNING = 2,
	FORMAT_ID = 4,
	FORMAT_GROUP = 8,
	FORMAT_LOST = 16
};

enum branch_option {
	SAMPLE_BRANCH_CALL_STACK = 1 << 11,
	SAMPLE_BRANCH_HW_INDEX = 1 << 17,
	SAMPLE_BRANCH_COUNTERS = 1 << 19
};

enum attr_flag {
	ATTR_INHERIT = 1 << 1,
	ATTR_EXCLUDE_USER = 1 << 4,
	ATTR_EXCLUDE_KERNEL = 1 << 5,
	ATTR_FREQ = 1 << 10,
	ATTR_SAMPLE_ID_ALL = 1 << 18,
	ATTR_EXCLUDE_CALLCHAIN_USER = 1 << 22,
	ATTR_USE_CLOCKID = 1 << 25,
	ATTR_CONTEXT_SWITCH = 1 << 26,
	ATTR_WRITE_BACKWARD = 1 << 27,
};

enum event_type { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT };

enum software_event {
	COUNT_SW_CPU_CLOCK,
	COUNT_SW_TASK_CLOCK,
	COUNT_SW_CONTEXT_SWITCHES = 3,
	COUNT_SW_DUMMY = 9,
	COUNT_SW_BPF_OUTPUT = 10
};

enum cpu_mode { MISC_CPUMODE_UNKNOWN, MISC_KERNEL, MISC_USER, MISC_HYPERVISOR, MISC_CPUMODE_MASK = 7 };

// The same bit of `misc` means something else in each type of record.
enum misc_flag {
	MISC_MMAP_DATA = 0x2000,
	MISC_FORK_EXEC = 0x2000,
	MISC_COMM_EXEC = 0x2000,
	MISC_SWITCH_OUT = 0x2000,
	MISC_SWITCH_OUT_PREEMPT = 0x4000,
	MISC_MMAP_BUILD_ID = 0x4000,
	MISC_BUILD_ID_SIZE = 0x8000,
	MISC_LOST_SAMPLES_BPF = 0x8000,
};

enum feature {
	HEADER_TRACING_DATA = 1,
	HEADER_BUILD_ID = 2,
	HEADER_HOSTNAME = 3,
	HEADER_OSRELEASE = 4,
	HEADER_VERSION = 5,
	HEADER_ARCH = 6,
	HEADER_NRCPUS = 7,
	HEADER_CPUDESC = 8,
	HEADER_CMDLINE = 11,
	HEADER_EVENT_DESC = 12,
	HEADER_DIR_FORMAT = 24,
	HEADER_CLOCK_DATA = 29,
	FEAT_FILE = 128, // This one and the next two are simpleperf's.
	FEAT_META_INFO = 129,
	FEAT_FILE2 = 132,
	HEADER_FEAT_BITS = 256,
};

// In a call chain, values from CONTEXT_MAX up are not addresses. They say whose the following entries are.
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define CONTEXT_MAX ((uint64_t)-4095)

enum sample_regs_abi { SAMPLE_REGS_ABI_32 = 1, SAMPLE_REGS_ABI_SIMD = 4 };

// A hardware event that is meant for one PMU has that PMU's type in the high half of its `config`.
#define PMU_TYPE_SHIFT 32
// `perf record --off-cpu` appends its sums to the recording, with times that count up from this one.
#define OFF_CPU_TIMESTAMP (~0ULL << 32)
#define OFFCPU_EVENT "offcpu-time"
// In the flags of an MMAP2 record.
enum mmap_flag { MMAP_SHARED = 1, MMAP_PRIVATE = 2 };

#define RECORD_HEADER_SIZE 8
#define BUILD_ID_ROOM 20
#define CLOCK_ID_MONOTONIC 1

struct record {
	uint32_t type;
	uint16_t misc;
	uint64_t length;       // with the header, and with any payload that lies outside its `size`
	struct fp_cursor body; // overrun if the record is not all there
};

// `records` advances only past a whole record. A `length` below the header's size means damage.
static inline __attribute__((always_inline)) struct record read_record(struct fp_cursor *records)
{
	struct fp_cursor cursor = *records;
	struct record record;
	record.type = fp_read_u32(&cursor);
	record.misc = fp_read_u16(&cursor);
	record.length = fp_read_u16(&cursor);
	if (__builtin_expect(record.type >= RECORD_HEADER_TRACING_DATA, 0)) {
		struct fp_cursor payload = cursor;
		if (record.type == RECORD_HEADER_TRACING_DATA)
			record.length += fp_read_u32(&payload);
		else if (record.type >= RECORD_FIRST_OF_SIMPLEPERF && record.type <= RECORD_LAST_KNOWN_OF_SIMPLEPERF)
			record.length |= (uint64_t)record.misc << 16;
	}
	if (cursor.overrun)
		record.length = RECORD_HEADER_SIZE;
	record.body = fp_read_cursor(&cursor, record.length - RECORD_HEADER_SIZE, 1);
	if (!record.body.overrun)
		*records = cursor;
	return record;
}
