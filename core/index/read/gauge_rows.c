// Queries the tables `gauge` and `reading`.
#include "index/read/gauge_rows.h"

void read_gauges(const struct profile *profile, struct fp_strings *strings, gauge_rows *rows)
{
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT id, run_id, thread_id, name, whole, unit, least_growth, is_secondary, limit_value, limit_name, "
		"next_recording FROM gauge WHERE name NOTNULL ORDER BY id")
		FP_PUSH(rows, (struct gauge_row){
						  .id = row_int(row, 0),
						  .run = PROFILE_ID(&profile->runs, row_int(row, 1)),
						  .gauge.thread = PROFILE_ID(&profile->threads, row_int(row, 2)),
						  .gauge.name = fp_intern(strings, row_text(row, 3)),
						  .gauge.whole = fp_intern(strings, row_text(row, 4)),
						  .gauge.unit = (enum fp_unit)FP_MIN((uint64_t)row_int(row, 5), FP_UNIT_BYTES),
						  .gauge.least_growth = (uint64_t)row_int(row, 6),
						  .gauge.is_secondary = row_int(row, 7),
						  .gauge.limit = (uint64_t)row_int(row, 8),
						  .gauge.limit_name = fp_intern(strings, row_text(row, 9)),
						  .gauge.next_recording = fp_intern(strings, row_text(row, 10)),
					  });
}

void read_readings(const struct profile *profile, int64_t gauge, reading_list *readings)
{
	FOR_EACH_ROW (row, profile->db, "SELECT time, value FROM reading WHERE gauge_id = ? ORDER BY time", db_int(gauge))
		FP_PUSH(readings, (struct fp_reading){row_int(row, 0), (uint64_t)row_int(row, 1)});
}
