#include "symbols/dwarf_names.h"

#include <dwarf.h>

#define MAX_DIE_DEPTH 512

// A function, or an inlined copy of one, that holds some of the addresses.
struct scope {
	Dwarf_Die die;
	uint32_t outer; // index + 1 of the scope it was inlined into
	const char *function;
};

struct lookup {
	struct naming *naming;
	uint64_t bias;
	uint32_t *scope_of;    // per address: index + 1 of the innermost scope
	FP_ARRAY(size_t) hits; // the addresses in the current unit
	FP_ARRAY(struct scope) scopes;
	Dwarf_Die unit;
	const char *unit_folder;
	struct fp_map paths; // libdw's file name pointer -> id of the whole path
};

struct range_walk {
	Dwarf_Die *die;
	ptrdiff_t next;
	Dwarf_Addr base;
	size_t first, end; // the addresses in the current range
};

static bool next_range(const struct lookup *lookup, struct range_walk *walk)
{
	Dwarf_Addr low, high;
	while ((walk->next = dwarf_ranges(walk->die, walk->next, &walk->base, &low, &high)) > 0) {
		// The linker leaves the ranges of discarded functions at 0 or 1, where they can cover live code.
		if (low <= 1 || high <= low || high <= lookup->bias)
			continue;
		walk->first =
			low > lookup->bias ? FP_UPPER_BOUND(&lookup->naming->addresses, address, low - lookup->bias - 1) : 0;
		walk->end = FP_UPPER_BOUND(&lookup->naming->addresses, address, high - lookup->bias - 1);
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
			if (lookup->scope_of[i] == outer) {
				lookup->scope_of[i] = scope;
				is_hit = true;
			}
	if (!is_hit)
		return 0;
	FP_PUSH(&lookup->scopes, (struct scope){.die = *die, .outer = outer});
	return scope;
}

static bool can_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
		   tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
		   tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

// Nested functions and methods of local classes lie inside other functions: only a `thorough` walk looks there.
static void walk_children(struct lookup *lookup, Dwarf_Die *parent, uint32_t scope, bool thorough, int depth)
{
	Dwarf_Die die;
	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && scope)) {
			uint32_t inner = claim(lookup, &die, tag == DW_TAG_subprogram ? 0 : scope);
			if (inner || thorough)
				walk_children(lookup, &die, inner, thorough, depth + 1);
		} else if (can_hold_functions(tag)) {
			walk_children(lookup, &die, scope, thorough, depth + 1);
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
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
		scope->function = fp_intern(&lookup->naming->texts, string_attribute(&scope->die, names[i]));
	return scope->function;
}

// Drops "." and resolves ".." in place, so that one source file has one name.
static void tidy_path(char *path)
{
	char *start = path + (*path == '/'), *floor = start, *end = start;
	for (const char *at = start; *at;) {
		size_t length = strcspn(at, "/");
		const char *next = at + length + (at[length] == '/');
		bool is_up = length == 2 && at[0] == '.' && at[1] == '.';
		if (is_up && end > floor) {
			while (end > floor && *--end != '/')
				continue;
		} else if (length && !(length == 1 && *at == '.')) {
			if (end > start)
				*end++ = '/';
			end = (char *)memmove(end, at, length) + length;
			floor = is_up ? end : floor;
		}
		at = next;
	}
	*end = 0;
}

static const char *whole_path(struct lookup *lookup, const char *name)
{
	if (!name)
		return NULL;
	uint32_t *id = fp_map_at(&lookup->paths, (uintptr_t)name, 0);
	if (!*id) {
		const char *folder = lookup->unit_folder;
		// libdw has already put a relative compilation folder in front of the files that lie directly in it.
		bool is_whole = *name == '/' || !folder || !*folder ||
						(strncmp(name, folder, strlen(folder)) == 0 && name[strlen(folder)] == '/');
		FP_AUTO_FREE char *path = is_whole ? fp_strdup(name) : fp_format("%s/%s", folder, name);
		tidy_path(path);
		*id = fp_strings_id(&lookup->naming->texts, path);
	}
	return fp_strings_text(&lookup->naming->texts, *id);
}

