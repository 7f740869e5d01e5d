// Stores modules, locations and frames, and keeps the modules that later inputs may share.
#include "index/db/writer.h"

#include "base/machine.h"
#include "index/db/finding_rows.h"

static void load_names(struct writer *writer, sqlite3_stmt *rows, struct fp_strings *names)
{
	while (db_step(writer->db, rows))
		if (fp_strings_id(names, row_text(rows, 1)) != row_int(rows, 0))
			db_fail(writer->db, "a damaged index: its names are out of order");
}

// New rows count on from the highest id, in 32 bits.
static void check_ids(struct db *db)
{
	if (db_run(db,
			   "SELECT 1 FROM (SELECT max(id) AS last FROM run UNION ALL SELECT max(id) FROM event "
			   "UNION ALL SELECT max(id) FROM thread UNION ALL SELECT max(id) FROM module "
			   "UNION ALL SELECT max(id) FROM location UNION ALL SELECT max(id) FROM stack "
			   "UNION ALL SELECT max(id) FROM label) "
			   "WHERE last NOT BETWEEN 1 AND ?",
			   db_int(INT32_MAX)))
		db_fail(db, "a damaged index: an id is out of range");
}

static struct fp_error *create(struct db *db, const struct index_options *options, struct search_paths *paths,
							   struct writer **result)
{
	FP_AUTO(writer_destroy) struct writer *writer = FP_NEW(struct writer);
	*writer = (struct writer){.db = db, .options = options, .paths = paths, .owns_paths = !paths};
	if (!paths)
		FP_TRY(search_paths_create(&options->symbols, &writer->paths));
	check_ids(db);
	load_names(writer, db_query(db, "SELECT id, symbol FROM function ORDER BY id"), &writer->functions);
	load_names(writer, db_query(db, "SELECT id, path FROM source_file ORDER BY id"), &writer->files);
	FP_TRY(db_status(db));
	*result = FP_MOVE(writer);
	return NULL;
}

struct fp_error *writer_create(struct db *db, const struct index_options *options, struct writer **writer)
{
	return create(db, options, NULL, writer);
}

struct fp_error *writer_create_beside(const struct writer *other, struct db *db, struct writer **writer)
{
	return create(db, other->options, other->paths, writer);
}

void writer_release_module(struct stored_module *module)
{
	module_files_destroy(&module->files);
	module_files_destroy(&module->fresh);
	module_identity_deinit(&module->identity);
	FP_ARRAY_FREE(&module->locations);
	fp_map_deinit(&module->location_by_address);
}

void writer_destroy(struct writer **slot)
{
	struct writer *writer = FP_MOVE(*slot);
	if (!writer)
		return;
	FP_EACH (module, &writer->modules) {
		writer_release_module(*module);
		free(*module);
	}
	FP_ARRAY_FREE(&writer->modules);
	fp_map_deinit(&writer->module_by_row);
	fp_map_deinit(&writer->module_by_build);
	shared_rows_deinit(&writer->shared);
	if (writer->owns_paths)
		search_paths_destroy(&writer->paths);
	fp_strings_deinit(&writer->strings);
	fp_strings_deinit(&writer->functions);
	fp_strings_deinit(&writer->files);
	free(writer);
}

static void load_identity(struct writer *writer, struct stored_module *module)
{
	struct fp_strings *strings = &writer->strings;
	module->identity.path = "";
	FOR_EACH_ROW (
		row, writer->db,
		"SELECT path, kind, build_id, mtime, arch, anchor, anchor_address, segments, code_maps, binary_build_id, "
		"debuglink, debuglink_crc, binary_verified, status, identity IS NOT NULL FROM module WHERE id = ? AND path NOTNULL",
		db_int(module->row)) {
		module->identity = (struct module_identity){
			.path = fp_intern(strings, row_text(row, 0)),
			.kind = (enum fp_module_kind)FP_MIN((uint64_t)row_int(row, 1), FP_MODULE_OTHER),
			.build_id = fp_intern(strings, row_text(row, 2)),
			.mtime = row_int(row, 3),
			.arch = fp_arch_named(row_text(row, 4)),
			.anchor = fp_intern(strings, row_text(row, 5)),
			.anchor_address = (uint64_t)row_int(row, 6),
			.binary_build_id = fp_intern(strings, row_text(row, 9)),
			.debuglink = fp_intern(strings, row_text(row, 10)),
			.debuglink_crc = (uint32_t)row_int(row, 11),
			.binary_verified = row_int(row, 12),
		};
		segments_parse(&module->identity.segments, row_text(row, 7));
		segments_parse(&module->identity.code_maps, row_text(row, 8));
		module->stored_status = (enum symbol_status)row_int(row, 13);
		module->is_shared = row_int(row, 14);
	}
}

