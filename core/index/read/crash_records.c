// Queries the tables `crash` and `crash_thread`.
#include "index/read/crash_records.h"

// A number that this release does not know reads as the enum's first.
static unsigned enum_at(sqlite3_stmt *row, int column, unsigned last)
{
	return (uint64_t)row_int(row, column) <= last ? (unsigned)row_int(row, column) : 0;
}

static void read_threads(const struct profile *profile, struct fp_strings *strings, int64_t crash,
						 struct crash_record *record)
{
	FOR_EACH_ROW (row, profile->db,
				  "SELECT thread_id, stack_id, kernel_stack_id, guessed_frames, wait, waits_for, state, wait_channel, "
				  "registers FROM crash_thread WHERE crash_id = ? ORDER BY number",
				  db_int(crash))
		FP_PUSH(&record->threads, (struct fp_crash_thread){
									  .thread = PROFILE_ID(&profile->threads, row_int(row, 0)),
									  .stack = PROFILE_ID(&profile->stacks, row_int(row, 1)),
									  .kernel_stack = PROFILE_ID(&profile->stacks, row_int(row, 2)),
									  .guessed_frames = (uint64_t)row_int(row, 3),
									  .wait = enum_at(row, 4, FP_WAIT_JOIN),
									  .waits_for = (int32_t)row_int(row, 5),
									  .state = fp_intern(strings, row_text(row, 6)),
									  .wait_channel = fp_intern(strings, row_text(row, 7)),
									  .registers = fp_intern(strings, row_text(row, 8)),
								  });
}

void read_crashes(const struct profile *profile, struct fp_strings *strings, crash_visitor *visit, void *context)
{
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT id, run_id, kind, signal, signal_name, signal_code, sender, address NOTNULL, address, access, "
		"region, message, time, log_line FROM crash ORDER BY run_id, id") {
		struct crash_record record = {PROFILE_ID(&profile->runs, row_int(row, 1))};
		record.details = (struct fp_crash){
			.kind = enum_at(row, 2, FP_CRASH_OUT_OF_MEMORY),
			.signal = (int32_t)row_int(row, 3),
			.signal_name = fp_intern(strings, row_text(row, 4)),
			.signal_code = (int32_t)row_int(row, 5),
			.sender = (int32_t)row_int(row, 6),
			.has_address = row_int(row, 7),
			.address = (uint64_t)row_int(row, 8),
			.access = enum_at(row, 9, FP_ACCESS_EXECUTE),
			.region = enum_at(row, 10, FP_REGION_STACK_GUARD),
			.message = fp_intern(strings, row_text(row, 11)),
			.time = row_int(row, 12),
			.log_line = (uint64_t)row_int(row, 13),
		};
		read_threads(profile, strings, row_int(row, 0), &record);
		if (record.threads.count)
			visit(context, &record);
	}
}
