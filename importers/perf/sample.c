// A SAMPLE record: its fields, its stack, and the weight that it gives to each event.
#include "recording.h"

#define BRANCH_SIZE 24
#define LARGEST_BRANCH_STACK 32

struct sample {
	uint64_t ip, period;
	struct fp_cursor counts, chain, payload, branches, registers;
	uint64_t members, register_abi;
	struct fp_bytes stack;
	bool stack_is_whole;
};

static uint64_t read_if(struct fp_cursor *cursor, uint64_t present)
{
	return present ? fp_read_u64(cursor) : 0;
}

static uint64_t words_in(uint64_t format, uint64_t fields)
{
	return (uint64_t)__builtin_popcountll(format & fields);
}

static void parse_counts(const struct attr *attr, struct fp_cursor *body, struct sample *sample)
{
	uint64_t format = attr->read_format,
			 times = words_in(format, FORMAT_TOTAL_TIME_ENABLED | FORMAT_TOTAL_TIME_RUNNING);
	uint64_t per_member = 1 + words_in(format, FORMAT_ID | FORMAT_LOST);
	sample->members = format & FORMAT_GROUP ? fp_read_u64(body) : 1;
	if (format & FORMAT_GROUP)
		fp_skip(body, times * 8);
	sample->counts = fp_read_cursor(body, sample->members, (per_member + (format & FORMAT_GROUP ? 0 : times)) * 8);
}

static void parse_stack(struct fp_cursor *body, struct sample *sample)
{
	uint64_t size = fp_read_u64(body);
	sample->stack = fp_read_bytes(body, size);
	uint64_t valid = read_if(body, size);
	sample->stack.size = FP_MIN(sample->stack.size, valid);
	sample->stack_is_whole = valid < size;
}

// Vector and predicate registers follow the general ones: two counts, each with the words per register, then the words.
static void skip_simd_registers(struct fp_cursor *body)
{
	uint64_t vectors = fp_read_u64(body), vector_words = fp_read_u64(body);
	uint64_t predicates = fp_read_u64(body), predicate_words = fp_read_u64(body);
	fp_read_cursor(body, vectors, FP_MIN(vector_words, UINT32_MAX) * 8);
	fp_read_cursor(body, predicates, FP_MIN(predicate_words, UINT32_MAX) * 8);
}

static bool parse_sample(const struct attr *attr, struct fp_cursor body, struct sample *sample)
{
	// GCC would zero a struct of this size with `rep stos`, which takes longer than all the rest.
	static const struct sample empty;
	uint64_t type = attr->sample_type;
	*sample = empty;
	read_if(&body, type & SAMPLE_IDENTIFIER);
	sample->ip = read_if(&body, type & SAMPLE_IP);
	fp_skip(&body, attr->stamp_size);
	sample->period = type & SAMPLE_PERIOD ? fp_read_u64(&body) : attr->period;
	if (type & SAMPLE_READ)
		parse_counts(attr, &body, sample);
	if (type & SAMPLE_CALLCHAIN)
		sample->chain = fp_read_cursor(&body, fp_read_u64(&body), 8);
	if (type & SAMPLE_RAW)
		sample->payload = fp_read_cursor(&body, fp_read_u32(&body), 1);
	if (type & SAMPLE_BRANCH_STACK) {
		uint64_t count = fp_read_u64(&body);
		read_if(&body, attr->branch_options & SAMPLE_BRANCH_HW_INDEX);
		sample->branches = fp_read_cursor(&body, count, BRANCH_SIZE);
		fp_read_cursor(&body, attr->branch_options & SAMPLE_BRANCH_COUNTERS ? count : 0, 8);
	}
	if (type & SAMPLE_REGS_USER) {
		sample->register_abi = fp_read_u64(&body);
		sample->registers =
			fp_read_cursor(&body, sample->register_abi ? words_in(attr->user_registers, UINT64_MAX) : 0, 8);
		if (sample->register_abi & SAMPLE_REGS_ABI_SIMD)
			skip_simd_registers(&body);
	}
	if (type & SAMPLE_STACK_USER)
		parse_stack(&body, sample);
	return !body.overrun;
}

