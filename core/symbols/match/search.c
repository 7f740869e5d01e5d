// Records the verdict on each candidate, and rejects those of the wrong kind or architecture.
#include "symbols/match/search.h"

#include "base/machine.h"
#include "symbols/store/store_check.h"

void search_refuse(struct search *search, const char *file, bool is_other_build, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	FP_AUTO_FREE char *why = fp_vformat(format, arguments);
	va_end(arguments);
	module_files_note(search->files, (struct verdict){.file = file, .why = why, .is_other_build = is_other_build});
}

struct elf_file *search_adopt(struct search *search, const struct candidate *candidate, const char *why)
{
	struct elf_file *file = NULL;
	// A store may also be given as a folder of --symbols.
	struct fp_error *error = candidate->origin == ORIGIN_USER ? store_check_file(candidate->blob.path) : NULL;
	if (!error)
		error = candidate_open(candidate, &file);
	if (error) {
		search_refuse(search, candidate->name, false, "%s", fp_error_message(error));
		fp_error_free(error);
		return NULL;
	}
	module_files_note(search->files, (struct verdict){.file = candidate->name, .why = why, .is_used = true});
	search_paths_rely_on(search->paths, candidate);
	return file;
}

// A 64-bit kernel has a second vDSO for 32-bit processes.
static bool is_the_other_vdso(const struct module_identity *identity, enum fp_arch arch)
{
	if (identity->kind != FP_MODULE_VDSO)
		return false;
	if (strcmp(identity->path, "[vdso32]") == 0)
		return arch != fp_arch_narrow(arch);
	return identity->arch != FP_ARCH_UNKNOWN && arch != identity->arch;
}

bool search_accepts_kind(struct search *search, const struct candidate *candidate)
{
	bool is_relocatable = candidate->facts.content & ELF_IS_RELOCATABLE;
	if (candidate->damage)
		search_refuse(search, candidate->name, false, "%s", candidate->damage);
	else if (!arch_runs(search->identity->arch, candidate->facts.arch))
		search_refuse(search, candidate->name, false, "it is for %s, and the board is %s",
					  fp_arch_name(candidate->facts.arch), fp_arch_name(search->identity->arch));
	else if (is_the_other_vdso(search->identity, candidate->facts.arch))
		search_refuse(search, candidate->name, false, "it is the vDSO of %s processes",
					  fp_arch_name(candidate->facts.arch));
	else if (is_relocatable != (search->identity->kind == FP_MODULE_KERNEL_MODULE))
		search_refuse(search, candidate->name, false,
					  is_relocatable ? "it is an object file" : "it is no kernel module");
	else
		return true;
	return false;
}
