// Turns recorded losses and the weights of trust_weights.c into caveats.
#include "analysis/trust.h"

#include "analysis/stack_frames.h"
#include "analysis/trust_weights.h"
#include "index/read/records.h"

// Lighter causes are summed up in one line.
#define WORTH_A_LINE 0.01
#define LONGEST_LIST 200

struct assessment {
	const struct selection *selection;
	const struct profile *profile;
	struct trust *trust;
	struct trust_weights weights;
	const char *cost; // what the weight is called
};

static double share_of(const struct assessment *assessment, uint64_t weight)
{
	return assessment->selection->weight ? FP_MIN((double)weight / (double)assessment->selection->weight, 1) : 0;
}

static void add_caveat(struct assessment *assessment, struct caveat caveat)
{
	struct trust *trust = assessment->trust;
	caveat.kind = fp_intern(&trust->strings, caveat.kind);
	caveat.what = fp_intern(&trust->strings, caveat.what);
	caveat.fix = fp_intern(&trust->strings, caveat.fix);
	trust->is_incomplete |= caveat.severity == FP_INCOMPLETE;
	FP_PUSH(&trust->caveats, caveat);
}

static void add_losses(struct assessment *assessment)
{
	struct trust *trust = assessment->trust;
	FP_AUTO(fp_map_deinit) struct fp_map bundles = {0}, known = {0};
	for (size_t id = 1; id < assessment->profile->runs.count; id++)
		if (assessment->selection->has_run[id])
			*fp_map_at(&bundles, assessment->profile->runs.items[id].bundle_id, 0) = 1;
	FP_AUTO_FREE loss_rows losses = {0};
	read_losses(assessment->profile, &trust->strings, &losses);
	FP_EACH (row, &losses) {
		if (row->run ? !assessment->selection->has_run[row->run] : !fp_map_get(&bundles, row->bundle_id, 0))
			continue;
		struct caveat caveat = {row->loss.kind, row->loss.severity, -1, row->loss.count, row->loss.what, row->loss.fix};
		if (bundles.count > 1 && caveat.severity == FP_INCOMPLETE && !caveat.count)
			caveat.what = fp_intern_format(&trust->strings, "%s: %s", base_name(row->bundle), caveat.what);
		uint32_t *number = fp_map_at(&known, fp_strings_id(&trust->strings, caveat.what), 0);
		if (*number) {
			trust->caveats.items[*number - 1].count += caveat.count;
		} else {
			add_caveat(assessment, caveat);
			*number = (uint32_t)trust->caveats.count;
		}
	}
}

const char *module_fix(const struct module *module)
{
	if (module->kind == FP_MODULE_OTHER || !module->reason)
		return NULL;
	if (module->kind == FP_MODULE_JIT)
		return "have the JIT write /tmp/perf-PID.map, and give the board's root with --sysroot DIR";
	if (module->kind == FP_MODULE_KERNEL || module->kind == FP_MODULE_KERNEL_MODULE)
		return module->status >= SYMBOLS_SYMTAB ? "give the vmlinux and .ko files with --symbols PATH"
												: "give the board's /proc/kallsyms with --kallsyms FILE";
	if (module->kind == FP_MODULE_VDSO)
		return "give the kernel build's vdso.so.dbg with --symbols PATH";
	if (module->reason_code == REASON_NO_BINARY)
		return "give the board's binary too, stripped or not, with --sysroot DIR or --symbols PATH";
	return module->reason_code == REASON_FILE_REJECTED || module->reason_code == REASON_MTIME_IGNORED
			   ? "give the files of the build that ran with --symbols PATH"
			   : "give its debug file, or a folder that holds it, with --symbols PATH";
}

