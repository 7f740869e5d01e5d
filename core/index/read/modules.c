// Queries the tables `module`, `candidate` and `source_checksum`.
#include "index/read/modules.h"

void read_candidates(const struct profile *profile, uint32_t module, struct fp_strings *strings, verdict_list *verdicts)
{
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT file, why, used FROM candidate WHERE module_id = ? AND file NOTNULL AND why NOTNULL ORDER BY number",
		db_int(module))
		FP_PUSH(verdicts, (struct verdict){fp_intern(strings, row_text(row, 0)), fp_intern(strings, row_text(row, 1)),
										   .is_used = row_int(row, 2)});
}

struct source_hints read_source_hints(const struct profile *profile, uint32_t module, const char *path,
									  struct fp_strings *strings)
{
	struct source_hints hints = {0};
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT coalesce(binary_build_id, build_id), (SELECT md5 FROM source_checksum JOIN source_file ON "
		"source_file.id = file_id WHERE module_id = module.id AND source_file.path = ?) FROM module WHERE id = ? LIMIT 1",
		db_text(path), db_int(module))
		hints = (struct source_hints){fp_intern(strings, row_text(row, 0)), fp_intern(strings, row_text(row, 1))};
	return hints;
}

void read_wanted_builds(const struct profile *profile, struct fp_strings *strings, wanted_builds *builds)
{
	FOR_EACH_ROW (row, profile->db,
				  "SELECT DISTINCT coalesce(build_id, binary_build_id), path, debuglink_crc FROM module "
				  "WHERE reason NOTNULL AND path NOTNULL AND kind NOT IN (?, ?) ORDER BY path, 1",
				  db_int(FP_MODULE_JIT), db_int(FP_MODULE_OTHER))
		FP_PUSH(builds, (struct wanted_build){fp_intern(strings, row_text(row, 0)),
											  fp_intern(strings, row_text(row, 1)), (uint32_t)row_int(row, 2)});
}
