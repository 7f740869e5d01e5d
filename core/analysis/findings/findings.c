// Loads finding records, fingerprints them, and merges those that several runs share.
#include "analysis/findings/findings.h"

#include "analysis/findings/coverage.h"
#include "analysis/findings/fingerprint_frames.h"
#include "analysis/frames/names.h"
#include "base/digest.h"

#include <inttypes.h>

// This many frames tell errors apart. With more, a change in a distant caller would change the
// fingerprint.
#define FINGERPRINT_FRAMES 4

static void digest_frame(struct sha256_ctx *state, const struct stack_frame *frame, struct finding *finding)
{
	FP_AUTO_FREE char *name = frame->function ? bare_name(frame->function) : NULL;
	if (name)
		digest_field(state, "%s", name);
	else
		digest_field(state, "%s+%" PRIx64, frame->module ? base_name(frame->module) : "", frame->address);
	finding->is_named &= name != NULL;
}

static void take_fingerprint(struct finding *finding, const stack_frames *frames)
{
	struct sha256_ctx state;
	size_t taken = 0;
	sha256_init(&state);
	digest_field(&state, "%s %s", finding->kind,
				 finding->details.fingerprint_key ? finding->details.fingerprint_key : "");
	finding->is_named = true;
	FP_EACH (frame, frames)
		if (frame_is_fingerprinted(frame) && taken++ < FINGERPRINT_FRAMES)
			digest_frame(&state, frame, finding);
	for (size_t i = 0; !taken && i < FP_MIN(frames->count, FINGERPRINT_FRAMES); i++)
		digest_frame(&state, &frames->items[i], finding);
	memcpy(finding->fingerprint.text, digest_finish(&state).hex, sizeof(finding->fingerprint.text) - 1);
}

static struct stack_frame site_of(const stack_frames *frames)
{
	const struct stack_frame *own = own_site(frames);
	return own && own->code == CODE_OWN ? *own : fingerprint_site(frames);
}

static void finding_deinit(struct finding *finding)
{
	FP_ARRAY_FREE(&finding->stacks);
	FP_ARRAY_FREE(&finding->occurrences);
}

struct loader {
	const struct selection *selection;
	struct findings *findings;
};

// Each record starts out as a finding with one occurrence.
static void take_record(void *context, struct finding_record *record)
{
	const struct loader *loader = context;
	bool is_chosen = loader->selection->has_run[record->run] && loader->selection->has_thread[record->thread];
	if (!is_chosen ||
		stack_is_dropped(loader->selection->profile, record->stacks.count ? record->stacks.items[0].stack : 0)) {
		loader->findings->dropped += is_chosen;
		FP_ARRAY_FREE(&record->stacks);
		return;
	}
	struct finding finding = {
		record->kind->name, record->what,  record->kind,           record->details, record->details.level,
		record->count,      record->bytes, record->indirect_bytes, record->blocks,  .stacks = record->stacks};
	FP_PUSH(&finding.occurrences,
			(struct occurrence){record->run, record->thread, record->count, record->bytes, record->blocks});
	FP_PUSH(&loader->findings->all, finding);
}

static uint64_t process_of(const struct findings *findings, const struct finding *record)
{
	const struct occurrence *occurrence = record->occurrences.items;
	return fp_pair(occurrence->run, (uint32_t)findings->profile->threads.items[occurrence->thread].pid);
}

// Indirect bytes count under their own records if the process has such records, and else under the leak that holds
// them.
static void share_out_bytes(struct findings *findings)
{
	FP_AUTO(fp_map_deinit) struct fp_map lists_indirect = {0};
	FP_EACH (record, &findings->all)
		if (record->declaration->leak == FP_LEAK_INDIRECT)
			*fp_map_at(&lists_indirect, process_of(findings, record), 0) = 1;
	FP_EACH (record, &findings->all)
		record->own_bytes =
			record->bytes - (fp_map_get(&lists_indirect, process_of(findings, record), 0) ? record->indirect_bytes : 0);
}

