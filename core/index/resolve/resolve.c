#include "index/resolve/resolve.h"

#include "base/console.h"
#include "base/threads.h"
#include "index/resolve/address_translation.h"

struct job {
	struct stored_module *module;
	bool run_has_map_offsets;
	placed_list placed; // sorted; only those whose names may improve
	struct naming naming;
};

struct resolution {
	struct writer *writer;
	FP_ARRAY(struct job) jobs;
	void (*meanwhile)(void *);
	void *context;
};

static bool is_kernel(const struct stored_module *module)
{
	return is_kernel_kind(module->evidence.kind);
}

static void choose_image(struct writer *writer, struct stored_module *module)
{
	const struct image *known = module->image;
	bool is_settled = known && known->verified && !known->dwarf_lack &&
					  known->status >= (is_kernel(module) ? IMAGE_SYMTAB : IMAGE_DEBUG);
	if (!module->fresh && !is_settled)
		module->fresh = find_image(writer->places, &module->evidence);
	const struct image *fresh = module->fresh;
	if (fresh && (!known || fresh->status > known->status ||
				  (fresh->status == known->status &&
				   (fresh->verified > known->verified || (known->dwarf_lack && !fresh->dwarf_lack))))) {
		image_destroy(&module->image);
		module->image = FP_MOVE(module->fresh);
	}
	image_destroy(&module->fresh);
}

// A tool's bare name gives way only to a debug file, which adds the line.
static bool may_improve(const struct stored_location *location, enum image_status status)
{
	return location->named_by == NAMED_BY_TOOL ? status == IMAGE_DEBUG : location->named_by < status;
}

static int compare_placed(const void *left, const void *right)
{
	const struct placed *a = left, *b = right;
	return a->address != b->address ? FP_COMPARE(a->address, b->address) : FP_COMPARE(a->location, b->location);
}

static void name_locations(struct job *job)
{
	struct stored_module *module = job->module;
	size_t kept = 0;
	place_locations(module, job->run_has_map_offsets, &job->placed);
	FP_EACH (placed, &job->placed)
		if (may_improve(&module->locations.items[placed->location], module->image->status))
			job->placed.items[kept++] = *placed;
	job->placed.count = kept;
	FP_SORT(&job->placed, compare_placed);
	FP_EACH (placed, &job->placed)
		FP_PUSH(&job->naming.addresses, (struct named_address){.address = placed->address});
	if (kept)
		image_name_addresses(module->image, &job->naming);
}

// Task 0 is the caller's. Task 1 is all of the kernel: reading kallsyms is slow, and its search is the only one that
// is left by now, so it has the writer's places to itself.
static void run_task(void *context, size_t task)
{
	struct resolution *resolution = context;
	progress_show("resolving", task, resolution->jobs.count + 2);
	if (task == 0 && resolution->meanwhile)
		resolution->meanwhile(resolution->context);
	for (size_t i = 0; task == 1 && i < resolution->jobs.count; i++) {
		struct job *job = &resolution->jobs.items[i];
		if (is_kernel(job->module)) {
			choose_image(resolution->writer, job->module);
			name_locations(job);
		}
	}
	if (task > 1 && !is_kernel(resolution->jobs.items[task - 2].module))
		name_locations(&resolution->jobs.items[task - 2]);
}

static void store_verdicts(struct db *db, struct stored_module *module)
{
	const struct image *image = module->image;
	module->stored_status = image->status;
	db_run(db, "UPDATE module SET (status, verified, file, reason) = (?, ?, ?, ?) WHERE id = ?", db_int(image->status),
		   db_int(image->verified), db_text(image->file), db_text(image->reason), db_int(module->row));
	db_run(db, "DELETE FROM candidate WHERE module_id = ?", db_int(module->row));
	FP_EACH (verdict, &image->verdicts)
		db_run(db, "INSERT INTO candidate VALUES (?, ?, ?, ?, ?)", db_int(module->row),
			   db_int(verdict - image->verdicts.items), db_text(verdict->file), db_int(verdict->is_used),
			   db_text(verdict->why));
}

struct tables {
	struct bulk *locations, *frames;
};

