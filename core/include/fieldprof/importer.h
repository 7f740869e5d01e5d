// The importer interface. An importer only parses: it reports maps, addresses, registers and any name that the tool
// gave to a sink, and the core unwinds, finds symbols and writes the index.
//
// A struct that starts with `size` only ever gains fields at its end, where zero means the earlier behaviour, so
// importers and cores of different ages mix. FP_INFO fills the size in; C++ code sets it itself. The layout of every
// other struct in these headers is frozen. Strings are copied before a call returns. Ids count
// from 1, and 0 means none. A sink belongs to one thread; its calls cannot fail.
#ifndef FIELDPROF_IMPORTER_H
#define FIELDPROF_IMPORTER_H

#include <fieldprof/input.h>
#include <fieldprof/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

// Changes only when an importer built for the previous value can no longer work.
#define FP_IMPORTER_ABI 1

#define FP_INFO(type, ...) (&(struct type){.size = sizeof(struct type), __VA_ARGS__})

struct fp_sink;

typedef uint32_t fp_event;
typedef uint32_t fp_thread;
typedef uint32_t fp_module;
typedef uint32_t fp_location;
typedef uint32_t fp_stack;

struct fp_finding;
struct fp_finding_details;
struct fp_finding_kind;
struct fp_strings;

// The folder importers/NAME defines one of these, called NAME_importer.
struct fp_importer {
	size_t size;
	uint32_t abi; // FP_IMPORTER_ABI
	const char *name;
	const char *summary; // one line: what it reads
	// How sure the importer is, from the path and the head, that `file` is its own: 0 declines, 100 is certain.
	int (*bid)(struct fp_file *file);
	// Called once for the files that it won. Damage that can be survived goes to fp_count_loss. After an error,
	// what was already reported is kept and marked incomplete.
	struct fp_error *(*import)(struct fp_sink *sink, struct fp_input *input);

	// The members below are optional. What they declare is stored in the index, which so needs no plugin to be read.

	// The kinds of finding that the importer reports. The list ends with an entry that has no name.
	const struct fp_finding_kind *finding_kinds;
	// Fills in the details of one finding. `tool` is the run's fact of that name, or NULL. New strings go into
	// `strings`. The finding's stacks must not be examined, except for whether their ids are 0.
	void (*describe_finding)(const struct fp_finding *finding, const char *tool, struct fp_strings *strings,
							 struct fp_finding_details *details);
	// Globs for the file names of the libraries that the tool itself loads into a program. The list ends with NULL.
	const char *const *runtime_modules;
	// It bids on, and reads, files in gzip's and zstd's formats. The core then makes no unpacked copy of such an input.
	bool decompresses;
};

// Makes a shared object a plugin that provides this importer.
#define FP_PLUGIN(importer) \
	FP_PLUGIN_LINKAGE __attribute__((visibility("default"))) const struct fp_importer *const fp_plugin_importer = \
		&(importer)
#ifdef __cplusplus
#define FP_PLUGIN_LINKAGE extern "C"
#else
#define FP_PLUGIN_LINKAGE
#endif

// ---- Runs

// Starts a run: one recording, named after the file or folder it came from. Events, threads and address spaces
// belong to the current run.
void fp_begin_run(struct fp_sink *sink, const char *source);
// A fact about the run; a later value replaces an earlier one. Reports know "command", "arch", "board", "kernel",
// "tool_version", "time" (UTC, ISO 8601) and "time_unit" (of heap snapshots).
void fp_set_fact(struct fp_sink *sink, const char *key, const char *value);
// How much of the input is done, for the progress bar.
void fp_progress(struct fp_sink *sink, uint64_t done, uint64_t total);

enum fp_unit { FP_UNIT_COUNT, FP_UNIT_NANOSECONDS, FP_UNIT_BYTES };

// Something that weights measure. The first event with samples is the default one in reports.
fp_event fp_add_event(struct fp_sink *sink, const char *name, enum fp_unit unit);
void fp_rename_event(struct fp_sink *sink, fp_event event, const char *name);

