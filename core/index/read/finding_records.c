// Queries the tables `finding_kind`, `finding` and `finding_stack`.
#include "index/read/finding_records.h"

static enum fp_level level_at(sqlite3_stmt *row, int column)
{
	return (enum fp_level)FP_MIN((uint64_t)row_int(row, column), FP_LEVEL_ERROR);
}

void read_finding_kinds(const struct profile *profile, struct fp_strings *strings, finding_kinds *kinds)
{
	FP_RESIZE(kinds, 1);
	FOR_EACH_ROW (row, profile->db, "SELECT id, name, level, leak, rank, tool, summary FROM finding_kind ORDER BY id") {
		// Kinds are never removed, so their ids have no gaps.
		if ((uint64_t)row_int(row, 0) != kinds->count) {
			db_fail(profile->db, "a damaged index: its kinds of finding are out of order");
			return;
		}
		FP_PUSH(kinds, (struct fp_finding_kind){fp_intern(strings, row_text(row, 1)), level_at(row, 2),
												(enum fp_leak)FP_MIN((uint64_t)row_int(row, 3), FP_LEAK_REACHABLE),
												(unsigned)row_int(row, 4), fp_intern(strings, row_text(row, 5)),
												fp_intern(strings, row_text(row, 6))});
	}
}

void read_findings(const struct profile *profile, const finding_kinds *kinds, struct fp_strings *strings,
				   finding_visitor *visit, void *context)
{
	FOR_EACH_ROW (row, profile->db,
				  "SELECT id, run_id, thread_id, kind_id, what, count, bytes, indirect_bytes, blocks, level, message, "
				  "fingerprint_key, suppression_type, suppression_detail FROM finding ORDER BY id") {
		struct finding_record record = {
			.run = PROFILE_ID(&profile->runs, row_int(row, 1)),
			.thread = PROFILE_ID(&profile->threads, row_int(row, 2)),
			.kind = &kinds->items[PROFILE_ID(kinds, row_int(row, 3))],
			.what = fp_intern(strings, row_text(row, 4)),
			.count = (uint64_t)row_int(row, 5),
			.bytes = (uint64_t)row_int(row, 6),
			.indirect_bytes = FP_MIN((uint64_t)row_int(row, 7), (uint64_t)row_int(row, 6)),
			.blocks = (uint64_t)row_int(row, 8),
			.details.level = level_at(row, 9),
			.details.message = fp_intern(strings, row_text(row, 10)),
			.details.fingerprint_key = fp_intern(strings, row_text(row, 11)),
			.details.suppression_type = fp_intern(strings, row_text(row, 12)),
			.details.suppression_detail = fp_intern(strings, row_text(row, 13)),
		};
		if (!record.kind->name || !record.what) {
			db_fail(profile->db, "a damaged index: a finding has no kind or no text");
			return;
		}
		FOR_EACH_ROW (stack, profile->db,
					  "SELECT title, stack_id FROM finding_stack WHERE finding_id = ? ORDER BY number",
					  db_int(row_int(row, 0)))
			FP_PUSH(&record.stacks, (struct finding_stack){fp_intern(strings, row_text(stack, 0)),
														   PROFILE_ID(&profile->stacks, row_int(stack, 1))});
		visit(context, &record);
	}
}

void read_finding_stacks(const struct profile *profile, finding_stack_visitor *visit, void *context)
{
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT id, run_id, thread_id, stack_id FROM finding JOIN finding_stack ON finding_id = id ORDER BY id")
		visit(context, row_int(row, 0), PROFILE_ID(&profile->runs, row_int(row, 1)),
			  PROFILE_ID(&profile->threads, row_int(row, 2)), PROFILE_ID(&profile->stacks, row_int(row, 3)));
}
