// Deferred call chains (`--call-graph fp,defer`). A sample holds only the kernel's frames and a cookie, which is the
// same until the thread returns to user space. At that return the kernel walks the user stack once, and writes it
// with the cookie in a record of its own. Samples wait here, per thread, until that record arrives.
#include "recording.h"

struct waiting_stack {
	size_t first_address, kernel_depth;
	bool has_user_leaf; // the sample hit user space, and its address follows the kernel's in `addresses`
	fp_stack stack;     // once it is whole
};

struct waiting_sample {
	struct fp_sample sample;
	uint32_t stack; // index + 1
};

struct deferred {
	uint64_t cookie;
	struct fp_registers registers; // of user space, and so the same for all samples with one cookie
	uint16_t max_chain;
	FP_ARRAY(struct waiting_stack) stacks;
	FP_ARRAY(struct waiting_sample) samples;
	FP_ARRAY(uint64_t) addresses;
	// The user part stays after its record, because the thread can be sampled again before it has left the kernel.
	bool has_user_chain;
	FP_ARRAY(uint64_t) user_chain;
};

static fp_stack complete_stack(struct recording *recording, const struct task *task,
							   const struct waiting_stack *waiting)
{
	const struct deferred *deferred = task->deferred;
	const uint64_t *addresses = deferred->addresses.count ? deferred->addresses.items + waiting->first_address : NULL;
	struct fp_capture *capture = FP_INFO(fp_capture, .pid = task->pid, .kernel_chain = addresses,
										 .kernel_depth = waiting->kernel_depth, .registers = &deferred->registers);
	if (deferred->has_user_chain && deferred->user_chain.count) {
		capture->user_chain = deferred->user_chain.items;
		capture->user_depth = deferred->user_chain.count;
		capture->is_frame_chain = true;
		capture->cut = capture->user_depth >= deferred->max_chain ? FP_CUT_DEPTH : FP_CUT_NONE;
	} else {
		capture->user_chain = addresses ? addresses + waiting->kernel_depth : NULL;
		capture->user_depth = waiting->has_user_leaf;
		capture->cut = FP_CUT_NOT_RECORDED;
	}
	return fp_stack_of(recording->sink, capture);
}

static void report_waiting(struct recording *recording, struct task *task)
{
	struct deferred *deferred = task->deferred;
	FP_EACH (waiting, &deferred->stacks)
		waiting->stack = complete_stack(recording, task, waiting);
	FP_EACH (waiting, &deferred->samples) {
		waiting->sample.stack = deferred->stacks.items[waiting->stack - 1].stack;
		fp_add_sample(recording->sink, &waiting->sample);
	}
	if (task->left_cpu_in.deferred)
		task->left_cpu_in = (struct sampled_stack){deferred->stacks.items[task->left_cpu_in.deferred - 1].stack};
	deferred->stacks.count = deferred->samples.count = deferred->addresses.count = 0;
}

// A new cookie means that the thread has been back in user space, so the old one's record was lost if it has not come.
static struct deferred *deferred_with_cookie(struct recording *recording, struct task *task, uint64_t cookie)
{
	if (!task->deferred)
		task->deferred = FP_NEW(struct deferred);
	if (task->deferred->cookie != cookie) {
		report_waiting(recording, task);
		task->deferred->cookie = cookie;
		task->deferred->has_user_chain = false;
	}
	return task->deferred;
}

struct sampled_stack defer_stack(struct recording *recording, struct task *task, const struct attr *attr,
								 const struct callchain *chain)
{
	struct deferred *deferred = deferred_with_cookie(recording, task, chain->cookie);
	deferred->registers = *chain->capture.registers;
	deferred->max_chain = attr->max_chain;
	struct waiting_stack waiting = {deferred->addresses.count, chain->capture.kernel_depth,
									chain->capture.user_depth > 0};
	for (size_t i = 0; i < waiting.kernel_depth; i++)
		FP_PUSH(&deferred->addresses, chain->kernel[i]);
	if (waiting.has_user_leaf)
		FP_PUSH(&deferred->addresses, chain->user[0]);
	if (deferred->has_user_chain)
		return (struct sampled_stack){complete_stack(recording, task, &waiting)};
	FP_PUSH(&deferred->stacks, waiting);
	return (struct sampled_stack){.deferred = (uint32_t)deferred->stacks.count};
}

void add_task_sample(struct recording *recording, struct task *task, struct sampled_stack stack,
					 struct fp_sample sample)
{
	sample.stack = stack.stack;
	if (stack.deferred)
		FP_PUSH(&task->deferred->samples, (struct waiting_sample){sample, stack.deferred});
	else
		fp_add_sample(recording->sink, &sample);
}

void read_deferred_callchain(struct recording *recording, struct stamp stamp, struct record *record)
{
	uint64_t cookie = fp_read_u64(&record->body);
	struct fp_cursor entries = fp_read_cursor(&record->body, fp_read_u64(&record->body), 8);
	if (record->body.overrun)
		return;
	struct task *task = task_of(recording, stamp.pid, stamp.tid);
	struct deferred *deferred = deferred_with_cookie(recording, task, cookie);
	struct callchain chain;
	read_callchain(recording, &entries, false, 0, &chain);
	deferred->has_user_chain = true;
	deferred->user_chain.count = 0;
	for (size_t i = 0; i < chain.capture.user_depth; i++)
		FP_PUSH(&deferred->user_chain, chain.user[i]);
	report_waiting(recording, task);
}

void deferred_finish(struct recording *recording, struct task *task)
{
	if (!task->deferred)
		return;
	report_waiting(recording, task);
	FP_AUTO_FREE struct deferred *deferred = FP_MOVE(task->deferred);
	FP_ARRAY_FREE(&deferred->stacks);
	FP_ARRAY_FREE(&deferred->samples);
	FP_ARRAY_FREE(&deferred->addresses);
	FP_ARRAY_FREE(&deferred->user_chain);
}