// The numbers are stored in indexes.
enum fp_event_flag {
	FP_EVENT_SPAN = 1,        // a sample lasts from its time for as long as its weight, and a time filter clips it
	FP_EVENT_EXACT = 2,       // everything was counted, so the weights have no sampling noise
	FP_EVENT_DERIVED = 4,     // the weights restate the run's findings or heap snapshots
	FP_EVENT_CPU_TIME = 8,    // the weights are time on a CPU, comparable with any other such event
	FP_EVENT_CPU_CYCLES = 16, // the weights are a CPU's cycles, so their shares are shares of its time
	// Each arc counts calls, and weighs their inclusive cost. A recursive call weighs nothing, so that it counts once.
	FP_EVENT_CALLS = 32,
	FP_EVENT_SCHEDULING = 64, // it counts switches, wake-ups or interrupts, which the run's trace shows better
};

// Until this is called, an event's flags follow from its name and unit: "off-cpu" is a span; bytes and FP_EVENT_ERRORS
// are exact and derived; "cpu-time" and any name with "-clock" are CPU time; "cycles", in perf's spellings, is cycles.
void fp_set_event_flags(struct fp_sink *sink, fp_event event, unsigned flags);

// A thread under one pair of names: equal arguments give the same id. Use -1 and NULL for what is not known.
fp_thread fp_add_thread(struct fp_sink *sink, int32_t pid, int32_t tid, const char *process, const char *name);

// ---- Modules

// The numbers are stored in indexes.
enum fp_module_kind {
	FP_MODULE_FILE,
	FP_MODULE_VDSO,
	FP_MODULE_KERNEL,
	FP_MODULE_KERNEL_MODULE,
	FP_MODULE_JIT,   // anonymous code; `path` is where its perf-PID.map would lie
	FP_MODULE_OTHER, // nothing that a file could name
};

// A module, with all that the tool recorded about which build it was.
struct fp_module_info {
	size_t size;
	enum fp_module_kind kind;
	const char *path;
	struct fp_bytes build_id; // trailing zeros may be padding
	int64_t mtime;
	uint64_t device, inode, inode_generation;
	// Kernel: the symbol that FP_AT_KERNEL_OFFSET counts from, and its address in that boot if known.
	// Kernel module: no symbol, and the load address if known.
	const char *anchor;
	uint64_t anchor_address;
};

// Equal descriptions give the same id within a run.
fp_module fp_add_module(struct fp_sink *sink, const struct fp_module_info *info);
// For a build ID that turns up after its module was added, as at the end of a streamed file.
void fp_set_build_id(struct fp_sink *sink, fp_module module, struct fp_bytes build_id);
// A symbol that the tool itself supplies, in the same kind of address as the module's locations.
void fp_add_symbol(struct fp_sink *sink, fp_module module, uint64_t address, uint64_t size, const char *name);
// The architecture of the module's binary, FP_ARCH_UNKNOWN if it is not at hand.
enum fp_arch fp_module_arch(struct fp_sink *sink, fp_module module);
// Whether the module's files name any code in this range: of run-time addresses for a JIT, else of ELF addresses.
bool fp_module_has_symbol_in(struct fp_sink *sink, fp_module module, uint64_t start, uint64_t size);

// ---- Locations and stacks

// The numbers are stored in indexes.
enum fp_address_kind {
	FP_AT_NOWHERE = 0, // only names are known
	FP_AT_FILE_OFFSET = 1,
	FP_AT_ELF_ADDRESS = 2,
	FP_AT_RUN_TIME = 3,           // as the program saw it, the load address being unknown
	FP_AT_KERNEL_OFFSET = 4,      // from the module's anchor
	FP_AT_MAP_OFFSET = 5,         // from the start of the code's mapping
	FP_AT_FILE_OR_MAP_OFFSET = 6, // one or the other: the core tests which, per module
	FP_AT_CUT = 7,                // made by fp_cut_root: the address is an fp_cut, FP_CUT_NONE for the common root
};

