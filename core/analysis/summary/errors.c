// Concludes on findings: each error once, and leaks summed by the own function that allocated them.
#include "analysis/summary/sources.h"
#include "base/format.h"

// Findings of one kind at one place, whatever their callers.
struct group {
	const struct finding *first;
	struct stack_frame site;
	uint64_t count, bytes, blocks;
	FP_ARRAY(const struct finding *) members;
};

typedef FP_ARRAY(struct group) group_list;

// A block that is lost only because its owner is lost needs no fix of its own, and a reachable one is no leak.
static bool is_concluded_on(const struct finding *finding)
{
	enum fp_leak leak = finding->declaration->leak;
	return leak ? leak == FP_LEAK_DEFINITE || leak == FP_LEAK_POSSIBLE : finding->level > FP_LEVEL_NOTE;
}

static void group_findings(const struct findings *findings, group_list *groups)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings keys = {0};
	FP_AUTO_FREE stack_frames frames = {0};
	FP_EACH (finding, &findings->all) {
		if (!is_concluded_on(finding))
			continue;
		stack_expand(findings->profile, finding_main_stack(finding), &frames);
		const struct stack_frame *own = finding_is_leak(finding) ? allocation_site(&frames) : own_site(&frames);
		struct stack_frame site = own ? *own : finding->site;
		FP_AUTO_FREE char *key = fp_format("%s %s %jx", finding->kind, site.function ? site.function : "",
										   site.function ? site.line : (uintmax_t)site.address);
		uint32_t number = fp_strings_id(&keys, key);
		struct group *group = number <= groups->count && groups->items ? &groups->items[number - 1]
																	   : FP_PUSH(groups, (struct group){finding, site});
		group->count += finding->count;
		group->bytes += finding->bytes;
		group->blocks += finding->blocks;
		FP_PUSH(&group->members, finding);
	}
}

// Errors keep the order of their findings, which is by severity. Leaks of one kind go by their summed bytes.
static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	int order = FP_COMPARE(a->first->declaration->leak, b->first->declaration->leak);
	order = order ? order : FP_COMPARE(b->bytes, a->bytes);
	return order ? order : FP_COMPARE(a->first, b->first);
}

static bool is_crash(const struct finding *finding)
{
	return text_equal(finding->kind, FP_FINDING_FATAL_SIGNAL);
}

static const char *headline_of(struct summary *summary, const struct group *group)
{
	const struct finding *finding = group->first;
	const char *place = finding_main_stack(finding) ? summary_place(summary, &group->site) : NULL;
	if (finding_is_leak(finding))
		return summary_text(summary, "%s in %s block%s %s%s%s", format_amount(group->bytes, FP_UNIT_BYTES).text,
							format_count(group->blocks).text, plural(group->blocks),
							finding->declaration->leak == FP_LEAK_POSSIBLE ? "possibly leaked" : "leaked",
							place ? ", allocated in " : "", place ? place : "");
	const char *what = finding->details.message ? finding->details.message
					   : *finding->what         ? finding->what
												: finding->kind;
	if (is_crash(finding))
		return summary_text(summary, "The program crashed%s%s: %.*s", place ? " in " : "", place ? place : "",
							(int)strcspn(what, "\n"), what);
	const char *times = group->count > 1 ? summary_text(summary, ", %s times", format_count(group->count).text)
						: group->count   ? ", once"
										 : "";
	return summary_text(summary, "%.*s%s%s%s", (int)strcspn(what, "\n"), what, place ? " in " : "", place ? place : "",
						times);
}

