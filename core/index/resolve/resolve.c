// Symbolizes the locations of every pending module.
//
// Each module is one job. Its files are chosen first, on the calling thread, because searches share the search paths.
// The jobs then run in parallel, the largest first: each translates its locations into ELF addresses, keeps those whose
// names these files could improve, sorts them, and looks them up in one batch. Last, the calling thread stores the
// results in the order of the modules' rows, so that the index does not depend on the number of threads.
#include "index/resolve/resolve.h"

#include "base/console.h"
#include "base/threads.h"
#include "index/db/frame_writer.h"
#include "index/resolve/address_translation.h"

struct job {
	struct stored_module *module;
	bool run_has_map_offsets;
	bool is_late;               // symbols are being added to an index, with no input being read
	translated_list translated; // sorted; only those whose names may improve
	struct symbolization symbolization;
};

struct resolution {
	struct writer *writer;
	FP_ARRAY(struct job) jobs;
	void (*meanwhile)(void *);
	void *context;
};

static bool is_kernel(const struct stored_module *module)
{
	return is_kernel_kind(module->identity.kind);
}

static void choose_files(struct writer *writer, struct stored_module *module)
{
	const struct module_files *known = module->files;
	bool is_settled = known && known->verified && !known->missing_dwarf &&
					  known->status >= (is_kernel(module) ? SYMBOLS_SYMTAB : SYMBOLS_DEBUG);
	if (!module->fresh && !is_settled)
		module->fresh = find_module_files(writer->paths, &module->identity);
	const struct module_files *fresh = module->fresh;
	if (fresh && (!known || fresh->status > known->status ||
				  (fresh->status == known->status &&
				   (fresh->verified > known->verified || (known->missing_dwarf && !fresh->missing_dwarf))))) {
		module_files_destroy(&module->files);
		module->files = FP_MOVE(module->fresh);
	}
	module_files_destroy(&module->fresh);
}

// A name that the tool gave without a line is replaced only by a debug file, which adds the line.
static bool may_improve(const struct stored_location *location, const struct job *job)
{
	const struct module_files *files = job->module->files;
	enum symbol_status status = files->status;
	if (location->tool_name)
		return location->tool_name == TOOL_NAME_FUNCTION && status == SYMBOLS_DEBUG;
	// A binary without any names still has an unwind table, which tells its functions apart.
	return location->status < status || (files->binary && location->status == status && status <= SYMBOLS_DYNSYM &&
										 (location->is_new || job->is_late));
}

static int compare_translated(const void *left, const void *right)
{
	const struct translated *a = left, *b = right;
	return a->address != b->address ? FP_COMPARE(a->address, b->address) : FP_COMPARE(a->location, b->location);
}

static void name_locations(struct job *job)
{
	struct stored_module *module = job->module;
	size_t kept = 0;
	translate_locations(module, job->run_has_map_offsets, &job->translated);
	FP_EACH (translated, &job->translated)
		if (may_improve(&module->locations.items[translated->location], job))
			job->translated.items[kept++] = *translated;
	job->translated.count = kept;
	FP_SORT(&job->translated, compare_translated);
	FP_EACH (translated, &job->translated)
		FP_PUSH(&job->symbolization.addresses, (struct named_address){.address = translated->address});
	if (kept)
		module_symbolize(module->files, &job->symbolization);
}

// The kernel and its modules are one task. Reading kallsyms is slow, and theirs are the only searches that are left by
// now, so that task has the writer's search paths to itself.
static void resolve_kernel(struct resolution *resolution)
{
	FP_EACH (job, &resolution->jobs)
		if (is_kernel(job->module)) {
			choose_files(resolution->writer, job->module);
			name_locations(job);
		}
}

enum { TASK_OF_CALLER, TASK_OF_KERNEL, FIRST_MODULE_TASK };

static void run_task(void *context, size_t task)
{
	struct resolution *resolution = context;
	progress_show("resolving", task, FIRST_MODULE_TASK + resolution->jobs.count);
	if (task == TASK_OF_CALLER && resolution->meanwhile)
		resolution->meanwhile(resolution->context);
	else if (task == TASK_OF_KERNEL)
		resolve_kernel(resolution);
	else if (task >= FIRST_MODULE_TASK && !is_kernel(resolution->jobs.items[task - FIRST_MODULE_TASK].module))
		name_locations(&resolution->jobs.items[task - FIRST_MODULE_TASK]);
}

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
		frame_writer_add(tables.frames, location->row, &job->symbolization.frames.items[named->first], named->count,
						 job->symbolization.is_ada);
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

