// Searches for the file with the best names for the build that ran.
#include "symbols/match/search.h"

// A debug file must agree with this build ID or debuglink.
struct tie {
	const char *build_id, *debuglink;
	uint32_t crc;
};

static unsigned richness(const struct elf_facts *facts)
{
	return facts->content & (ELF_HAS_DWARF | ELF_HAS_SYMTAB);
}

typedef void path_lookup(struct search_paths *paths, const char *path, candidate_list *found);

// Looks in the places where GDB would, for the binary at `path`.
static void gather_around(struct search *search, const struct tie *tie, const char *path, path_lookup *look,
						  candidate_list *candidates)
{
	int folder = (int)(base_name(path) - path);
	FP_AUTO_FREE char *usual = fp_format("%s.debug", base_name(path));
	const char *link = tie->debuglink ? base_name(tie->debuglink) : usual;
	char *paths[] = {
		fp_format("%.*s.debug/%s", folder, path, link),
		fp_format("%.*s.debug/%s", folder, path, base_name(path)),
		fp_format("%.*s%s", folder, path, link),
		fp_format("/usr/lib/debug%.*s%s", folder, path, link),
		starts_with(path, "/usr/") ? fp_format("/usr/lib/debug%.*s%s", folder - 4, path + 4, link)
								   : fp_format("/usr/lib/debug/usr%.*s%s", folder, path, link),
	};
	for (size_t i = 0; i < FP_COUNT(paths); i++) {
		look(search->paths, paths[i], candidates);
		free(paths[i]);
	}
}

// Nobody offered these files, so they count only where a build ID or a CRC ties them to the binary.
static void gather_beside_binary(struct search *search, const struct tie *tie, candidate_list *candidates)
{
	const struct candidate *binary = search->names_candidate;
	bool is_loose = binary && (binary->origin == ORIGIN_HOST || binary->origin == ORIGIN_USER);
	FP_AUTO_FREE char *path = is_loose && search->files->binary ? realpath(binary->blob.path, NULL) : NULL;
	FP_AUTO_FREE candidate_list found = {0};
	if (path)
		gather_around(search, tie, path, search_paths_find_on_host, &found);
	FP_EACH (candidate, &found)
		if (build_id_matches(tie->build_id, (*candidate)->facts.build_id) ||
			(!(*candidate)->facts.build_id && tie->debuglink && candidate_crc(*candidate) == tie->crc))
			FP_PUSH(candidates, *candidate);
}

static void gather(struct search *search, const struct tie *tie, candidate_list *candidates)
{
	const char *path = search->identity->path;
	search_paths_find_id(search->paths, tie->build_id, candidates);
	if (*path == '/')
		gather_around(search, tie, path, search_paths_find_in_sysroots, candidates);
	if (tie->debuglink)
		search_paths_find_crc(search->paths, tie->crc, candidates);
	search_paths_find_name(search->paths, tie->debuglink, path, candidates);
	search_paths_find_name(search->paths, search->name, path, candidates);
	gather_beside_binary(search, tie, candidates);
}

// The binary is read through its segments, because sstrip leaves it no sections. prelink may have moved it.
static bool has_same_code(const struct elf_file *binary, const struct candidate *candidate)
{
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	GElf_Shdr text, own_text;
	// Stripping may remove a build ID, but never adds one.
	if (binary && (candidate->facts.content & ELF_HAS_CODE) && (candidate->facts.build_id || !binary->facts.build_id))
		fp_error_free(candidate_open(candidate, &file));
	if (!file || !elf_file_section(file, ".text", &text))
		return false;
	struct fp_bytes theirs = elf_file_section_bytes(file, ".text"), ours = elf_file_section_bytes(binary, ".text");
	uint64_t bias = binary->loads.count && file->loads.count && binary->header.e_type == ET_DYN
						? file->loads.items[0].address - binary->loads.items[0].address
						: 0;
	if (!elf_file_section(binary, ".text", &own_text)) {
		struct fp_cursor loaded = elf_file_loaded_bytes(binary, text.sh_addr - bias);
		ours =
			segments_have_same_sizes(&binary->segments, &file->segments) ? fp_read_bytes(&loaded, theirs.size) : ours;
	}
	return ours.size && ours.size == theirs.size && memcmp(ours.data, theirs.data, ours.size) == 0 &&
		   (file->header.e_entry == binary->header.e_entry + bias ||
			(!file->header.e_entry && !binary->header.e_entry));
}

// Returns why the candidate belongs to the build, or NULL after refusing it.
static const char *judge(struct search *search, const struct tie *tie, struct candidate *candidate)
{
	const char *found = candidate->facts.build_id;
	if (!search_accepts_kind(search, candidate))
		return NULL;
	if (build_id_matches(tie->build_id, found))
		return "its build ID matches";
	if (tie->build_id && found)
		search_refuse(search, candidate->name, true, "its build ID is %s, but the board ran %s", found, tie->build_id);
	else if (tie->debuglink && candidate_crc(candidate) == tie->crc)
		return "its CRC matches the binary's debuglink";
	else if (has_same_code(search->files->binary, candidate))
		return "it is an unstripped copy: its code equals the binary's";
	else if (tie->debuglink)
		search_refuse(search, candidate->name, true, "its CRC is %08x, but the binary's debuglink says %08x",
					  candidate_crc(candidate), tie->crc);
	else
		search_refuse(search, candidate->name, false, "neither a build ID nor a debuglink ties it to the binary");
	return NULL;
}

void search_debug_file(struct search *search)
{
	const struct module_identity *identity = search->identity;
	struct module_files *files = search->files;
	const struct elf_file *known = module_names_file(files);
	struct tie tie = {identity->build_id ? identity->build_id : identity->binary_build_id, identity->debuglink,
					  identity->debuglink_crc};
	if (known)
		tie = (struct tie){known->facts.build_id, known->facts.debuglink, known->facts.debuglink_crc};
	unsigned best = known ? richness(&known->facts) : 0;

	FP_AUTO_FREE candidate_list candidates = {0};
	if (best < ELF_HAS_DWARF && (tie.build_id || tie.debuglink || files->binary))
		gather(search, &tie, &candidates);
	const struct candidate *chosen = NULL;
	const char *reason = NULL;
	FP_EACH (candidate, &candidates) {
		const char *why =
			best < ELF_HAS_DWARF && richness(&(*candidate)->facts) > best ? judge(search, &tie, *candidate) : NULL;
		if (why) {
			chosen = *candidate;
			reason = why;
			best = richness(&chosen->facts);
		}
	}
	if (chosen) {
		elf_file_close(&files->debug);
		files->debug = search_adopt(search, chosen, reason);
		if (files->debug)
			search->names_candidate = chosen;
		if (files->debug && !known)
			files->verified = identity->build_id || identity->binary_verified;
	}
}