struct fp_name {
	const char *function, *file;
	uint32_t line;
};

struct fp_location_info {
	size_t size;
	fp_module module;
	enum fp_address_kind kind;
	uint64_t address; // to look up as it is: a return address is given minus 1
	bool is_caller;   // `address` + 1 follows a call instruction
	// What the tool said, innermost inlined function first. Names that come with a line are final; others give way
	// to what the core finds.
	const struct fp_name *names;
	size_t name_count;
};

fp_location fp_add_location(struct fp_sink *sink, const struct fp_location_info *info);
// The symbol that covers an address, as the module's files spell it. It is empty if they have none or are not at hand.
struct fp_bytes fp_symbol_at(struct fp_sink *sink, fp_module module, enum fp_address_kind kind, uint64_t address);
// The stack that is `callers` (0 for none) with `callee` on top.
fp_stack fp_push_frame(struct fp_sink *sink, fp_stack callers, fp_location callee);

// Why a stack lacks its outer frames. The numbers are stored in indexes.
enum fp_cut {
	FP_CUT_NONE,
	FP_CUT_STACK_COPY,
	FP_CUT_NO_BINARY,
	FP_CUT_NO_TABLE,
	FP_CUT_DEPTH,
	FP_CUT_BAD_FRAME,
	FP_CUT_NO_FRAME_POINTER,
	FP_CUT_UNKNOWN_ARCH,
	FP_CUT_SHORT_COPY,   // the copy of the stack ended before its room was used up, and before the frame did
	FP_CUT_JIT,          // generated code, which has no unwind table
	FP_CUT_NOT_RECORDED, // the tool was to supply the callers later, and did not
	FP_CUT_STACK_SWITCH, // the callers are on another stack
	FP_CUT_NOT_DUMPED,   // the dump of the process lacks that part of the stack
};

// The marked root on which to push the frames of such a stack.
fp_stack fp_cut_root(struct fp_sink *sink, enum fp_cut why);

// ---- Address spaces, for tools that report run-time addresses and maps. Calls come in time order.

#define FP_KERNEL_PID (-1)

// Code of `module` now lies at `start`, replacing whatever it overlaps; module 0 only removes that. `offset` is the
// module's own address of `start`: a file offset in user space, an offset from the anchor in the kernel.
void fp_map_module(struct fp_sink *sink, int32_t pid, uint64_t start, uint64_t size, uint64_t offset, fp_module module);
// Process `pid` starts out with a copy of the maps of `parent`, or with none if that is `pid` itself.
void fp_fork_maps(struct fp_sink *sink, int32_t pid, int32_t parent);

// The memory of a process, as far as a dump holds it.
struct fp_memory {
	size_t size;
	// Returns the bytes from `address` up to the next gap; none if the dump lacks that address.
	struct fp_bytes (*from)(const struct fp_memory *memory, uint64_t address);
};

// One moment of a thread, as a sampler saw it.
struct fp_capture {
	size_t size;
	int32_t pid;
	// Each chain is leaf first: one exact address, then return addresses.
	const uint64_t *kernel_chain, *user_chain;
	size_t kernel_depth, user_depth;
	// With stack bytes (even none, if `stack.data` is set) the core unwinds from these, and takes only the leaf from
	// `user_chain`. Without, their architecture and any link register serve to repair the chain.
	const struct fp_registers *registers;
	struct fp_bytes stack; // from the stack pointer up
	bool stack_is_whole;   // the copy ended where the stack does
	bool is_frame_chain;   // `user_chain` was made by following frame pointers
	enum fp_cut cut;       // if the importer knows that `user_chain` is not whole
	// With a dump the core reads beyond `stack`, and searches it for a caller where no table or register gives one.
	const struct fp_memory *memory;
	bool keeps_outer_frames; // of a stack that is too deep, the middle is left out instead
	// If given, bit N is set if the frame N from the leaf was guessed. The last bit stands for all further ones.
	uint64_t *guessed_frames;
};

