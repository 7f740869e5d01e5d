// Loads an index into arrays, and checks every id on the way.
#include "index/read/profile.h"

#include "base/text.h"
#include "index/db/frame_rows.h"

struct loader {
	struct profile *profile;
	struct naming_options naming;
	uint64_t id_limit;
};

// Ids are nearly dense. One that exceeds the file's size in bytes is damage, and could make us allocate any amount of
// memory.
static uint32_t checked_id(const struct loader *loader, int64_t id)
{
	if (id > 0 && (uint64_t)id < loader->id_limit)
		return (uint32_t)id;
	db_fail(loader->profile->db, "a damaged index: an id is out of range");
	return 0;
}

// Yields the element for a row's id. A bad id yields element 0 and fails the load.
#define SLOT(loader, array, id) \
	({ \
		uint32_t slot_id = checked_id((loader), (id)); \
		if (slot_id >= (array)->count) \
			FP_RESIZE((array), slot_id + 1); \
		&(array)->items[slot_id]; \
	})

static const char *text_at(const struct loader *loader, sqlite3_stmt *row, int column)
{
	return fp_intern(&loader->profile->strings, row_text(row, column));
}

static const char *required_text(const struct loader *loader, sqlite3_stmt *row, int column)
{
	return fp_intern(&loader->profile->strings, row_text(row, column) ? row_text(row, column) : "");
}

static void load_runs(const struct loader *loader)
{
	struct profile *profile = loader->profile;
	FOR_EACH_ROW (row, profile->db,
				  "SELECT run.id, bundle_id, path, importer, source, is_bundle, first_time, last_time "
				  "FROM run JOIN bundle ON bundle.id = bundle_id")
		*SLOT(loader, &profile->runs, row_int(row, 0)) = (struct run){
			.exists = true,
			.bundle_id = (uint32_t)row_int(row, 1),
			.bundle = required_text(loader, row, 2),
			.importer = required_text(loader, row, 3),
			.source = required_text(loader, row, 4),
			.is_from_bundle = row_int(row, 5),
			.has_times = row_int_or(row, 6, -1) >= 0 && row_int(row, 7) >= row_int(row, 6),
			.first_time = row_int(row, 6),
			.last_time = row_int(row, 7),
		};
	FOR_EACH_ROW (row, profile->db, "SELECT run_id, key, value FROM fact")
		facts_set(&profile->runs.items[PROFILE_ID(&profile->runs, row_int(row, 0))].facts,
				  required_text(loader, row, 1), required_text(loader, row, 2));
	FP_EACH (run, &profile->runs) {
		static const char *const release_keys[] = {"tag.release", "tag.version", "os"};
		run->board = fp_intern(&profile->strings, facts_get(&run->facts, "board"));
		for (size_t i = 0; i < FP_COUNT(release_keys) && !run->release; i++)
			run->release = fp_intern(&profile->strings, facts_get(&run->facts, release_keys[i]));
	}
	FOR_EACH_ROW (row, profile->db, "SELECT id, run_id, name, unit, flags, has_totals, has_cpus FROM event")
		*SLOT(loader, &profile->events, row_int(row, 0)) =
			(struct event){PROFILE_ID(&profile->runs, row_int(row, 1)),
						   required_text(loader, row, 2),
						   (uint64_t)row_int(row, 3) <= FP_UNIT_BYTES ? (enum fp_unit)row_int(row, 3) : FP_UNIT_COUNT,
						   (unsigned)row_int(row, 4),
						   row_int(row, 5),
						   row_int(row, 6)};
	FOR_EACH_ROW (row, profile->db, "SELECT id, run_id, pid, tid, process, name, is_traced FROM thread")
		*SLOT(loader, &profile->threads, row_int(row, 0)) = (struct thread){PROFILE_ID(&profile->runs, row_int(row, 1)),
																			(int32_t)row_int_or(row, 2, -1),
																			(int32_t)row_int_or(row, 3, -1),
																			text_at(loader, row, 4),
																			text_at(loader, row, 5),
																			row_int(row, 6)};
	FP_EACH (thread, &profile->threads)
		profile->runs.items[thread->run].is_traced |= thread->is_traced;
	FOR_EACH_ROW (row, profile->db, "SELECT id, name, kind, number FROM label")
		*SLOT(loader, &profile->labels, row_int(row, 0)) = (struct span_label){
			required_text(loader, row, 1), (enum fp_label_kind)FP_MIN((uint64_t)row_int(row, 2), FP_LABEL_SOFT_IRQ),
			(int32_t)row_int_or(row, 3, -1)};
}

