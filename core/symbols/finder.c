#include "symbols/search.h"

static bool is_kernel(enum fp_module_kind kind)
{
	return kind == FP_MODULE_KERNEL || kind == FP_MODULE_KERNEL_MODULE;
}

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
	if ((content & ELF_HAS_SYMTAB) || image->kallsyms || image->perf_map.bytes.size)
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
	if (is_kernel(image->kind))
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

static void sum_up(struct image *image)
{
	const struct elf_file *file = image_names_file(image);
	const struct verdict *refusal = main_refusal(image);
	if (file)
		image->file = fp_intern(&image->texts, file->name);
	image->status = status_of(image);
	if (image->status < IMAGE_SYMTAB && refusal)
		image->reason = fp_intern_format(&image->texts, "refused %s: %s", refusal->file, refusal->why);
	else if (image->status < IMAGE_DEBUG)
		image->reason = lack_of(image);
	else if (!image->binary && !is_kernel(image->kind))
		image->reason = "only the debug file was found: unwinding needs the binary too";
	else if (!image->shared_debug && elf_file_section_bytes(file, ".gnu_debugaltlink").size)
		image->reason = "the dwz file that its .gnu_debugaltlink names was not found, so inlined functions lack names";
}

struct image *find_image(struct places *places, const struct evidence *evidence)
{
	struct image *image = FP_NEW(struct image);
	FP_AUTO_FREE char *name = file_name_of(evidence);
	struct search search = {places, evidence, image, name};
	image->kind = evidence->kind;
	if (evidence->kind == FP_MODULE_JIT) {
		find_perf_map(&search);
	} else if (evidence->kind != FP_MODULE_OTHER) {
		search_binary(&search);
		search_debug_file(&search);
		if (is_kernel(evidence->kind))
			search_kernel_names(&search);
		else
			choose_segments(&search);
	}
	sum_up(image);
	if (evidence->kind != FP_MODULE_OTHER && evidence->kind != FP_MODULE_JIT && image->reason)
		places->wants_more = true;
	return image;
}