static void store_named(struct writer *writer, struct tables tables, const struct job *job,
						struct stored_location *location, const struct named_address *named)
{
	const struct image *image = job->module->image;
	uint64_t address = named->address + (image_names_file(image) ? image->elf_base : image->shown_base);
	if (named->count && location->named_by >= IMAGE_DYNSYM)
		db_run(writer->db, "DELETE FROM frame WHERE location_id = ?", db_int(location->row));
	if (named->count)
		writer_store_frames(writer, tables.frames, location->row, &job->naming.frames.items[named->first],
							named->count);
	// Names from DWARF that lacks a part stay open to improvement.
	location->named_by = (uint8_t)(image->dwarf_lack ? FP_MIN(image->status, IMAGE_SYMTAB) : image->status);
	if (location->is_new)
		writer_store_location(tables.locations, job->module->row, location, BULK_NUMBER(address));
	else
		db_run(writer->db, "UPDATE location SET (elf_address, named_by) = (?, ?) WHERE id = ?", db_int(address),
			   db_int(location->named_by), db_int(location->row));
}

static void store_job(struct writer *writer, struct tables tables, struct job *job)
{
	struct stored_module *module = job->module;
	const struct image *image = module->image;
	FP_AUTO_FREE const struct named_address **names = fp_alloc(module->locations.count, sizeof(void *));
	for (size_t i = 0; i < job->placed.count; i++)
		names[job->placed.items[i].location] = &job->naming.addresses.items[i];
	for (size_t i = 0; i < module->locations.count; i++) {
		struct stored_location *location = &module->locations.items[i];
		if (names[i])
			store_named(writer, tables, job, location, names[i]);
		else if (location->is_new)
			writer_store_location(tables.locations, module->row, location, BULK_NULL);
	}
	FP_EACH (checksum, &job->naming.checksums)
		db_run(writer->db, "INSERT OR REPLACE INTO source_checksum SELECT ?1, ?2, ?3 WHERE ?2", db_int(module->row),
			   db_int(fp_strings_find(&writer->files, checksum->path)), db_text(checksum->md5));
	module->unwind_tables = image_unwind_tables(image);
	// What an earlier import found stays on record unless this one has done as well.
	if (image->status >= module->stored_status) {
		writer_store_evidence(writer, module);
		store_verdicts(writer->db, module);
	} else if (image->status == IMAGE_MISMATCH) {
		const char *refusal = image->reason;
		db_run(writer->db, "UPDATE module SET reason = ? WHERE id = ? AND status < ?", db_text(refusal),
			   db_int(module->row), db_int(IMAGE_SYMTAB));
	}
}

static int compare_rows(const void *a, const void *b)
{
	return FP_COMPARE(((const struct job *)a)->module->row, ((const struct job *)b)->module->row);
}

// The largest first, so that it does not start last.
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
		// The importer has searched already only where it had stacks to follow.
		if ((*module)->fresh)
			db_run(writer->db, "INSERT OR REPLACE INTO unwinding SELECT max(id), ?, ? FROM bundle",
				   db_int((*module)->row), db_int(image_unwind_tables((*module)->fresh)));
		if (!is_kernel(*module))
			choose_image(writer, *module);
		FP_PUSH(&resolution.jobs, (struct job){.module = *module});
	}
	// One operf wrote all of an input, so modules that show its kind of offset speak for those that do not.
	int64_t leaning = 0;
	FP_EACH (job, &resolution.jobs)
		leaning += meanwhile && job->module->image ? lean_to_map_offsets(job->module) : 0;
	FP_EACH (job, &resolution.jobs)
		job->run_has_map_offsets = leaning > 0;
	FP_SORT(&resolution.jobs, compare_jobs);
	parallel_for(resolution.jobs.count + 2, run_task, &resolution);
	FP_SORT(&resolution.jobs, compare_rows);
	struct tables tables = {writer_open_locations(writer), writer_open_frames(writer)};
	FP_EACH (job, &resolution.jobs) {
		store_job(writer, tables, job);
		naming_deinit(&job->naming);
		FP_ARRAY_FREE(&job->placed);
		job->module->is_pending = false;
		if (!job->module->is_shared)
			writer_release_module(job->module);
	}
	bulk_destroy(tables.locations);
	bulk_destroy(tables.frames);
	FP_ARRAY_FREE(&resolution.jobs);
}

struct fp_error *writer_resolve_late(struct writer *writer)
{
	struct db *db = writer->db;
	db_run(db, "BEGIN");
	FOR_EACH_ROW (
		row, db,
		"SELECT id FROM module WHERE status < ? OR reason NOTNULL OR id IN (SELECT module_id FROM loss JOIN unwinding USING (bundle_id) WHERE loss.kind = 'stale-stacks')",
		db_int(IMAGE_DEBUG)) {
		// A module that this writer has already met was searched for in the same places.
		if (!fp_map_get(&writer->module_by_row, (uint64_t)row_int(row, 0), 0))
			writer_module_at(writer, row_int(row, 0))->is_pending = true;
	}
	writer_resolve(writer, NULL, NULL);
	db_run(db, "COMMIT");
	return db_status(db);
}
