// Queries the tables `loss`, `marker`, `snapshot` and `allocation`.
#include "index/read/records.h"

void read_losses(const struct profile *profile, struct fp_strings *strings, loss_rows *losses)
{
	FOR_EACH_ROW (row, profile->db,
				  "SELECT bundle_id, run_id, path, kind, severity, count, what, fix FROM loss JOIN bundle "
				  "ON bundle.id = bundle_id WHERE kind NOTNULL AND what NOTNULL AND path NOTNULL ORDER BY loss.rowid")
		FP_PUSH(losses, (struct loss_row){
							.bundle_id = (uint32_t)row_int(row, 0),
							.run = PROFILE_ID(&profile->runs, row_int(row, 1)),
							.bundle = fp_intern(strings, row_text(row, 2)),
							.loss.kind = fp_intern(strings, row_text(row, 3)),
							.loss.severity = (enum fp_severity)FP_MIN((uint64_t)row_int(row, 4), FP_INCOMPLETE),
							.loss.count = (uint64_t)row_int(row, 5),
							.loss.what = fp_intern(strings, row_text(row, 6)),
							.loss.fix = fp_intern(strings, row_text(row, 7)),
						});
}

void read_markers(const struct profile *profile, struct fp_strings *strings, marker_list *markers)
{
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT run_id, thread_id, kind, name, time, duration FROM marker WHERE kind NOTNULL AND name NOTNULL "
		"AND time BETWEEN 0 AND 1e18 AND duration BETWEEN 0 AND 1e18 ORDER BY thread_id, time, duration DESC")
		FP_PUSH(markers,
				(struct marker){PROFILE_ID(&profile->runs, row_int(row, 0)),
								PROFILE_ID(&profile->threads, row_int(row, 1)), fp_intern(strings, row_text(row, 2)),
								fp_intern(strings, row_text(row, 3)), row_int(row, 4), row_int(row, 5)});
}

void read_heap_snapshots(const struct profile *profile, uint32_t run, snapshot_list *snapshots)
{
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT id, number, time, heap, extra, stacks, is_peak, is_detailed FROM snapshot WHERE run_id = ? ORDER BY id",
		db_int(run)) {
		struct heap_snapshot snapshot = {(uint32_t)row_int(row, 1),
										 (uint64_t)row_int(row, 2),
										 (uint64_t)row_int(row, 3),
										 (uint64_t)row_int(row, 4),
										 (uint64_t)row_int(row, 5),
										 row_int(row, 6),
										 row_int(row, 7)};
		FOR_EACH_ROW (site, profile->db, "SELECT stack_id, bytes FROM allocation WHERE snapshot_id = ? ORDER BY rowid",
					  db_int(row_int(row, 0)))
			FP_PUSH(&snapshot.allocations, (struct heap_allocation){PROFILE_ID(&profile->stacks, row_int(site, 0)),
																	(uint64_t)row_int(site, 1)});
		FP_PUSH(snapshots, snapshot);
	}
}

struct heap_run *read_heap_runs(const struct profile *profile)
{
	struct heap_run *by_id = fp_alloc(profile->runs.count, sizeof(*by_id));
	FOR_EACH_ROW (row, profile->db,
				  "SELECT run_id, thread_id, max(heap + extra + stacks) FROM snapshot GROUP BY run_id") {
		uint32_t run = PROFILE_ID(&profile->runs, row_int(row, 0));
		by_id[run] = (struct heap_run){run, PROFILE_ID(&profile->threads, row_int(row, 1)), (uint64_t)row_int(row, 2)};
	}
	return by_id;
}
