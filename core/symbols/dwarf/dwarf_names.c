// Names a sorted batch of addresses. For each unit that covers some of them, one walk over its DIEs finds the functions
// and inlined copies, and one run of its line program finds the lines.
#include "symbols/dwarf/dwarf_names.h"

#include "base/text.h"
#include "symbols/dwarf/dwarf_lines.h"
#include "symbols/dwarf/dwarf_split.h"

#include <dwarf.h>

#define MAX_DIE_DEPTH 512
#define MAX_ORIGINS 16

// A function, or an inlined copy of one, that holds some of the addresses.
struct scope {
	Dwarf_Die die;
	uint32_t outer; // index + 1 of the scope it was inlined into
	const char *function;
};

// What the current unit says of one address.
struct spot {
	uint32_t scope; // index + 1 of the innermost one
	uint32_t line;
	uint64_t file;
	bool has_line;
};

struct lookup {
	struct symbolization *symbolization;
	const struct split_files *split_files;
	uint64_t bias;
	struct line_sections lines;
	struct spot *spots;     // per address
	FP_ARRAY(size_t) hits;  // the addresses in the current unit
	size_t hits_with_lines; // counted from the first, up to one that has none yet
	FP_ARRAY(struct scope) scopes;
	Dwarf_Die unit;
	struct split_unit split;
	struct line_program program;
	struct fp_map paths; // (unit's offset, file number) -> id of the whole path
};

struct range_walk {
	Dwarf_Die *die;
	bool has_started, is_split;
	struct split_ranges split;
	ptrdiff_t next;
	Dwarf_Addr base;
	size_t first, end; // the addresses in the current range
};

static bool read_range(const struct lookup *lookup, struct range_walk *walk, uint64_t *low, uint64_t *high)
{
	if (!walk->has_started && lookup->split.dwarf && walk->die->cu == lookup->split.top.cu)
		walk->is_split = split_ranges_start(&lookup->split, walk->die, &walk->split);
	walk->has_started = true;
	if (walk->is_split)
		return split_ranges_next(&lookup->split, &walk->split, low, high);
	return (walk->next = dwarf_ranges(walk->die, walk->next, &walk->base, low, high)) > 0;
}

// Returns how many of the addresses lie below `limit`, an address in the DWARF.
static size_t count_below(const struct lookup *lookup, uint64_t limit)
{
	return limit > lookup->bias ? FP_UPPER_BOUND(&lookup->symbolization->addresses, address, limit - lookup->bias - 1)
								: 0;
}

static bool next_range(const struct lookup *lookup, struct range_walk *walk)
{
	uint64_t low, high;
	while (read_range(lookup, walk, &low, &high)) {
		// The linker leaves the ranges of discarded functions at 0 or 1, where they can cover live code.
		if (low <= 1 || high <= low)
			continue;
		walk->first = count_below(lookup, low);
		walk->end = count_below(lookup, high);
		return true;
	}
	return false;
}

// Moves the addresses that `die` covers from scope `outer` into a new one. Returns that, or 0 if there are none.
static uint32_t claim(struct lookup *lookup, Dwarf_Die *die, uint32_t outer)
{
	uint32_t scope = (uint32_t)lookup->scopes.count + 1;
	bool is_hit = false;
	for (struct range_walk walk = {.die = die}; next_range(lookup, &walk);)
		for (size_t i = walk.first; i < walk.end; i++)
			if (lookup->spots[i].scope == outer) {
				lookup->spots[i].scope = scope;
				is_hit = true;
			}
	if (!is_hit)
		return 0;
	FP_PUSH(&lookup->scopes, (struct scope){.die = *die, .outer = outer});
	return scope;
}

static bool is_block_or_namespace(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		   tag == DW_TAG_catch_block;
}

static bool is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
		   tag == DW_TAG_enumeration_type;
}

// This asks only the DIE's abbreviation, and most functions of a C++ unit are mere declarations.
static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

