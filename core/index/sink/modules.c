// Interns modules, and combines what the tool and the collector know about which build each one was.
#include "index/sink/modules.h"

#include "base/io/files.h"
#include "index/sink/runs.h"
#include "symbols/dwarf/debug_sections.h"
#include "symbols/same_build.h"

struct sink_modules *sink_modules_create(struct fp_sink *sink)
{
	struct sink_modules *modules = FP_NEW(struct sink_modules);
	modules->binaries = -1;
	struct fp_file *file = sink->container->is_bundle ? files_find(&sink->container->files, "modules") : NULL;
	struct fp_bytes text = {0};
	if (file && file_is_reliable(file))
		fp_error_free(fp_file_contents(file, &text));
	module_list_parse(&modules->listed, text);
	if (modules->listed.bad_lines)
		sink_count_loss(sink, 0,
						(struct fp_loss){.kind = "bad-module-list",
										 .severity = FP_LOSS,
										 .count = modules->listed.bad_lines,
										 .what = "lines of the bundle's list of modules could not be read"});
	return modules;
}

void sink_modules_stop(struct sink_modules *modules)
{
	fp_map_deinit(&modules->ids);
	fp_map_deinit(&modules->by_build);
	FP_EACH (module, &modules->all)
		unwind_tables_destroy(FP_MOVE(module->tables));
}

void sink_modules_destroy(struct sink_modules *modules)
{
	FP_EACH (module, &modules->all) {
		module_identity_deinit(&module->identity);
		module_files_destroy(&module->files);
		FP_ARRAY_FREE(&module->given);
	}
	FP_ARRAY_FREE(&modules->all);
	module_list_deinit(&modules->listed);
	close_fd(&modules->binaries);
	free(modules);
}

static void take_listed_identity(struct fp_sink *sink, struct sink_module *module)
{
	struct module_identity *identity = &module->identity;
	const struct listed_module *listed =
		module_list_find(&sink->modules->listed, identity->path, identity->build_id, identity->inode);
	if (!listed)
		return;
	identity->packed = listed->state == LISTED_UNCHANGED ? PACKED_UNCHANGED
					   : listed->state == LISTED_CHANGED ? PACKED_CHANGED
														 : PACKED_UNKNOWN;
	if (identity->build_id ? !build_id_matches(identity->build_id, listed->build_id)
						   : identity->packed == PACKED_CHANGED)
		return;
	segments_parse(&identity->segments, listed->segments);
	if (identity->build_id || identity->packed == PACKED_UNCHANGED)
		identity->build_id = sink_text(sink, listed->build_id);
	else
		identity->binary_build_id = sink_text(sink, listed->build_id);
	FP_AUTO_FREE char *member = fp_format("root%s", identity->path);
	if (identity->packed == PACKED_UNCHANGED)
		module->content = sink_text(sink, checksums_get(&sink->container->checksums, member));
}

static const char *build_id_text(struct fp_sink *sink, struct fp_bytes build_id)
{
	FP_AUTO_FREE char *hex = hex_of(build_id);
	return hex && hex[strspn(hex, "0")] ? sink_text(sink, hex) : NULL;
}

fp_module sink_add_module(struct fp_sink *sink, const struct fp_module_info *given, const char *likely_build_id)
{
	struct fp_module_info info = SINK_TAKE(given);
	struct sink_module module = {.run = sink_run(sink)};
	module.identity = (struct module_identity){
		.kind = info.kind <= FP_MODULE_OTHER ? info.kind : FP_MODULE_OTHER,
		.path = sink_text(sink, info.path ? info.path : ""),
		.build_id = build_id_text(sink, info.build_id),
		.binary_build_id = likely_build_id,
		.mtime = info.mtime,
		.anchor = sink_text(sink, info.anchor),
		.anchor_address = info.anchor_address,
		.device = info.device,
		.inode = info.inode,
		.inode_generation = info.inode_generation,
	};
	const struct module_identity *identity = &module.identity;
	// Runs share a build, so that a folder of cores opens each library once.
	bool is_shared = identity->build_id && (identity->kind == FP_MODULE_FILE || identity->kind == FP_MODULE_VDSO);
	uint32_t key = sink_key(sink, (uintptr_t)identity->path, (is_shared ? 0 : module.run) << 3 | identity->kind);
	uint64_t parts[] = {(uintptr_t)likely_build_id, (uintptr_t)identity->build_id, (uintptr_t)identity->anchor,
						info.anchor_address,        (uint64_t)info.mtime,          identity->build_id ? 0 : info.inode};
	for (size_t i = 0; i < FP_COUNT(parts); i++)
		key = sink_key(sink, parts[i], key);
	uint32_t *id = fp_map_at(&sink->modules->ids, key, 0);
	if (!*id) {
		take_listed_identity(sink, FP_PUSH(&sink->modules->all, module));
		*id = (uint32_t)sink->modules->all.count;
	}
	return *id;
}

fp_module fp_add_module(struct fp_sink *sink, const struct fp_module_info *info)
{
	return sink_add_module(sink, info, NULL);
}

void fp_set_build_id(struct fp_sink *sink, fp_module id, struct fp_bytes build_id)
{
	const char *recorded = build_id_text(sink, build_id);
	if (!SINK_ID(&sink->modules->all, id) || !recorded)
		return;
	struct sink_module *module = &sink->modules->all.items[id - 1];
	if (build_id_matches(recorded, module->identity.build_id))
		return;
	sink->must_restart |= module->files != NULL;
	module->identity.build_id = recorded;
	module->identity.binary_build_id = module->content = NULL;
	module->identity.segments.count = 0;
	take_listed_identity(sink, module);
}