static void load_modules(const struct loader *loader)
{
	struct profile *profile = loader->profile;
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT id, path, build_id, file, reason, kind, status, verified, reason_code, is_tool_runtime, file_arch FROM module")
		*SLOT(loader, &profile->modules, row_int(row, 0)) = (struct module){
			.path = required_text(loader, row, 1),
			.build_id = text_at(loader, row, 2),
			.file = text_at(loader, row, 3),
			.reason = text_at(loader, row, 4),
			.kind = (enum fp_module_kind)FP_MIN((uint64_t)row_int(row, 5), FP_MODULE_OTHER),
			.status = (enum symbol_status)FP_MIN((uint64_t)row_int(row, 6), SYMBOLS_DEBUG),
			.verified = row_int(row, 7),
			.reason_code = row_text(row, 4) ? (enum module_reason)row_int(row, 8) : REASON_NONE,
			.is_tool_runtime = row_int(row, 9),
			.arch = (enum fp_arch)row_int(row, 10),
		};
}

static void take_location(void *context, const int64_t *values)
{
	const struct loader *loader = context;
	struct profile *profile = loader->profile;
	*SLOT(loader, &profile->locations, values[0]) = (struct location){
		.module = PROFILE_ID(&profile->modules, values[1]),
		.kind = (uint8_t)values[2],
		.is_caller = values[3] != 0,
		.has_elf_address = values[4] != 0,
		.address = (uint64_t)values[5],
	};
}

struct frame_loader {
	const struct loader *loader;
	FP_ARRAY(struct frame) functions; // `function` and `symbol` only
	FP_ARRAY(const char *) files;
	uint32_t last_location;
};

static void take_frame(void *context, const struct frame_row *row)
{
	struct frame_loader *frames = context;
	struct profile *profile = frames->loader->profile;
	uint32_t id = PROFILE_ID(&profile->locations, row->location);
	if (!id)
		return;
	struct location *location = &profile->locations.items[id];
	struct frame frame = frames->functions.items[PROFILE_ID(&frames->functions, row->function)];
	frame.file = frames->files.items[PROFILE_ID(&frames->files, row->file)];
	frame.line = row->line;
	if (id != frames->last_location) {
		location->first_frame = (uint32_t)profile->frames.count;
		location->frame_count = 0;
	} else if (frames->loader->naming.no_inline) {
		*FP_LAST(&profile->frames) = frame;
		return;
	}
	frames->last_location = id;
	location->frame_count++;
	FP_PUSH(&profile->frames, frame);
}

static void load_frames(const struct loader *loader)
{
	struct profile *profile = loader->profile;
	struct frame_loader frames = {.loader = loader};
	FP_RESIZE(&frames.functions, 1);
	FP_RESIZE(&frames.files, 1);
	FOR_EACH_ROW (row, profile->db, "SELECT id, symbol, demangled FROM function") {
		const char *symbol = text_at(loader, row, 1),
				   *demangled = loader->naming.no_demangle ? NULL : text_at(loader, row, 2);
		*SLOT(loader, &frames.functions, row_int(row, 0)) =
			(struct frame){.function = demangled ? demangled : symbol, .symbol = symbol};
	}
	FOR_EACH_ROW (row, profile->db, "SELECT id, path FROM source_file")
		*SLOT(loader, &frames.files, row_int(row, 0)) = text_at(loader, row, 1);
	frame_rows_scan(profile->db, take_frame, &frames);
	FP_ARRAY_FREE(&frames.functions);
	FP_ARRAY_FREE(&frames.files);
	// Each nameless location gets a frame of its own, so that a frame's index tells its module too.
	FP_EACH (location, &profile->locations)
		if (!location->frame_count) {
			location->first_frame = (uint32_t)profile->frames.count;
			location->frame_count = 1;
			FP_PUSH(&profile->frames, (struct frame){0});
		}
}