// A few functions are defined inside other functions, or inside their class: only a `thorough` walk looks there.
static void walk_children(struct lookup *lookup, Dwarf_Die *parent, uint32_t scope, bool thorough, int depth)
{
	Dwarf_Die die;
	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && scope)) {
			uint32_t inner = has_code(&die) ? claim(lookup, &die, tag == DW_TAG_subprogram ? 0 : scope) : 0;
			if (inner || thorough)
				walk_children(lookup, &die, inner, thorough, depth + 1);
		} else if (is_block_or_namespace(tag) || (thorough && is_class(tag))) {
			walk_children(lookup, &die, scope, thorough, depth + 1);
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

static bool follow(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr(die, name, &attribute))
		return false;
	// This is the same form under its DWARF 5 name, which older libdw looks up in the wrong file.
	if (attribute.form == DW_FORM_ref_sup4)
		attribute.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&attribute, die) != NULL;
}

// Returns the DIE's own, or that of what it is an instance or the definition of.
static const char *string_attribute(const Dwarf_Die *start, unsigned name)
{
	Dwarf_Die die = *start;
	Dwarf_Attribute attribute;
	for (int i = 0; i < MAX_ORIGINS; i++) {
		if (dwarf_attr(&die, name, &attribute))
			return dwarf_formstring(&attribute);
		if (!follow(&die, dwarf_hasattr(&die, DW_AT_abstract_origin) ? DW_AT_abstract_origin : DW_AT_specification))
			break;
	}
	return NULL;
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word absent)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : absent;
}

static const char *function_of(struct lookup *lookup, struct scope *scope)
{
	static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
	for (size_t i = 0; i < FP_COUNT(names) && !scope->function; i++)
		scope->function = fp_intern(&lookup->symbolization->strings, string_attribute(&scope->die, names[i]));
	return scope->function;
}

static const char *file_numbered(struct lookup *lookup, uint64_t number)
{
	struct symbolization *symbolization = lookup->symbolization;
	const struct line_files *files = &lookup->program.files;
	if (number >= files->files.count)
		return NULL;
	uint32_t id = fp_map_get(&lookup->paths, dwarf_dieoffset(&lookup->unit), (uint32_t)number);
	if (id)
		return fp_strings_text(&symbolization->strings, id);
	FP_AUTO_FREE char *whole = line_files_path(files, number, string_attribute(&lookup->unit, DW_AT_comp_dir));
	if (!whole)
		return NULL;
	id = fp_strings_id(&symbolization->strings, whole);
	*fp_map_at(&lookup->paths, dwarf_dieoffset(&lookup->unit), (uint32_t)number) = id;
	const char *path = fp_strings_text(&symbolization->strings, id);
	const uint8_t *checksum = files->files.items[number].md5;
	FP_AUTO_FREE char *md5 = checksum ? hex_of((struct fp_bytes){checksum, 16}) : NULL;
	if (md5 && md5[strspn(md5, "0")])
		FP_PUSH(&symbolization->checksums, (struct source_checksum){path, fp_intern(&symbolization->strings, md5)});
	return path;
}

static struct fp_name call_site_of(struct lookup *lookup, Dwarf_Die *inlined)
{
	return (struct fp_name){.file = file_numbered(lookup, number_attribute(inlined, DW_AT_call_file, UINT64_MAX)),
							.line = (uint32_t)number_attribute(inlined, DW_AT_call_line, 0)};
}

static bool take_line(void *context, const struct line_range *range)
{
	struct lookup *lookup = context;
	const struct symbolization *symbolization = lookup->symbolization;
	for (size_t i = count_below(lookup, range->low);
		 i < symbolization->addresses.count && symbolization->addresses.items[i].address + lookup->bias < range->high;
		 i++)
		if (!lookup->spots[i].has_line)
			lookup->spots[i] = (struct spot){lookup->spots[i].scope, range->line, range->file, true};
	while (lookup->hits_with_lines < lookup->hits.count &&
		   lookup->spots[lookup->hits.items[lookup->hits_with_lines]].has_line)
		lookup->hits_with_lines++;
	return lookup->hits_with_lines < lookup->hits.count;
}