static void explain_unnamed(struct assessment *assessment, size_t id, bool was_refused)
{
	struct fp_strings *strings = &assessment->trust->strings;
	const struct module *module = &assessment->profile->modules.items[id];
	const struct module_weights *weights = &assessment->weights.modules[id];
	bool lacks_binary = module->reason_code == REASON_NO_BINARY && weights->lacks_segments;
	bool has_all = module->status >= SYMBOLS_SYMTAB && !lacks_binary;
	const char *why = has_all || !module->reason ? "no symbol covers those addresses" : module->reason;
	struct caveat caveat = {was_refused ? "refused-file" : "unnamed", FP_LOSS,
							share_of(assessment, weights->unnamed_self), .fix = has_all ? NULL : module_fix(module)};
	if (has_all && weights->lacks_address) {
		why = "its load address was not recorded, and no single one fits its calls";
		caveat.fix =
			"give the stripped binary too, with --sysroot DIR; or record with fieldprof-collect, which logs load addresses";
	}
	if (weights->unnamed_findings) {
		caveat.share = -1;
		caveat.count = weights->unnamed_findings;
		caveat.what = fp_intern_format(strings, "%s frames with no name, in %s: %s",
									   caveat.count == 1 ? "finding has" : "findings have", module->path, why);
	} else if (!id) {
		caveat.what = fp_intern_format(strings, "of the %s is at addresses where nothing is known to be mapped",
									   assessment->cost);
	} else if (caveat.share > 0) {
		caveat.what =
			fp_intern_format(strings, "of the %s has no name, in %s: %s", assessment->cost, module->path, why);
	} else {
		caveat.share = -1;
		caveat.what = fp_intern_format(strings, "callers in %s have no names: %s", module->path, why);
	}
	add_caveat(assessment, caveat);
}

static void add_unnamed(struct assessment *assessment)
{
	struct fp_strings *strings = &assessment->trust->strings;
	uint64_t unnamed = 0, light = 0;
	size_t light_count = 0;
	for (size_t id = 0; id < assessment->profile->modules.count; id++) {
		const struct module *module = &assessment->profile->modules.items[id];
		const struct module_weights *weights = &assessment->weights.modules[id];
		bool was_refused = module->reason_code == REASON_FILE_REJECTED && weights->is_on_stacks;
		bool is_start_up_code = assessment->selection->unit == FP_UNIT_BYTES && is_runtime_module(module);
		bool lacks_callers = id && !is_start_up_code && (module->status < SYMBOLS_DYNSYM || weights->lacks_address) &&
							 share_of(assessment, weights->unnamed_callers) >= WORTH_A_LINE;
		double share = share_of(assessment, weights->unnamed_self);
		unnamed += weights->unnamed_self;
		if (share < WORTH_A_LINE && !was_refused && !lacks_callers && !weights->unnamed_findings) {
			light += weights->unnamed_self;
			light_count += weights->unnamed_self > 0;
			continue;
		}
		explain_unnamed(assessment, id, was_refused);
	}
	if (share_of(assessment, light) >= WORTH_A_LINE / 10)
		add_caveat(assessment,
				   (struct caveat){"unnamed", FP_NOTE, share_of(assessment, light), 0,
								   fp_intern_format(strings, "of the %s has no name, in %zu lightly used module%s",
													assessment->cost, light_count, light_count == 1 ? "" : "s"),
								   "`fieldprof symbols` lists what each lacks"});
	assessment->trust->named_share = 1 - share_of(assessment, unnamed);
}

