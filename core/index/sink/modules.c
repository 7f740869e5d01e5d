// Modules, with the evidence of both the tool and the collector.
#include "index/sink/sink.h"

#include "symbols/dwarf/debug_sections.h"

static void take_listed_evidence(struct fp_sink *sink, struct sink_module *module)
{
	struct evidence *evidence = &module->evidence;
	const struct listed_module *listed =
		module_list_find(&sink->listed, evidence->path, evidence->build_id, evidence->inode);
	if (!listed)
		return;
	evidence->packed = listed->state == LISTED_UNCHANGED ? PACKED_UNCHANGED
					   : listed->state == LISTED_CHANGED ? PACKED_CHANGED
														 : PACKED_UNKNOWN;
	if (evidence->build_id ? !build_id_matches(evidence->build_id, listed->build_id)
						   : evidence->packed == PACKED_CHANGED)
		return;
	segments_parse(&evidence->segments, listed->segments);
	if (evidence->build_id || evidence->packed == PACKED_UNCHANGED)
		evidence->build_id = sink_text(sink, listed->build_id);
	else
		evidence->binary_build_id = sink_text(sink, listed->build_id);
	FP_AUTO_FREE char *member = fp_format("root%s", evidence->path);
	if (evidence->packed == PACKED_UNCHANGED)
		module->content = sink_text(sink, checksums_get(&sink->container->checksums, member));
}

static const char *build_id_text(struct fp_sink *sink, struct fp_bytes build_id)
{
	FP_AUTO_FREE char *hex = hex_of(build_id);
	return hex && hex[strspn(hex, "0")] ? sink_text(sink, hex) : NULL;
}

fp_module fp_add_module(struct fp_sink *sink, const struct fp_module_info *given)
{
	struct fp_module_info info = SINK_TAKE(given);
	struct sink_module module = {.run = sink_run(sink)};
	module.evidence = (struct evidence){
		.kind = info.kind <= FP_MODULE_OTHER ? info.kind : FP_MODULE_OTHER,
		.path = sink_text(sink, info.path ? info.path : ""),
		.build_id = build_id_text(sink, info.build_id),
		.mtime = info.mtime,
		.anchor = sink_text(sink, info.anchor),
		.anchor_address = info.anchor_address,
		.device = info.device,
		.inode = info.inode,
		.inode_generation = info.inode_generation,
	};
	const struct evidence *evidence = &module.evidence;
	uint32_t key = sink_key(sink, (uintptr_t)evidence->path, module.run << 3 | evidence->kind);
	uint64_t parts[] = {(uintptr_t)evidence->build_id, (uintptr_t)evidence->anchor, info.anchor_address,
						(uint64_t)info.mtime, evidence->build_id ? 0 : info.inode};
	for (size_t i = 0; i < FP_COUNT(parts); i++)
		key = sink_key(sink, parts[i], key);
	uint32_t *id = fp_map_at(&sink->module_ids, key, 0);
	if (!*id) {
		take_listed_evidence(sink, FP_PUSH(&sink->modules, module));
		*id = (uint32_t)sink->modules.count;
	}
	return *id;
}

void fp_set_build_id(struct fp_sink *sink, fp_module id, struct fp_bytes build_id)
{
	const char *recorded = build_id_text(sink, build_id);
	if (!SINK_ID(&sink->modules, id) || !recorded)
		return;
	struct sink_module *module = &sink->modules.items[id - 1];
	if (build_id_matches(recorded, module->evidence.build_id))
		return;
	sink->must_restart |= module->image != NULL;
	module->evidence.build_id = recorded;
	module->evidence.binary_build_id = module->content = NULL;
	module->evidence.segments.count = 0;
	take_listed_evidence(sink, module);
}

void fp_add_symbol(struct fp_sink *sink, fp_module module, uint64_t address, uint64_t size, const char *name)
{
	if (!SINK_ID(&sink->modules, module) || !name || !size)
		return;
	symtab *given = &sink->modules.items[module - 1].given;
	name = sink_text(sink, name);
	FP_PUSH(given, (struct symbol){.address = address,
								   .size = size,
								   .name = name,
								   .name_length = (uint32_t)strlen(name),
								   .preference = (uint32_t)given->count});
}

void sink_complete_evidence(const struct fp_sink *sink, struct sink_module *module)
{
	const struct sink_run *run = &sink->runs.items[module->run - 1];
	const struct fp_file *source = files_find(&sink->container->files, run->source);
	module->evidence.arch = fp_arch_named(facts_get(&run->facts, "arch"));
	module->evidence.board = facts_get(&run->facts, "board");
	module->evidence.kernel_release = facts_get(&run->facts, "kernel");
	// A bundle stands alone: it is never eked out with files that merely lie at the same paths here.
	module->evidence.recorded_at = source && !sink->container->is_bundle ? source->mtime : 0;
}

// For later inputs of an index they are often there already.
static bool will_need_names(const struct fp_sink *sink)
{
	return !sink->bases.run;
}

struct image *sink_image(struct fp_sink *sink, fp_module id)
{
	struct sink_module *module = &sink->modules.items[id - 1];
	if (!module->image) {
		sink_complete_evidence(sink, module);
		module->image = find_image(sink->places, &module->evidence);
		if (will_need_names(sink) && image_names_file(module->image))
			debug_sections_prepare(image_names_file(module->image));
	}
	return module->image;
}

void sink_expect_kernel(struct fp_sink *sink)
{
	for (size_t i = sink->modules.count; i && sink->modules.items[i - 1].run == sink->runs.count; i--) {
		struct sink_module *module = &sink->modules.items[i - 1];
		if (module->evidence.kind == FP_MODULE_KERNEL && will_need_names(sink)) {
			sink_complete_evidence(sink, module);
			prepare_kernel_search(sink->places, &module->evidence);
		}
	}
}

struct unwind_tables *sink_tables(struct fp_sink *sink, fp_module id)
{
	struct sink_module *module = &sink->modules.items[id - 1];
	const struct image *image = sink_image(sink, id);
	struct elf_file *file = image_names_file(image);
	if (module->tables || !file)
		return module->tables;
	struct elf_file *frames = file->facts.content & ELF_HAS_DEBUG_FRAME ? file : image->binary;
	Dwarf *debug_frames = frames && (frames->facts.content & ELF_HAS_DEBUG_FRAME) ? elf_file_dwarf(frames) : NULL;
	module->tables = unwind_tables_create(file->facts.arch, image->binary ? image->binary->elf : NULL, debug_frames);
	return module->tables;
}

enum fp_arch fp_module_arch(struct fp_sink *sink, fp_module module)
{
	const struct elf_file *file = SINK_ID(&sink->modules, module) ? image_names_file(sink_image(sink, module)) : NULL;
	return file ? file->facts.arch : FP_ARCH_UNKNOWN;
}

enum fp_answer fp_follows_call(struct fp_sink *sink, fp_module module, uint64_t return_address)
{
	const struct unwind_tables *tables = SINK_ID(&sink->modules, module) ? sink_tables(sink, module) : NULL;
	if (!tables || !sink_image(sink, module)->binary)
		return FP_NOT_KNOWN;
	return unwind_tables_follows_call(tables, return_address) ? FP_YES : FP_NO;
}
