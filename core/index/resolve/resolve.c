// Symbolizes the locations of every pending module.
//
// Each module is one job. Its files are chosen first, on the calling thread, because searches share the search paths.
// Each job then translates its locations into ELF addresses, and keeps those whose names these files could improve.
// The addresses of all jobs with the same build form one lookup, and the lookups run in parallel, the largest first.
// Last, the calling thread stores the results in the order of the modules' rows, so that the index does not depend on
// the number of threads.
#include "index/resolve/resolve.h"

#include "base/console.h"
#include "base/threads.h"
#include "index/resolve/store_names.h"
#include "symbols/same_build.h"

struct resolution {
	struct writer *writer;
	job_list jobs;
	FP_ARRAY(struct lookup *) lookups; // but for the kernel's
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

static void translate(struct job *job)
{
	size_t kept = 0;
	translate_locations(job->module, job->run_has_map_offsets, &job->translated);
	FP_EACH (translated, &job->translated)
		if (may_improve(&job->module->locations.items[translated->location], job))
			job->translated.items[kept++] = *translated;
	job->translated.count = kept;
}

static void translate_unless_kernel(void *context, size_t index)
{
	struct job *job = &((struct resolution *)context)->jobs.items[index];
	if (!is_kernel(job->module))
		translate(job);
}

static void join_lookup(struct job *job, struct lookup *lookup)
{
	job->lookup = lookup;
	FP_EACH (translated, &job->translated)
		FP_PUSH(&lookup->symbolization.addresses, (struct named_address){.address = translated->address});
}

// Returns the files of the first module with the same build, which an earlier input may have parsed already.
static struct module_files *files_to_parse(struct writer *writer, const struct stored_module *module)
{
	uint32_t *first = place_of_build(&writer->module_by_build, module->files);
	if (first && (!*first || !is_same_build(writer->modules.items[*first - 1]->files, module->files)))
		*first = fp_map_get(&writer->module_by_row, (uint64_t)module->row, 0);
	return first ? writer->modules.items[*first - 1]->files : module->files;
}

static int compare_lookups(const void *left, const void *right)
{
	const struct lookup *a = *(struct lookup *const *)left, *b = *(struct lookup *const *)right;
	return FP_COMPARE(b->symbolization.addresses.count, a->symbolization.addresses.count);
}

static void gather_lookups(struct resolution *resolution)
{
	FP_AUTO(fp_map_deinit) struct fp_map by_files = {0};
	FP_EACH (job, &resolution->jobs) {
		job->lookup = &job->alone;
		if (is_kernel(job->module) || !job->translated.count)
			continue;
		struct module_files *files = files_to_parse(resolution->writer, job->module);
		uint32_t *number = fp_map_at(&by_files, (uintptr_t)files, 0);
		if (!*number) {
			(*FP_PUSH(&resolution->lookups, FP_NEW(struct lookup)))->files = files;
			*number = (uint32_t)resolution->lookups.count;
		}
		join_lookup(job, resolution->lookups.items[*number - 1]);
	}
	FP_SORT(&resolution->lookups, compare_lookups);
}

static int compare_addresses(const void *a, const void *b)
{
	return FP_COMPARE(((const struct named_address *)a)->address, ((const struct named_address *)b)->address);
}

static void look_up(struct lookup *lookup)
{
	__auto_type addresses = &lookup->symbolization.addresses;
	size_t distinct = 0;
	FP_SORT(addresses, compare_addresses);
	FP_EACH (address, addresses)
		if (!distinct || addresses->items[distinct - 1].address != address->address)
			addresses->items[distinct++] = *address;
	addresses->count = distinct;
	if (distinct)
		module_symbolize(lookup->files, &lookup->symbolization);
}

static void look_up_alone(struct job *job)
{
	job->alone.files = job->module->files;
	join_lookup(job, &job->alone);
	look_up(&job->alone);
}

// The kernel and its modules are one task. Reading kallsyms is slow, and theirs are the only searches that are left by
// now, so that task has the writer's search paths to itself.
static void resolve_kernel(struct resolution *resolution)
{
	FP_EACH (job, &resolution->jobs)
		if (is_kernel(job->module)) {
			choose_files(resolution->writer, job->module);
			translate(job);
			look_up_alone(job);
		}
}

enum { TASK_OF_CALLER, TASK_OF_KERNEL, FIRST_LOOKUP_TASK };

static void run_task(void *context, size_t task)
{
	struct resolution *resolution = context;
	progress_show("resolving", task, FIRST_LOOKUP_TASK + resolution->lookups.count);
	if (task == TASK_OF_CALLER && resolution->meanwhile)
		resolution->meanwhile(resolution->context);
	else if (task == TASK_OF_KERNEL)
		resolve_kernel(resolution);
	else if (task >= FIRST_LOOKUP_TASK)
		look_up(resolution->lookups.items[task - FIRST_LOOKUP_TASK]);
}

static int compare_rows(const void *a, const void *b)
{
	return FP_COMPARE(((const struct job *)a)->module->row, ((const struct job *)b)->module->row);
}

// Damage that a lookup finds is noted in its own files only.
static void look_up_again_after_damage(struct job *job)
{
	const struct module_files *parsed = job->lookup->files;
	if (parsed && parsed != job->module->files && module_names_file(parsed)->dwarf_damage)
		look_up_alone(job);
}

static void resolution_deinit(struct resolution *resolution)
{
	FP_EACH (lookup, &resolution->lookups) {
		symbolization_deinit(&(*lookup)->symbolization);
		free(*lookup);
	}
	FP_EACH (job, &resolution->jobs) {
		symbolization_deinit(&job->alone.symbolization);
		FP_ARRAY_FREE(&job->translated);
		job->module->is_pending = false;
		if (!job->module->is_shared)
			writer_release_module(job->module);
	}
	FP_ARRAY_FREE(&resolution->lookups);
	FP_ARRAY_FREE(&resolution->jobs);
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
	FP_SORT(&resolution.jobs, compare_rows);
	parallel_for(resolution.jobs.count, translate_unless_kernel, &resolution);
	gather_lookups(&resolution);
	parallel_for(FIRST_LOOKUP_TASK + resolution.lookups.count, run_task, &resolution);
	FP_EACH (job, &resolution.jobs)
		look_up_again_after_damage(job);
	store_names(writer, &resolution.jobs);
	resolution_deinit(&resolution);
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
