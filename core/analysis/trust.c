// Turns recorded losses and the weights of trust_weights.c into caveats.
#include "analysis/trust.h"

#include "analysis/frames/own_code.h"
#include "analysis/truncation_advice.h"
#include "index/import.h"
#include "index/read/records.h"

// Lighter causes are summed up in one line.
#define WORTH_A_LINE 0.01
#define LONGEST_LIST 200
// A caveat could change the answer if it touches this share of the weight.
#define LOSS_THAT_MATTERS 0.03
#define NOTE_THAT_MATTERS 0.1
// Names that may be wrong matter even where they have no weight.
#define UNVERIFIED "unverified"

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

struct caveat *trust_find_alike(const struct trust *trust, const struct caveat *caveat)
{
	uint32_t number = fp_map_get(&trust->caveat_by_words, fp_strings_find(&trust->strings, caveat->what),
								 fp_strings_find(&trust->strings, caveat->kind));
	return number ? &trust->caveats.items[number - 1] : NULL;
}

static void make_findable(struct trust *trust, const struct caveat *caveat)
{
	*fp_map_at(&trust->caveat_by_words, fp_strings_find(&trust->strings, caveat->what),
			   fp_strings_find(&trust->strings, caveat->kind)) = (uint32_t)(caveat - trust->caveats.items) + 1;
}

static void add_caveat(struct assessment *assessment, struct caveat caveat)
{
	struct trust *trust = assessment->trust;
	// A program without a build ID is a module of its own in each bundle of a fleet, but needs saying only once.
	struct caveat *alike = trust_find_alike(trust, &caveat);
	if (alike && !alike->count && !caveat.count) {
		alike->share = alike->share < 0 ? alike->share : FP_MIN(alike->share + caveat.share, 1);
		alike->severity = FP_MAX(alike->severity, caveat.severity);
		return;
	}
	caveat.kind = fp_intern(&trust->strings, caveat.kind);
	caveat.what = fp_intern(&trust->strings, caveat.what);
	caveat.fix = fp_intern(&trust->strings, caveat.fix);
	trust->is_incomplete |= caveat.severity == FP_INCOMPLETE;
	make_findable(trust, FP_PUSH(&trust->caveats, caveat));
}

static void add_losses(struct assessment *assessment)
{
	struct trust *trust = assessment->trust;
	FP_AUTO(fp_map_deinit) struct fp_map bundles = {0};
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
		struct caveat *alike = trust_find_alike(trust, &caveat);
		if (alike)
			alike->count += caveat.count;
		else
			add_caveat(assessment, caveat);
	}
}

