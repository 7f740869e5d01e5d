// Knows what each field means: which add up, what limits them, and which recording finds the cause of their growth.
#include "watch/gauges.h"

#define KIB 1024
#define LEAST_PROCESS_GROWTH (UINT64_C(64) * KIB)
#define LEAST_COUNT_GROWTH 4
// The system's figures drift with every cache and log, so they must move by this share of its memory.
#define LEAST_SYSTEM_SHARE 0.002
#define DEFAULT_MAX_MAP_COUNT 65530
#define OUT_OF_MEMORY "where the board runs out of memory"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct reporter {
	struct fp_sink *sink;
	const struct watch_log *log;
	const struct subject *subject;
	fp_thread thread;
	struct fp_strings texts;
};

// Returns the latest value up to that time, or 0.
static uint64_t value_at(const struct subject *subject, const char *key, int64_t time)
{
	reading_list readings = readings_of(subject, key);
	size_t count = FP_UPPER_BOUND(&readings, time, time);
	return count ? readings.items[count - 1].value : 0;
}

static uint64_t last_value(const struct subject *subject, const char *key)
{
	return value_at(subject, key, INT64_MAX);
}

// Kernels before 3.14 give no estimate of their own.
static uint64_t available_at(const struct subject *system, int64_t time)
{
	bool has_estimate = readings_of(system, "MemAvailable").count;
	uint64_t in_ram = has_estimate ? value_at(system, "MemAvailable", time)
								   : value_at(system, "MemFree", time) + value_at(system, "Cached", time);
	return (in_ram + value_at(system, "SwapFree", time)) * KIB;
}

// Sums the fields at the times of the first. Those of bytes are in KiB.
static reading_list sum_of(const struct subject *subject, enum fp_unit unit, const char *const *keys)
{
	reading_list times = readings_of(subject, keys[0]), sums = {0};
	FP_EACH (reading, &times) {
		uint64_t sum = 0;
		for (const char *const *key = keys; *key; key++)
			sum += value_at(subject, *key, reading->time);
		FP_PUSH(&sums, (struct fp_reading){reading->time, sum * (unit == FP_UNIT_BYTES ? KIB : 1)});
	}
	return sums;
}

static void add_readings(const struct reporter *reporter, struct fp_gauge gauge, reading_list readings)
{
	gauge.size = sizeof(gauge);
	gauge.thread = reporter->thread;
	gauge.readings = readings.items;
	gauge.reading_count = readings.count;
	if (!gauge.least_growth)
		gauge.least_growth = gauge.unit == FP_UNIT_BYTES ? LEAST_PROCESS_GROWTH : LEAST_COUNT_GROWTH;
	if (readings.count)
		fp_add_gauge(reporter->sink, &gauge);
}

static void add_sum(const struct reporter *reporter, struct fp_gauge gauge, const char *const *keys)
{
	FP_AUTO_FREE reading_list sums = sum_of(reporter->subject, gauge.unit, keys);
	add_readings(reporter, gauge, sums);
}

// Adds memory that can grow until the board has none left, unless the gauge has a lower limit already.
static void add_memory(const struct reporter *reporter, struct fp_gauge gauge, reading_list readings)
{
	const struct subject *system = &reporter->log->system;
	if (readings.count && readings_of(system, "MemFree").count) {
		uint64_t most = FP_LAST(&readings)->value + available_at(system, FP_LAST(&readings)->time);
		if (!gauge.limit || most < gauge.limit) {
			gauge.limit = most;
			gauge.limit_name = OUT_OF_MEMORY;
		}
	}
	gauge.unit = FP_UNIT_BYTES;
	add_readings(reporter, gauge, readings);
}

// The process may have been restarted by the time that someone runs this, so it is found by name where that is safe
// to type.
static const char *recording_of(struct reporter *reporter, const char *tool)
{
	const char *name = reporter->subject->name;
	size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
	if (plain && !name[plain] && *name != '-')
		return fp_intern_format(&reporter->texts, "fieldprof-collect %s --duration 600 --pid $(pidof %s)", tool, name);
	return fp_intern_format(&reporter->texts, "fieldprof-collect %s --duration 600 --pid %d", tool,
							reporter->subject->pid);
}

static const char *trace_of(struct reporter *reporter, const char *event)
{
	return recording_of(reporter, fp_intern_format(&reporter->texts, "perf --event '%s'", event));
}

