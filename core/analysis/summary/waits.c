// Concludes on time off the CPU. Sleeping and waiting for input are what idle threads do, so only waits for a lock, a
// disk or a page become conclusions. The largest of the others is mentioned in the overview.
#include "analysis/cost/cpu_use.h"
#include "analysis/summary/site_conclusion.h"
#include "analysis/summary/sources.h"
#include "base/format.h"

// A site's waits stand out if they add up to this share of the recording's length.
#define STANDS_OUT 0.02

static bool is_blocked(const struct attribution *attribution)
{
	return attribution->activity == ACTIVITY_CONTENDING || attribution->activity == ACTIVITY_LOCKING ||
		   attribution->activity == ACTIVITY_DISK_WAIT || attribution->activity == ACTIVITY_PAGE_FAULT;
}

// A thread that leaves the CPU in an interrupt was preempted, and was not waiting for anything of its own.
static bool is_asleep(const struct attribution *attribution)
{
	return !is_blocked(attribution) && attribution->activity != ACTIVITY_INTERRUPT && attribution->site_stack;
}

static uint64_t length_of(const struct selection *selection)
{
	FP_AUTO_FREE bool *has_event = selection_runs_with_event(selection);
	uint64_t length = 0;
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		length += has_event[id] ? selected_length(selection, &selection->profile->runs.items[id]) : 0;
	return length;
}

static const char *wait_text(struct summary *summary, const struct hot_site *site)
{
	return summary_text(summary, "%s off the CPU in %s, %s", format_amount(site->weight, FP_UNIT_NANOSECONDS).text,
						site->is_whole_kernel ? "the kernel" : summary_place(summary, &site->frame),
						summary_keep(summary, hot_site_activities(site)));
}

static bool has_stall_at(const struct summary *summary, const struct stack_frame *frame)
{
	FP_EACH (conclusion, &summary->conclusions)
		if (conclusion->stalled_thread && frame->function && conclusion->site.function == frame->function)
			return true;
	return false;
}

struct fp_error *conclude_on_waits(struct summary *summary)
{
	FP_AUTO(selection_deinit) struct selection selection = {0};
	FP_TRY(summary_select_event(summary, FP_EVENT_SPAN, &selection));
	if (!selection.weight || selection.unit != FP_UNIT_NANOSECONDS)
		return NULL;
	FP_AUTO(hot_sites_deinit) struct hot_sites blocked, asleep;
	hot_sites_find(&selection, is_blocked, &blocked);
	hot_sites_find(&selection, is_asleep, &asleep);
	uint64_t length = length_of(&selection);
	size_t count = 0;
	FP_EACH (site, &blocked.all) {
		if (!site->weight || (double)site->weight < STANDS_OUT * (double)(length ? length : selection.weight) ||
			count++ == MOST_OF_A_KIND)
			break;
		if (has_stall_at(summary, &site->frame))
			continue;
		const char *thread = hot_site_evidence(&blocked, site).thread;
		const char *headline = summary_text(summary, "%s%s spent %s", thread ? "Thread " : "Threads",
											thread ? thread : "", wait_text(summary, site));
		summary_add_site(summary, CONCLUSION_STALL, headline, &blocked, site, 0)->share =
			(double)site->weight / (double)selection.weight;
	}
	if (!count && asleep.weight)
		FP_PUSH(&summary->overview,
				summary_text(summary, "The longest total wait is %s", wait_text(summary, asleep.all.items)));
	return NULL;
}
