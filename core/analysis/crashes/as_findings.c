// Each group is one finding, whose kind is its cause.
#include "analysis/crashes/as_findings.h"

#include "analysis/crashes/cause.h"
#include "analysis/crashes/headline.h"

static void declare_kinds(finding_kinds *kinds)
{
	static const char *const summaries[] = {
		[CAUSE_NULL_POINTER] = "A crash from an access through a null pointer",
		[CAUSE_BAD_ACCESS] = "A crash from an access to memory that is not mapped, or is protected",
		[CAUSE_BAD_CALL] = "A crash from a jump to an address that holds no code",
		[CAUSE_STACK_OVERFLOW] = "A thread used up its stack",
		[CAUSE_ASSERTION] = "An assertion failed",
		[CAUSE_EXCEPTION] = "Nothing caught an exception",
		[CAUSE_HEAP_CORRUPTION] = "The allocator found its heap corrupt",
		[CAUSE_BUFFER_OVERFLOW] = "A check found that a buffer had overflowed",
		[CAUSE_ABORT] = "The program aborted",
		[CAUSE_SIGNAL] = "A signal ended the program",
		[CAUSE_DEADLOCK] = "Threads wait for each other for ever",
		[CAUSE_WAITING] = "A process was waiting when it was looked at",
		[CAUSE_KERNEL] = "The kernel crashed or hung",
		[CAUSE_OUT_OF_MEMORY] = "The kernel killed a process to free memory",
	};
	for (enum crash_cause cause = 0; cause < FP_COUNT(summaries); cause++)
		FP_PUSH(kinds, (struct fp_finding_kind){crash_cause_name(cause),
												cause == CAUSE_WAITING ? FP_LEVEL_NOTE : FP_LEVEL_ERROR,
												.summary = summaries[cause]});
}

static void add_stacks(struct findings *findings, const struct crash *crash, struct finding *finding)
{
	FP_PUSH(&finding->stacks, (struct finding_stack){NULL, crash->record.threads.items[crash->culprit].stack});
	for (size_t i = 1; crash->cause == CAUSE_DEADLOCK && i < crash->cycle.count; i++) {
		FP_AUTO_FREE char *name = crash_thread_name(findings->profile, crash, crash->cycle.items[i]);
		FP_PUSH(&finding->stacks, (struct finding_stack){fp_intern_format(&findings->strings, "It waits for %s", name),
														 crash->record.threads.items[crash->cycle.items[i]].stack});
	}
}

void crashes_as_findings(const struct crashes *crashes, struct findings *findings)
{
	*findings = (struct findings){.profile = crashes->profile, .run_count = crashes->run_count};
	declare_kinds(&findings->kinds);
	FP_EACH (group, &crashes->groups) {
		const struct crash *crash = group->example;
		const struct fp_finding_kind *kind = &findings->kinds.items[crash->cause];
		struct finding finding = {kind->name,
								  crash->headline,
								  kind,
								  .level = kind->level,
								  .count = group->members.count,
								  .ordinal = 1,
								  .is_named = crash->is_named,
								  .site = crash->site};
		memcpy(finding.fingerprint.text, group->fingerprint, sizeof(finding.fingerprint.text) - 1);
		add_stacks(findings, crash, &finding);
		FP_EACH (member, &group->members)
			FP_PUSH(&finding.occurrences,
					(struct occurrence){(*member)->record.run, (*member)->record.threads.items->thread, 1});
		FP_PUSH(&findings->all, finding);
	}
}
