// Valgrind states totals at the end of each process. A log that lost lines on its way, as in a rate-limited journal,
// still has them, so they show what is missing.
//
// A program can be checked for leaks many times. Each check lists the blocks of the previous ones again, unless it was
// asked for changes only. So a record replaces an earlier check's record of the same kind and stack, and a check that
// lists more than changes replaces all earlier records.
#include "memcheck/totals.h"

static uint64_t excess(uint64_t amount, uint64_t over)
{
	return amount - FP_MIN(amount, over);
}

uint32_t totals_begin(struct memcheck_run *run, int32_t pid, const char *path)
{
	FP_PUSH(&run->totals, (struct process_totals){.pid = pid, .path = path});
	return (uint32_t)run->totals.count - 1;
}

// ---- Leak checks

static void drop_earlier_checks(struct process_totals *totals, enum leak_kind kind)
{
	totals->first_valid[kind] = totals->check;
	totals->valid_bytes[kind] = totals->check_bytes[kind];
}

void totals_end_check(struct process_totals *totals)
{
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++) {
		if (totals->check_has_records && !totals->check_lists_changes)
			drop_earlier_checks(totals, kind);
		totals->check_bytes[kind] = 0;
	}
	totals->check++;
	totals->check_has_records = totals->check_lists_changes = totals->has_leak_summary = false;
}

void totals_end_whole_check(struct process_totals *totals)
{
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		drop_earlier_checks(totals, kind);
	totals_end_check(totals);
}

void totals_take_leak_summary(struct process_totals *totals)
{
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		if (totals->summary_bytes[kind] < totals->valid_bytes[kind])
			drop_earlier_checks(totals, kind);
	if (!totals->is_summary_only && !totals->check_bytes[LEAK_POSSIBLE])
		totals->unlisted_possible += totals->summary_blocks[LEAK_POSSIBLE];
	totals_end_check(totals);
	totals->has_leak_summary = true;
}

void totals_take_all_freed(struct process_totals *totals)
{
	memset(totals->summary_bytes, 0, sizeof(totals->summary_bytes));
	memset(totals->summary_blocks, 0, sizeof(totals->summary_blocks));
	totals_take_leak_summary(totals);
}

static uint64_t direct_bytes(const struct report *report)
{
	return excess(report->bytes, report->indirect_bytes);
}

static void take_loss_record(struct memcheck_run *run, struct report *report, enum leak_kind kind)
{
	struct process_totals *totals = &run->totals.items[report->totals];
	fp_stack stack = report->stack_count ? run->stacks.items[report->first_stack].stack : 0;
	uint32_t *number = fp_map_at(&run->latest_records, fp_pair(report->totals, stack), kind);
	struct report *earlier = *number ? &run->reports.items[*number - 1] : NULL;
	*number = (uint32_t)run->reports.count;

	// With -q, and in XML before protocol 6, only the records' numbers show where one check ends.
	struct fp_cursor text = fp_cursor_over(fp_bytes_of(report->what ? report->what : ""), false);
	uint64_t position = 0, total = 0;
	if (skip_past(&text, "loss record ") && read_grouped_number(&text, &position) && fp_read_literal(&text, " of ") &&
		read_grouped_number(&text, &total) && totals->check_has_records &&
		(total != totals->record_total || position < totals->record_number ||
		 (position == totals->record_number && earlier && earlier->check == totals->check)))
		totals_end_check(totals);
	totals->record_number = position;
	totals->record_total = total;

	if (earlier && earlier->check < totals->check && earlier->check >= totals->first_valid[kind]) {
		earlier->is_replaced = true;
		totals->valid_bytes[kind] = excess(totals->valid_bytes[kind], direct_bytes(earlier));
	}
	// A list of changes has a record of 0 blocks for those that are gone.
	bool is_change = report->what && (strstr(report->what, " (+") || strstr(report->what, " (-"));
	report->is_replaced = is_change && !report->blocks;
	report->check = totals->check;
	totals->check_lists_changes |= is_change;
	totals->check_has_records = true;
	totals->has_leak_summary = false;
	totals->check_bytes[kind] += direct_bytes(report);
	totals->valid_bytes[kind] += direct_bytes(report);
	totals->record_count[kind]++;
}

// ---- Errors

