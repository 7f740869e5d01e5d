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
	if (source == &search->paths->host_kallsyms)
		search_refuse(search, source->name, true, "%s", what);
	else
		search_refuse(search, source->name, true, "%s: %s is at %jx in it, and was at %jx", what, symbol,
					  (uintmax_t)found, (uintmax_t)recorded);
}

// A kallsyms of another boot serves for the same kernel: KASLR moves it whole, by a multiple of the page size.
static bool place_kernel(struct search *search, const struct kallsyms_source *source, uint64_t *base)
{
	const struct module_identity *identity = search->identity;
	*base = 0;
	if (!identity->anchor)
		return true;
	if (!kallsyms_address_of(source->kallsyms, identity->anchor, base))
		search_refuse(search, source->name, false, "it has no symbol %s, which the recording counts from",
					  identity->anchor);
	else if (identity->anchor_address && (*base - identity->anchor_address) % PAGE)
		refuse_address(search, source, "it is another kernel's", identity->anchor, *base, identity->anchor_address);
	else
		return true;
	return false;
}

// Modules land elsewhere at each load, so only a table from that very load tells where the code starts.
static bool place_module(struct search *search, const struct kallsyms_source *source, const symtab *table,
						 uint64_t *base)
{
	const struct module_identity *identity = search->identity;
	uint64_t lowest = table->items[0].address;
	*base = identity->anchor_address ? identity->anchor_address : lowest / PAGE * PAGE;
	size_t before = FP_UPPER_BOUND(table, address, *base - 1);
	if (before < table->count && table->items[before].address - *base < PAGE)
		return true;
	refuse_address(search, source, "it is from another boot", "the module", lowest, *base);
	return false;
}

static void try_kallsyms(struct search *search, struct kallsyms_source *source, enum origin origin)
{
	const struct module_identity *identity = search->identity;
	struct module_files *files = search->files;
	if (files->kallsyms)
		return;
	search_paths_read_kallsyms(search->paths, source);
	if (source->damage)
		search_refuse(search, source->name, false, "%s", source->damage);
	bool is_module = identity->kind == FP_MODULE_KERNEL_MODULE;
	FP_AUTO_FREE char *module_name = is_module ? kernel_module_name(identity->path) : NULL;
	const symtab *table = source->kallsyms ? kallsyms_table(source->kallsyms, module_name) : NULL;
	uint64_t base;
	if (!table || !(is_module ? place_module(search, source, table, &base) : place_kernel(search, source, &base)))
		return;
	bool is_same_boot = base == identity->anchor_address;
	if (origin == ORIGIN_HOST && !identity->build_id && !(is_same_boot && base))
		return;
	if (source == &search->paths->input_kallsyms)
		origin = search->paths->input_kallsyms_origin;
	files->kallsyms = kallsyms_share(source->kallsyms);
	files->kallsyms_table = table;
	files->kallsyms_base = base;
	files->shown_base = source == &search->paths->host_kallsyms ? identity->anchor_address : base;
	if (!module_names_file(files)) {
		files->file = fp_intern(&files->strings, source->name);
		files->verified = origin != ORIGIN_USER;
	}
	const char *why = origin == ORIGIN_BUNDLE ? "the collector took it from the board's kernel"
					  : origin == ORIGIN_HOST ? "this machine runs the very kernel"
											  : "it was given, and nothing contradicts it";
	module_files_note(files, (struct verdict){.file = source->name, .why = why, .is_used = true});
}

static bool host_runs_it(const struct module_identity *identity)
{
	if (identity->kind == FP_MODULE_KERNEL_MODULE || !identity->build_id)
		return host_made_recording(identity);
	FP_AUTO_FREE char *running = host_kernel_build_id();
	return build_id_matches(identity->build_id, running) && (identity->anchor || host_made_recording(identity));
}

void prepare_kernel_search(struct search_paths *paths, const struct module_identity *identity)
{
	if (!search_paths_prepare_kallsyms(paths, &paths->input_kallsyms) &&
		!search_paths_prepare_kallsyms(paths, &paths->user_kallsyms) && host_runs_it(identity))
		search_paths_prepare_kallsyms(paths, &paths->host_kallsyms);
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
static bool place_module_file(const struct module_files *files, const struct elf_file *file, uint64_t *base)
{
	FP_AUTO_FREE symtab functions = {0};
	symtab_add_elf(&functions, file, NULL);
	symtab_sort(&functions);
	for (size_t i = 0; files->kallsyms_table && i < FP_MIN(functions.count, 8); i++)
		FP_EACH (loaded, files->kallsyms_table)
			if (loaded->name_length == functions.items[i].name_length &&
				memcmp(loaded->name, functions.items[i].name, loaded->name_length) == 0) {
				*base = functions.items[i].address - (loaded->address - files->kallsyms_base);
				return true;
			}
	*base = 0;
	return text_comes_first(file);
}

static bool place_file(struct search *search, const struct elf_file *file)
{
	const struct module_identity *identity = search->identity;
	struct module_files *files = search->files;
	if (identity->kind == FP_MODULE_KERNEL_MODULE)
		return place_module_file(files, file, &files->elf_base);
	if (identity->anchor)
		return elf_symbol_value(file, identity->anchor, &files->elf_base);
	// Raw addresses: only kallsyms can show how far KASLR moved the kernel.
	uint64_t linked, loaded;
	if (!files->kallsyms || !elf_symbol_value(file, "_stext", &linked) ||
		!kallsyms_address_of(files->kallsyms, "_stext", &loaded))
		return false;
	files->elf_base = linked - loaded;
	return true;
}

void search_kernel_names(struct search *search)
{
	struct search_paths *paths = search->paths;
	struct module_files *files = search->files;
	try_kallsyms(search, &paths->input_kallsyms, ORIGIN_BUNDLE);
	try_kallsyms(search, &paths->user_kallsyms, ORIGIN_USER);
	if (!files->kallsyms && host_runs_it(search->identity))
		try_kallsyms(search, &paths->host_kallsyms, ORIGIN_HOST);

	const struct elf_file *file = module_names_file(files);
	if (!file || place_file(search, file))
		return;
	FP_EACH (verdict, &files->verdicts)
		if (text_equal(verdict->file, file->name))
			*verdict = (struct verdict){verdict->file, "nothing shows where its code was loaded; kallsyms would", false,
										false};
	elf_file_close(&files->binary);
	elf_file_close(&files->debug);
	files->elf_base = 0;
	files->verified = false;
	kallsyms_release(&files->kallsyms);
	try_kallsyms(search, &paths->input_kallsyms, ORIGIN_BUNDLE);
	try_kallsyms(search, &paths->user_kallsyms, ORIGIN_USER);
}