static void spread_over_fleet(struct summary *summary, struct conclusion *conclusion, const struct group *group)
{
	const struct profile *profile = summary->selection->profile;
	FP_AUTO_FREE bool *is_checked = fp_alloc(profile->runs.count, sizeof(bool));
	FP_EACH (event, &profile->events)
		is_checked[event->run] |=
			summary->selection->has_run[event->run] &&
			text_equal(event->name, finding_is_leak(group->first) ? FP_EVENT_LEAKED : FP_EVENT_ERRORS);
	FP_EACH (member, &group->members)
		FP_EACH (occurrence, &(*member)->occurrences)
			is_checked[occurrence->run] = true;
	FP_AUTO(fleet_deinit) struct fleet fleet;
	fleet_init(&fleet, profile, is_checked, false);
	FP_EACH (member, &group->members)
		FP_EACH (occurrence, &(*member)->occurrences) {
			struct recording *recording = fleet_recording(&fleet, occurrence->run);
			if (recording)
				recording->amount +=
					(double)FP_MAX(finding_is_leak(*member) ? occurrence->bytes : occurrence->count, 1);
		}
	conclusion_spread(summary, conclusion, &fleet, 0);
}

static void add_group(struct summary *summary, const struct group *group, enum conclusion_kind kind)
{
	const struct finding *finding = group->first;
	const struct findings *findings = summary->findings;
	struct conclusion *conclusion = summary_add(summary, kind, headline_of(summary, group));
	const char *function = group->site.function ? summary_function(summary, &group->site) : NULL;
	uint64_t lost = findings->lost_bytes + findings->possibly_lost_bytes;
	conclusion->site = group->site;
	conclusion->stack = stack_shown(findings->profile, finding_main_stack(finding));
	conclusion->thread = findings->profile->threads.items[finding->occurrences.items->thread].name;
	conclusion->fingerprint = finding->fingerprint.text;
	if (kind == CONCLUSION_LEAK && lost) {
		conclusion->share = FP_MIN((double)group->bytes / (double)lost, 1);
		conclusion->path_share = group->bytes ? (double)finding->bytes / (double)group->bytes : 0;
	}
	conclusion->next = suggested_command(summary, "findings", function ? "--focus" : NULL, function);
	spread_over_fleet(summary, conclusion, group);
}

static bool has_unlisted_leaks(const struct trust *trust)
{
	FP_EACH (caveat, &trust->caveats)
		if (text_equal(caveat->kind, FP_LOSS_LEAKS_UNLISTED) ||
			text_equal(caveat->kind, FP_LOSS_POSSIBLE_LEAKS_UNLISTED))
			return true;
	return false;
}

static const char *overview_of(struct summary *summary)
{
	const struct findings *findings = summary->findings;
	size_t errors = 0, leaks = 0;
	FP_EACH (finding, &findings->all) {
		errors += is_concluded_on(finding) && !finding_is_leak(finding);
		leaks += finding_is_leak(finding);
	}
	const char *of_errors =
		errors ? summary_text(summary, "%s distinct error%s", format_count(errors).text, plural(errors)) : "no errors";
	const char *of_leaks =
		findings->lost_bytes
			? summary_text(summary, " and %s leaked", format_amount(findings->lost_bytes, FP_UNIT_BYTES).text)
		: findings->possibly_lost_bytes       ? summary_text(summary, " and %s possibly leaked",
															 format_amount(findings->possibly_lost_bytes, FP_UNIT_BYTES).text)
		: has_unlisted_leaks(summary->trust)  ? "; not all leaks are listed"
		: !findings->has_leak_check && !leaks ? "; leaks were not checked"
											  : " and no leaks";
	return summary_text(summary, "The check found %s%s%s", of_errors, of_leaks,
						summary->trust->is_incomplete ? ". It is incomplete" : "");
}

struct fp_error *conclude_on_findings(struct summary *summary)
{
	if (!summary->findings->run_count && !summary->findings->all.count)
		return NULL;
	FP_AUTO_FREE group_list groups = {0};
	size_t added[CONCLUSION_BOARD] = {0};
	FP_PUSH(&summary->overview, overview_of(summary));
	group_findings(summary->findings, &groups);
	FP_SORT(&groups, compare_groups);
	FP_EACH (group, &groups) {
		enum conclusion_kind kind = finding_is_leak(group->first) ? CONCLUSION_LEAK
									: is_crash(group->first)      ? CONCLUSION_CRASH
																  : CONCLUSION_ERROR;
		if (added[kind]++ < MOST_OF_A_KIND)
			add_group(summary, group, kind);
		FP_ARRAY_FREE(&group->members);
	}
	return NULL;
}
