// The further files that a debug file refers to. The paths that it gives are looked for in the sysroots and beside it.
// They are followed on the host only from a file that is the host's own, as anyone may have written the others.
#include "symbols/match/search.h"

#include <xxhash.h>

static void gather_by_path(struct search *search, const char *path, candidate_list *found)
{
	const struct candidate *referrer = search->names_candidate;
	if (!path)
		return;
	search_paths_find_in_sysroots(search->paths, path, found);
	// The files beside a bundle's member are candidates already, unless they are damaged or links.
	if (!referrer || !referrer->blob.path || referrer->origin == ORIGIN_BUNDLE)
		return;
	// Relative paths count from where the file really lies, not from its link under .build-id.
	FP_AUTO_FREE char *real = realpath(referrer->blob.path, NULL);
	if (!real)
		return;
	int folder = (int)(base_name(real) - real);
	FP_AUTO_FREE char *beside = fp_format("%.*s%s", folder, real, base_name(path));
	FP_AUTO_FREE char *whole = *path == '/' ? fp_strdup(path) : fp_format("%.*s%s", folder, real, path);
	FP_EACH (root, &search->paths->options->sysroots)
		if (starts_with(whole, *root) && whole[strlen(*root)] == '/')
			search_paths_find_in_sysroots(search->paths, whole + strlen(*root), found);
	search_paths_find_on_host(search->paths, referrer->origin == ORIGIN_HOST ? whole : beside, found);
}

// dwz moves what several debug files have in common, names among it, to one more file.
static void search_supplement(struct search *search, const struct elf_file *file)
{
	struct module_files *files = search->files;
	FP_AUTO_FREE char *path = NULL;
	FP_AUTO_FREE char *id = NULL;
	FP_AUTO_FREE candidate_list candidates = {0};
	if (!elf_file_supplement(file, &path, &id))
		return;
	search_paths_find_id(search->paths, id, &candidates);
	gather_by_path(search, path, &candidates);
	search_paths_find_name(search->paths, path, path, &candidates);
	FP_EACH (candidate, &candidates) {
		const char *found = (*candidate)->facts.build_id;
		if (files->shared_debug)
			break;
		if (build_id_matches(id, found))
			files->shared_debug = search_adopt(search, *candidate, "it is the debug file's dwz supplement");
		else if ((*candidate)->facts.content & ELF_IS_SUPPLEMENT)
			search_refuse(search, (*candidate)->name, true, "its ID is %s, but the debug file needs the dwz file %s",
						  found, id);
	}
	if (files->shared_debug)
		return;
	files->missing_supplement = fp_intern(&files->strings, id);
	files->missing_dwarf = fp_intern_format(
		&files->strings, "its dwz file %s (ID %s) was not found, so inlined functions may count for their callers",
		path, id);
}

static bool holds_unit(const struct candidate *candidate, uint64_t id)
{
	FP_EACH (held, &candidate->split_ids)
		if (*held == id)
			return true;
	return false;
}

static bool adopt_split_file(struct search *search, uint64_t id, const candidate_list *candidates)
{
	struct split_files *split = &search->files->split;
	FP_EACH (candidate, candidates) {
		struct elf_file *file =
			holds_unit(*candidate, id) ? search_adopt(search, *candidate, "it holds split DWARF of this build") : NULL;
		if (!file)
			continue;
		FP_PUSH(&split->files, file);
		FP_EACH (held, &(*candidate)->split_ids)
			*fp_map_at(&split->file_by_unit, *held, 0) = (uint32_t)split->files.count;
		return true;
	}
	return false;
}

static bool search_split_unit(struct search *search, uint64_t id, const char *path)
{
	FP_AUTO_FREE candidate_list candidates = {0};
	FP_AUTO_FREE char *package = fp_format("%s.dwp", search->identity->path);
	FP_AUTO_FREE char *debug_package = fp_format("/usr/lib/debug%s", package);
	search_paths_find_unit(search->paths, id, &candidates);
	if (adopt_split_file(search, id, &candidates))
		return true;
	gather_by_path(search, package, &candidates);
	if (search->names_candidate) {
		FP_AUTO_FREE char *own_package = fp_format("%s.dwp", base_name(search->names_candidate->name));
		gather_by_path(search, own_package, &candidates);
	}
	search_paths_find_in_sysroots(search->paths, debug_package, &candidates);
	gather_by_path(search, path, &candidates);
	if (adopt_split_file(search, id, &candidates))
		return true;
	search_paths_find_name(search->paths, path, path, &candidates);
	search_paths_find_name(search->paths, package, package, &candidates);
	FP_EACH (candidate, &candidates)
		if ((*candidate)->split_ids.count)
			search_refuse(search, (*candidate)->name, true, "it is of another build: it lacks the unit %016jx",
						  (uintmax_t)id);
	return false;
}

// Returns a key for the file's bytes, as a damaged copy has the same build ID and size. Most builds have one path, so
// the first file of a build is not hashed, and gives NULL.
static char *key_of_copy(struct search_paths *paths, const struct elf_file *file)
{
	struct fp_bytes bytes = file->mapping.bytes;
	bool is_copy = fp_strings_find(&paths->seen_builds, file->facts.build_id);
	fp_strings_id(&paths->seen_builds, file->facts.build_id);
	return is_copy ? fp_format("%zu %jx", bytes.size, (uintmax_t)XXH3_64bits(bytes.data, bytes.size)) : NULL;
}

static void search_split_files(struct search *search, struct elf_file *file)
{
	struct module_files *files = search->files;
	GElf_Shdr header;
	// Every skeleton needs this section; without it, the DWARF need not be opened yet.
	bool may_be_split =
		elf_file_section(file, ".debug_addr", &header) || elf_file_section(file, ".zdebug_addr", &header);
	FP_AUTO_FREE char *copy = may_be_split ? key_of_copy(search->paths, file) : NULL;
	if (!may_be_split || fp_strings_find(&search->paths->unsplit_copies, copy))
		return;
	Dwarf *dwarf = elf_file_dwarf(file);
	FP_AUTO_FREE char *first_missing = NULL;
	size_t missing = 0;
	Dwarf_Die top;
	for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;) {
		uint64_t id = top.cu ? skeleton_id(&top) : 0;
		if (!id || fp_map_get(&files->split.file_by_unit, id, 0))
			continue;
		FP_AUTO_FREE char *path = skeleton_dwo_path(&top);
		if (!search_split_unit(search, id, path) && !missing++)
			first_missing = FP_MOVE(path);
	}
	if (!missing && !files->split.files.count && !file->dwarf_damage)
		fp_strings_id(&search->paths->unsplit_copies, copy);
	if (missing && !files->missing_supplement)
		files->missing_dwarf = fp_intern_format(
			&files->strings,
			"inlined functions are missing: no .dwo or .dwp file was found for %zu of its units, such as %s", missing,
			first_missing ? first_missing : "one without a name");
}

void search_debug_parts(struct search *search)
{
	struct module_files *files = search->files;
	struct elf_file *file = module_names_file(files);
	if (file && (file->facts.content & ELF_HAS_DWARF)) {
		search_supplement(search, file);
		search_split_files(search, file);
	}
	if (files->binary && files->kind == FP_MODULE_FILE)
		files->go_table = go_table_open(files->binary);
	if (files->binary && file && !(file->facts.content & ELF_HAS_SYMTAB))
		files->mini_debug = elf_file_mini_debug(files->binary);
}
