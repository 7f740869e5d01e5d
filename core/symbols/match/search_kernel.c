// Ties the kernel's and its modules' offsets to kallsyms, and to a vmlinux or .ko file.
#include "symbols/match/finder.h"
#include "symbols/match/host.h"
#include "symbols/match/search.h"
#include "symbols/paths/text_files.h"

#define PAGE 4096

// A report must not tell where this machine's kernel lies.
static void refuse_address(struct search *search, const struct kallsyms_source *source, const char *what,
						   const char *symbol, uint64_t found, uint64_t recorded)
{
	if (source == &search->places->host_kallsyms)
		search_refuse(search, source->name, true, "%s", what);
	else
		search_refuse(search, source->name, true, "%s: %s is at %jx in it, and was at %jx", what, symbol,
					  (uintmax_t)found, (uintmax_t)recorded);
}

// A kallsyms of another boot serves for the same kernel: KASLR moves it whole, by a multiple of the page size.
static bool place_kernel(struct search *search, const struct kallsyms_source *source, uint64_t *base)
{
	const struct evidence *evidence = search->evidence;
	*base = 0;
	if (!evidence->anchor)
		return true;
	if (!kallsyms_address_of(source->kallsyms, evidence->anchor, base))
		search_refuse(search, source->name, false, "it has no symbol %s, which the recording counts from",
					  evidence->anchor);
	else if (evidence->anchor_address && (*base - evidence->anchor_address) % PAGE)
		refuse_address(search, source, "it is another kernel's", evidence->anchor, *base, evidence->anchor_address);
	else
		return true;
	return false;
}

// Modules land elsewhere at each load, so only a table from that very load tells where the code starts.
static bool place_module(struct search *search, const struct kallsyms_source *source, const symtab *table,
						 uint64_t *base)
{
	const struct evidence *evidence = search->evidence;
	uint64_t lowest = table->items[0].address;
	*base = evidence->anchor_address ? evidence->anchor_address : lowest / PAGE * PAGE;
	size_t before = FP_UPPER_BOUND(table, address, *base - 1);
	if (before < table->count && table->items[before].address - *base < PAGE)
		return true;
	refuse_address(search, source, "it is from another boot", "the module", lowest, *base);
	return false;
}

static void try_kallsyms(struct search *search, struct kallsyms_source *source, enum origin origin)
{
	const struct evidence *evidence = search->evidence;
	struct image *image = search->image;
	if (image->kallsyms)
		return;
	places_read_kallsyms(search->places, source);
	if (source->fault)
		search_refuse(search, source->name, false, "%s", source->fault);
	bool is_module = evidence->kind == FP_MODULE_KERNEL_MODULE;
	FP_AUTO_FREE char *module_name = is_module ? kernel_module_name(evidence->path) : NULL;
	const symtab *table = source->kallsyms ? kallsyms_table(source->kallsyms, module_name) : NULL;
	uint64_t base;
	if (!table || !(is_module ? place_module(search, source, table, &base) : place_kernel(search, source, &base)))
		return;
	bool is_same_boot = base == evidence->anchor_address;
	if (origin == ORIGIN_HOST && !evidence->build_id && !(is_same_boot && base))
		return;
	if (source == &search->places->input_kallsyms)
		origin = search->places->input_kallsyms_origin;
	image->kallsyms = kallsyms_share(source->kallsyms);
	image->kallsyms_table = table;
	image->kallsyms_base = base;
	image->shown_base = source == &search->places->host_kallsyms ? evidence->anchor_address : base;
	if (!image_names_file(image)) {
		image->file = fp_intern(&image->texts, source->name);
		image->verified = origin != ORIGIN_OFFERED;
	}
	const char *why = origin == ORIGIN_BUNDLE ? "the collector took it from the board's kernel"
					  : origin == ORIGIN_HOST ? "this machine runs the very kernel"
											  : "it was offered, and nothing speaks against it";
	image_note(image, (struct verdict){.file = source->name, .why = why, .is_used = true});
}

static bool host_runs_it(const struct evidence *evidence)
{
	if (evidence->kind == FP_MODULE_KERNEL_MODULE || !evidence->build_id)
		return host_made_recording(evidence);
	FP_AUTO_FREE char *running = host_kernel_build_id();
	return build_id_matches(evidence->build_id, running) && (evidence->anchor || host_made_recording(evidence));
}

void prepare_kernel_search(struct places *places, const struct evidence *evidence)
{
	if (!places_prepare_kallsyms(places, &places->input_kallsyms) &&
		!places_prepare_kallsyms(places, &places->offered_kallsyms) && host_runs_it(evidence))
		places_prepare_kallsyms(places, &places->host_kallsyms);
}

static bool text_comes_first(const struct elf_file *file)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_section_name(file->elf, &header);
		if ((header.sh_flags & SHF_EXECINSTR) && header.sh_size && !starts_with(name, ".init"))
			return strcmp(name, ".text") == 0;
	}
	return false;
}

// Finds what to add to a module offset to get one in .text: from a function that kallsyms places, if it can.
static bool place_module_file(const struct image *image, const struct elf_file *file, uint64_t *base)
{
	FP_AUTO_FREE symtab functions = {0};
	symtab_add_elf(&functions, file, NULL);
	symtab_sort(&functions);
	for (size_t i = 0; image->kallsyms_table && i < FP_MIN(functions.count, 8); i++)
		FP_EACH (loaded, image->kallsyms_table)
			if (loaded->name_length == functions.items[i].name_length &&
				memcmp(loaded->name, functions.items[i].name, loaded->name_length) == 0) {
				*base = functions.items[i].address - (loaded->address - image->kallsyms_base);
				return true;
			}
	*base = 0;
	return text_comes_first(file);
}

static bool place_file(struct search *search, const struct elf_file *file)
{
	const struct evidence *evidence = search->evidence;
	struct image *image = search->image;
	if (evidence->kind == FP_MODULE_KERNEL_MODULE)
		return place_module_file(image, file, &image->elf_base);
	if (evidence->anchor)
		return elf_symbol_value(file, evidence->anchor, &image->elf_base);
	// Raw addresses: only kallsyms can show how far KASLR moved the kernel.
	uint64_t linked, loaded;
	if (!image->kallsyms || !elf_symbol_value(file, "_stext", &linked) ||
		!kallsyms_address_of(image->kallsyms, "_stext", &loaded))
		return false;
	image->elf_base = linked - loaded;
	return true;
}

void search_kernel_names(struct search *search)
{
	struct places *places = search->places;
	struct image *image = search->image;
	try_kallsyms(search, &places->input_kallsyms, ORIGIN_BUNDLE);
	try_kallsyms(search, &places->offered_kallsyms, ORIGIN_OFFERED);
	if (!image->kallsyms && host_runs_it(search->evidence))
		try_kallsyms(search, &places->host_kallsyms, ORIGIN_HOST);

	const struct elf_file *file = image_names_file(image);
	if (!file || place_file(search, file))
		return;
	FP_EACH (verdict, &image->verdicts)
		if (text_equal(verdict->file, file->name))
			*verdict = (struct verdict){verdict->file, "nothing shows where its code was loaded; kallsyms would", false,
										false};
	elf_file_close(&image->binary);
	elf_file_close(&image->debug);
	image->elf_base = 0;
	image->verified = false;
	kallsyms_release(&image->kallsyms);
	try_kallsyms(search, &places->input_kallsyms, ORIGIN_BUNDLE);
	try_kallsyms(search, &places->offered_kallsyms, ORIGIN_OFFERED);
}
