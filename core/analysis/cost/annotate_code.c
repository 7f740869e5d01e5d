// Disassembles the hottest functions, and sums cost by instruction.
#include "analysis/cost/annotate_code.h"

#include "analysis/frames/names.h"
#include "symbols/disassemble.h"

// A physical function that has cost.
struct host {
	uint32_t location; // any in it
	uint64_t self;
	bool is_wanted;
};

typedef FP_ARRAY(struct host) host_list;

static int compare_hosts(const void *left, const void *right)
{
	const struct host *a = left, *b = right;
	return a->self != b->self ? FP_COMPARE(b->self, a->self) : FP_COMPARE(a->location, b->location);
}

static bool has_frame_of(const struct profile *profile, const struct location *location, const char *function)
{
	for (const struct frame *frame = frames_of(profile, location); frame <= physical_frame(profile, location); frame++)
		if (frame_title(frame) && name_matches(function, frame_title(frame)))
			return true;
	return false;
}

static void list_hosts(const struct selection *selection, const char *function, host_list *hosts)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE uint64_t *self = fp_alloc(profile->locations.count, sizeof(*self));
	FP_AUTO_FREE bool *is_reached = fp_alloc(profile->locations.count, sizeof(bool));
	FP_AUTO_FREE bool *is_walked = fp_alloc(profile->stacks.count, sizeof(bool));
	FP_AUTO(fp_map_deinit) struct fp_map host_by_name = {0};
	FP_EACH (cost, &selection->costs) {
		self[profile->stacks.items[cost->stack].location] += cost->weight;
		for (uint32_t stack = cost->stack; stack && !is_walked[stack]; stack = profile->stacks.items[stack].parent)
			is_walked[stack] = is_reached[profile->stacks.items[stack].location] = true;
	}
	for (uint32_t id = 1; id < profile->locations.count; id++) {
		const struct location *location = &profile->locations.items[id];
		const struct frame *frame = physical_frame(profile, location);
		const char *name = frame->symbol ? frame->symbol : frame->range.name;
		if (!is_reached[id] || !location->has_elf_address || !name)
			continue;
		uint32_t *number = fp_map_at(&host_by_name, (uintptr_t)name, location->module);
		struct host *host =
			*number && hosts->items ? &hosts->items[*number - 1] : FP_PUSH(hosts, (struct host){.location = id});
		*number = (uint32_t)(host - hosts->items) + 1;
		host->self += self[id];
		host->is_wanted = host->is_wanted || !function || has_frame_of(profile, location, function);
	}
	FP_SORT(hosts, compare_hosts);
}

// A caller's address lies inside its call instruction, so that instruction gets the callee's cost.
static void weigh(const struct selection *selection, const struct symbol *symbol, struct annotated_code *code)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE const struct cost **counted = fp_alloc(code->instructions.count, sizeof(void *));
	FP_EACH (cost, &selection->costs)
		for (uint32_t stack = cost->stack; stack; stack = profile->stacks.items[stack].parent) {
			const struct location *location = leaf_of(profile, stack);
			if (location->module != code->module || !location->has_elf_address ||
				location->address - symbol->address >= symbol->size)
				continue;
			size_t after = FP_UPPER_BOUND(&code->instructions, address, location->address);
			if (!after || counted[after - 1] == cost)
				continue;
			struct annotated_instruction *instruction = &code->instructions.items[after - 1];
			counted[after - 1] = cost;
			instruction->total += cost->weight;
			instruction->self += stack == cost->stack ? cost->weight : 0;
			instruction->samples += stack == cost->stack ? cost->samples : 0;
		}
}

static struct fp_error *read_code(struct module_files *files, const struct symbol *symbol, struct fp_strings *strings,
								  struct annotated_code *code)
{
	FP_AUTO_FREE instruction_list instructions = {0};
	FP_AUTO(symbolization_deinit) struct symbolization symbolization = {0};
	FP_TRY(disassemble(files, symbol, strings, &instructions));
	FP_EACH (instruction, &instructions)
		FP_PUSH(&symbolization.addresses, (struct named_address){.address = instruction->address - files->elf_base});
	module_symbolize(files, &symbolization);
	for (size_t i = 0; i < instructions.count; i++) {
		const struct named_address *named = &symbolization.addresses.items[i];
		struct fp_name name = named->count ? symbolization.frames.items[named->first] : (struct fp_name){0};
		FP_PUSH(&code->instructions,
				(struct annotated_instruction){instructions.items[i].address, instructions.items[i].text,
											   fp_intern(strings, name.file), name.line});
	}
	return NULL;
}

struct fp_error *annotate_code(const struct selection *selection, const char *function, size_t limit,
							   struct code_finder *finder, struct code_annotation *annotation)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE host_list hosts = {0};
	list_hosts(selection, function, &hosts);
	FP_EACH (host, &hosts) {
		bool is_full = limit && annotation->functions.count == limit;
		annotation->left_out += host->is_wanted && is_full;
		if (!host->is_wanted || is_full)
			continue;
		const struct location *location = &profile->locations.items[host->location];
		struct annotated_code *code =
			FP_PUSH(&annotation->functions,
					(struct annotated_code){location->module, physical_frame(profile, location)->function,
											frame_title(physical_frame(profile, location))});
		struct module_files *files = code_finder_files(finder, location->module);
		const struct symbol *symbol = files ? module_symbol_at(files, location->address) : NULL;
		if (files && !symbol)
			symbol = module_unwind_range_at(files, location->address);
		if (!symbol) {
			code->lack = files ? "no symbol gives its extent; give its debug file with --symbols PATH"
							   : "its binary was not found; give it with --symbols PATH or --sysroot DIR";
			continue;
		}
		FP_TRY(read_code(files, symbol, &annotation->strings, code));
		weigh(selection, symbol, code);
	}
	return NULL;
}

void code_annotation_deinit(struct code_annotation *annotation)
{
	FP_EACH (code, &annotation->functions)
		FP_ARRAY_FREE(&code->instructions);
	FP_ARRAY_FREE(&annotation->functions);
	fp_strings_deinit(&annotation->strings);
}
