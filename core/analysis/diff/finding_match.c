// Findings match by fingerprint. A fingerprint depends on the symbols that were at hand, though, so those that are left
// over are tried again at each lower level that both sides can show: the names in a symbol table, which lack inlined
// functions, and then bare addresses, which match only if the build is the same.
#include "analysis/diff/finding_match.h"

#include "analysis/findings/fingerprint_frames.h"
#include "analysis/frames/names.h"
#include "base/digest.h"

#include <inttypes.h>

#define FRAMES_COMPARED 4

// What one finding's stack shows at the lower levels.
struct outline {
	uint32_t by_symbols, by_addresses; // ids of the two keys; 0 where the stack has no such frames
	bool is_named, has_lines;
	// A library of the distribution counts as the user's own code only where there are lines for it.
	bool has_library_with_lines, has_library_without_lines;
};

struct matcher {
	const struct findings *sides;
	uint32_t *const *groups;
	FP_ARRAY(uint32_t) merged_into; // by group; a group that stands for itself has its own number
	FP_ARRAY(uint8_t) seen_on;      // by group: a bit for each side that has its fingerprint
	struct fp_strings keys;
	stack_frames frames;
};

static struct outline outline_of(struct matcher *matcher, enum side side, const struct finding *finding)
{
	struct outline outline = {.is_named = finding->is_named};
	struct sha256_ctx symbols, addresses;
	size_t symbol_count = 0, address_count = 0;
	sha256_init(&symbols);
	digest_field(&symbols, "%s", finding->kind);
	addresses = symbols;
	stack_expand_recorded(matcher->sides[side].profile, finding_main_stack(finding), &matcher->frames);
	FP_EACH (frame, &matcher->frames) {
		if (frame->is_inlined)
			continue;
		// Without names, a stack goes on below main, through the C library to the program's entry point.
		bool is_runtime = is_runtime_module(&matcher->sides[side].profile->modules.items[frame->module_id]);
		if (is_runtime && address_count)
			break;
		if (is_runtime)
			continue;
		if (frame->module && address_count++ < FRAMES_COMPARED)
			digest_field(&addresses, "%s+%" PRIx64, base_name(frame->module), frame->address);
		struct stack_frame without_lines = *frame;
		without_lines.file = NULL;
		without_lines.line = 0;
		if (!frame_is_fingerprinted(&without_lines)) {
			outline.has_library_with_lines |= frame_is_fingerprinted(frame);
			outline.has_library_without_lines |= !frame->line;
		} else if (frame->function && symbol_count++ < FRAMES_COMPARED) {
			FP_AUTO_FREE char *name = bare_name(frame->function);
			digest_field(&symbols, "%s", name);
			outline.has_lines |= frame->line != 0;
		}
	}
	outline.by_symbols =
		symbol_count && finding->is_named ? fp_strings_id(&matcher->keys, digest_finish(&symbols).hex) : 0;
	outline.by_addresses = address_count ? fp_strings_id(&matcher->keys, digest_finish(&addresses).hex) : 0;
	return outline;
}

// Where both have the same detail, different fingerprints mean different defects.
static bool differ_in_detail(const struct outline *a, const struct outline *b)
{
	return a->is_named != b->is_named || !a->is_named || a->has_lines != b->has_lines ||
		   (a->has_library_with_lines && b->has_library_without_lines) ||
		   (b->has_library_with_lines && a->has_library_without_lines);
}

static uint32_t root_of(struct matcher *matcher, uint32_t group)
{
	uint32_t *merged_into = matcher->merged_into.items;
	while (merged_into[group] != group)
		group = merged_into[group] = merged_into[merged_into[group]];
	return group;
}

struct leftover {
	enum side side;
	uint32_t group;
	struct outline outline;
};

static void match_leftovers(struct matcher *matcher)
{
	FP_AUTO_ARRAY(struct leftover) leftovers = {0};
	FP_AUTO(fp_map_deinit) struct fp_map by_key = {0};
	for (enum side side = OLD; side < SIDES; side++)
		for (size_t i = 0; i < matcher->sides[side].all.count; i++) {
			uint32_t group = matcher->groups[side][i];
			if (matcher->seen_on.items[group] != 1 << side)
				continue;
			struct outline outline = outline_of(matcher, side, &matcher->sides[side].all.items[i]);
			FP_PUSH(&leftovers, (struct leftover){side, group, outline});
			*fp_map_at(&by_key, outline.by_symbols, side) = (uint32_t)leftovers.count;
			*fp_map_at(&by_key, outline.by_addresses, side) = (uint32_t)leftovers.count;
		}
	FP_EACH (leftover, &leftovers) {
		const uint32_t keys[] = {leftover->outline.by_symbols, leftover->outline.by_addresses};
		for (size_t i = 0; i < FP_COUNT(keys); i++) {
			uint32_t number = keys[i] ? fp_map_get(&by_key, keys[i], other_side(leftover->side)) : 0;
			const struct leftover *partner = number ? &leftovers.items[number - 1] : NULL;
			if (partner && differ_in_detail(&leftover->outline, &partner->outline)) {
				uint32_t a = root_of(matcher, leftover->group), b = root_of(matcher, partner->group);
				matcher->merged_into.items[FP_MAX(a, b)] = FP_MIN(a, b);
			}
		}
	}
}

uint32_t findings_match(const struct findings sides[SIDES], uint32_t *const groups[SIDES])
{
	FP_AUTO(fp_strings_deinit) struct fp_strings fingerprints = {0};
	struct matcher matcher = {sides, groups};
	for (int side = NEW; side >= OLD; side--)
		for (size_t i = 0; i < sides[side].all.count; i++) {
			uint32_t group = groups[side][i] =
				fp_strings_id(&fingerprints, sides[side].all.items[i].fingerprint.text) - 1;
			FP_RESIZE(&matcher.seen_on, fingerprints.texts.count);
			matcher.seen_on.items[group] |= (uint8_t)(1 << side);
		}
	uint32_t count = (uint32_t)matcher.seen_on.count;
	for (uint32_t group = 0; group < count; group++)
		FP_PUSH(&matcher.merged_into, group);
	if (count)
		match_leftovers(&matcher);
	for (enum side side = OLD; count && side < SIDES; side++)
		for (size_t i = 0; i < sides[side].all.count; i++)
			groups[side][i] = root_of(&matcher, groups[side][i]);
	FP_ARRAY_FREE(&matcher.merged_into);
	FP_ARRAY_FREE(&matcher.seen_on);
	FP_ARRAY_FREE(&matcher.frames);
	fp_strings_deinit(&matcher.keys);
	return count;
}
