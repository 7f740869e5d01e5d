#include "symbols/match/search.h"
#include "symbols/paths/text_files.h"

#define MAX_FAULTS_NOTED 10

static char *file_name_of(const struct evidence *evidence)
{
	if (evidence->kind == FP_MODULE_KERNEL_MODULE) {
		FP_AUTO_FREE char *module = kernel_module_name(evidence->path);
		return fp_format("%s.ko", module);
	}
	return fp_strdup(evidence->kind == FP_MODULE_KERNEL ? "vmlinux"
					 : evidence->kind == FP_MODULE_VDSO ? "[vdso]"
														: base_name(evidence->path));
}

static void find_perf_map(struct search *search)
{
	struct image *image = search->image;
	enum origin origin;
	const char *name = places_map_text(search->places, search->evidence->path, &image->perf_map, &origin);
	if (!name)
		return;
	image->file = fp_intern(&image->texts, name);
	image->verified = origin == ORIGIN_BUNDLE;
	image_note(image, (struct verdict){.file = name, .why = "it is the map that this process wrote", .is_used = true});
}

static void choose_segments(struct search *search)
{
	struct image *image = search->image;
	if (image->binary)
		segments_copy(&image->segments, &image->binary->segments);
	else if (search->evidence->segments.count)
		segments_copy(&image->segments, &search->evidence->segments);
	else if (image->debug)
		segments_from_maps(&image->debug->segments, &search->evidence->code_maps, &image->segments);
}

static enum image_status status_of(const struct image *image)
{
	const struct elf_file *file = image_names_file(image);
	unsigned content = file ? file->facts.content : 0;
	if (content & ELF_HAS_DWARF)
		return IMAGE_DEBUG;
	if ((content & ELF_HAS_SYMTAB) || image->mini_debug || image->kallsyms || image->perf_map.bytes.size)
		return IMAGE_SYMTAB;
	if (content & ELF_HAS_DYNSYM)
		return IMAGE_DYNSYM;
	FP_EACH (verdict, &image->verdicts)
		if (verdict->is_other_build)
			return IMAGE_MISMATCH;
	return IMAGE_MISSING;
}

static const char *lack_of(const struct image *image)
{
	if (image->kind == FP_MODULE_JIT)
		return image->file ? NULL : "code in anonymous memory, and no perf-PID.map names it";
	if (image->kind == FP_MODULE_OTHER)
		return "not a file";
	if (is_kernel_kind(image->kind))
		return image->file ? "names without lines: no file with DWARF was found" : "no kallsyms of that boot was found";
	if (image->status == IMAGE_SYMTAB)
		return "names without lines: no file with DWARF was found";
	if (image->status == IMAGE_DYNSYM)
		return "stripped, so only exported functions have names; no debug file was found";
	return image->binary ? "stripped of all names; no debug file was found" : "no file was found";
}

// The refusal that the user most needs to hear about: the best candidate that is another build.
static const struct verdict *main_refusal(const struct image *image)
{
	const struct verdict *first = NULL;
	FP_EACH (verdict, &image->verdicts) {
		if (verdict->is_other_build)
			return verdict;
		if (!first && !verdict->is_used)
			first = verdict;
	}
	return first;
}

static void sum_up(struct image *image, const struct evidence *evidence)
{
	const struct elf_file *file = image_names_file(image);
	const struct verdict *refusal = main_refusal(image);
	if (file)
		image->file = fp_intern(&image->texts, file->name);
	image->status = status_of(image);
	if (image->doubt)
		image->reason = image->doubt;
	else if (image->status < IMAGE_SYMTAB && refusal)
		image->reason = fp_intern_format(&image->texts, "refused %s: %s", refusal->file, refusal->why);
	else if (image->status < IMAGE_DEBUG)
		image->reason = lack_of(image);
	else if (image->dwarf_lack)
		image->reason = image->dwarf_lack;
	else if (!image->binary && !is_kernel_kind(image->kind) && !evidence->binary_verified && !evidence->debuglink)
		image->reason = image->segments.count ? NO_BINARY_PREFIX ": unwinding needs the binary too"
											  : NO_BINARY_PREFIX
							", and the binary is needed to turn file offsets into its addresses";
}

static void search_files(struct search *search)
{
	struct image *image = search->image = FP_NEW(struct image);
	search->names_candidate = NULL;
	image->kind = search->evidence->kind;
	if (image->kind == FP_MODULE_JIT) {
		find_perf_map(search);
	} else if (image->kind != FP_MODULE_OTHER) {
		search_binary(search);
		search_debug_file(search);
		search_debug_parts(search);
		if (is_kernel_kind(image->kind))
			search_kernel_names(search);
		else
			choose_segments(search);
	}
}

// Searches again if some server has the file.
static void ask_servers(struct search *search, const char *build_id, const char *kind)
{
	FP_EACH (server, &search->places->options->debuginfod) {
		struct fp_error *error = build_id ? places_download(search->places, *server, build_id, kind) : NULL;
		if (error) {
			FP_AUTO_FREE char *name = fp_format("the %s from %s", kind, *server);
			search_refuse(search, name, false, "%s", fp_error_message(error));
			fp_error_free(error);
		} else if (build_id) {
			image_destroy(&search->image);
			search_files(search);
			return;
		}
	}
}

static void download_what_lacks(struct search *search)
{
	const struct evidence *evidence = search->evidence;
	const struct elf_file *file = image_names_file(search->image);
	FP_AUTO_FREE char *build_id = fp_strdup(file                 ? file->facts.build_id
											: evidence->build_id ? evidence->build_id
																 : evidence->binary_build_id);
	if (status_of(search->image) < IMAGE_DEBUG)
		ask_servers(search, build_id, "debuginfo");
	if (!search->image->binary && evidence->kind == FP_MODULE_FILE)
		ask_servers(search, build_id, "executable");
	ask_servers(search, search->image->missing_supplement, "debuginfo");
}

struct image *find_image(struct places *places, const struct evidence *evidence)
{
	FP_AUTO_FREE char *name = file_name_of(evidence);
	struct search search = {.places = places, .evidence = evidence, .name = name};
	bool has_files = evidence->kind != FP_MODULE_OTHER && evidence->kind != FP_MODULE_JIT;
	search_files(&search);
	if (has_files)
		download_what_lacks(&search);
	// What it lacks may have been in the part that could not be read.
	if (has_files && status_of(search.image) < IMAGE_DEBUG)
		FP_EACH (damaged, &places->offered.faults)
			if (damaged - places->offered.faults.items < MAX_FAULTS_NOTED)
				search_refuse(&search, (*damaged)->name, false, "%s", (*damaged)->fault);
	sum_up(search.image, evidence);
	if (has_files && (search.image->reason || !search.image->verified))
		places->wants_more = true;
	return search.image;
}