struct stored_module *writer_module_at(struct writer *writer, int64_t id)
{
	uint32_t *known = fp_map_at(&writer->module_by_row, (uint64_t)id, 0);
	if (*known)
		return writer->modules.items[*known - 1];
	struct stored_module *module = FP_NEW(struct stored_module);
	FP_PUSH(&writer->modules, module);
	*known = (uint32_t)writer->modules.count;
	module->row = id;
	load_identity(writer, module);
	FOR_EACH_ROW (row, writer->db,
				  "SELECT id, address, kind, symbol_status, tool_name, is_caller FROM location WHERE module_id = ?",
				  db_int(id)) {
		struct stored_location location = {row_int(row, 0),          (uint64_t)row_int(row, 1),
										   (uint8_t)row_int(row, 2), (uint8_t)row_int(row, 3),
										   (uint8_t)row_int(row, 4), row_int(row, 5) != 0};
		FP_PUSH(&module->locations, location);
		if (!location.tool_name)
			*fp_map_at(&module->location_by_address, location.address,
					   (uint32_t)location.kind << 1 | location.is_caller) = (uint32_t)module->locations.count;
	}
	return module;
}

struct stored_module *writer_module(struct writer *writer, const char *key, const struct module_identity *identity)
{
	struct db *db = writer->db;
	int64_t row = db_run(db, "SELECT id FROM module WHERE identity = ?", db_text(key));
	if (!row)
		row = db_insert(db, "INSERT INTO module (identity, path, kind, is_tool_runtime) VALUES (?, ?, ?, ?)",
						db_text(key), db_text(identity->path), db_int(identity->kind),
						db_int(is_tool_runtime(identity->path)));
	struct stored_module *module = writer_module_at(writer, row);

	// The newest input's identity wins, but what an earlier search learnt about the binary is kept.
	struct module_identity earlier = module->identity, *now = &module->identity;
	*now = *identity;
	const char **strings[] = {&now->path,  &now->build_id,       &now->anchor,
							  &now->board, &now->kernel_release, &now->binary_build_id};
	for (size_t i = 0; i < FP_COUNT(strings); i++)
		*strings[i] = fp_intern(&writer->strings, *strings[i]);
	now->segments = earlier.segments;
	now->code_maps = earlier.code_maps;
	if (identity->segments.count)
		segments_copy(&now->segments, &identity->segments);
	segments_copy(&now->code_maps, &identity->code_maps);
	now->debuglink = earlier.debuglink;
	now->debuglink_crc = earlier.debuglink_crc;
	return module;
}

void writer_store_identity(struct writer *writer, const struct stored_module *module)
{
	struct module_identity identity = module->identity;
	const struct module_files *files = module->files;
	if (files->binary) {
		identity.binary_build_id = files->binary->facts.build_id;
		identity.debuglink = files->binary->facts.debuglink;
		identity.debuglink_crc = files->binary->facts.debuglink_crc;
		identity.binary_verified = files->verified;
	}
	// The file has the whole build ID where the recording padded or truncated it.
	const struct elf_file *file = module_names_file(files);
	if (file && build_id_matches(identity.build_id, file->facts.build_id))
		identity.build_id = file->facts.build_id;
	FP_AUTO_FREE char *segments = segments_format(files->segments.count ? &files->segments : &identity.segments);
	FP_AUTO_FREE char *code_maps = segments_format(&identity.code_maps);
	db_run(
		writer->db,
		"UPDATE module SET (build_id, mtime, arch, anchor, anchor_address, segments, code_maps, binary_build_id, debuglink, "
		"debuglink_crc, binary_verified) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
		db_text(identity.build_id), db_id(identity.mtime), db_text(fp_arch_name(identity.arch)),
		db_text(identity.anchor), db_id(identity.anchor_address), db_text(segments), db_text(code_maps),
		db_text(identity.binary_build_id), db_text(identity.debuglink), db_int(identity.debuglink_crc),
		db_int(identity.binary_verified), db_int(module->row));
}

struct bulk *writer_open_locations(struct writer *writer)
{
	return bulk_create(
		writer->db,
		"location (id, module_id, kind, address, is_caller, elf_address, symbol_status, tool_name, range_start)", 9);
}

void writer_store_location(struct bulk *locations, int64_t module, struct stored_location *location,
						   int64_t elf_address, int64_t range_start)
{
	BULK_ADD(locations, location->row, module, location->kind, BULK_NUMBER(location->address), location->is_caller,
			 elf_address, location->status, location->tool_name, range_start);
	location->is_new = false;
}
