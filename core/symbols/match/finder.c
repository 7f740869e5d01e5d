// Runs the steps of a module's search, asks debuginfod servers, and states the result.
#include "symbols/match/search.h"
#include "symbols/paths/text_files.h"

#define MAX_DAMAGE_NOTED 10

static char *file_name_of(const struct module_identity *identity)
{
	if (identity->kind == FP_MODULE_KERNEL_MODULE) {
		FP_AUTO_FREE char *module = kernel_module_name(identity->path);
		return fp_format("%s.ko", module);
	}
	return fp_strdup(identity->kind == FP_MODULE_KERNEL ? "vmlinux"
					 : identity->kind == FP_MODULE_VDSO ? "[vdso]"
														: base_name(identity->path));
}

static void find_perf_map(struct search *search)
{
	struct module_files *files = search->files;
	enum origin origin;
	const char *name = search_paths_map_text(search->paths, search->identity->path, &files->perf_map, &origin);
	if (!name)
		return;
	files->file = fp_intern(&files->strings, name);
	files->verified = origin == ORIGIN_BUNDLE;
	module_files_note(files,
					  (struct verdict){.file = name, .why = "it has the name of this process's map", .is_used = true});
}

static enum symbol_status status_of(const struct module_files *files)
{
	const struct elf_file *file = module_names_file(files);
	unsigned content = file ? file->facts.content : 0;
	if (content & ELF_HAS_DWARF)
		return SYMBOLS_DEBUG;
	if ((content & ELF_HAS_SYMTAB) || files->mini_debug || files->go_table || files->kallsyms ||
		files->perf_map.bytes.size)
		return SYMBOLS_SYMTAB;
	if (content & ELF_HAS_DYNSYM)
		return SYMBOLS_DYNSYM;
	FP_EACH (verdict, &files->verdicts)
		if (verdict->is_other_build)
			return SYMBOLS_MISMATCH;
	return SYMBOLS_MISSING;
}

static const char *lack_of(const struct module_files *files)
{
	if (files->kind == FP_MODULE_JIT)
		return files->file ? NULL : "code in anonymous memory, and no perf-PID.map names it";
	if (files->kind == FP_MODULE_OTHER)
		return "not a file";
	if (is_kernel_kind(files->kind))
		return files->file ? "names without lines: no file with DWARF was found" : "no kallsyms of that boot was found";
	if (files->go_table)
		return "names and lines from Go's own table, without inlined functions: no file with DWARF was found";
	if (files->status == SYMBOLS_SYMTAB)
		return "names without lines: no file with DWARF was found";
	if (files->status == SYMBOLS_DYNSYM)
		return "stripped, so only exported functions have names; no debug file was found";
	return files->binary ? "stripped of all names; no debug file was found" : "no file was found";
}

// Returns the refusal that the user most needs to hear about: the best candidate that is another build.
static const struct verdict *main_refusal(const struct module_files *files)
{
	const struct verdict *first = NULL;
	FP_EACH (verdict, &files->verdicts) {
		if (verdict->is_other_build)
			return verdict;
		if (!first && !verdict->is_used)
			first = verdict;
	}
	return first;
}

static void set_reason(struct module_files *files, enum module_reason code, const char *reason)
{
	files->reason_code = reason ? code : REASON_NONE;
	files->reason = reason;
}

static void sum_up(struct module_files *files, const struct module_identity *identity)
{
	const struct elf_file *file = module_names_file(files);
	const struct verdict *refusal = main_refusal(files);
	if (file)
		files->file = fp_intern(&files->strings, file->name);
	files->status = status_of(files);
	if (files->doubt)
		set_reason(files, REASON_MTIME_IGNORED, files->doubt);
	else if (files->status < SYMBOLS_SYMTAB && refusal)
		set_reason(files, REASON_FILE_REJECTED,
				   fp_intern_format(&files->strings, "refused %s: %s", refusal->file, refusal->why));
	else if (files->status < SYMBOLS_DEBUG)
		set_reason(files, files->go_table ? REASON_GO_TABLE : REASON_NOT_FOUND, lack_of(files));
	else if (files->missing_dwarf)
		set_reason(files, files->missing_supplement ? REASON_NO_DWZ_FILE : REASON_NO_SPLIT_DWARF, files->missing_dwarf);
	else if (!files->binary && !is_kernel_kind(files->kind) && !identity->binary_verified && !identity->debuglink)
		set_reason(
			files, REASON_NO_BINARY,
			files->segments.count
				? "only the debug file was found: unwinding needs the binary too"
				: "only the debug file was found, and the binary is needed to turn file offsets into its addresses");
}

