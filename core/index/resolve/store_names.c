// Stores new locations with their names, and replaces the names of those that better files have improved.
#include "index/resolve/store_names.h"

#include "index/db/frame_writer.h"

static void store_verdicts(struct db *db, struct stored_module *module)
{
	const struct module_files *files = module->files;
	module->stored_status = files->status;
	db_run(
		db,
		"UPDATE module SET (status, verified, file, reason, reason_code, file_arch) = (?, ?, ?, ?, ?, ?) WHERE id = ?",
		db_int(files->status), db_int(files->verified), db_text(files->file), db_text(files->reason),
		db_int(files->reason_code),
		db_int(module_names_file(files) ? module_names_file(files)->facts.arch : FP_ARCH_UNKNOWN), db_int(module->row));
	db_run(db, "DELETE FROM candidate WHERE module_id = ?", db_int(module->row));
	FP_EACH (verdict, &files->verdicts)
		db_run(db, "INSERT INTO candidate VALUES (?, ?, ?, ?, ?)", db_int(module->row),
			   db_int(verdict - files->verdicts.items), db_text(verdict->file), db_int(verdict->is_used),
			   db_text(verdict->why));
}

struct tables {
	struct bulk *locations;
	struct frame_writer *frames;
};

static void store_named(struct writer *writer, struct tables tables, const struct job *job,
						struct stored_location *location, const struct named_address *named)
{
	const struct module_files *files = job->module->files;
	uint64_t address = named->address + (module_names_file(files) ? files->elf_base : files->shown_base);
	if (named->count && (location->tool_name || location->status >= SYMBOLS_DYNSYM))
		frame_rows_replace(&tables.frames->rows, location->row);
	if (named->count)
		frame_writer_add(tables.frames, location->row, &job->lookup->symbolization.frames.items[named->first],
						 named->count, job->lookup->symbolization.is_ada);
	// Names from incomplete DWARF may be improved by a later search.
	location->tool_name = TOOL_NAME_NONE;
	location->status = (uint8_t)(files->missing_dwarf ? FP_MIN(files->status, SYMBOLS_SYMTAB) : files->status);
	if (location->is_new)
		writer_store_location(tables.locations, job->module->row, location, BULK_NUMBER(address),
							  named->range_start ? BULK_NUMBER(named->range_start) : BULK_NULL);
	else
		db_run(
			writer->db,
			"UPDATE location SET (elf_address, range_start, symbol_status, tool_name) = (?, nullif(?, 0), ?, 0) WHERE id = ?",
			db_int(address), db_int(named->range_start), db_int(location->status), db_int(location->row));
}

static void store_job(struct writer *writer, struct tables tables, const struct job *job)
{
	struct stored_module *module = job->module;
	const struct module_files *files = module->files;
	FP_AUTO_FREE const struct named_address **names = fp_alloc(module->locations.count, sizeof(void *));
	const struct symbolization *found = &job->lookup->symbolization;
	FP_EACH (translated, &job->translated)
		names[translated->location] =
			&found->addresses.items[FP_UPPER_BOUND(&found->addresses, address, translated->address) - 1];
	for (size_t i = 0; i < module->locations.count; i++) {
		struct stored_location *location = &module->locations.items[i];
		if (names[i])
			store_named(writer, tables, job, location, names[i]);
		else if (location->is_new)
			writer_store_location(tables.locations, module->row, location, BULK_NULL, BULK_NULL);
	}
	FP_EACH (checksum, &found->checksums)
		db_run(writer->db, "INSERT OR REPLACE INTO source_checksum SELECT ?1, ?2, ?3 WHERE ?2", db_int(module->row),
			   db_int(fp_strings_find(&writer->files, checksum->path)), db_text(checksum->md5));
	module->unwind_tables = module_unwind_tables(files);
	// What an earlier import found stays on record unless this one has done as well.
	if (files->status >= module->stored_status) {
		writer_store_identity(writer, module);
		store_verdicts(writer->db, module);
	} else if (files->status == SYMBOLS_MISMATCH) {
		db_run(writer->db, "UPDATE module SET (reason, reason_code) = (?, ?) WHERE id = ? AND status < ?",
			   db_text(files->reason), db_int(files->reason_code), db_int(module->row), db_int(SYMBOLS_SYMTAB));
	}
}

void store_names(struct writer *writer, const job_list *jobs)
{
	struct frame_writer frames = frame_writer_open(writer);
	struct tables tables = {writer_open_locations(writer), &frames};
	FP_EACH (job, jobs)
		store_job(writer, tables, job);
	bulk_destroy(tables.locations);
	frame_writer_close(&frames);
}