void fp_add_symbol(struct fp_sink *sink, fp_module module, uint64_t address, uint64_t size, const char *name)
{
	if (!SINK_ID(&sink->modules->all, module) || !name || !size)
		return;
	symtab *given = &sink->modules->all.items[module - 1].given;
	name = sink_text(sink, name);
	FP_PUSH(given, (struct symbol){.address = address,
								   .size = size,
								   .name = name,
								   .name_length = (uint32_t)strlen(name),
								   .preference = (uint32_t)given->count});
}

void sink_complete_identity(const struct fp_sink *sink, struct sink_module *module)
{
	const struct sink_run *run = sink_run_at(sink, module->run);
	const struct fp_file *source = files_find(&sink->container->files, run->source);
	module->identity.arch = fp_arch_named(facts_get(&run->facts, "arch"));
	module->identity.board = facts_get(&run->facts, "board");
	module->identity.kernel_release = facts_get(&run->facts, "kernel");
	// A bundle stands alone: host files that merely have the same paths are never used for it.
	module->identity.recorded_at = source && !sink->container->is_bundle ? source->mtime : 0;
}

// Later inputs of an index usually find their names in it already.
static bool will_need_names(const struct fp_sink *sink)
{
	return !sink->bases.run;
}

static fp_module first_of_build(struct sink_modules *modules, fp_module id)
{
	const struct module_files *files = modules->all.items[id - 1].files;
	uint32_t *first = place_of_build(&modules->by_build, files);
	if (first && (!*first || !is_same_build(modules->all.items[*first - 1].files, files)))
		*first = id;
	return first ? *first : id;
}

struct module_files *sink_module_files(struct fp_sink *sink, fp_module id)
{
	struct sink_module *module = &sink->modules->all.items[id - 1];
	if (!module->files) {
		sink_complete_identity(sink, module);
		module->files = find_module_files(sink->paths, &module->identity);
		module->parsed_as = first_of_build(sink->modules, id);
		if (module->parsed_as == id && will_need_names(sink) && module_names_file(module->files))
			debug_sections_prepare(module_names_file(module->files));
	}
	return module->files;
}

static struct sink_module *parsed_module(struct fp_sink *sink, fp_module id)
{
	sink_module_files(sink, id);
	return &sink->modules->all.items[sink->modules->all.items[id - 1].parsed_as - 1];
}

struct module_files *sink_parsed_files(struct fp_sink *sink, fp_module id)
{
	return parsed_module(sink, id)->files;
}

void sink_expect_kernel(struct fp_sink *sink)
{
	for (size_t i = sink->modules->all.count; i && sink->modules->all.items[i - 1].run == sink_run_count(sink); i--) {
		struct sink_module *module = &sink->modules->all.items[i - 1];
		if (module->identity.kind == FP_MODULE_KERNEL && will_need_names(sink)) {
			sink_complete_identity(sink, module);
			prepare_kernel_search(sink->paths, &module->identity);
		}
	}
}

struct unwind_tables *sink_tables(struct fp_sink *sink, fp_module id)
{
	struct sink_module *module = parsed_module(sink, id);
	const struct module_files *files = module->files;
	struct elf_file *file = module_names_file(files);
	if (module->tables || !file)
		return module->tables;
	struct elf_file *frames = file->facts.content & ELF_HAS_DEBUG_FRAME ? file : files->binary;
	Dwarf *debug_frames = frames && (frames->facts.content & ELF_HAS_DEBUG_FRAME) ? elf_file_dwarf(frames) : NULL;
	module->tables = unwind_tables_create(file->facts.arch, files->binary ? files->binary->elf : NULL, debug_frames,
										  frames == files->debug ? files->debug_bias : 0);
	return module->tables;
}

enum fp_arch fp_module_arch(struct fp_sink *sink, fp_module module)
{
	const struct elf_file *file =
		SINK_ID(&sink->modules->all, module) ? module_names_file(sink_module_files(sink, module)) : NULL;
	return file ? file->facts.arch : FP_ARCH_UNKNOWN;
}

bool fp_module_has_symbol_in(struct fp_sink *sink, fp_module module, uint64_t start, uint64_t size)
{
	return SINK_ID(&sink->modules->all, module) && module_has_symbol_in(sink_parsed_files(sink, module), start, size);
}

struct fp_bytes fp_symbol_at(struct fp_sink *sink, fp_module module, enum fp_address_kind kind, uint64_t address)
{
	struct module_files *files = SINK_ID(&sink->modules->all, module) ? sink_module_files(sink, module) : NULL;
	const struct symbol *symbol = files && module_address(files, kind, address, &address)
									  ? module_symbol_at(sink_parsed_files(sink, module), address + files->elf_base)
									  : NULL;
	return symbol ? (struct fp_bytes){(const uint8_t *)symbol->name, symbol->name_length} : fp_bytes_of("");
}

enum fp_answer fp_follows_call(struct fp_sink *sink, fp_module module, uint64_t return_address)
{
	const struct unwind_tables *tables = SINK_ID(&sink->modules->all, module) ? sink_tables(sink, module) : NULL;
	if (!tables || !sink_module_files(sink, module)->binary)
		return FP_NOT_KNOWN;
	return unwind_tables_follows_call(tables, return_address) ? FP_YES : FP_NO;
}
