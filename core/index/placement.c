#include "index/placement.h"

#include "index/call_sites.h"

#define PAGE 4096

// operf before 1.4.0 counts from the start of the code's mapping, and its files do not say so. Such offsets give
// themselves away when some lie outside the code and all lie inside once shifted.
static uint64_t missing_map_offset(const struct stored_module *module)
{
	const segment_list *segments = &module->image->segments;
	uint64_t shift = segments->count ? segments->items[0].offset / PAGE * PAGE : 0, address;
	bool some_lie_outside = false;
	FP_EACH (location, &module->locations) {
		if (location->kind != FP_AT_FILE_OR_MAP_OFFSET)
			continue;
		if (!segments_address(segments, location->address + shift, &address))
			return 0;
		some_lie_outside |= !segments_address(segments, location->address, &address);
	}
	return some_lie_outside ? shift : 0;
}

void place_locations(const struct stored_module *module, placed_list *placed)
{
	if (refuse_if_calls_differ(module))
		return;
	uint64_t shift = missing_map_offset(module), bias;
	bool has_bias = infer_load_bias(module, &bias);
	for (uint32_t i = 0; i < module->locations.count; i++) {
		struct stored_location location = module->locations.items[i];
		uint64_t address;
		if (location.kind == FP_AT_FILE_OR_MAP_OFFSET || location.kind == FP_AT_MAP_OFFSET) {
			const segment_list *segments = &module->image->segments;
			bool is_certain = location.kind == FP_AT_MAP_OFFSET && segments->count;
			location.address += is_certain ? segments->items[0].offset / PAGE * PAGE : shift;
			location.kind = FP_AT_FILE_OFFSET;
		}
		if (location.kind == FP_AT_RUN_TIME && has_bias) {
			location.address -= bias;
			location.kind = FP_AT_ELF_ADDRESS;
		}
		if (image_address(module->image, location.kind, location.address, &address))
			FP_PUSH(placed, (struct placed){address, i});
	}
}