// A file's clean pages come and go with the page cache, so they are no part of the process's own memory.
static void add_process_memory(struct reporter *reporter)
{
	const struct subject *process = reporter->subject;
	const char *of_malloc = recording_of(reporter, "heaptrack"),
			   *of_mmap = trace_of(reporter, "syscalls:sys_enter_mmap*");
	FP_AUTO_FREE reading_list memory = sum_of(process, FP_UNIT_BYTES, KEYS("anon", "heap", "stack", "shared"));
	add_memory(reporter,
			   (struct fp_gauge){.name = "memory",
								 .limit = last_value(process, "cgroup"),
								 .limit_name = "the limit of its cgroup",
								 .next_recording = of_malloc},
			   memory);
	const struct fp_gauge part = {.whole = "memory", .unit = FP_UNIT_BYTES};
	const struct {
		const char *key, *name, *next_recording;
	} parts[] = {{"heap", "heap"},
				 {"anon", "anonymous mappings"},
				 {"stack", "stack", recording_of(reporter, "perf")},
				 {"shared", "shared memory", of_mmap}};
	for (size_t i = 0; i < FP_COUNT(parts) && readings_of(process, "heap").count; i++) {
		struct fp_gauge gauge = part;
		gauge.name = parts[i].name;
		gauge.next_recording = parts[i].next_recording;
		add_sum(reporter, gauge, KEYS(parts[i].key));
	}
	add_sum(reporter, (struct fp_gauge){.name = "pages of files", .unit = FP_UNIT_BYTES, .least_growth = INT64_MAX},
			KEYS("file"));
	// A 32-bit process's address space ends with its stack.
	uint64_t top = last_value(process, "top"), allowed = last_value(process, "max_address");
	bool is_narrow = top && top <= UINT32_MAX && (!allowed || top < allowed);
	add_sum(reporter,
			(struct fp_gauge){.name = "address space",
							  .unit = FP_UNIT_BYTES,
							  .is_secondary = true,
							  .limit = is_narrow ? top : allowed,
							  .next_recording = of_malloc,
							  .limit_name = is_narrow ? "all that 32 bits allow" : "its limit (ulimit -v)"},
			KEYS("virtual"));
	add_sum(reporter,
			(struct fp_gauge){.name = "mappings",
							  .is_secondary = true,
							  .limit = DEFAULT_MAX_MAP_COUNT,
							  .limit_name = "the kernel's usual limit",
							  .next_recording = of_mmap},
			KEYS("mappings"));
}

static void add_descriptors(struct reporter *reporter)
{
	static const struct {
		const char *key, *name, *event;
	} parts[] = {
		{"sockets", "sockets", "syscalls:sys_enter_socket,syscalls:sys_enter_accept*"},
		{"files", "files", "syscalls:sys_enter_open*"},
		{"pipes", "pipes", "syscalls:sys_enter_pipe*"},
		{"devices", "devices", "syscalls:sys_enter_open*"},
		{"events", "event and timer descriptors", "syscalls:sys_enter_*_create*,syscalls:sys_enter_eventfd*"},
	};
	add_sum(
		reporter,
		(struct fp_gauge){.name = "descriptors",
						  .limit = last_value(reporter->subject, "max_open"),
						  .limit_name = "its limit (ulimit -n)",
						  .next_recording = trace_of(reporter, "syscalls:sys_enter_open*,syscalls:sys_enter_socket")},
		KEYS("sockets", "files", "pipes", "devices", "events"));
	for (size_t i = 0; i < FP_COUNT(parts); i++)
		add_sum(reporter,
				(struct fp_gauge){.name = parts[i].name,
								  .whole = "descriptors",
								  .next_recording = trace_of(reporter, parts[i].event)},
				KEYS(parts[i].key));
}

static void add_system(struct reporter *reporter)
{
	const struct subject *system = &reporter->log->system;
	uint64_t ram = last_value(system, "MemTotal") * KIB, total = ram + last_value(system, "SwapTotal") * KIB;
	uint64_t least = (uint64_t)(LEAST_SYSTEM_SHARE * (double)ram);
	reading_list times = readings_of(system, "MemFree");
	FP_AUTO_FREE reading_list used = {0};
	FP_AUTO_FREE reading_list shared = sum_of(system, FP_UNIT_BYTES, KEYS("Shmem"));
	FP_AUTO_FREE reading_list slab = sum_of(system, FP_UNIT_BYTES, KEYS("SUnreclaim"));
	FP_EACH (reading, &times)
		FP_PUSH(&used, (struct fp_reading){reading->time, total - FP_MIN(available_at(system, reading->time), total)});
	add_memory(reporter,
			   (struct fp_gauge){.name = "used memory",
								 .least_growth = 10 * least,
								 .is_secondary = true,
								 .next_recording = "fieldprof-collect watch --all"},
			   used);
	add_memory(reporter,
			   (struct fp_gauge){.name = "tmpfs and shared memory",
								 .least_growth = 5 * least,
								 .is_secondary = true,
								 .next_recording = "du -ak /tmp /run /dev/shm /var/volatile | sort -n | tail"},
			   shared);
	add_memory(
		reporter,
		(struct fp_gauge){.name = "unreclaimable slab",
						  .least_growth = least,
						  .next_recording =
							  "fieldprof-collect perf --event kmem:kmalloc,kmem:kmem_cache_alloc --duration 10 --all"},
		slab);
	reporter->subject = &reporter->log->slab;
	FP_EACH (cache, &reporter->subject->fields)
		add_sum(reporter, (struct fp_gauge){.name = cache->key, .whole = "unreclaimable slab", .unit = FP_UNIT_BYTES},
				KEYS(cache->key));
	reporter->subject = system;
	add_sum(reporter, (struct fp_gauge){.name = "reclaimable slab", .unit = FP_UNIT_BYTES, .least_growth = INT64_MAX},
			KEYS("SReclaimable"));
}

void report_gauges(struct fp_sink *sink, const struct watch_log *log)
{
	struct reporter reporter = {sink, log};
	FP_EACH (process, &log->processes) {
		// A process that was seen once, such as the collector's own awk, has no history.
		if (readings_of(process, "start").count < FP_MIN(log->samples, 2))
			continue;
		reporter.subject = process;
		reporter.thread = fp_add_thread(sink, process->pid, -1, process->name, process->name);
		add_process_memory(&reporter);
		add_descriptors(&reporter);
		add_sum(
			&reporter,
			(struct fp_gauge){.name = "threads", .next_recording = trace_of(&reporter, "syscalls:sys_enter_clone*")},
			KEYS("threads"));
	}
	reporter.thread = 0;
	add_system(&reporter);
	fp_strings_deinit(&reporter.texts);
}