const char *module_fix(const struct module *module)
{
	if (module->kind == FP_MODULE_OTHER || !module->reason)
		return NULL;
	if (module->kind == FP_MODULE_JIT)
		return "have the JIT write /tmp/perf-PID.map, and give that file with --symbols PATH";
	if (module->reason_code == REASON_NO_DWZ_FILE)
		return "give the dwz file, usually in /usr/lib/debug/.dwz of the debug package, with --symbols PATH";
	if (module->reason_code == REASON_NO_SPLIT_DWARF)
		return "give the build's .dwo files or its .dwp file with --symbols PATH";
	if (module->reason_code == REASON_DAMAGED_DWARF)
		return "give a sound copy of that file with --symbols PATH";
	if (module->reason_code == REASON_GO_TABLE)
		return "ship a build that is stripped after linking, not with -ldflags=-s or -w, and give the unstripped one with --symbols PATH";
	if (module->kind == FP_MODULE_KERNEL || module->kind == FP_MODULE_KERNEL_MODULE)
		return module->status >= SYMBOLS_SYMTAB
				   ? "give the vmlinux and .ko files with --symbols PATH"
				   : "give that boot's /proc/kallsyms, copied as root, with --kallsyms FILE";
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
	} else if (weights->unnamed_crashes) {
		caveat.share = -1;
		caveat.what = fp_intern_format(strings, "frames in %s have no names: %s", module->path, why);
	} else if (!id) {
		caveat.what = fp_intern_format(strings, "of the %s is at addresses where nothing is known to be mapped",
									   assessment->cost);
	} else if (caveat.share > 0) {
		caveat.what =
			fp_intern_format(strings, "of the %s has no name, in %s: %s", assessment->cost, module->path, why);
	} else {
		caveat.share = -1;
		// The runtime's callers are start-up code and the like, and cost is never charged to them.
		caveat.is_minor = !was_refused && is_runtime_module(module);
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
		if (share < WORTH_A_LINE && !was_refused && !lacks_callers && !weights->unnamed_findings &&
			!weights->unnamed_crashes) {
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

// A bundle already holds what the collector could find out.
static const char *unverified_fix(const struct assessment *assessment, const struct module *module)
{
	bool is_from_bundles = true;
	for (size_t id = 1; id < assessment->profile->runs.count; id++)
		is_from_bundles &= !assessment->selection->has_run[id] || assessment->profile->runs.items[id].is_from_bundle;
	if (!is_from_bundles)
		return module->kind == FP_MODULE_FILE ? "record with fieldprof-collect, which notes each build ID on the board"
											  : "record with fieldprof-collect, which takes these names from the board";
	return module->kind == FP_MODULE_FILE
			   ? "let the collector run the tool and pack the binaries: use neither `pack` nor --ids-only"
			   : NULL;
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
	bool has_share = weight && !assessment->weights.has_findings;
	FP_AUTO_FREE char *subject = has_share ? fp_format("of the %s is", assessment->cost)
										   : fp_strdup(assessment->weights.has_findings ? "findings are"
													   : assessment->weights.crashes    ? "frames are"
																						: "callers are");
	FP_AUTO_FREE char *what = fp_format("%s named from files that nothing proves to be the build that ran: %s%s",
										subject, base_name(heaviest->path), others);
	add_caveat(assessment, (struct caveat){UNVERIFIED, FP_NOTE, has_share ? share_of(assessment, weight) : -1, 0, what,
										   unverified_fix(assessment, heaviest)});
}

// Without a part of its DWARF, a module still has names, but the cost of inlined functions goes to their callers.
static void add_partial_dwarf(struct assessment *assessment)
{
	for (size_t id = 1; id < assessment->profile->modules.count; id++) {
		const struct module *module = &assessment->profile->modules.items[id];
		enum module_reason code = module->reason_code;
		double share = share_of(assessment, assessment->weights.modules[id].self);
		bool has_frames = assessment->weights.has_findings && assessment->weights.modules[id].is_on_stacks;
		if ((code != REASON_NO_DWZ_FILE && code != REASON_NO_SPLIT_DWARF && code != REASON_DAMAGED_DWARF) ||
			(share <= 0 && !has_frames))
			continue;
		FP_AUTO_FREE char *what =
			has_frames ? fp_format("findings have frames in %s: %s", module->path, module->reason)
					   : fp_format("of the %s is in %s: %s", assessment->cost, module->path, module->reason);
		add_caveat(assessment, (struct caveat){"partial-dwarf", share >= WORTH_A_LINE ? FP_LOSS : FP_NOTE,
											   has_frames ? -1 : share, 0, what, module_fix(module)});
	}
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
		struct truncation_advice advice = advise_on_truncation(&assessment->weights, (enum fp_cut)cut, worst);
		const char *path = advice.names_module ? assessment->profile->modules.items[worst].path : NULL;
		FP_AUTO_FREE char *what = fp_format("of the cost has truncated stacks: %s%s%s%s", advice.why,
											path ? " (most in " : "", path ? path : "", path ? ")" : "");
		add_caveat(assessment,
				   (struct caveat){advice.kind, share >= WORTH_A_LINE ? FP_LOSS : FP_NOTE, share, 0, what, advice.fix});
	}
}

static void add_crash_truncations(struct assessment *assessment)
{
	for (size_t cut = 1; cut < TRUNCATION_KINDS; cut++) {
		__auto_type cuts = &assessment->weights.crash_cuts[cut];
		uint64_t count = cuts->crashed_threads + cuts->other_threads;
		if (!count)
			continue;
		struct truncation_advice advice =
			advise_on_truncated_dump(&assessment->weights, (enum fp_cut)cut, cuts->module);
		const char *path = advice.names_module ? assessment->profile->modules.items[cuts->module].path : NULL;
		FP_AUTO_FREE char *what =
			fp_format("the %s of %ju thread%s truncated: %s%s%s%s", count == 1 ? "stack" : "stacks", (uintmax_t)count,
					  count == 1 ? " is" : "s are", advice.why, path ? " (" : "", path ? path : "", path ? ")" : "");
		add_caveat(assessment,
				   (struct caveat){advice.kind, cuts->crashed_threads ? FP_LOSS : FP_NOTE, -1, 0, what, advice.fix});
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
	add_partial_dwarf(&assessment);
	add_inferred(&assessment);
	add_truncations(&assessment);
	add_crash_truncations(&assessment);
	add_left_out_runs(&assessment);
	free(assessment.weights.modules);
	FP_SORT(&trust->caveats, compare_caveats);
	FP_EACH (caveat, &trust->caveats)
		make_findable(trust, caveat);
}

bool caveat_could_change_answer(const struct caveat *caveat)
{
	if (caveat->severity == FP_INCOMPLETE)
		return true;
	if (caveat->is_minor)
		return false;
	if (caveat->share >= 0)
		return caveat->share >= (caveat->severity == FP_LOSS ? LOSS_THAT_MATTERS : NOTE_THAT_MATTERS);
	return caveat->severity == FP_LOSS || text_equal(caveat->kind, UNVERIFIED) ||
		   text_equal(caveat->kind, FP_LOSS_FLAT) || text_equal(caveat->kind, LOSS_UNREAD_FILES);
}

void trust_deinit(struct trust *trust)
{
	FP_ARRAY_FREE(&trust->caveats);
	fp_strings_deinit(&trust->strings);
	fp_map_deinit(&trust->caveat_by_words);
}
