// Call chains that the kernel made by following frame pointers, and what is wrong with them.
#include "unwind/unwind.h"

#include <fieldprof/memory.h>

static bool returns_through(const struct site *site, uint8_t link)
{
	return site->rule && site->rule->return_address.how == RECOVER_REGISTER &&
		   site->rule->return_address.source == link;
}

static void insert_frame(struct unwound *result, size_t at, fp_location location)
{
	memmove(&result->frames[at + 1], &result->frames[at], (result->depth++ - at) * sizeof(location));
	result->frames[at] = location;
}

static void remove_frame(struct unwound *result, size_t at)
{
	if (at < result->depth)
		memmove(&result->frames[at], &result->frames[at + 1], (--result->depth - at) * sizeof(fp_location));
}

static struct site leaf_site(struct process_view *view, struct unwound *result)
{
	struct site leaf = view->site_of(view, result->frames[0]);
	result->lacks_leaf_table = !leaf.rule && !leaf.has_code && leaf.is_mapped && !leaf.is_generated && !leaf.is_in_vdso;
	return leaf;
}

// A leaf that has pushed no frame record hides its caller, who is still in the link register.
static void repair_aarch64(struct process_view *view, const struct fp_registers *registers, struct unwound *result)
{
	const struct arch *arch = &aarch64_arch;
	if (!(registers->known >> arch->link & 1))
		return;
	struct site leaf = leaf_site(view, result);
	if (!returns_through(&leaf, arch->link))
		return;
	fp_location caller = view->locate(view, (registers->slots[arch->link] & return_address_mask(view, arch)) - 1, true);
	// It may equal the next entry, under recursion: that one comes from the caller's own record.
	if (view->is_mapped(view, caller))
		insert_frame(result, 1, caller);
}

// The kernel puts the link register after the leaf whether or not it is stale, and then the saved return address
// whether or not it has been saved.
static void repair_powerpc(struct process_view *view, const struct arch *arch, struct unwound *result)
{
	struct site leaf = leaf_site(view, result);
	if (!leaf.rule)
		return;
	bool has_frame = leaf.rule->cfa.source != arch->sp || leaf.rule->cfa.offset != 0;
	if (leaf.rule->return_address.how != RECOVER_REGISTER)
		remove_frame(result, 1);
	else if (has_frame)
		remove_frame(result, 2);
}

// Code without frame pointers leaves junk at the end.
static void drop_junk(struct process_view *view, struct unwound *result)
{
	while (result->depth > 1 && !view->is_mapped(view, result->frames[result->depth - 1]))
		result->depth--;
}

void unwind_chain(struct process_view *view, const struct fp_capture *capture, struct unwound *result)
{
	const struct arch *arch = capture->registers ? arch_table(capture->registers->arch) : NULL;
	uint64_t leaf_mask = arch ? arch->address_mask : UINT64_MAX;
	uint64_t caller_mask = arch ? return_address_mask(view, arch) : UINT64_MAX;
	result->depth = FP_MIN(capture->user_depth, MAX_STACK_DEPTH - 1);
	result->cut = result->depth < capture->user_depth ? FP_CUT_DEPTH : capture->cut;
	result->has_guess = false;
	for (size_t i = 0; i < result->depth; i++)
		result->frames[i] =
			view->locate(view, (capture->user_chain[i] & (i ? caller_mask : leaf_mask)) - (i > 0), i > 0);
	if (!capture->is_frame_chain || !result->depth)
		return;

	if (arch == &ppc64_arch || arch == &ppc_arch)
		repair_powerpc(view, arch, result);
	size_t recorded = result->depth;
	drop_junk(view, result);
	bool has_callers = result->depth > 1;
	// A chain that went on into junk was not stopped by the recorder's limit.
	if (result->depth < recorded && result->cut == FP_CUT_DEPTH)
		result->cut = FP_CUT_NO_FRAME_POINTER;
	if (arch == &aarch64_arch)
		repair_aarch64(view, capture->registers, result);
	if (has_callers)
		return;
	struct site outermost = view->site_of(view, result->frames[result->depth - 1]);
	if (!outermost.is_stack_base)
		result->cut = outermost.is_generated ? FP_CUT_JIT
					  : outermost.is_mapped  ? FP_CUT_NO_FRAME_POINTER
											 : FP_CUT_BAD_FRAME;
}
