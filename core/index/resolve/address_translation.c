// Translates file offsets, map offsets and run-time addresses into ELF addresses.
#include "index/resolve/address_translation.h"

#include "index/resolve/call_sites.h"

#define PAGE 4096

static uint64_t start_of_mapping(const struct stored_module *module)
{
	return module->files->segments.count ? module->files->segments.items[0].offset / PAGE * PAGE : 0;
}

int64_t map_offset_votes(const struct stored_module *module)
{
	const segment_list *segments = &module->files->segments;
	uint64_t address;
	int64_t votes = 0;
	FP_EACH (location, &module->locations)
		if (location->kind == FP_AT_FILE_OR_MAP_OFFSET)
			votes += segments_address(segments, location->address + start_of_mapping(module), &address) -
					 segments_address(segments, location->address, &address);
	return votes;
}

void translate_locations(const struct stored_module *module, bool run_has_map_offsets, translated_list *translated)
{
	if (refuse_if_calls_differ(module))
		return;
	int64_t votes = map_offset_votes(module);
	bool has_map_offsets = votes > 0 || (votes == 0 && run_has_map_offsets);
	uint64_t bias;
	bool has_bias = infer_load_bias(module, &bias);
	for (uint32_t i = 0; i < module->locations.count; i++) {
		struct stored_location location = module->locations.items[i];
		uint64_t address;
		if (location.kind == FP_AT_FILE_OR_MAP_OFFSET || location.kind == FP_AT_MAP_OFFSET) {
			location.address += location.kind == FP_AT_MAP_OFFSET || has_map_offsets ? start_of_mapping(module) : 0;
			location.kind = FP_AT_FILE_OFFSET;
		}
		if (location.kind == FP_AT_RUN_TIME && has_bias) {
			location.address -= bias;
			location.kind = FP_AT_ELF_ADDRESS;
		}
		if (module_address(module->files, location.kind, location.address, &address))
			FP_PUSH(translated, (struct translated){address, i});
	}
}
