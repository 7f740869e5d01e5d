// Tests recorded return addresses against the call instructions of a binary.
#include "index/resolve/call_sites.h"

#include "unwind/tables.h"

#define PAGE 4096
// A signal handler's frame, and the one that it interrupted, follow no call even in the right build.
#define ONE_MISS_ALLOWED_IN 3

static struct unwind_tables *tables_of(const struct module_files *files)
{
	return files->binary ? unwind_tables_create(files->binary->facts.arch, files->binary->elf, NULL, 0) : NULL;
}

static bool bias_fits(const struct stored_module *module, const struct unwind_tables *tables, uint64_t bias)
{
	uint64_t offset;
	FP_EACH (location, &module->locations)
		if (location->kind == FP_AT_RUN_TIME &&
			(!segments_offset(&module->files->binary->segments, location->address - bias, &offset) ||
			 (location->is_caller && !unwind_tables_follows_call(tables, location->address - bias + 1))))
			return false;
	return true;
}

bool infer_load_bias(const struct stored_module *module, uint64_t *bias)
{
	const struct stored_location *any = NULL;
	const struct elf_file *file = module_names_file(module->files), *binary = module->files->binary;
	FP_EACH (location, &module->locations)
		any = location->kind == FP_AT_RUN_TIME ? location : any;
	*bias = 0;
	if (!any || !file || module->identity.kind != FP_MODULE_FILE)
		return false;
	if (file->header.e_type == ET_EXEC)
		return true;
	struct unwind_tables *tables = tables_of(module->files);
	size_t survivors = 0;
	for (size_t i = 0; tables && i < binary->segments.count; i++) {
		// Try each address in the segment that has the same page offset as one of the recorded addresses.
		const struct segment *segment = &binary->segments.items[i];
		uint64_t size = FP_MIN(segment->size, binary->mapping.bytes.size);
		for (uint64_t at = (any->address - segment->address) % PAGE; at < size && survivors < 2; at += PAGE) {
			uint64_t candidate = any->address - (segment->address + at);
			if (candidate <= any->address && bias_fits(module, tables, candidate)) {
				*bias = candidate;
				survivors++;
			}
		}
	}
	unwind_tables_destroy(tables);
	return survivors == 1;
}

static bool has_own_call_address(const struct stored_location *location, const struct elf_file *binary)
{
	return location->is_caller && (location->kind == FP_AT_ELF_ADDRESS ||
								   (location->kind == FP_AT_RUN_TIME && binary->header.e_type == ET_EXEC));
}

bool refuse_if_calls_differ(const struct stored_module *module)
{
	struct module_files *files = module->files;
	if (files->verified || !files->binary || module->identity.kind != FP_MODULE_FILE)
		return false;
	struct unwind_tables *tables = tables_of(files);
	size_t callers = 0, misses = 0;
	FP_EACH (location, &module->locations)
		if (tables && has_own_call_address(location, files->binary)) {
			callers++;
			misses += !unwind_tables_follows_call(tables, location->address + 1);
		}
	unwind_tables_destroy(tables);
	if (misses * ONE_MISS_ALLOWED_IN <= callers)
		return false;
	const char *why = fp_intern_format(
		&files->strings, "it is another build: it has no call at %zu of the %zu places where the run had one", misses,
		callers);
	FP_EACH (verdict, &files->verdicts)
		if (verdict->is_used)
			*verdict = (struct verdict){verdict->file, why, .is_other_build = true};
	files->reason = fp_intern_format(&files->strings, "refused %s: %s", files->binary->name, why);
	files->reason_code = REASON_FILE_REJECTED;
	files->status = SYMBOLS_MISMATCH;
	files->file = NULL;
	files->segments.count = 0;
	elf_file_close(&files->binary);
	elf_file_close(&files->debug);
	return true;
}