static void search_files(struct search *search)
{
	struct module_files *files = search->files = FP_NEW(struct module_files);
	search->names_candidate = NULL;
	files->kind = search->identity->kind;
	if (files->kind == FP_MODULE_JIT) {
		find_perf_map(search);
	} else if (files->kind != FP_MODULE_OTHER) {
		search_binary(search);
		search_debug_file(search);
		search_debug_parts(search);
		if (is_kernel_kind(files->kind))
			search_kernel_names(search);
		else
			search_layout(search);
	}
}

// Searches again if some server has the file.
static void ask_servers(struct search *search, const char *build_id, const char *kind)
{
	FP_EACH (server, &search->paths->options->debuginfod) {
		struct fp_error *error = build_id ? search_paths_download(search->paths, *server, build_id, kind) : NULL;
		if (error) {
			FP_AUTO_FREE char *name = fp_format("the %s from %s", kind, *server);
			search_refuse(search, name, false, "%s", fp_error_message(error));
			fp_error_free(error);
		} else if (build_id) {
			module_files_destroy(&search->files);
			search_files(search);
			return;
		}
	}
}

static void download_what_lacks(struct search *search)
{
	const struct module_identity *identity = search->identity;
	const struct elf_file *file = module_names_file(search->files);
	FP_AUTO_FREE char *build_id = fp_strdup(file                 ? file->facts.build_id
											: identity->build_id ? identity->build_id
																 : identity->binary_build_id);
	if (status_of(search->files) < SYMBOLS_DEBUG)
		ask_servers(search, build_id, "debuginfo");
	if (!search->files->binary && identity->kind == FP_MODULE_FILE)
		ask_servers(search, build_id, "executable");
	ask_servers(search, search->files->missing_supplement, "debuginfo");
}

// Whatever the module lacks, a damaged file of the store is the likely cause.
static void report_damage_in_store(struct search *search)
{
	struct module_files *files = search->files;
	FP_EACH (damaged, &search->paths->damaged_in_store) {
		search_refuse(search, (*damaged)->name, false, "%s", (*damaged)->damage);
		if (!files->reason || files->doubt)
			continue;
		files->reason = fp_intern_format(&files->strings, "refused %s: %s", (*damaged)->name, (*damaged)->damage);
		if (files->reason_code != REASON_NO_BINARY)
			files->reason_code = files->status < SYMBOLS_SYMTAB ? REASON_FILE_REJECTED : REASON_DAMAGED_DWARF;
	}
}

struct module_files *find_module_files(struct search_paths *paths, const struct module_identity *identity)
{
	FP_AUTO_FREE char *name = file_name_of(identity);
	struct search search = {.paths = paths, .identity = identity, .name = name};
	bool has_files = identity->kind != FP_MODULE_OTHER && identity->kind != FP_MODULE_JIT;
	paths->damaged_in_store.count = 0;
	search_files(&search);
	if (has_files)
		download_what_lacks(&search);
	// What it lacks may have been in the part that could not be read.
	if (has_files && status_of(search.files) < SYMBOLS_DEBUG)
		FP_EACH (damaged, &paths->user_files.damaged)
			if (damaged - paths->user_files.damaged.items < MAX_DAMAGE_NOTED)
				search_refuse(&search, (*damaged)->name, false, "%s", (*damaged)->damage);
	sum_up(search.files, identity);
	report_damage_in_store(&search);
	if (identity->kind != FP_MODULE_OTHER && (search.files->reason || !search.files->verified))
		paths->wants_more = true;
	return search.files;
}
