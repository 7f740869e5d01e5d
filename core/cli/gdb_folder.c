// The script holds no text from the input, so nothing in a core can become a command of GDB's or of the shell's.
#include "cli/gdb_folder.h"

#include "base/console.h"
#include "base/io/files.h"
#include "index/module_code.h"
#include "index/run_source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define SCRIPT_NAME "open-in-gdb"

// The loader's list names a library by its links, so GDB looks those up by their last component.
static const char script[] =
	"#!/bin/sh\n"
	"# Opens the core. Arguments go to GDB, and GDB=PROGRAM chooses another one.\n"
	"cd \"$(dirname \"$0\")\" || exit\n"
	"exec \"${GDB:-gdb-multiarch}\" -q -ex 'set sysroot root' -ex 'set solib-search-path libraries' \\\n"
	"\t-ex 'set debug-file-directory debug' -ex 'directory sources' -ex 'file program' -ex 'core-file core' \"$@\"\n";

struct gdb_folder {
	const char *path;
	const struct profile *profile;
	struct code_finder *finder;
	struct sources *sources;
	bool has_program;
	struct fp_strings strings;
};

static struct fp_error *create_file(struct gdb_folder *folder, const char *name, mode_t mode, int *fd)
{
	const char *path = fp_intern_format(&folder->strings, "%s/%s", folder->path, name);
	FP_TRY(make_parents(path, 0700));
	*fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	return *fd < 0 && errno != EEXIST ? fp_error_errno("cannot write %s", path) : NULL;
}

// A name that would leave the folder, or that is taken, is passed over.
static struct fp_error *put_file(struct gdb_folder *folder, const char *name, struct fp_bytes contents, mode_t mode)
{
	FP_AUTO(close_fd) int fd = -1;
	if (!strstr(name, "/../"))
		FP_TRY(create_file(folder, name, mode, &fd));
	return fd < 0 ? NULL : fp_error_wrap(write_all(fd, contents.data, contents.size), "%s", name);
}

static struct fp_error *put_link(struct gdb_folder *folder, const char *name, const char *target)
{
	const char *path = fp_intern_format(&folder->strings, "%s/%s", folder->path, name);
	FP_TRY(make_parents(path, 0700));
	return symlink(target, path) == 0 || errno == EEXIST ? NULL : fp_error_errno("cannot write %s", path);
}

// `link_folder` is where GDB looks for the binary's debuglink.
static struct fp_error *put_debug_file(struct gdb_folder *folder, const struct elf_file *file, const char *link_folder,
									   const char *debuglink)
{
	const char *id = file ? file->facts.build_id : NULL;
	if (!file || (!id && !debuglink))
		return NULL;
	const char *name = id ? fp_intern_format(&folder->strings, "debug/.build-id/%.2s/%s.debug", id, id + 2)
						  : fp_intern_format(&folder->strings, "%s%s", link_folder, base_name(debuglink));
	return put_file(folder, name, file->mapping.bytes, 0600);
}

static struct fp_error *put_module(struct gdb_folder *folder, const struct module_identity *module, bool is_program)
{
	struct fp_strings *strings = &folder->strings;
	if (*module->path != '/' || strstr(module->path, "/../"))
		return NULL;
	FP_AUTO(module_files_destroy) struct module_files *files = code_finder_search(folder->finder, module);
	if (!files->binary) {
		console_say("warning: GDB will lack %s: %s", module->path,
					files->reason ? files->reason : "no binary was found");
		return NULL;
	}
	if (!files->verified)
		console_say("note: nothing proves that %s is the build that ran", files->binary->name);
	const char *name = fp_intern_format(strings, "root%s", module->path),
			   *from_below = fp_intern_format(strings, "../%s", name);
	const char *soname = files->binary->facts.soname;
	FP_TRY(put_file(folder, name, files->binary->mapping.bytes, 0600));
	FP_TRY(put_link(folder, fp_intern_format(strings, "libraries/%s", base_name(name)), from_below));
	if (soname)
		FP_TRY(put_link(folder, fp_intern_format(strings, "libraries/%s", base_name(soname)), from_below));
	if (is_program) {
		FP_TRY(put_link(folder, "program", name));
		folder->has_program = true;
	}
	FP_TRY(put_debug_file(folder, files->debug, fp_intern_format(strings, "%.*s", (int)(base_name(name) - name), name),
						  files->binary->facts.debuglink));
	return put_debug_file(folder, files->shared_debug, NULL, NULL);
}