// Valgrind counts neither a signal nor, before 3.23, a descriptor that was left open.
static bool is_counted_error(const struct memcheck_run *run, const struct report *report)
{
	if (strcmp(report->kind, "FdNotClosed") == 0)
		return !run->map.version || strverscmp(run->map.version, "3.23") >= 0;
	return strcmp(report->kind, "FatalSignal") != 0 && leak_kind_of(report->kind) == LEAK_KINDS;
}

void totals_take_report(struct memcheck_run *run)
{
	struct report *report = FP_LAST(&run->reports);
	enum leak_kind kind = leak_kind_of(report->kind);
	if (kind < LEAK_KINDS)
		take_loss_record(run, report, kind);
	run->tracks_descriptors |= fp_bytes_start_with(fp_bytes_of(report->kind), "Fd");
	run->totals.items[report->totals].error_count += is_counted_error(run, report);
}

static uint64_t records_among(const struct process_totals *totals, unsigned kinds)
{
	uint64_t count = 0;
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		count += kinds >> kind & 1 ? totals->record_count[kind] : 0;
	return count;
}

uint64_t totals_inheritable(const struct process_totals *totals)
{
	return totals->inherited + totals->error_count + records_among(totals, ALL_LEAK_KINDS);
}

// The contexts that the process's own reports do not explain. Loss records are contexts if --errors-for-leak-kinds
// names their kind. Where the log does not show that option, any usual value that explains the total exactly will do.
static uint64_t unexplained_contexts(const struct memcheck_run *run, const struct process_totals *totals)
{
	static const unsigned usual_kinds[] = {ALL_LEAK_KINDS, DEFAULT_LEAK_KINDS | 1 << LEAK_INDIRECT,
										   1 << LEAK_DEFINITE | 1 << LEAK_INDIRECT};
	uint64_t contexts = excess(totals->contexts, totals->error_count);
	// A leak is counted once, so more errors than contexts need a report of some other error.
	if (!totals->error_count && totals->errors > totals->contexts)
		return FP_MAX(excess(contexts, records_among(totals, run->error_leak_kinds)), 1);
	for (size_t i = 0; !run->shows_options && i < FP_COUNT(usual_kinds); i++)
		if (contexts == records_among(totals, usual_kinds[i]))
			return 0;
	uint64_t unlisted = run->error_leak_kinds & 1 << LEAK_POSSIBLE ? totals->unlisted_possible : 0;
	return excess(contexts, records_among(totals, run->error_leak_kinds) + unlisted);
}

uint64_t totals_missing_errors(struct memcheck_run *run, const struct process_totals *totals)
{
	uint64_t missing = totals->has_error_summary ? excess(unexplained_contexts(run, totals), totals->inherited) : 0;
	if (missing && totals->parent)
		missing = excess(missing, contexts_before_exit(run->folder, totals->parent));
	return FP_MAX(missing, totals->missing);
}

// Without -s a text log gives no counts, but its summary decides them if no error recurs or there is only one error.
static void infer_count(struct memcheck_run *run, struct report *report)
{
	const struct process_totals *totals = &run->totals.items[report->totals];
	if (report->count || !totals->has_error_summary || totals->contexts < totals->error_count ||
		!is_counted_error(run, report) || strcmp(report->kind, "Unknown") == 0)
		return;
	if (totals->errors == totals->contexts)
		report->count = 1;
	else if (totals->error_count == 1 && totals->errors > totals->contexts && !totals->inherited &&
			 !unexplained_contexts(run, totals))
		report->count = totals->errors - totals->contexts + 1;
}

// ---- The verdict

// What the records that are left of one process add up to.
struct listed_bytes {
	uint64_t direct[LEAK_KINDS], held_by_lost;
};

static void remove_replaced_records(struct memcheck_run *run, struct listed_bytes *listed)
{
	size_t kept = 0;
	FP_EACH (report, &run->reports) {
		enum leak_kind kind = leak_kind_of(report->kind);
		if (kind == LEAK_KINDS) {
			infer_count(run, report);
		} else if (report->is_replaced || report->check < run->totals.items[report->totals].first_valid[kind]) {
			continue;
		} else {
			listed[report->totals].direct[kind] += direct_bytes(report);
			listed[report->totals].held_by_lost += report->indirect_bytes;
		}
		run->reports.items[kept++] = *report;
	}
	run->reports.count = kept;
}

