// Which file is the one that ran.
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
	*(has_code(candidate) ? &search->image->binary : &search->image->debug) = file;
	search->image->verified = file && verified;
	search->names_candidate = file && candidate->blob.path ? candidate : NULL;
}

static void gather(struct search *search, const char *build_id, candidate_list *candidates)
{
	const struct evidence *evidence = search->evidence;
	FP_AUTO_FREE candidate_list named = {0};
	places_find_name(search->places, search->name, evidence->path, &named);
	FP_EACH (candidate, &named)
		if ((*candidate)->origin == ORIGIN_BUNDLE)
			FP_PUSH(candidates, *candidate);
	if (*evidence->path == '/')
		places_find_in_sysroots(search->places, evidence->path, candidates);
	places_find_id(search->places, build_id, candidates);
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
		adopt(search, candidate, search->evidence->build_id || search->evidence->binary_verified,
			  "its build ID matches");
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
	const struct evidence *evidence = search->evidence;
	if (evidence->kind == FP_MODULE_VDSO)
		adopt(search, candidate, true, "the collector took it from the board's kernel");
	else if (evidence->packed == PACKED_CHANGED)
		search_refuse(search, candidate->name, true, "it had changed between the run and the packing");
	else if (evidence->packed == PACKED_UNCHANGED)
		adopt(search, candidate, true, "the collector took it during the run");
	else
		adopt(search, candidate, false, "it lay at that path when the bundle was packed");
}

// A name alone is no reason to prefer one build to another.
static const struct candidate *rival_of(const struct search *search, const struct candidate *candidate,
										const candidate_list *candidates)
{
	const char *path = search->evidence->path;
	if (text_equal(candidate->place, path))
		return NULL;
	FP_EACH (slot, candidates) {
		const struct candidate *other = *slot;
		bool is_same_build = other->facts.build_id
								 ? text_equal(other->facts.build_id, candidate->facts.build_id)
								 : !candidate->facts.build_id && (has_code(other) != has_code(candidate) ||
																  other->blob.size == candidate->blob.size);
		if (!is_same_build && !other->fault && other->origin == ORIGIN_OFFERED &&
			other->facts.arch == candidate->facts.arch &&
			path_likeness(other->place, path) >= path_likeness(candidate->place, path) &&
			(!search->evidence->mtime || other->mtime == candidate->mtime))
			return other;
	}
	return NULL;
}

static bool was_refused_as_changed(const struct search *search, const struct candidate *candidate,
								   const candidate_list *candidates)
{
	FP_EACH (packed, candidates)
		if (search->evidence->packed == PACKED_CHANGED && (*packed)->origin == ORIGIN_BUNDLE &&
			build_id_matches((*packed)->facts.build_id, candidate->facts.build_id))
			return true;
	return false;
}

static void try_without_build_id(struct search *search, const struct candidate *candidate,
								 const candidate_list *candidates)
{
	const struct evidence *evidence = search->evidence;
	bool is_packed = candidate->origin == ORIGIN_BUNDLE;
	if (is_packed && evidence->kind != FP_MODULE_VDSO && !text_equal(candidate->place, evidence->path))
		return;
	if (!search_accepts_kind(search, candidate))
		return;
	const struct candidate *rival = is_packed ? NULL : rival_of(search, candidate, candidates);
	bool is_proven = is_packed && evidence->packed == PACKED_UNCHANGED;
	if (evidence->mtime && candidate->mtime != evidence->mtime && !is_proven && !search->places->options->ignore_mtime)
		search_refuse(search, candidate->name, true,
					  "it was modified at %s, but the file that ran at %s (--ignore-mtime uses it all the same)",
					  utc(candidate->mtime).text, utc(evidence->mtime).text);
	else if (is_packed)
		try_packed(search, candidate);
	else if (was_refused_as_changed(search, candidate, candidates))
		search_refuse(search, candidate->name, true, "it is the build that replaced the one that ran");
	else if (rival)
		search_refuse(search, candidate->name, false, "%s is another build of that name, and nothing shows which ran",
					  rival->name);
	else if (evidence->mtime && evidence->mtime != candidate->mtime)
		adopt(search, candidate, false,
			  search->image->doubt = fp_intern_format(
				  &search->image->texts, DOUBT_PREFIX "%s was modified at %s, but the file that ran at %s",
				  candidate->name, utc(candidate->mtime).text, utc(evidence->mtime).text));
	else
		adopt(search, candidate, false,
			  evidence->mtime ? "its name and modification time match"
							  : "it was offered under that name, and nothing speaks against it");
}

static void try_host(struct search *search, const char *build_id)
{
	const struct evidence *evidence = search->evidence;
	FP_AUTO_FREE candidate_list found = {0};
	struct candidate *vdso = evidence->kind == FP_MODULE_VDSO ? host_vdso() : NULL;
	bool may_be_local = build_id || host_made_recording(evidence);
	if (vdso)
		FP_PUSH(&found, vdso);
	else if (may_be_local)
		places_find_on_host(search->places, evidence->path, &found);
	FP_EACH (candidate, &found) {
		if (build_id)
			try_by_build_id(search, *candidate, build_id);
		else if (!may_be_local || (*candidate)->fault || !(vdso || host_file_is_same(evidence, evidence->path)))
			continue;
		else if (!vdso && host_file_was_rewritten(evidence->path))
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
	const struct evidence *evidence = search->evidence;
	struct image *image = search->image;
	const char *build_id = evidence->build_id ? evidence->build_id : evidence->binary_build_id;
	// The binary of an earlier search is gone, and only its debuglink can vouch for another file.
	if (!build_id && (evidence->debuglink || evidence->binary_verified))
		return;
	FP_AUTO_FREE candidate_list candidates = {0};
	gather(search, build_id, &candidates);
	if (!build_id)
		try_host(search, NULL);
	FP_EACH (candidate, &candidates) {
		if (image->binary)
			break;
		if (build_id)
			try_by_build_id(search, *candidate, build_id);
		else if (has_code(*candidate) || (*candidate)->fault)
			try_without_build_id(search, *candidate, &candidates);
	}
	if (build_id && !image->binary)
		try_host(search, build_id);

	// With no binary to vouch for it, a debug file can only be taken by its name, unless that binary was refused.
	bool is_contradicted = false;
	FP_EACH (verdict, &image->verdicts)
		is_contradicted = is_contradicted || verdict->is_other_build;
	FP_EACH (candidate, &candidates)
		if (!build_id && !is_contradicted && !image->binary && !image->debug && !has_code(*candidate))
			try_without_build_id(search, *candidate, &candidates);
}
