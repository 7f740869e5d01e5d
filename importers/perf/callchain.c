// A call chain as the kernel records it: addresses, leaf first, with markers that say whose they are.
#include "recording.h"

void read_callchain(struct recording *recording, const struct fp_cursor *recorded, bool in_kernel, size_t spare,
					struct callchain *chain)
{
	struct fp_cursor entries = *recorded;
	size_t room = entries.left / 8 + spare, kernel_depth = 0, user_depth = 0;
	if (recording->chain.count <= room * 2)
		FP_RESIZE(&recording->chain, room * 2 + 1);
	uint64_t *kernel = recording->chain.items, *user = kernel + room, cookie = 0;
	while (entries.left) {
		uint64_t entry = fp_read_u64(&entries);
		if (entry < CONTEXT_MAX) {
			*(in_kernel ? &kernel[kernel_depth++] : &user[user_depth++]) = entry;
		} else if (!user_depth && (entry == CONTEXT_KERNEL || entry == CONTEXT_USER)) {
			in_kernel = entry == CONTEXT_KERNEL;
		} else {
			// A marker in the user's part is junk from code without frame pointers. Other markers introduce a guest.
			cookie = !user_depth && entry == CONTEXT_USER_DEFERRED ? fp_read_u64(&entries) : 0;
			break;
		}
	}
	chain->capture = *FP_INFO(fp_capture, .kernel_chain = kernel, .user_chain = user, .kernel_depth = kernel_depth,
							  .user_depth = user_depth);
	chain->kernel = kernel;
	chain->user = user;
	chain->cookie = cookie;
}