fp_stack fp_stack_of(struct fp_sink *sink, const struct fp_capture *capture);

// ---- What was measured

#define FP_NO_TIME INT64_MIN

struct fp_sample {
	size_t size;
	fp_event event;
	fp_thread thread;
	fp_stack stack;
	int32_t cpu;     // -1 if not known
	int64_t time;    // nanoseconds on the run's own clock, or FP_NO_TIME
	uint64_t count;  // samples (or blocks) that this stands for
	uint64_t weight; // in the event's unit, for all of them together
};

void fp_add_sample(struct fp_sink *sink, const struct fp_sample *sample);
// Adds the sample with the capture's stack in place of its own. This is faster than fp_stack_of and fp_add_sample.
void fp_add_captured_sample(struct fp_sink *sink, const struct fp_capture *capture, const struct fp_sample *sample);

// A caller and its callee, from a tool that keeps no whole stacks.
struct fp_arc {
	size_t size;
	fp_event event;
	fp_thread thread;
	fp_location caller, callee;
	int32_t cpu;
	uint64_t count, weight;
};

void fp_add_arc(struct fp_sink *sink, const struct fp_arc *arc);

// The numbers of both enums are stored in indexes.
enum fp_level { FP_LEVEL_NOTE, FP_LEVEL_WARNING, FP_LEVEL_ERROR };
enum fp_leak { FP_NO_LEAK, FP_LEAK_DEFINITE, FP_LEAK_INDIRECT, FP_LEAK_POSSIBLE, FP_LEAK_REACHABLE };

// A finding whose kind its importer does not declare takes the declaration of another importer. If there is none it
// is an error of this rank, and a definite leak if its kind starts with "Leak_".
#define FP_RANK_UNDECLARED 50

struct fp_finding_kind {
	const char *name;
	enum fp_level level;
	enum fp_leak leak;
	unsigned rank;       // orders the findings of one level: 0 is the worst, and leaks start at 60
	const char *tool;    // the tool that reports it, as people know it
	const char *summary; // one line that explains the kind
};

// What reports need to know of a finding beyond its text. The core presets the kind's level, and NULL for the rest.
struct fp_finding_details {
	size_t size;
	enum fp_level level;
	const char *message;         // shown in place of `what`
	const char *fingerprint_key; // tells different defects with the same kind and stack apart
	// The lines that stand above the frames in a suppression of the finding: "TOOL:TYPE", and an optional second one.
	// "TOOL:TYPE|OTHER" is written as TYPE, and matches a suppression of either type.
	const char *suppression_type, *suppression_detail;
};

struct fp_finding_stack {
	const char *title;
	fp_stack stack; // 0 for a remark without one
};

// An error or a leak.
struct fp_finding {
	size_t size;
	fp_thread thread;
	const char *kind, *what;
	uint64_t count;                         // occurrences; 0 if the tool did not count
	uint64_t bytes, indirect_bytes, blocks; // of a leak; `bytes` includes `indirect_bytes`
	const struct fp_finding_stack *stacks;
	size_t stack_count;
};

void fp_add_finding(struct fp_sink *sink, const struct fp_finding *finding);

struct fp_allocation {
	fp_stack stack;
	uint64_t bytes;
};

// The heap at one moment.
struct fp_snapshot {
	size_t size;
	fp_thread thread;
	uint32_t number;
	uint64_t time; // in the run's "time_unit"
	uint64_t heap, extra, stacks;
	bool is_peak, is_detailed;
	const struct fp_allocation *allocations; // each byte once, under the fullest stack known for it
	size_t allocation_count;
};

void fp_add_snapshot(struct fp_sink *sink, const struct fp_snapshot *snapshot);

struct fp_reading {
	int64_t time; // nanoseconds from the run's start
	uint64_t value;
};

