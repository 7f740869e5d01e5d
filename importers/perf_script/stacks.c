// perf's names are kept, and so is each address, so that debug files at home can add lines and inlined functions.
#include "perf_script/stacks.h"

#include "common/named_modules.h"
#include "common/text.h"

// A library may have been mapped by every process of a long recording. Only the latest are searched.
#define MAPPINGS_SEARCHED 256

static uint32_t object_number(struct script_stacks *stacks, struct fp_bytes path)
{
	uint32_t id = fp_strings_add(&stacks->paths, (const char *)path.data, path.size);
	if (id > stacks->objects.count)
		FP_PUSH(&stacks->objects, (struct object){fp_strings_text(&stacks->paths, id), "",
												  kind_of_module(fp_strings_text(&stacks->paths, id))});
	return id;
}

static bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

bool stacks_take_frame(struct script_stacks *stacks, struct fp_bytes text)
{
	struct frame_line parsed;
	struct fp_cursor line = fp_cursor_over(text = fp_bytes_trim(text), false);
	uint64_t address;
	// Other text is not worth remembering.
	if (!fp_read_number(&line, 16, &address) || (line.left && *line.at != ' ') || fp_bytes_start_with(text, "0x"))
		return false;
	uint32_t id = fp_strings_add(&stacks->lines, (const char *)text.data, text.size);
	if (id > stacks->known.count) {
		frame_line_parse(fp_cursor_over(text, false), &parsed);
		if (!parsed.object.size && !parsed.is_inlined && is_kernel_address(address))
			parsed.object = fp_bytes_of("[kernel.kallsyms]");
		FP_PUSH(&stacks->known,
				(struct known_frame){address, parsed.symbol.size ? intern_text(&stacks->texts, parsed.symbol) : NULL,
									 parsed.object.size ? object_number(stacks, parsed.object) : 0, parsed.is_inlined});
	}
	FP_PUSH(&stacks->pending, (struct pending_frame){id - 1, stacks->known.items[id - 1].is_inlined});
	return true;
}

bool stacks_take_source_line(struct script_stacks *stacks, struct fp_cursor line)
{
	struct fp_bytes file;
	uint32_t number;
	bool is_inlined;
	if (!stacks->pending.count || !source_line_parse(line, &file, &number, &is_inlined))
		return false;
	struct pending_frame *frame = FP_LAST(&stacks->pending);
	frame->is_inlined |= is_inlined;
	frame->file = number ? intern_text(&stacks->texts, file) : NULL;
	frame->line = number;
	return true;
}

// Reads "2 12/12: [0x5000(0x1000) @ 0x1000 <BUILD ID>]: r-xp /path". An inode may stand for the build ID.
void stacks_take_mapping(struct script_stacks *stacks, struct fp_cursor record)
{
	struct mapping mapping;
	uint64_t pid;
	fp_read_literal(&record, "2");
	if (!fp_read_number(&record, 10, &pid) || pid > INT32_MAX || !skip_past(&record, "[") ||
		!fp_read_number(&record, 16, &mapping.start) || !fp_read_literal(&record, "(") ||
		!fp_read_number(&record, 16, &mapping.size) || !fp_read_literal(&record, ") @") ||
		!fp_read_number(&record, 16, &mapping.offset))
		return;
	struct fp_cursor identity = fp_cursor_over(fp_read_until(&record, ']'), false);
	if (!fp_read_literal(&record, ":") || !fp_bytes_contain(fp_read_token(&record), "x"))
		return;
	uint32_t number = object_number(stacks, fp_bytes_trim(fp_rest(&record)));
	struct object *object = &stacks->objects.items[number - 1];
	if (skip_past(&identity, "<"))
		object->build_id = intern_text(&stacks->texts, fp_read_until(&identity, '>'));
	mapping.pid = (int32_t)pid;
	FP_PUSH(&object->mappings, mapping);
}

// A forked process has its parent's mappings, and a line may not say its process at all.
static const struct mapping *mapping_at(const struct object *object, int32_t pid, uint64_t address)
{
	const struct mapping *latest = NULL;
	for (size_t age = 0; age < FP_MIN(object->mappings.count, MAPPINGS_SEARCHED); age++) {
		const struct mapping *mapping = FP_LAST(&object->mappings) - age;
		if (address - mapping->start >= mapping->size)
			continue;
		if (mapping->pid == pid)
			return mapping;
		latest = latest ? latest : mapping;
	}
	return latest;
}

struct sample_frames {
	int32_t pid;
	bool is_call_chain;
};