static void emit_frames(struct lookup *lookup, size_t index)
{
	struct symbolization *symbolization = lookup->symbolization;
	struct named_address *address = &symbolization->addresses.items[index];
	const struct spot *spot = &lookup->spots[index];
	struct fp_name frame = {.file = spot->has_line ? file_numbered(lookup, spot->file) : NULL, .line = spot->line};
	address->first = (uint32_t)symbolization->frames.count;
	if (!lookup->spots[index].scope && frame.file)
		FP_PUSH(&symbolization->frames, frame);
	for (uint32_t at = lookup->spots[index].scope; at;) {
		struct scope *scope = &lookup->scopes.items[at - 1];
		frame.function = function_of(lookup, scope);
		// An inlined function whose name is in a missing dwz file counts for its caller, at the line of the call.
		if (frame.function || !scope->outer)
			FP_PUSH(&symbolization->frames, frame);
		at = scope->outer;
		if (at)
			frame = call_site_of(lookup, &scope->die);
	}
	address->count = (uint32_t)symbolization->frames.count - address->first;
}

static bool all_have_scopes(const struct lookup *lookup)
{
	FP_EACH (hit, &lookup->hits)
		if (!lookup->spots[*hit].scope)
			return false;
	return true;
}

static void name_unit(struct lookup *lookup)
{
	lookup->hits.count = lookup->hits_with_lines = 0;
	for (struct range_walk walk = {.die = &lookup->unit}; next_range(lookup, &walk);)
		for (size_t i = walk.first; i < walk.end; i++)
			if (!lookup->symbolization->addresses.items[i].count)
				FP_PUSH(&lookup->hits, i);
	if (!lookup->hits.count)
		return;

	const struct split_files *split = lookup->split_files;
	uint32_t file = fp_map_get(&split->file_by_unit, skeleton_id(&lookup->unit), 0);
	bool is_split = file && split_unit_open(split->files.items[file - 1], &lookup->unit, &lookup->split);
	Dwarf_Die *top = is_split ? &lookup->split.top : &lookup->unit;
	FP_EACH (hit, &lookup->hits)
		lookup->spots[*hit] = (struct spot){0};
	walk_children(lookup, top, 0, false, 0);
	if (!all_have_scopes(lookup))
		walk_children(lookup, top, 0, true, 0);
	if (line_program_open(&lookup->lines, &lookup->unit, &lookup->program))
		line_program_run(&lookup->program, take_line, lookup);
	FP_EACH (hit, &lookup->hits)
		emit_frames(lookup, *hit);
	line_program_deinit(&lookup->program);
	split_unit_deinit(&lookup->split);
}

static void list_unit_sources(struct lookup *lookup)
{
	if (line_program_open(&lookup->lines, &lookup->unit, &lookup->program))
		for (size_t number = 0; number < lookup->program.files.files.count; number++)
			FP_PUSH(&lookup->symbolization->frames, (struct fp_name){.file = file_numbered(lookup, number)});
	line_program_deinit(&lookup->program);
}

static void visit_units(Dwarf *dwarf, struct unit_range units, struct lookup lookup, void (*visit)(struct lookup *))
{
	uint8_t type;
	lookup.lines = line_sections_of(dwarf);
	lookup.spots = fp_alloc(lookup.symbolization->addresses.count, sizeof(*lookup.spots));
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &lookup.unit, NULL) == 0;) {
		if (!lookup.unit.cu || dwarf_dieoffset(&lookup.unit) < units.from)
			continue;
		if (dwarf_dieoffset(&lookup.unit) >= units.until)
			break;
		if (type == DW_UT_compile || skeleton_id(&lookup.unit))
			visit(&lookup);
	}
	free(lookup.spots);
	FP_ARRAY_FREE(&lookup.hits);
	FP_ARRAY_FREE(&lookup.scopes);
	fp_map_deinit(&lookup.paths);
}

// Every unit is asked for its ranges: clang writes no .debug_aranges.
void dwarf_name_addresses(Dwarf *dwarf, struct unit_range units, const struct split_files *split, uint64_t bias,
						  struct symbolization *symbolization)
{
	visit_units(dwarf, units, (struct lookup){.symbolization = symbolization, .split_files = split, .bias = bias},
				name_unit);
}

void dwarf_list_sources(Dwarf *dwarf, struct symbolization *symbolization)
{
	visit_units(dwarf, ALL_UNITS, (struct lookup){.symbolization = symbolization}, list_unit_sources);
}
