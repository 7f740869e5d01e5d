// A signature is a line for the kind of failure, and then one for each of the innermost own functions, inlined or not.
// It has no line numbers, no addresses unless names are missing, and nothing of the runtime.
#include "analysis/crashes/signature.h"

#include "analysis/crashes/cause.h"
#include "analysis/crashes/thread_stack.h"
#include "analysis/frames/names.h"
#include "base/digest.h"

// With fewer, the users of one checking helper would be one bug. With more, each caller of a faulty function would
// make its own.
#define SIGNED_FRAMES 3
#define FINGERPRINT_DIGITS 16

struct signer {
	struct crash *crash;
	struct fp_strings *strings;
};

// One stray pointer gives any kind of fault, so these all count as one.
static const char *kind_of(const struct crash *crash)
{
	if (crash->cause == CAUSE_STACK_OVERFLOW || crash->cause >= CAUSE_DEADLOCK)
		return crash_cause_name(crash->cause);
	if (crash_has_signal(crash, "SIGSEGV") || crash_has_signal(crash, "SIGBUS"))
		return "fault";
	// __builtin_trap is one or the other, by architecture.
	if (crash_has_signal(crash, "SIGILL") || crash_has_signal(crash, "SIGTRAP"))
		return "trap";
	return crash->record.details.signal_name ? crash->record.details.signal_name : "signal";
}

static const char *line_of(const struct signer *signer, const struct stack_frame *frame)
{
	FP_AUTO_FREE char *name = frame->function ? bare_name(frame->function) : NULL;
	signer->crash->is_named &= name != NULL;
	if (name || frame->range)
		return fp_intern_format(signer->strings, "%s\n", name ? name : frame->range);
	return fp_intern_format(signer->strings, "%s+%jx\n", base_name(frame->module), (uintmax_t)frame->address);
}

// Takes the frames of the same kind of code as the site. A signal handler's bug does not depend on what it interrupted.
static void add_lines(const struct signer *signer, const stack_frames *frames, size_t most, string_list *lines)
{
	const struct stack_frame *site = best_site(frames);
	for (const struct stack_frame *frame = site; site && frame <= FP_LAST(frames) && most; frame++) {
		if (is_signal_mark(frame))
			break;
		const char *line =
			frame->code == site->code && (frame->module || frame->function) ? line_of(signer, frame) : NULL;
		if (line && (frame == site || !lines->count || line != *FP_LAST(lines))) {
			FP_PUSH(lines, line);
			most--;
		}
	}
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// A cycle has no first member.
static void make_set(string_list *lines)
{
	size_t kept = 0;
	FP_SORT(lines, compare_texts);
	FP_EACH (line, lines)
		if (!kept || *line != lines->items[kept - 1])
			lines->items[kept++] = *line;
	lines->count = kept;
}

static void add_deadlock(const struct profile *profile, const struct signer *signer, string_list *lines)
{
	FP_AUTO_FREE stack_frames frames = {0};
	FP_EACH (member, &signer->crash->cycle) {
		thread_frames(profile, signer->crash->record.threads.items[*member].stack, false, &frames);
		// The second frame tells apart the callers of a wrapper around the lock.
		FP_AUTO_FREE string_list own = {0};
		add_lines(signer, &frames, SIGNED_FRAMES - 1, &own);
		FP_AUTO_FREE char *joined = join_strings(own.items, own.count, "");
		FP_PUSH(lines, fp_intern(signer->strings, joined));
	}
}

// Returns what tells crashes apart where their frames say too little: many programs have a function `main`.
static const char *program_of(const struct profile *profile, const struct crash *crash)
{
	const char *process = crash_thread(profile, crash, 0)->process;
	if (crash_is_of_kernel(crash))
		return "";
	if (!frame_is_own(&crash->site))
		return process ? process : crash_thread(profile, crash, 0)->name ? crash_thread(profile, crash, 0)->name : "";
	return text_equal(crash->site.function, "main") && crash->site.module ? base_name(crash->site.module) : "";
}

void crash_sign(const struct profile *profile, struct crash *crash, const stack_frames *blamed, bool is_truncated,
				struct fp_strings *strings)
{
	const struct signer signer = {crash, strings};
	FP_AUTO_FREE string_list lines = {0};
	bool is_recursion = crash->cause == CAUSE_STACK_OVERFLOW;
	crash->is_named = true;
	if (crash->cause == CAUSE_DEADLOCK)
		add_deadlock(profile, &signer, &lines);
	else
		add_lines(&signer, blamed, is_recursion ? SIZE_MAX : SIGNED_FRAMES, &lines);
	if (crash->cause == CAUSE_DEADLOCK || is_recursion)
		make_set(&lines);
	else
		crash->is_partial = is_truncated && lines.count < SIGNED_FRAMES && frame_is_own(&crash->site);
	for (size_t i = 1; crash->cause != CAUSE_DEADLOCK && !is_recursion && i < lines.count; i++)
		crash->callers = fp_intern_format(strings, "%s%s%.*s", i > 1 ? crash->callers : "", i > 1 ? " ← " : "",
										  (int)strlen(lines.items[i]) - 1, lines.items[i]);
	crash->is_named &= crash->cause == CAUSE_OUT_OF_MEMORY || frame_is_own(&crash->site) ||
					   crash->site.code == CODE_KERNEL || (lines.count && !is_truncated);
	FP_AUTO_FREE char *functions = join_strings(lines.items, lines.count, "");
	struct fp_bytes condition = assertion_condition(crash->record.details.message);
	crash->signature = fp_intern_format(strings, "%s %s\n%s%.*s", kind_of(crash), program_of(profile, crash), functions,
										(int)condition.size, condition.data);
	crash->fingerprint =
		fp_intern_format(strings, "%.*s", FINGERPRINT_DIGITS, digest_of(fp_bytes_of(crash->signature)).hex);
}

bool crash_may_be(const struct crash *partial, const struct crash *other)
{
	return partial->is_partial && starts_with(other->signature, partial->signature);
}