static void add_unverified(struct assessment *assessment)
{
	const struct module *heaviest = NULL;
	uint64_t weight = 0, most = 0;
	size_t count = 0;
	for (size_t id = 1; id < assessment->profile->modules.count; id++) {
		const struct module *module = &assessment->profile->modules.items[id];
		uint64_t named = assessment->weights.modules[id].self - assessment->weights.modules[id].unnamed_self;
		if (!assessment->weights.modules[id].is_on_stacks || module->status < SYMBOLS_DYNSYM || module->verified)
			continue;
		if (module->reason_code == REASON_MTIME_IGNORED) {
			FP_AUTO_FREE char *doubt =
				fp_format("of the %s may have wrong names, from a file %s", assessment->cost, module->reason);
			add_caveat(assessment, (struct caveat){"overridden-mtime", FP_LOSS, share_of(assessment, named), 0, doubt,
												   module_fix(module)});
			continue;
		}
		if (!heaviest || named > most) {
			heaviest = module;
			most = named;
		}
		weight += named;
		count++;
	}
	if (!heaviest)
		return;
	FP_AUTO_FREE char *others = count > 1 ? fp_format(" and %zu more", count - 1) : fp_strdup("");
	FP_AUTO_FREE char *subject =
		assessment->weights.has_findings ? fp_strdup("findings are") : fp_format("of the %s is", assessment->cost);
	FP_AUTO_FREE char *what = fp_format("%s named from files that nothing proves to be the build that ran: %s%s",
										subject, base_name(heaviest->path), others);
	add_caveat(assessment,
			   (struct caveat){"unverified", FP_NOTE,
							   assessment->weights.has_findings ? -1 : share_of(assessment, weight), 0, what,
							   "record with fieldprof-collect, which notes each build ID on the board"});
}

static void add_inferred(struct assessment *assessment)
{
	const char *names = NULL;
	for (size_t id = 1; id < assessment->profile->modules.count; id++)
		if (assessment->weights.modules[id].has_inferred_address && (!names || strlen(names) < LONGEST_LIST)) {
			const char *name = base_name(assessment->profile->modules.items[id].path);
			names = names ? fp_intern_format(&assessment->trust->strings, "%s, %s", names, name) : name;
		}
	if (!names)
		return;
	FP_AUTO_FREE char *what =
		fp_format("no load addresses were recorded; they were inferred, as the only ones that fit the calls, for %s%s",
				  names, strlen(names) < LONGEST_LIST ? "" : ", …");
	add_caveat(assessment,
			   (struct caveat){"inferred-address", FP_NOTE, -1, 0, what,
							   "record with fieldprof-collect, or run Valgrind with -v -v and keep its log"});
}

static void add_truncations(struct assessment *assessment)
{
	static const struct {
		const char *kind, *why, *fix;
		bool names_module;
	} cuts[TRUNCATION_KINDS] = {
		[FP_CUT_STACK_COPY] = {"cut-stack-copy", "they are deeper than the copy that perf took",
							   "record with a larger copy, such as --call-graph dwarf,32768 (at most 65528)", false},
		[FP_CUT_NO_BINARY] =
			{"cut-no-binary", "a binary is missing",
			 "give the board's binaries, not only their debug files, with --sysroot DIR or --symbols PATH", true},
		[FP_CUT_NO_TABLE] = {"cut-no-table", "no unwind table covers the code",
							 "give its debug file with --symbols PATH, or build with -fasynchronous-unwind-tables",
							 true},
		[FP_CUT_DEPTH] = {"cut-depth", "they are deeper than the recorder's limit",
						  "raise kernel.perf_event_max_stack, or record with --call-graph dwarf", false},
		[FP_CUT_BAD_FRAME] = {"cut-bad-frame", "a return address leads nowhere", NULL, true},
		[FP_CUT_NO_FRAME_POINTER] = {"cut-no-frame-pointer", "the code keeps no frame pointer",
									 "record with --call-graph dwarf, or build with -fno-omit-frame-pointer", true},
		[FP_CUT_UNKNOWN_ARCH] = {"cut-unknown-arch", "fieldprof cannot unwind this architecture; self costs are right",
								 "record with --call-graph fp", false},
		[FP_CUT_SHORT_COPY] =
			{"cut-short-copy",
			 "the kernel's stack copy stopped at a page that was not in memory, as in a large unused buffer",
			 "build with -fstack-clash-protection, which touches every page of a frame", true},
		[FP_CUT_JIT] = {"cut-jit", "generated code has no unwind table and keeps no frame pointer",
						"have the JIT keep frame pointers, as Java does with -XX:+PreserveFramePointer", false},
		[FP_CUT_NOT_RECORDED] = {"cut-not-recorded",
								 "their deferred call chains were lost, or still due when the recording ended",
								 "record with --call-graph fp, without `defer`", false},
		[FP_CUT_STACK_SWITCH] = {"cut-stack-switch", "the Go runtime had switched to another stack", NULL, false},
	};
	for (size_t cut = 1; cut < TRUNCATION_KINDS; cut++) {
		double share = share_of(assessment, assessment->weights.cut[cut]);
		size_t worst = 0;
		assessment->trust->truncated_share += share;
		if (!assessment->weights.cut[cut])
			continue;
		for (size_t id = 1; id < assessment->profile->modules.count; id++)
			worst = assessment->weights.modules[id].truncated_here[cut] >
							assessment->weights.modules[worst].truncated_here[cut]
						? id
						: worst;
		const char *path = cuts[cut].names_module ? assessment->profile->modules.items[worst].path : NULL;
		FP_AUTO_FREE char *what = fp_format("of the cost has truncated stacks: %s%s%s%s", cuts[cut].why,
											path ? " (most in " : "", path ? path : "", path ? ")" : "");
		add_caveat(assessment, (struct caveat){cuts[cut].kind, share >= WORTH_A_LINE ? FP_LOSS : FP_NOTE, share, 0,
											   what, cuts[cut].fix});
	}
}