// A level that was read again and again, such as a process's memory or its open descriptors.
struct fp_gauge {
	size_t size;
	fp_thread thread;  // 0 for the whole system
	const char *name;  // a noun, such as "memory"
	const char *whole; // the name of the thread's gauge of which this one is a part, or NULL
	enum fp_unit unit;
	const struct fp_reading *readings; // in order of time
	size_t reading_count;
	uint64_t least_growth; // less is not worth a report
	bool is_secondary;     // it rises with the others, so it is reported only if none of them explains that
	// The level at which trouble starts, or 0; and words for it, such as "the limit on open files".
	uint64_t limit;
	const char *limit_name;
	const char *next_recording; // a command for the board that finds the cause if this grows, or NULL
};

void fp_add_gauge(struct fp_sink *sink, const struct fp_gauge *gauge);

// A named moment or span on a thread's timeline.
struct fp_marker {
	size_t size;
	fp_thread thread;
	const char *kind, *name; // kind: "task", "frame", "event", ...
	int64_t time, duration;  // nanoseconds, on the clock of the samples
};

void fp_add_marker(struct fp_sink *sink, const struct fp_marker *marker);

// The numbers of these four enums are stored in indexes.
enum fp_crash_kind {
	FP_CRASH_SIGNAL,   // a signal ended the process
	FP_CRASH_SNAPSHOT, // the process was alive, and someone looked at it
	FP_CRASH_OOPS,     // of the kernel, as are the next two
	FP_CRASH_PANIC,
	FP_CRASH_LOCKUP,        // a CPU or a task that made no progress
	FP_CRASH_OUT_OF_MEMORY, // the kernel killed the process to free memory
};

enum fp_access { FP_ACCESS_UNKNOWN, FP_ACCESS_READ, FP_ACCESS_WRITE, FP_ACCESS_EXECUTE };

// What lay at the address of a fault.
enum fp_region { FP_REGION_UNKNOWN, FP_REGION_UNMAPPED, FP_REGION_PROTECTED, FP_REGION_STACK_GUARD };

enum fp_wait { FP_WAIT_NONE, FP_WAIT_MUTEX, FP_WAIT_JOIN };

struct fp_crash_thread {
	size_t size;
	fp_thread thread;
	fp_stack stack, kernel_stack;
	uint64_t guessed_frames; // of `stack`, as in struct fp_capture
	enum fp_wait wait;
	int32_t waits_for;                // the tid of the mutex's owner, or of the thread to be joined
	const char *state, *wait_channel; // as /proc gives them
	const char *registers;            // "NAME=HEX", joined by blanks
};

// A crash, or a look at a process that may hang. It must hold nothing of the process's memory but `message`.
struct fp_crash {
	size_t size;
	enum fp_crash_kind kind;
	int32_t signal;          // its number on that architecture, or 0
	const char *signal_name; // such as "SIGSEGV"
	int32_t signal_code;     // si_code if the kernel raised the signal, else 0
	int32_t sender;          // the pid that sent the signal, or 0
	bool has_address;
	uint64_t address; // of the fault
	enum fp_access access;
	enum fp_region region;
	const char *message; // the C library's abort message, or the kernel's heading
	int64_t time;        // in seconds since 1970, or 0
	uint64_t log_line;   // where it starts in a log, or 0
};

// A run may have many. Its threads follow each, the one that crashed first; a crash without any is dropped.
void fp_add_crash(struct fp_sink *sink, const struct fp_crash *crash);
void fp_add_crash_thread(struct fp_sink *sink, const struct fp_crash_thread *thread);

enum fp_severity {
	FP_NOTE,       // worth knowing; the figures stand
	FP_LOSS,       // some data is missing or guessed
	FP_INCOMPLETE, // the run cannot be taken as whole, and never as clean
};

// Something skipped, lost or guessed. Losses with equal `kind` and `what` add up.
struct fp_loss {
	size_t size;
	const char *kind; // a stable name for scripts, such as "lost-samples"
	enum fp_severity severity;
	uint64_t count;   // 0 if it is not a matter of counting
	const char *what; // for people; a count is shown in front of it
	const char *fix;  // what fixes it, or NULL
};

