// Searches for the binary that ran: by build ID if one was recorded, and else by path, name and modification time.
#include "symbols/match/host.h"
#include "symbols/match/search.h"

#include "base/io/files.h"

#include <time.h>

static bool has_code(const struct candidate *candidate)
{
	return candidate->facts.content & ELF_HAS_CODE;
}

static void adopt(struct search *search, const struct candidate *candidate, bool verified, const char *why)
{
	struct elf_file *file = search_adopt(search, candidate, why);
	*(has_code(candidate) ? &search->files->binary : &search->files->debug) = file;
	search->files->verified = file && verified;
	search->names_candidate = file && candidate->blob.path ? candidate : NULL;
}

static void gather(struct search *search, const char *build_id, candidate_list *candidates)
{
	const struct module_identity *identity = search->identity;
	FP_AUTO_FREE candidate_list named = {0};
	search_paths_find_name(search->paths, search->name, identity->path, &named);
	FP_EACH (candidate, &named)
		if ((*candidate)->origin == ORIGIN_BUNDLE)
			FP_PUSH(candidates, *candidate);
	if (*identity->path == '/')
		search_paths_find_in_sysroots(search->paths, identity->path, candidates);
	else if (identity->kind == FP_MODULE_FILE && !strchr(identity->path, '/'))
		search_paths_find_bare_name(search->paths, identity->path, candidates);
	search_paths_find_id(search->paths, build_id, candidates);
	FP_EACH (candidate, &named)
		if ((*candidate)->origin != ORIGIN_BUNDLE)
			FP_PUSH(candidates, *candidate);
}

static void try_by_build_id(struct search *search, const struct candidate *candidate, const char *build_id)
{
	const char *found = candidate->facts.build_id;
	if (candidate->origin == ORIGIN_HOST && !build_id_matches(build_id, found))
		return;
	if (!search_accepts_kind(search, candidate))
		return;
	if (!build_id_matches(build_id, found))
		search_refuse(search, candidate->name, true, "its build ID is %s, but the board ran %s",
					  found ? found : "absent", build_id);
	else if (has_code(candidate))
		adopt(search, candidate, search->identity->build_id || search->identity->binary_verified,
			  search->identity->build_id ? "its build ID matches"
										 : "it has the build ID of the file that was used before");
}

struct utc_time {
	char text[32];
};

static struct utc_time utc(int64_t seconds)
{
	struct utc_time time = {"an impossible time"};
	struct tm parts;
	if (gmtime_r(&(time_t){seconds}, &parts))
		strftime(time.text, sizeof(time.text), "%F %T UTC", &parts);
	return time;
}

// The collector packs each file under its board path, so any other path in a bundle is another module's file.
static void try_packed(struct search *search, const struct candidate *candidate)
{
	const struct module_identity *identity = search->identity;
	if (identity->kind == FP_MODULE_VDSO)
		adopt(search, candidate, true, "the collector took it from the board's kernel");
	else if (identity->packed == PACKED_CHANGED)
		search_refuse(search, candidate->name, true, "it had changed between the run and the packing");
	else if (identity->packed == PACKED_UNCHANGED)
		adopt(search, candidate, true, "the collector took it during the run");
	else
		adopt(search, candidate, false, "it lay at that path when the bundle was packed");
}

// A name alone is no reason to prefer one build to another.
static const struct candidate *rival_of(const struct search *search, const struct candidate *candidate,
										const candidate_list *candidates)
{
	const char *path = search->identity->path;
	if (text_equal(candidate->relative_path, path))
		return NULL;
	FP_EACH (slot, candidates) {
		const struct candidate *other = *slot;
		bool is_same_build = other->facts.build_id
								 ? text_equal(other->facts.build_id, candidate->facts.build_id)
								 : !candidate->facts.build_id && (has_code(other) != has_code(candidate) ||
																  other->blob.size == candidate->blob.size);
		if (!is_same_build && !other->damage && other->origin == ORIGIN_USER &&
			other->facts.arch == candidate->facts.arch &&
			path_likeness(other->relative_path, path) >= path_likeness(candidate->relative_path, path) &&
			(!search->identity->mtime || other->mtime == candidate->mtime))
			return other;
	}
	return NULL;
}

static bool was_refused_as_changed(const struct search *search, const struct candidate *candidate,
								   const candidate_list *candidates)
{
	FP_EACH (packed, candidates)
		if (search->identity->packed == PACKED_CHANGED && (*packed)->origin == ORIGIN_BUNDLE &&
			build_id_matches((*packed)->facts.build_id, candidate->facts.build_id))
			return true;
	return false;
}