static struct fp_name call_site_of(struct lookup *lookup, Dwarf_Die *inlined)
{
	struct fp_name site = {.line = (uint32_t)number_attribute(inlined, DW_AT_call_line, 0)};
	Dwarf_Files *files;
	size_t count;
	Dwarf_Word file = number_attribute(inlined, DW_AT_call_file, UINT64_MAX);
	if (dwarf_getsrcfiles(&lookup->unit, &files, &count) == 0 && file < count)
		site.file = whole_path(lookup, dwarf_filesrc(files, file, NULL, NULL));
	return site;
}

static void emit_frames(struct lookup *lookup, size_t index)
{
	struct naming *naming = lookup->naming;
	struct named_address *address = &naming->addresses.items[index];
	struct fp_name frame = {0};
	Dwarf_Line *row = dwarf_getsrc_die(&lookup->unit, address->address + lookup->bias);
	int line;
	if (row && dwarf_lineno(row, &line) == 0)
		frame = (struct fp_name){.file = whole_path(lookup, dwarf_linesrc(row, NULL, NULL)), .line = (uint32_t)line};
	address->first = (uint32_t)naming->frames.count;
	if (!lookup->scope_of[index] && frame.file)
		FP_PUSH(&naming->frames, frame);
	for (uint32_t at = lookup->scope_of[index]; at;) {
		struct scope *scope = &lookup->scopes.items[at - 1];
		frame.function = function_of(lookup, scope);
		FP_PUSH(&naming->frames, frame);
		at = scope->outer;
		if (at)
			frame = call_site_of(lookup, &scope->die);
	}
	address->count = (uint32_t)naming->frames.count - address->first;
}

static bool all_have_scopes(const struct lookup *lookup)
{
	FP_EACH (hit, &lookup->hits)
		if (!lookup->scope_of[*hit])
			return false;
	return true;
}

static void name_unit(struct lookup *lookup, Dwarf_CU *unit)
{
	lookup->hits.count = 0;
	for (struct range_walk walk = {.die = &lookup->unit}; next_range(lookup, &walk);)
		for (size_t i = walk.first; i < walk.end; i++)
			if (!lookup->naming->addresses.items[i].count)
				FP_PUSH(&lookup->hits, i);
	if (!lookup->hits.count)
		return;

	uint8_t type;
	Dwarf_Die split = {0};
	dwarf_cu_info(unit, NULL, &type, NULL, &split, NULL, NULL, NULL);
	Dwarf_Die *top = type == DW_UT_skeleton && split.cu ? &split : &lookup->unit;
	lookup->unit_folder = string_attribute(&lookup->unit, DW_AT_comp_dir);
	FP_EACH (hit, &lookup->hits)
		lookup->scope_of[*hit] = 0;
	walk_children(lookup, top, 0, false, 0);
	if (!all_have_scopes(lookup))
		walk_children(lookup, top, 0, true, 0);
	FP_EACH (hit, &lookup->hits)
		emit_frames(lookup, *hit);
}

void dwarf_name_addresses(Dwarf *dwarf, uint64_t bias, struct naming *naming)
{
	struct lookup lookup = {.naming = naming, .bias = bias};
	lookup.scope_of = fp_alloc(naming->addresses.count, sizeof(*lookup.scope_of));
	// Every unit is asked for its ranges: clang writes no .debug_aranges.
	uint8_t type;
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &lookup.unit, NULL) == 0;)
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			name_unit(&lookup, unit);
	free(lookup.scope_of);
	FP_ARRAY_FREE(&lookup.hits);
	FP_ARRAY_FREE(&lookup.scopes);
	fp_map_deinit(&lookup.paths);
}