void fp_count_loss(struct fp_sink *sink, const struct fp_loss *loss);

// ---- Names that reports know

// Events: a run that has the first was checked for errors, and one that has the second for leaks.
#define FP_EVENT_ERRORS "errors"
#define FP_EVENT_LEAKED "leaked"
// The bytes of the run's peak snapshot. Its samples count nothing.
#define FP_EVENT_PEAK_HEAP "peak-heap"
// The bytes of a run's only snapshot, which need not be the peak.
#define FP_EVENT_LIVE_HEAP "live-heap"
// A kind of loss: there may be leaks that are not among the findings.
#define FP_LOSS_FLAT "flat" // the tool kept no whole stacks
#define FP_LOSS_LEAKS_UNLISTED "leaks-unlisted"
// A kind of loss: the same, but only for leaks that are warnings, not errors.
#define FP_LOSS_POSSIBLE_LEAKS_UNLISTED "possible-leaks-unlisted"
// A fact: the kinds of finding, joined by commas, that the tool did not list in full.
#define FP_FACT_UNLISTED_KINDS "unlisted_kinds"
// A fact: how many samples of its cycles a busy CPU gave each second.
#define FP_FACT_SAMPLE_FREQUENCY "sample_frequency"
// A fact, with any value: the run would show a crash if there had been one.
#define FP_FACT_SHOWS_CRASHES "shows_crashes"
// A fact of a run whose source is a core: a line "BUILD_ID PATH" for each file with code, the program's first. An ID
// that is not known is "-".
#define FP_FACT_FILES_OF_CORE "files_of_core"
// A kind of finding: a signal ended the program. Summaries rank it as a crash.
#define FP_FINDING_FATAL_SIGNAL "FatalSignal"
// A fact: the number of the board's CPUs.
#define FP_FACT_CPUS "cpus"
// A value of the fact "heap_kind": the run has one snapshot of some moment, and no peak.
#define FP_HEAP_KIND_MOMENT "moment"

// ---- Telling modules apart

enum fp_answer { FP_NOT_KNOWN, FP_NO, FP_YES };

// Whether the instruction before this ELF address is a call; not known if the module's binary is not at hand.
enum fp_answer fp_follows_call(struct fp_sink *sink, fp_module module, uint64_t return_address);

// ---- Looking into modules. These give nothing unless the module's files are at hand during the import.

// Offers an ELF file that lies inside the tool's output, such as the vDSO in a core. It is found by its build ID.
void fp_add_binary(struct fp_sink *sink, const char *name, struct fp_bytes contents);
// Returns the binary's code from a file offset to the end of that segment.
struct fp_bytes fp_module_code(struct fp_sink *sink, fp_module module, uint64_t offset);
// Says whether a binary has the code that ran, as far as a log shows that. Its code is mapped from `mapping_offset`.
typedef enum fp_answer fp_build_test(const void *context, struct fp_bytes file, uint64_t mapping_offset);
// For a log that gives a file's name alone: adds the module, as a build of that name that the test confirms, or else as
// the only one that it does not rule out. Returns 0 if there are builds, and it rules out all.
fp_module fp_add_tested_module(struct fp_sink *sink, const char *name, fp_build_test *test, const void *context);
// Finds how far a variable lies from the start of the module's first mapping.
bool fp_find_variable(struct fp_sink *sink, fp_module module, const char *name, uint64_t *distance);
// Finds a function of the kernel or of a kernel module, as an FP_AT_KERNEL_OFFSET. `size` is as the kernel prints it.
// The answer is no if the files have that name only with other sizes, and so are of another build.
enum fp_answer fp_find_kernel_function(struct fp_sink *sink, fp_module module, const char *name, uint64_t size,
									   uint64_t *offset);

#ifdef __cplusplus
}
#endif

#endif