// Runs of the same tool that sampled some other event are not in the figures at all.
static void add_left_out_runs(struct assessment *assessment)
{
	const struct profile *profile = assessment->profile;
	const struct selection *selection = assessment->selection;
	FP_AUTO_FREE bool *is_counted = selection_runs_with_event(selection);
	const char *importer = NULL;
	size_t left_out = 0, all = 0;
	for (size_t id = 1; id < profile->runs.count; id++)
		importer = is_counted[id] ? profile->runs.items[id].importer : importer;
	for (size_t id = 1; importer && id < profile->runs.count; id++)
		if (selection->has_run[id] && profile->runs.items[id].importer == importer) {
			left_out += !is_counted[id];
			all++;
		}
	FP_AUTO_FREE char *what = left_out ? fp_format("%zu of %zu %s runs are left out: they have no event %s", left_out,
												   all, importer, selection->event)
									   : NULL;
	if (what && selection->unit != FP_UNIT_BYTES)
		add_caveat(assessment, (struct caveat){"other-event", FP_LOSS, -1, 0, what,
											   "`fieldprof top --by event,run` shows what each has"});
}

static int compare_caveats(const void *left, const void *right)
{
	const struct caveat *a = left, *b = right;
	if (a->severity != b->severity)
		return FP_COMPARE(b->severity, a->severity);
	if (a->share >= 0 && b->share >= 0 && a->share != b->share)
		return FP_COMPARE(b->share, a->share);
	return (a->share < 0) != (b->share < 0) ? FP_COMPARE(a->share < 0, b->share < 0) : strcmp(a->what, b->what);
}

void trust_assess(const struct selection *selection, struct trust *trust)
{
	struct assessment assessment = {selection, selection->profile, trust, trust_weigh(selection),
									.cost = selection->unit == FP_UNIT_BYTES ? "memory" : "cost"};
	*trust = (struct trust){0};
	add_losses(&assessment);
	add_unnamed(&assessment);
	add_unverified(&assessment);
	add_inferred(&assessment);
	add_truncations(&assessment);
	add_left_out_runs(&assessment);
	free(assessment.weights.modules);
	FP_SORT(&trust->caveats, compare_caveats);
}

void trust_deinit(struct trust *trust)
{
	FP_ARRAY_FREE(&trust->caveats);
	fp_strings_deinit(&trust->strings);
}