static void take_range(void *context, const int64_t *values)
{
	struct profile *profile = context;
	const struct location *location = &profile->locations.items[PROFILE_ID(&profile->locations, values[0])];
	struct frame *frame = &profile->frames.items[location->first_frame];
	const char *path = profile->modules.items[location->module].path, *name = path ? base_name(path) : NULL;
	if (frame->function || !name)
		return;
	// Names such as "[vdso]" have brackets already.
	int length = (int)strlen(name) - (*name == '[' && ends_with(name, "]") ? 2 : 0);
	frame->range.start = (uint64_t)values[1];
	frame->range.name = fp_intern_format(&profile->strings, "[%.*s+%#jx]", length, name + (name[length] != 0),
										 (uintmax_t)frame->range.start);
}

static void take_stack(void *context, const int64_t *values)
{
	const struct loader *loader = context;
	struct profile *profile = loader->profile;
	struct stack stack = {values[1] > 0 && values[1] < values[0] ? (uint32_t)values[1] : 0,
						  PROFILE_ID(&profile->locations, values[2])};
	if ((uint64_t)values[0] == profile->stacks.count)
		FP_PUSH(&profile->stacks, stack);
	else
		*SLOT(loader, &profile->stacks, values[0]) = stack;
}

static void load_stacks(struct loader *loader)
{
	struct profile *profile = loader->profile;
	FOR_EACH_ROW (row, profile->db, "SELECT first_id, links FROM stack_batch ORDER BY first_id") {
		if ((uint64_t)row_int(row, 0) != profile->stacks.count)
			break;
		for (struct fp_cursor links = fp_cursor_over(row_bytes(row, 1), false); links.left;) {
			uint32_t parent = fp_read_u32(&links);
			take_stack(loader, (int64_t[]){(int64_t)profile->stacks.count, parent, fp_read_u32(&links)});
		}
	}
	FP_AUTO_FREE char *rest =
		fp_format("SELECT scan(id, parent_id, location_id) FROM stack WHERE id >= %zu", profile->stacks.count);
	db_scan(profile->db, rest, take_stack, loader);
}

struct fp_error *profile_load(struct db *db, struct naming_options naming, struct profile *profile)
{
	*profile = (struct profile){.db = db, .own_globs = naming.own};
	FP_RESIZE(&profile->runs, 1);
	FP_RESIZE(&profile->events, 1);
	FP_PUSH(&profile->threads, (struct thread){.pid = -1, .tid = -1});
	FP_PUSH(&profile->modules, (struct module){.kind = FP_MODULE_OTHER});
	FP_RESIZE(&profile->labels, 1);
	FP_RESIZE(&profile->locations, 1);
	FP_RESIZE(&profile->stacks, 1);
	uint64_t file_size = (uint64_t)db_run(db, "PRAGMA page_count") * (uint64_t)db_run(db, "PRAGMA page_size");
	struct loader loader = {profile, naming, FP_MIN(file_size, UINT32_MAX)};
	load_runs(&loader);
	load_modules(&loader);
	db_scan(
		db,
		"SELECT scan(id, module_id, kind, is_caller, elf_address NOTNULL, coalesce(elf_address, address)) FROM location",
		take_location, &loader);
	load_frames(&loader);
	db_scan(db, "SELECT scan(id, range_start) FROM location WHERE range_start NOTNULL", take_range, profile);
	load_stacks(&loader);
	return db_status(db);
}

struct fp_error *profile_status(const struct profile *profile)
{
	return db_status(profile->db);
}

void stack_map_deinit(struct stack_map *map)
{
	free(map->shown);
	free(map->is_dropped);
	free(map->is_location_left_out);
	free(map->is_location_focused);
}

void profile_deinit(struct profile *profile)
{
	FP_EACH (run, &profile->runs)
		facts_deinit(&run->facts);
	void *arrays[] = {profile->runs.items,      profile->events.items, profile->threads.items, profile->modules.items,
					  profile->locations.items, profile->frames.items, profile->stacks.items,  profile->labels.items};
	stack_map_deinit(&profile->stack_map);
	for (size_t i = 0; i < FP_COUNT(arrays); i++)
		free(arrays[i]);
	fp_strings_deinit(&profile->strings);
	*profile = (struct profile){0};
}
