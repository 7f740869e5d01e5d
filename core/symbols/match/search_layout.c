// Works out where a module's code lay in the board's file, and how that differs from the files at hand. They are the
// same build, but prelink may have given the board's file other addresses and offsets after they were copied.
#include "symbols/match/search.h"

static uint64_t bias_between(const struct elf_file *binary, const struct elf_file *debug)
{
	GElf_Shdr ours, theirs;
	if (elf_section_named(binary->elf, ".text", &ours) && elf_section_named(debug->elf, ".text", &theirs))
		return ours.sh_size == theirs.sh_size ? theirs.sh_addr - ours.sh_addr : 0;
	// Only a shared object can be moved, and it is moved whole.
	bool is_movable = binary->header.e_type == ET_DYN && binary->loads.count && debug->loads.count;
	return is_movable ? debug->loads.items[0].address - binary->loads.items[0].address : 0;
}

// The collector lists the segments of the board's own file. Their offsets are the ones that samples have.
static void take_listed_segments(struct module_files *files, const segment_list *listed, const struct elf_file *at_hand)
{
	segments_copy(&files->segments, listed);
	if (at_hand && segments_have_same_sizes(listed, &at_hand->segments))
		for (size_t i = 0; i < listed->count; i++)
			files->segments.items[i].address = at_hand->segments.items[i].address;
}

void search_layout(struct search *search)
{
	struct module_files *files = search->files;
	const segment_list *listed = &search->identity->segments;
	const struct elf_file *binary = files->binary;
	if (binary && files->debug)
		files->debug_bias = bias_between(binary, files->debug);
	// prelink makes room in a program that cannot move by extending its first segment downwards.
	bool is_listed_better =
		listed->count && (!binary || (files->verified && (binary->header.e_type == ET_EXEC ||
														  segments_have_same_sizes(listed, &binary->segments))));
	if (is_listed_better)
		take_listed_segments(files, listed, binary ? binary : files->debug);
	else if (binary)
		segments_copy(&files->segments, &binary->segments);
	else if (files->debug)
		segments_from_maps(&files->debug->segments, &search->identity->code_maps, &files->segments);
}
