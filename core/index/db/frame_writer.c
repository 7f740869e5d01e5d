// Numbers functions and files as they come, and demangles the new functions in parallel at the end.
#include "index/db/frame_writer.h"

#include "base/threads.h"
#include "symbols/elf/demangle.h"

#define FUNCTIONS_PER_TASK 128

enum name_kind { NAME_OF_FUNCTION, NAME_OF_FILE };

struct frame_writer frame_writer_open(struct writer *writer)
{
	return (struct frame_writer){writer, frame_rows_open(writer->db)};
}

static uint32_t id_of(struct frame_writer *frames, enum name_kind kind, const char *name)
{
	if (!name)
		return 0;
	uint32_t *id = fp_map_at(&frames->id_by_address, (uintptr_t)name, kind);
	if (!*id)
		*id = fp_strings_id(kind == NAME_OF_FILE ? &frames->writer->files : &frames->writer->functions, name);
	return *id;
}

static uint32_t function_row(struct frame_writer *frames, const struct fp_name *name, bool is_ada)
{
	size_t known = frames->writer->functions.texts.count;
	uint32_t id = id_of(frames, NAME_OF_FUNCTION, name->function);
	if (id > known)
		FP_PUSH(&frames->new_functions, (struct new_function){id, is_ada || is_ada_source(name->file)});
	return id;
}

static uint32_t file_row(struct frame_writer *frames, const char *path)
{
	size_t known = frames->writer->files.texts.count;
	uint32_t id = id_of(frames, NAME_OF_FILE, path);
	if (id > known)
		db_run(frames->writer->db, "INSERT INTO source_file VALUES (?, ?)", db_int(id), db_text(path));
	return id;
}

void frame_writer_add(struct frame_writer *frames, int64_t location, const struct fp_name *names, size_t count,
					  bool is_ada)
{
	for (uint32_t depth = 0; depth < count; depth++) {
		uint32_t function = function_row(frames, &names[depth], is_ada), file = file_row(frames, names[depth].file);
		frame_rows_add(&frames->rows,
					   &(struct frame_row){(uint32_t)location, depth, function, file, names[depth].line});
	}
}

static void demangle_some(void *context, size_t task)
{
	const struct frame_writer *frames = context;
	size_t end = FP_MIN((task + 1) * FUNCTIONS_PER_TASK, frames->new_functions.count);
	for (size_t i = task * FUNCTIONS_PER_TASK; i < end; i++) {
		struct new_function *function = &frames->new_functions.items[i];
		const char *symbol = fp_strings_text(&frames->writer->functions, function->id);
		function->demangled = demangle(symbol);
		if (!function->demangled && function->is_ada)
			function->demangled = demangle_ada(symbol);
	}
}

void frame_writer_close(struct frame_writer *frames)
{
	struct writer *writer = frames->writer;
	parallel_for((frames->new_functions.count + FUNCTIONS_PER_TASK - 1) / FUNCTIONS_PER_TASK, demangle_some, frames);
	FP_EACH (function, &frames->new_functions) {
		db_run(writer->db, "INSERT INTO function VALUES (?, ?, ?)", db_int(function->id),
			   db_text(fp_strings_text(&writer->functions, function->id)), db_text(function->demangled));
		free(function->demangled);
	}
	frame_rows_close(&frames->rows);
	fp_map_deinit(&frames->id_by_address);
	FP_ARRAY_FREE(&frames->new_functions);
}