static void describe_records(struct findings *findings, const struct finding_filter *filter)
{
	FP_AUTO_FREE stack_frames frames = {0};
	size_t kept = 0;
	FP_EACH (record, &findings->all) {
		if (filter && filter->drops(filter->context, findings->profile, record)) {
			findings->suppressed++;
			finding_deinit(record);
			continue;
		}
		stack_expand(findings->profile, finding_main_stack(record), &frames);
		record->site = site_of(&frames);
		record->ordinal = (uint32_t)kept;
		stack_expand_recorded(findings->profile, finding_main_stack(record), &frames);
		take_fingerprint(record, &frames);
		uint64_t *total = record->declaration->leak == FP_LEAK_REACHABLE  ? &findings->reachable_bytes
						  : record->declaration->leak == FP_LEAK_POSSIBLE ? &findings->possibly_lost_bytes
																		  : &findings->lost_bytes;
		*total += record->own_bytes;
		findings->all.items[kept++] = *record;
	}
	findings->all.count = kept;
}

// Until they are merged, a record's ordinal is its place in the order of import.
static int compare_records(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = strcmp(a->fingerprint.text, b->fingerprint.text);
	order = order ? order : FP_COMPARE(a->occurrences.items->run, b->occurrences.items->run);
	order = order ? order : FP_COMPARE(a->site.line, b->site.line);
	return order ? order : FP_COMPARE(a->ordinal, b->ordinal);
}

static void absorb(struct finding *finding, struct finding *record)
{
	finding->count += record->count;
	finding->bytes += record->bytes;
	finding->indirect_bytes += record->indirect_bytes;
	finding->own_bytes += record->own_bytes;
	finding->blocks += record->blocks;
	FP_PUSH(&finding->occurrences, record->occurrences.items[0]);
	finding_deinit(record);
}

// Merges runs: the Nth record with a given fingerprint in each run is an occurrence of the same finding.
static void merge_runs(struct findings *findings)
{
	FP_SORT(&findings->all, compare_records);
	struct finding *all = findings->all.items;
	size_t kept = 0, first = 0;
	uint32_t run = 0, position = 0;
	for (size_t i = 0; i < findings->all.count; i++) {
		struct finding record = all[i];
		bool is_another = !kept || strcmp(record.fingerprint.text, all[first].fingerprint.text) != 0;
		first = is_another ? kept : first;
		position = is_another || record.occurrences.items->run != run ? 0 : position + 1;
		run = record.occurrences.items->run;
		record.ordinal = position + 1;
		if (first + position < kept)
			absorb(&all[first + position], &record);
		else
			all[kept++] = record;
	}
	findings->all.count = kept;
}

static int compare_severity(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = FP_COMPARE(b->level, a->level);
	order = order ? order : FP_COMPARE(a->declaration->rank, b->declaration->rank);
	order = order ? order : FP_COMPARE(b->bytes, a->bytes);
	order = order ? order : FP_COMPARE(b->occurrences.count, a->occurrences.count);
	order = order ? order : FP_COMPARE(b->count, a->count);
	order = order ? order : strcmp(a->fingerprint.text, b->fingerprint.text);
	return order ? order : FP_COMPARE(a->ordinal, b->ordinal);
}

void findings_collect(const struct selection *selection, const struct finding_filter *filter, struct findings *findings)
{
	*findings = (struct findings){.profile = selection->profile};
	FP_EACH (event, &selection->profile->events)
		findings->run_count += selection->has_run[event->run] && text_equal(event->name, FP_EVENT_ERRORS);
	FP_AUTO_FREE struct run_coverage *coverage = coverage_of(selection);
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		findings->has_leak_check |= coverage[id].is_checked && coverage[id].is_whole && coverage[id].lists_leaks;
	read_finding_kinds(selection->profile, &findings->strings, &findings->kinds);
	read_findings(selection->profile, &findings->kinds, &findings->strings, take_record,
				  &(struct loader){selection, findings});
	share_out_bytes(findings);
	describe_records(findings, filter);
	merge_runs(findings);
	FP_SORT(&findings->all, compare_severity);
}

void findings_deinit(struct findings *findings)
{
	FP_EACH (finding, &findings->all)
		finding_deinit(finding);
	FP_ARRAY_FREE(&findings->all);
	FP_ARRAY_FREE(&findings->kinds);
	fp_strings_deinit(&findings->strings);
}

const char *level_name(enum fp_level level)
{
	return level == FP_LEVEL_ERROR ? "error" : level == FP_LEVEL_WARNING ? "warning" : "note";
}
