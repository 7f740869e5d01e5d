// Loads finding records, fingerprints them, and merges those that several runs share.
#include "analysis/findings/findings.h"

#include "base/digest.h"

#include <inttypes.h>

// Valgrind tells errors apart by this many frames too. With more, a change in a distant caller would change the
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

// Returns the part of the message that tells defects apart and holds no address, size or descriptor.
static int telling_length(const struct finding *finding)
{
	if (strcmp(finding->kind, "SyscallParam") == 0 || strcmp(finding->kind, "FatalSignal") == 0)
		return (int)FP_MIN(strcspn(finding->what, ")"), 256);
	return 0;
}

static void take_fingerprint(struct finding *finding, const stack_frames *frames)
{
	struct sha256_ctx state;
	size_t taken = 0;
	sha256_init(&state);
	digest_field(&state, "%s %.*s", finding->kind, telling_length(finding), finding->what);
	finding->is_named = true;
	FP_EACH (frame, frames)
		if (frame_is_own(frame) && taken++ < FINGERPRINT_FRAMES)
			digest_frame(&state, frame, finding);
	for (size_t i = 0; !taken && i < FP_MIN(frames->count, FINGERPRINT_FRAMES); i++)
		digest_frame(&state, &frames->items[i], finding);
	memcpy(finding->fingerprint.text, digest_finish(&state).hex, sizeof(finding->fingerprint.text) - 1);
}

static struct stack_frame site_of(const stack_frames *frames)
{
	FP_EACH (frame, frames)
		if (frame_is_own(frame))
			return *frame;
	FP_EACH (frame, frames)
		if (!frame->module || !starts_with(base_name(frame->module), "vgpreload_"))
			return *frame;
	return frames->count ? frames->items[0] : (struct stack_frame){0};
}

static enum finding_level level_of(const struct finding *finding)
{
	// A request to stop is no defect, and neither is a descriptor that the program inherited.
	bool was_stopped =
		strstr(finding->what, "(SIGTERM)") || strstr(finding->what, "(SIGINT)") || strstr(finding->what, "(SIGHUP)");
	if (strcmp(finding->kind, "FatalSignal") == 0
			? was_stopped
			: strcmp(finding->kind, "FdNotClosed") == 0 && !finding_main_stack(finding))
		return LEVEL_NOTE;
	return finding_kind_named(finding->kind)->level;
}

static void finding_deinit(struct finding *finding)
{
	FP_ARRAY_FREE(&finding->stacks);
	FP_ARRAY_FREE(&finding->occurrences);
}

// Loads each record as a finding with one occurrence.
static void load_records(const struct selection *selection, struct findings *findings)
{
	const struct profile *profile = selection->profile;
	FOR_EACH_ROW (row, profile->db,
				  "SELECT id, run_id, thread_id, kind, what, count, bytes, indirect_bytes, blocks FROM finding "
				  "WHERE kind NOTNULL AND what NOTNULL ORDER BY id") {
		struct occurrence occurrence = {PROFILE_ID(&profile->runs, row_int(row, 1)),
										PROFILE_ID(&profile->threads, row_int(row, 2)), (uint64_t)row_int(row, 5),
										(uint64_t)row_int(row, 6), (uint64_t)row_int(row, 8)};
		if (!selection->has_run[occurrence.run] || !selection->has_thread[occurrence.thread])
			continue;
		struct finding finding = {fp_intern(&findings->strings, row_text(row, 3)),
								  fp_intern(&findings->strings, row_text(row, 4)),
								  .count = occurrence.count,
								  .bytes = occurrence.bytes,
								  .indirect_bytes = FP_MIN((uint64_t)row_int(row, 7), occurrence.bytes),
								  .blocks = occurrence.blocks};
		FP_PUSH(&finding.occurrences, occurrence);
		FOR_EACH_ROW (stack, profile->db,
					  "SELECT title, stack_id FROM finding_stack WHERE finding_id = ? ORDER BY number",
					  db_int(row_int(row, 0)))
			FP_PUSH(&finding.stacks, (struct finding_stack){fp_intern(&findings->strings, row_text(stack, 0)),
															PROFILE_ID(&profile->stacks, row_int(stack, 1))});
		FP_PUSH(&findings->all, finding);
	}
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
		if (strcmp(record->kind, "Leak_IndirectlyLost") == 0)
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
		record->level = level_of(record);
		record->ordinal = (uint32_t)kept;
		take_fingerprint(record, &frames);
		uint64_t *total = strcmp(record->kind, "Leak_StillReachable") == 0 ? &findings->reachable_bytes
						  : strcmp(record->kind, "Leak_PossiblyLost") == 0 ? &findings->possibly_lost_bytes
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
	if (!order && a->kind != b->kind)
		order = FP_COMPARE(finding_kind_named(a->kind), finding_kind_named(b->kind));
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
		if (selection->has_run[event->run]) {
			findings->run_count += text_equal(event->name, FP_EVENT_ERRORS);
			findings->has_leak_check |= text_equal(event->name, FP_EVENT_LEAKED);
		}
	load_records(selection, findings);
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
	fp_strings_deinit(&findings->strings);
}

const char *run_release(const struct run *run)
{
	return run->release;
}