static struct fp_error *put_modules(struct gdb_folder *folder, const struct run *run)
{
	const char *list = facts_get(&run->facts, FP_FACT_FILES_OF_CORE);
	struct fp_cursor lines = fp_cursor_over(fp_bytes_of(list), false), line;
	FP_TRY(code_finder_open_bundle(folder->finder, run->bundle_id));
	for (bool is_first = true; fp_read_line(&lines, &line); is_first = false) {
		FP_AUTO_FREE char *id = fp_bytes_dup(fp_read_until(&line, ' ')), *path = fp_bytes_dup(fp_rest(&line));
		const struct module_identity module = {FP_MODULE_FILE, path, text_equal(id, "-") ? NULL : id};
		FP_TRY(put_module(folder, &module, is_first));
	}
	return NULL;
}

static struct fp_error *put_sources(struct gdb_folder *folder, const struct crash *crash)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings sources = {0};
	FP_AUTO_FREE stack_frames frames = {0};
	FP_EACH (thread, &crash->record.threads) {
		stack_expand_whole(folder->profile, thread->stack, &frames);
		FP_EACH (frame, &frames)
			fp_strings_id(&sources, frame->file);
	}
	FP_EACH (path, &sources.texts) {
		const struct source_text *text = sources_find(folder->sources, *path);
		// GDB also tries a file's last component alone.
		const char *name = strstr(*path, "..") ? base_name(*path) : *path;
		if (text)
			FP_TRY(put_file(folder, fp_intern_format(&folder->strings, "sources/%s", name), text->bytes, 0600));
	}
	return NULL;
}

static struct fp_error *fill(struct gdb_folder *folder, const char *input, struct db *db, const struct crash *crash)
{
	FP_AUTO(close_fd) int core = -1;
	FP_TRY(create_file(folder, "core", 0600, &core));
	FP_TRY(run_source_copy(db, &folder->profile->runs.items[crash->record.run], input, core));
	FP_TRY(make_parents(fp_intern_format(&folder->strings, "%s/sources/", folder->path), 0700));
	FP_TRY(put_modules(folder, &folder->profile->runs.items[crash->record.run]));
	FP_TRY(put_sources(folder, crash));
	if (!folder->has_program)
		return fp_error_new(
			"GDB needs the program's binary, which was not found; give it with --sysroot DIR or --symbols PATH");
	return put_file(folder, SCRIPT_NAME, fp_bytes_of(script), 0700);
}

struct fp_error *gdb_folder_write(const char *path, const char *input, const struct loaded_profile *loaded,
								  const struct crash *crash)
{
	const struct run *run = &loaded->profile.runs.items[crash->record.run];
	FP_AUTO(code_finder_destroy) struct code_finder *finder = NULL;
	FP_AUTO(sources_destroy) struct sources *sources = sources_create(&settings.sources, &settings.index.symbols);
	if (!facts_get(&run->facts, FP_FACT_FILES_OF_CORE))
		return fp_error_new("--gdb needs a core, and %s is none", run->source);
	FP_TRY(code_finder_create(loaded->db, &settings.index, input, &finder));
	// A core holds whatever the process knew, so the folder is private.
	if (mkdir(path, 0700) != 0)
		return fp_error_errno("--gdb %s", path);
	struct gdb_folder folder = {path, &loaded->profile, finder, sources};
	struct fp_error *error = fp_error_wrap(fill(&folder, input, loaded->db, crash), "--gdb %s", path);
	fp_strings_deinit(&folder.strings);
	if (!error)
		console_say("to open the core in GDB, run %s/" SCRIPT_NAME, path);
	return error;
}
