// Each kind of truncation has a usual cause and fix. Those do not hold everywhere: a flag of GCC's means nothing to
// Go, some kernels follow no frame pointers, and a stack copy has a largest size.
#include "analysis/truncation_advice.h"

#define USUAL_LARGER_COPY 32768
#define LARGEST_COPY 65528
#define RECORD_DWARF "record with --call-graph dwarf"

static const struct truncation_advice usual[TRUNCATION_KINDS] = {
	[FP_CUT_STACK_COPY] = {"cut-stack-copy", "they are deeper than the copy that perf took",
						   "record with a larger copy, such as --call-graph dwarf,32768 (at most 65528)"},
	[FP_CUT_NO_BINARY] = {"cut-no-binary", "a binary is missing",
						  "give the board's binaries, not only their debug files, with --sysroot DIR or --symbols PATH",
						  true},
	[FP_CUT_NO_TABLE] = {"cut-no-table", "no unwind table covers the code",
						 "give its debug file with --symbols PATH, or build with -fasynchronous-unwind-tables", true},
	[FP_CUT_DEPTH] = {"cut-depth", "they are deeper than the recorder's limit",
					  "raise kernel.perf_event_max_stack, or " RECORD_DWARF},
	[FP_CUT_BAD_FRAME] = {"cut-bad-frame", "a frame's address is in no mapped code", NULL, true},
	[FP_CUT_NO_FRAME_POINTER] = {"cut-no-frame-pointer", "the code keeps no frame pointer",
								 RECORD_DWARF ", or build with -fno-omit-frame-pointer", true},
	[FP_CUT_UNKNOWN_ARCH] = {"cut-unknown-arch", "fieldprof cannot unwind this architecture; self costs are right",
							 "record with --call-graph fp"},
	[FP_CUT_SHORT_COPY] =
		{"cut-short-copy",
		 "the kernel's stack copy stopped at a page that was not in memory, as in a large unused buffer",
		 "build with -fstack-clash-protection, which touches every page of a frame", true},
	[FP_CUT_JIT] = {"cut-jit", "JIT code has no unwind table, and this keeps no frame pointer",
					"have the JIT keep frame pointers, as Java does with -XX:+PreserveFramePointer"},
	[FP_CUT_NOT_RECORDED] = {"cut-not-recorded",
							 "their deferred call chains were lost, or still due when the recording ended",
							 "record with --call-graph fp, without `defer`"},
	[FP_CUT_STACK_SWITCH] = {"cut-stack-switch", "the Go runtime had switched to another stack"},
	[FP_CUT_NOT_DUMPED] = {"cut-not-dumped", "that part of the stack was not saved"},
};

// What the advice depends on.
struct circumstances {
	const struct module *module;
	bool is_go;
	enum fp_arch arch;
	uint64_t stack_copy; // in bytes; 0 if the stack was not copied
	bool uses_branch_records;
};

// The facts are those of the first run that counts.
static struct circumstances circumstances_of(const struct trust_weights *weights, size_t module)
{
	const struct profile *profile = weights->selection->profile;
	struct circumstances found = {&profile->modules.items[module], weights->modules[module].is_go};
	size_t event = 0;
	while (event + 1 < profile->events.count && !weights->selection->is_summed[event])
		event++;
	const fact_list *facts = &profile->runs.items[profile->events.items[event].run].facts;
	found.arch = found.module->arch ? found.module->arch : fp_arch_named(facts_get(facts, "arch"));
	found.stack_copy = facts_get(facts, "stack_copy") ? strtoull(facts_get(facts, "stack_copy"), NULL, 10) : 0;
	found.uses_branch_records = facts_get(facts, "branch_call_stack");
	return found;
}

// Returns how to make the kernel's own call chains whole, or NULL where no usual flag does.
static const char *frame_pointer_fix(const struct circumstances *given)
{
	if (given->is_go)
		return NULL;
	switch (given->arch) {
	case FP_ARCH_S390X:
		return RECORD_DWARF ", or build with -mbackchain";
	case FP_ARCH_ARM:
	case FP_ARCH_MIPS:
	case FP_ARCH_MIPS64:
	case FP_ARCH_PPC:
	case FP_ARCH_PPC64:
		return NULL;
	default:
		return usual[FP_CUT_NO_FRAME_POINTER].fix;
	}
}

