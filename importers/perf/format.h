// Numbers of the perf.data format: the kernel's from linux/perf_event.h, which may be older on the host than on the
// board, and perf's own, which no installed header has.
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
	RECORD_LAST_KNOWN_OF_KERNEL = 21,
	RECORD_FIRST_OF_PERF = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_KNOWN_OF_PERF = 84,
	RECORD_FIRST_OF_SIMPLEPERF = 32769,
	RECORD_KALLSYMS = 32769,
	RECORD_PIECE = 32772,
	RECORD_LAST_PIECE = 32773,
	RECORD_EVENT_IDS = 32774,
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

enum read_field { READ_TIME_ENABLED = 1, READ_TIME_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };

enum branch_option { BRANCH_CALL_STACK = 1 << 11, BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

enum attr_flag {
	ATTR_INHERIT = 1 << 1,
	ATTR_EXCLUDE_USER = 1 << 4,
	ATTR_EXCLUDE_KERNEL = 1 << 5,
	ATTR_FREQUENCY = 1 << 10,
	ATTR_SAMPLE_ID_ALL = 1 << 18,
	ATTR_EXCLUDE_USER_CHAIN = 1 << 22,
	ATTR_USE_CLOCKID = 1 << 25,
	ATTR_WRITE_BACKWARD = 1 << 27,
};

enum event_type { EVENT_HARDWARE, EVENT_SOFTWARE, EVENT_TRACEPOINT };

enum software_event { SOFTWARE_CPU_CLOCK, SOFTWARE_TASK_CLOCK, SOFTWARE_CONTEXT_SWITCHES = 3, SOFTWARE_DUMMY = 9 };

enum cpu_mode { MODE_UNKNOWN, MODE_KERNEL, MODE_USER, MODE_HYPERVISOR, MODE_MASK = 7 };

// One bit of `misc` has a meaning per record type.
enum misc_flag {
	MISC_MAP_IS_DATA = 0x2000,
	MISC_FORK_IS_MADE_UP = 0x2000,
	MISC_NAME_IS_OF_EXEC = 0x2000,
	MISC_SWITCH_OUT = 0x2000,
	MISC_MAP_HAS_BUILD_ID = 0x4000,
	MISC_BUILD_ID_HAS_SIZE = 0x8000,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_KERNEL_RELEASE = 4,
	FEATURE_PERF_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_NAME = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_WALL_CLOCK = 29,
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_SIMPLEPERF_FILES2 = 132,
	FEATURE_COUNT = 256,
};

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
static inline struct record read_record(struct fp_cursor *records)
{
	struct fp_cursor cursor = *records;
	struct record record;
	record.type = fp_read_u32(&cursor);
	record.misc = fp_read_u16(&cursor);
	record.length = fp_read_u16(&cursor);
	if (__builtin_expect(record.type >= RECORD_TRACING_DATA, 0)) {
		struct fp_cursor payload = cursor;
		if (record.type == RECORD_TRACING_DATA)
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