// Callers that were unwound with DWARF are a byte before their return address already. One more is still in the call.
static void place(struct script_stacks *stacks, const struct known_frame *frame, struct sample_frames sample,
				  bool is_caller, struct fp_location_info *info)
{
	struct object *object = frame->object ? &stacks->objects.items[frame->object - 1] : NULL;
	if (object && !object->module)
		object->module = add_named_module(stacks->sink, object->path, fp_bytes_of(object->build_id));
	info->module = object ? object->module : 0;
	if (!object || object->kind != FP_MODULE_FILE) {
		info->kind = frame->symbol ? FP_AT_NOWHERE : FP_AT_RUN_TIME;
		info->address = frame->symbol ? 0 : frame->address;
		return;
	}
	bool is_offset = sample.is_call_chain && stacks->has_offsets;
	const struct mapping *mapping = is_offset ? NULL : mapping_at(object, sample.pid, frame->address);
	info->kind = is_offset || mapping ? FP_AT_FILE_OFFSET : FP_AT_RUN_TIME;
	info->address = frame->address - (is_caller && frame->address) + (mapping ? mapping->offset - mapping->start : 0);
	bool is_unplaced = info->kind == FP_AT_RUN_TIME && !frame->symbol;
	stacks->has_unplaced_frames |= is_unplaced;
	stacks->has_unplaced_program |= is_unplaced && !strstr(object->path + folder_length(object->path), ".so");
}

// `frames` are those of one address, the innermost inlined function first.
static fp_location location_of(struct script_stacks *stacks, const struct pending_frame *frames, size_t count,
							   struct sample_frames sample, bool is_caller)
{
	struct known_frame *physical = &stacks->known.items[frames[count - 1].known];
	bool is_mapped_once = !physical->object || stacks->objects.items[physical->object - 1].mappings.count <= 1;
	bool is_constant = count == 1 && !frames->line && (is_mapped_once || (sample.is_call_chain && stacks->has_offsets));
	if (is_constant && physical->locations[is_caller])
		return physical->locations[is_caller];
	struct fp_location_info info = {sizeof(info)};
	place(stacks, physical, sample, is_caller, &info);
	stacks->names.count = 0;
	for (size_t i = 0; i < count; i++) {
		const char *symbol = stacks->known.items[frames[i].known].symbol;
		if (symbol)
			FP_PUSH(&stacks->names, (struct fp_name){symbol, frames[i].file, frames[i].line});
	}
	info.names = stacks->names.items;
	info.name_count = stacks->names.count;
	fp_location location = fp_add_location(stacks->sink, &info);
	physical->locations[is_caller] = is_constant ? location : 0;
	return location;
}

static bool is_in_kernel(const struct script_stacks *stacks, const struct known_frame *frame)
{
	enum fp_module_kind kind = frame->object ? stacks->objects.items[frame->object - 1].kind : FP_MODULE_OTHER;
	return kind == FP_MODULE_KERNEL || kind == FP_MODULE_KERNEL_MODULE || is_kernel_address(frame->address);
}

fp_stack stacks_finish(struct script_stacks *stacks, int32_t pid, bool is_call_chain)
{
	const struct pending_frame *frames = stacks->pending.items;
	bool is_caller = false;
	stacks->locations.count = 0;
	for (size_t first = 0, end = 0; first < stacks->pending.count; first = end) {
		uint64_t address = stacks->known.items[frames[first].known].address;
		for (end++; end < stacks->pending.count && frames[end - 1].is_inlined &&
					stacks->known.items[frames[end].known].address == address;)
			end++;
		FP_PUSH(&stacks->locations, location_of(stacks, frames + first, end - first,
												(struct sample_frames){pid, is_call_chain}, is_caller));
		// The kernel was entered at an exact address.
		is_caller = !is_in_kernel(stacks, &stacks->known.items[frames[end - 1].known]);
	}
	fp_stack stack = 0;
	for (size_t i = stacks->locations.count; i--;)
		stack = fp_push_frame(stacks->sink, stack, stacks->locations.items[i]);
	stacks->pending.count = 0;
	return stack;
}

void stacks_deinit(struct script_stacks *stacks)
{
	FP_EACH (object, &stacks->objects)
		FP_ARRAY_FREE(&object->mappings);
	fp_strings_deinit(&stacks->lines);
	fp_strings_deinit(&stacks->paths);
	fp_strings_deinit(&stacks->texts);
	FP_ARRAY_FREE(&stacks->known);
	FP_ARRAY_FREE(&stacks->objects);
	FP_ARRAY_FREE(&stacks->pending);
	FP_ARRAY_FREE(&stacks->locations);
	FP_ARRAY_FREE(&stacks->names);
}