static bool is_mips(const struct circumstances *given)
{
	return given->arch == FP_ARCH_MIPS || given->arch == FP_ARCH_MIPS64;
}

static void advise_on_missing_binary(const struct circumstances *given, struct truncation_advice *advice)
{
	if (given->module->kind == FP_MODULE_VDSO) {
		advice->why = "the board's vDSO is missing";
		advice->fix =
			"record with fieldprof-collect, which packs it, or give the kernel build's vdso.so with --symbols PATH";
	} else if (given->module->kind == FP_MODULE_OTHER) {
		advice->why = "the code is in no file, and so has no unwind table";
		advice->fix = NULL;
	} else if (given->module->reason_code == REASON_FILE_REJECTED) {
		advice->why = "the binary that was found cannot be used";
		advice->fix = "give the binary of the build that ran with --symbols PATH";
	}
}

static const char *missing_table_fix(const struct circumstances *given)
{
	if (given->is_go || given->module->kind == FP_MODULE_VDSO)
		return NULL;
	return given->module->status == SYMBOLS_DEBUG ? "build it with -fasynchronous-unwind-tables"
												  : usual[FP_CUT_NO_TABLE].fix;
}

static const char *small_copy_fix(const struct circumstances *given)
{
	if (given->stack_copy < USUAL_LARGER_COPY)
		return usual[FP_CUT_STACK_COPY].fix;
	if (given->stack_copy < LARGEST_COPY)
		return "record with the largest copy, --call-graph dwarf,65528";
	return is_mips(given) ? NULL
						  : "no copy can be larger; record a build that keeps frame pointers with --call-graph fp";
}

struct truncation_advice advise_on_truncation(const struct trust_weights *weights, enum fp_cut cut, size_t module)
{
	struct truncation_advice advice = usual[cut];
	const struct circumstances given = circumstances_of(weights, module);
	if (cut == FP_CUT_STACK_COPY) {
		advice.fix = small_copy_fix(&given);
	} else if (cut == FP_CUT_NO_BINARY) {
		advise_on_missing_binary(&given, &advice);
	} else if (cut == FP_CUT_NO_TABLE) {
		advice.fix = missing_table_fix(&given);
	} else if (cut == FP_CUT_DEPTH && given.stack_copy) {
		advice =
			(struct truncation_advice){advice.kind, "they are deeper than the 2,048 frames that fieldprof unwinds"};
	} else if (cut == FP_CUT_DEPTH && given.uses_branch_records) {
		advice = (struct truncation_advice){advice.kind, "they are deeper than the processor's branch records",
											RECORD_DWARF};
	} else if ((cut == FP_CUT_NO_FRAME_POINTER || cut == FP_CUT_JIT) && is_mips(&given) && !given.stack_copy) {
		advice =
			(struct truncation_advice){advice.kind, "a MIPS kernel records no callers in user space", RECORD_DWARF};
	} else if (cut == FP_CUT_NO_FRAME_POINTER && !frame_pointer_fix(&given)) {
		advice.why = "the kernel found no caller";
		advice.fix = RECORD_DWARF;
	} else if (cut == FP_CUT_NO_FRAME_POINTER) {
		advice.fix = frame_pointer_fix(&given);
	} else if (cut == FP_CUT_SHORT_COPY && given.is_go) {
		advice.fix = NULL;
	}
	return advice;
}

struct truncation_advice advise_on_truncated_dump(const struct trust_weights *weights, enum fp_cut cut, size_t module)
{
	if (cut == FP_CUT_DEPTH)
		return (struct truncation_advice){usual[cut].kind, "there are more frames than fieldprof unwinds"};
	if (cut == FP_CUT_BAD_FRAME)
		return (struct truncation_advice){usual[cut].kind,
										  "a return address is in no mapped code, as after the stack was overwritten"};
	return advise_on_truncation(weights, cut, module);
}