// The processor's branch record holds the calls themselves, not their return addresses.
static void take_branch_calls(struct fp_cursor branches, uint64_t *user, struct fp_capture *capture)
{
	capture->user_depth = 1;
	capture->is_frame_chain = false;
	capture->cut = branches.left / BRANCH_SIZE >= LARGEST_BRANCH_STACK ? FP_CUT_DEPTH : FP_CUT_NONE;
	while (branches.left) {
		user[capture->user_depth++] = fp_read_u64(&branches) + 1;
		fp_skip(&branches, BRANCH_SIZE - 8);
	}
}

static fp_stack foreign_stack(struct recording *recording, unsigned mode, uint64_t ip)
{
	struct fp_sink *sink = recording->sink;
	fp_module module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_OTHER,
												   .path = mode == MISC_HYPERVISOR ? "[hypervisor]" : "[guest]"));
	return fp_push_frame(
		sink, 0,
		fp_add_location(sink, FP_INFO(fp_location_info, .module = module, .kind = FP_AT_RUN_TIME, .address = ip)));
}

static void take_stack_copy(const struct sample *sample, struct fp_capture *capture)
{
	// simpleperf unwinds on the device, and then leaves a chain and no stack.
	if (!sample->register_abi || !sample->stack.data || (!sample->stack.size && capture->user_depth > 1))
		return;
	if (capture->registers->arch == FP_ARCH_UNKNOWN) {
		capture->is_frame_chain = false;
		capture->cut = FP_CUT_UNKNOWN_ARCH;
	} else {
		capture->stack = sample->stack;
		capture->stack_is_whole = sample->stack_is_whole;
	}
}

// Fills in all of the chain's capture but the pid. It points to `registers`.
static void capture_sample(struct recording *recording, const struct attr *attr, const struct sample *sample,
						   bool in_kernel, struct callchain *chain, struct fp_registers *registers)
{
	read_callchain(recording, &sample->chain, in_kernel, sample->branches.left / BRANCH_SIZE + 1, chain);
	struct fp_capture *capture = &chain->capture;
	capture->is_frame_chain = (attr->sample_type & SAMPLE_CALLCHAIN) && !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER);
	if (capture->user_depth && capture->kernel_depth + capture->user_depth >= attr->max_chain)
		capture->cut = FP_CUT_DEPTH;

	// The sample's own address is the leaf. The chain repeats it, or for a precise event has a later one.
	if (attr->sample_type & SAMPLE_IP) {
		size_t *depth = in_kernel ? &capture->kernel_depth : &capture->user_depth;
		*(in_kernel ? chain->kernel : chain->user) = sample->ip;
		*depth = FP_MAX(*depth, 1);
		capture->kernel_depth = in_kernel ? capture->kernel_depth : 0;
	}
	if ((attr->branch_options & SAMPLE_BRANCH_CALL_STACK) && capture->user_depth)
		take_branch_calls(sample->branches, chain->user, capture);

	translate_registers(recording, sample->register_abi, attr->user_registers, &sample->registers, registers);
	capture->registers = registers;
	take_stack_copy(sample, capture);
}

// Each member's count runs on, so its weight is the rise since it was last read.
static void add_group_members(struct recording *recording, const struct attr *attr, struct sample *sample,
							  struct task *task, struct sampled_stack stack, struct fp_sample *out)
{
	uint64_t format = attr->read_format;
	for (uint64_t i = 0; i < sample->members; i++) {
		uint64_t count = fp_read_u64(&sample->counts);
		if (!(format & FORMAT_GROUP))
			fp_skip(&sample->counts, words_in(format, FORMAT_TOTAL_TIME_ENABLED | FORMAT_TOTAL_TIME_RUNNING) * 8);
		uint64_t id = fp_read_u64(&sample->counts);
		read_if(&sample->counts, format & FORMAT_LOST);
		const struct attr *member = attr_with_id(recording, id);
		// An inherited counter counts per thread.
		uint32_t *number = fp_map_at(&recording->count_by_id, id, attr->flags & ATTR_INHERIT ? (uint32_t)task->tid : 0);
		if (!*number) {
			FP_PUSH(&recording->counts, 0);
			*number = (uint32_t)recording->counts.count;
		}
		uint64_t *last = &recording->counts.items[*number - 1];
		out->weight = count - *last;
		out->event = member ? member->event : 0;
		if (count > *last)
			add_task_sample(recording, task, stack, *out);
		*last = count;
	}
}