static void store_job(struct writer *writer, struct tables tables, struct job *job)
{
	struct stored_module *module = job->module;
	const struct module_files *files = module->files;
	FP_AUTO_FREE const struct named_address **names = fp_alloc(module->locations.count, sizeof(void *));
	for (size_t i = 0; i < job->translated.count; i++)
		names[job->translated.items[i].location] = &job->symbolization.addresses.items[i];
	for (size_t i = 0; i < module->locations.count; i++) {
		struct stored_location *location = &module->locations.items[i];
		if (names[i])
			store_named(writer, tables, job, location, names[i]);
		else if (location->is_new)
			writer_store_location(tables.locations, module->row, location, BULK_NULL, BULK_NULL);
	}
	FP_EACH (checksum, &job->symbolization.checksums)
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

static int compare_rows(const void *a, const void *b)
{
	return FP_COMPARE(((const struct job *)a)->module->row, ((const struct job *)b)->module->row);
}

static void store_jobs(struct resolution *resolution)
{
	struct frame_writer frames = frame_writer_open(resolution->writer);
	struct tables tables = {writer_open_locations(resolution->writer), &frames};
	FP_SORT(&resolution->jobs, compare_rows);
	FP_EACH (job, &resolution->jobs)
		store_job(resolution->writer, tables, job);
	bulk_destroy(tables.locations);
	frame_writer_close(&frames);
}

// Sorts the largest job first, so that it does not start last.
static int compare_jobs(const void *left, const void *right)
{
	const struct stored_module *a = ((const struct job *)left)->module, *b = ((const struct job *)right)->module;
	return a->locations.count != b->locations.count ? FP_COMPARE(b->locations.count, a->locations.count)
													: FP_COMPARE(a->row, b->row);
}

void writer_resolve(struct writer *writer, void (*meanwhile)(void *context), void *context)
{
	struct resolution resolution = {.writer = writer, .meanwhile = meanwhile, .context = context};
	FP_EACH (module, &writer->modules) {
		if (!(*module)->is_pending)
			continue;
		// The import has searched for a module already only if it had to unwind through it.
		if ((*module)->fresh)
			db_run(writer->db, "INSERT OR REPLACE INTO unwinding SELECT max(id), ?, ? FROM bundle",
				   db_int((*module)->row), db_int(module_unwind_tables((*module)->fresh)));
		if (!is_kernel(*module))
			choose_files(writer, *module);
		FP_PUSH(&resolution.jobs, (struct job){.module = *module, .is_late = !meanwhile});
	}
	// One operf version wrote the whole input, so the modules that reveal its kind of offset decide for the others.
	int64_t votes = 0;
	FP_EACH (job, &resolution.jobs)
		votes += meanwhile && job->module->files ? map_offset_votes(job->module) : 0;
	FP_EACH (job, &resolution.jobs)
		job->run_has_map_offsets = votes > 0;
	FP_SORT(&resolution.jobs, compare_jobs);
	parallel_for(FIRST_MODULE_TASK + resolution.jobs.count, run_task, &resolution);
	store_jobs(&resolution);
	FP_EACH (job, &resolution.jobs) {
		symbolization_deinit(&job->symbolization);
		FP_ARRAY_FREE(&job->translated);
		job->module->is_pending = false;
		if (!job->module->is_shared)
			writer_release_module(job->module);
	}
	FP_ARRAY_FREE(&resolution.jobs);
}

struct fp_error *writer_resolve_late(struct writer *writer)
{
	struct db *db = writer->db;
	db_run(db, "BEGIN");
	FOR_EACH_ROW (
		row, db,
		"SELECT id FROM module WHERE status < ? OR reason NOTNULL OR id IN (SELECT module_id FROM loss JOIN unwinding USING (bundle_id) WHERE loss.kind = 'stale-stacks')",
		db_int(SYMBOLS_DEBUG)) {
		// A module that this writer has already loaded was searched for in the same paths.
		if (!fp_map_get(&writer->module_by_row, (uint64_t)row_int(row, 0), 0))
			writer_module_at(writer, row_int(row, 0))->is_pending = true;
	}
	writer_resolve(writer, NULL, NULL);
	db_run(db, "COMMIT");
	return db_status(db);
}
