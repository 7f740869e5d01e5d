// Writes the table of finding kinds, and the details of each finding.
#include "index/db/finding_rows.h"

#include "index/plugins/importers.h"

static int64_t kind_row(struct db *db, const char *importer, const struct fp_finding_kind *kind)
{
	int64_t row = db_run(db, "SELECT id FROM finding_kind WHERE importer = ? AND name = ?", db_text(importer),
						 db_text(kind->name));
	return row ? row
			   : db_insert(db, "INSERT INTO finding_kind VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", db_text(importer),
						   db_text(kind->name), db_int(kind->level), db_int(kind->leak), db_int(kind->rank),
						   db_text(kind->tool), db_text(kind->summary));
}

void finding_kinds_store(struct db *db)
{
	for (size_t i = 0; i < importer_count(); i++)
		for (const struct fp_finding_kind *kind = importer_at(i)->finding_kinds; kind && kind->name; kind++)
			kind_row(db, importer_at(i)->name, kind);
}

void finding_store_details(struct db *db, int64_t row, const char *importer, const char *tool,
						   const struct fp_finding *finding)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	struct declared_kind declared = find_finding_kind(importer, finding->kind);
	struct fp_finding_details details = {sizeof(details), declared.kind.level};
	if (declared.importer && declared.importer->describe_finding)
		declared.importer->describe_finding(finding, tool, &strings, &details);
	int64_t kind = kind_row(db, declared.importer ? declared.importer->name : importer, &declared.kind);
	db_run(db,
		   "UPDATE finding SET (kind_id, level, message, fingerprint_key, suppression_type, suppression_detail) = "
		   "(?, ?, ?, ?, ?, ?) WHERE id = ?",
		   db_int(kind), db_int(details.level), db_text(details.message), db_text(details.fingerprint_key),
		   db_text(details.suppression_type), db_text(details.suppression_detail), db_int(row));
}