static bool counts_group(const struct attr *attr)
{
	return (attr->sample_type & SAMPLE_READ) && (attr->read_format & FORMAT_ID);
}

static bool is_of_scheduler(const struct recording *recording, const struct attr *attr)
{
	return tracepoint_type_of(recording, attr) != TP_OTHER && records_every_event(attr);
}

static void add_sample(struct recording *recording, const struct attr *attr, struct sample *sample, struct stamp stamp,
					   unsigned mode)
{
	struct task *task = task_of(recording, stamp.pid, stamp.tid);
	struct fp_sample out = {
		.size = sizeof(out),
		.event = attr->event,
		.thread = thread_of(recording, task),
		.cpu = stamp.cpu,
		.time = (attr->sample_type & SAMPLE_TIME) && !stamp.is_appended ? (int64_t)stamp.time : FP_NO_TIME,
		.count = 1,
		.weight = sample->period,
	};
	struct sampled_stack stack = {0};
	if (mode > MISC_USER) {
		stack.stack = foreign_stack(recording, mode, sample->ip);
	} else {
		struct callchain chain;
		struct fp_registers registers;
		capture_sample(recording, attr, sample, mode == MISC_KERNEL, &chain, &registers);
		chain.capture.pid = task->pid;
		if (chain.cookie && !chain.capture.stack.data) {
			stack = defer_stack(recording, task, attr, &chain);
		} else if (counts_group(attr) || attr->marks_leaving_cpu || is_of_scheduler(recording, attr)) {
			stack.stack = fp_stack_of(recording->sink, &chain.capture);
		} else {
			fp_add_captured_sample(recording->sink, &chain.capture, &out);
			return;
		}
	}
	if (counts_group(attr))
		add_group_members(recording, attr, sample, task, stack, &out);
	else
		add_task_sample(recording, task, stack, out);
	if (attr->marks_leaving_cpu)
		off_cpu_sample(recording, attr, stamp, stack, sample->payload);
	if (is_of_scheduler(recording, attr))
		scheduling_sample(recording, stamp, attr->sample_type & SAMPLE_CALLCHAIN ? stack.stack : 0, sample->payload);
}

static void count_bad_sample(struct recording *recording, const char *what)
{
	recording_loss(recording, "bad-samples", FP_LOSS, 1, what, NULL);
}

void read_sample(struct recording *recording, struct attr *attr, struct record *record)
{
	static const char too_short[] = "samples are shorter than their own fields, and were skipped";
	struct sample sample;
	if (!attr || !parse_sample(attr, record->body, &sample)) {
		count_bad_sample(recording,
						 attr ? too_short : "samples belong to no event that the file describes, and were skipped");
		return;
	}
	struct stamp stamp = stamp_of_record(attr, record);
	recording->samples++;
	if (recording->is_companion) {
		scheduling_sample(recording, stamp, 0, sample.payload);
		return;
	}
	if (!attr->event && attr->config == COUNT_SW_BPF_OUTPUT) {
		attr->event =
			fp_add_event(recording->sink, attr->name, attr->is_bpf_off_cpu ? FP_UNIT_NANOSECONDS : FP_UNIT_COUNT);
		fp_set_event_flags(recording->sink, attr->event, attr->is_bpf_off_cpu ? FP_EVENT_SPAN : 0);
	}
	if (!attr->is_bpf_off_cpu)
		add_sample(recording, attr, &sample, stamp, record->misc & MISC_CPUMODE_MASK);
	else if (!add_bpf_wait(recording, attr, (struct bpf_wait){stamp, sample.period, sample.chain, sample.payload}))
		count_bad_sample(recording, too_short);
}