static void try_without_build_id(struct search *search, const struct candidate *candidate,
								 const candidate_list *candidates)
{
	const struct module_identity *identity = search->identity;
	bool is_packed = candidate->origin == ORIGIN_BUNDLE;
	if (is_packed && identity->kind != FP_MODULE_VDSO && strchr(identity->path, '/') &&
		!text_equal(candidate->relative_path, identity->path))
		return;
	if (!search_accepts_kind(search, candidate))
		return;
	const struct candidate *rival = is_packed ? NULL : rival_of(search, candidate, candidates);
	bool is_proven = is_packed && identity->packed == PACKED_UNCHANGED;
	if (identity->mtime && candidate->mtime != identity->mtime && !is_proven && !search->paths->options->ignore_mtime)
		search_refuse(search, candidate->name, true,
					  "it was modified at %s, but the file that ran at %s (--ignore-mtime uses it all the same)",
					  utc(candidate->mtime).text, utc(identity->mtime).text);
	else if (is_packed)
		try_packed(search, candidate);
	else if (was_refused_as_changed(search, candidate, candidates))
		search_refuse(search, candidate->name, true, "it is the build that replaced the one that ran");
	else if (rival)
		search_refuse(search, candidate->name, false, "%s is another build of that name, and nothing shows which ran",
					  rival->name);
	else if (identity->mtime && identity->mtime != candidate->mtime)
		adopt(search, candidate, false,
			  search->files->doubt =
				  fp_intern_format(&search->files->strings,
								   "used because of --ignore-mtime: %s was modified at %s, but the file that ran at %s",
								   candidate->name, utc(candidate->mtime).text, utc(identity->mtime).text));
	else
		adopt(search, candidate, false,
			  identity->mtime ? "its name and modification time match"
							  : "it was given under that name, and nothing contradicts it");
}

static void try_host(struct search *search, const char *build_id)
{
	const struct module_identity *identity = search->identity;
	FP_AUTO_FREE candidate_list found = {0};
	struct candidate *vdso = identity->kind == FP_MODULE_VDSO ? host_vdso() : NULL;
	bool may_be_local = build_id || host_made_recording(identity);
	if (vdso)
		FP_PUSH(&found, vdso);
	else if (may_be_local)
		search_paths_find_on_host(search->paths, identity->path, &found);
	FP_EACH (candidate, &found) {
		if (build_id)
			try_by_build_id(search, *candidate, build_id);
		else if (!may_be_local || (*candidate)->damage || !(vdso || host_file_is_same(identity, identity->path)))
			continue;
		else if (!vdso && host_file_was_rewritten(identity->path))
			adopt(search, *candidate, false, "it has the recorded inode, but was overwritten at some time");
		else
			adopt(search, *candidate, true, "the recording was made on this machine, from this very file");
	}
	if (vdso) {
		close_fd(&vdso->blob.fd);
		candidate_destroy(vdso);
	}
}

void search_binary(struct search *search)
{
	const struct module_identity *identity = search->identity;
	struct module_files *files = search->files;
	const char *build_id = identity->build_id ? identity->build_id : identity->binary_build_id;
	// The binary that an earlier search found is gone, and only its debuglink can verify another file.
	if (!build_id && (identity->debuglink || identity->binary_verified))
		return;
	FP_AUTO_FREE candidate_list candidates = {0};
	gather(search, build_id, &candidates);
	if (!build_id)
		try_host(search, NULL);
	FP_EACH (candidate, &candidates) {
		if (files->binary)
			break;
		if (build_id)
			try_by_build_id(search, *candidate, build_id);
		else if (has_code(*candidate) || (*candidate)->damage)
			try_without_build_id(search, *candidate, &candidates);
	}
	if (build_id && !files->binary)
		try_host(search, build_id);

	// With no binary to verify it, a debug file can be matched by name only, and not at all if that binary was
	// rejected.
	bool is_contradicted = false;
	FP_EACH (verdict, &files->verdicts)
		is_contradicted = is_contradicted || verdict->is_other_build;
	FP_EACH (candidate, &candidates)
		if (!build_id && !is_contradicted && !files->binary && !files->debug && !has_code(*candidate))
			try_without_build_id(search, *candidate, &candidates);
}