// Returns a bit for each kind of leak of which the process may have more than it lists.
static unsigned check_leaks(struct memcheck_run *run, const struct process_totals *totals,
							const struct listed_bytes *listed)
{
	struct fp_loss loss = {.kind = FP_LOSS_LEAKS_UNLISTED,
						   .severity = FP_LOSS,
						   .fix = "run Valgrind with --leak-check=full; if it was, lines of the log were lost"};
	const uint64_t *stated = totals->summary_bytes;
	uint64_t lost = listed->direct[LEAK_DEFINITE] + FP_MAX(listed->direct[LEAK_INDIRECT], listed->held_by_lost);
	if (!totals->has_leak_summary) {
		loss.count =
			excess(totals->in_use_at_exit, lost + listed->direct[LEAK_POSSIBLE] + listed->direct[LEAK_REACHABLE]);
		loss.what = "bytes were in use at exit, but no leak summary says whether they are lost";
		if (loss.count)
			memcheck_count_loss(run, loss);
		return 0;
	}
	loss.count = excess(stated[LEAK_DEFINITE] + stated[LEAK_INDIRECT], lost);
	loss.what = "bytes are lost by Valgrind's summary, but have no loss record";
	if (loss.count)
		memcheck_count_loss(run, loss);
	loss.kind = FP_LOSS_POSSIBLE_LEAKS_UNLISTED;
	loss.count = excess(stated[LEAK_POSSIBLE], listed->direct[LEAK_POSSIBLE]);
	loss.what = "bytes are possibly lost by Valgrind's summary, but have no loss record";
	loss.fix = "run Valgrind with --leak-check=full --show-leak-kinds=all";
	if (loss.count)
		memcheck_count_loss(run, loss);
	unsigned unlisted = 0;
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		unlisted |= (unsigned)(stated[kind] > listed->direct[kind]) << kind;
	return unlisted;
}

static void check_errors(struct memcheck_run *run, const struct process_totals *totals)
{
	uint64_t missing = totals_missing_errors(run, totals);
	if (missing)
		memcheck_count_loss(
			run,
			(struct fp_loss){.kind = "errors-unlisted",
							 .severity = FP_INCOMPLETE,
							 .count = missing,
							 .what = "of the errors that Valgrind counted in process %d could not be found in %s",
							 .fix = "give Valgrind a --log-file of its own, since a journal or console drops lines; "
									"for a forked process, give its parent's log too"},
			totals->pid, totals->path);
}

static const char *append_kinds(struct memcheck_run *run, const char *list, const char *kinds)
{
	return list ? fp_intern_format(&run->texts, "%s,%s", list, kinds) : kinds;
}

void totals_settle(struct memcheck_run *run)
{
	FP_AUTO_FREE struct listed_bytes *listed = fp_alloc(run->totals.count + 1, sizeof(*listed));
	unsigned unlisted = 0;
	remove_replaced_records(run, listed);
	for (size_t i = 0; i < run->totals.count; i++) {
		check_errors(run, &run->totals.items[i]);
		unlisted |= run->is_other_tool ? 0 : check_leaks(run, &run->totals.items[i], &listed[i]);
	}
	// Without any summary, Valgrind's options tell which kinds it left out. Indirectly lost blocks also show in the
	// records of the blocks that hold them.
	bool has_summary = run->is_other_tool;
	unsigned may_exist = ALL_LEAK_KINDS & ~(1U << LEAK_INDIRECT);
	for (size_t i = 0; i < run->totals.count; i++) {
		has_summary |= run->totals.items[i].has_leak_summary;
		may_exist |= listed[i].held_by_lost ? 1U << LEAK_INDIRECT : 0;
	}
	unlisted |= has_summary ? 0 : may_exist & ~run->shown_leak_kinds;
	const char *kinds = NULL;
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		if (unlisted >> kind & 1)
			kinds = append_kinds(run, kinds, leak_kinds[kind].kind);
	if (!run->tracks_descriptors)
		kinds = append_kinds(run, kinds, "FdNotClosed,FdBadClose,FdBadUse");
	if (run->ignores_undefined_values)
		kinds = append_kinds(run, kinds, "UninitValue,UninitCondition");
	fp_set_fact(run->sink, FP_FACT_UNLISTED_KINDS, kinds);
}
