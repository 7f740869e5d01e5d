// The samples of `perf record --off-cpu`, which a BPF program gathers. Waits are summed per thread and stack, and
// appended to the recording without a time. Newer perfs also write each long wait at the moment when it ends, and put
// the thread, the duration and the chain of both kinds into the sample's raw field.
#include "recording.h"

static bool is_thread_of(const struct recording *recording, int32_t pid, int32_t tid)
{
	uint32_t number = fp_map_get(&recording->task_by_tid, (uint32_t)tid, 0);
	return number && recording->tasks.items[number - 1].pid == pid;
}

static bool read_raw_layout(const struct recording *recording, struct bpf_wait *wait)
{
	uint64_t ids = fp_read_u64(&wait->raw);
	int32_t high = (int32_t)(ids >> 32), low = (int32_t)ids;
	// The BPF program puts the process in the high half, and perf's own sums have it in the low one.
	bool process_is_high =
		is_thread_of(recording, high, low) || (!wait->stamp.is_appended && !is_thread_of(recording, low, high));
	wait->stamp.pid = process_is_high ? high : low;
	wait->stamp.tid = process_is_high ? low : high;
	wait->duration = fp_read_u64(&wait->raw);
	wait->chain = fp_read_cursor(&wait->raw, fp_read_u64(&wait->raw), 8);
	return !wait->raw.overrun;
}

bool add_bpf_wait(struct recording *recording, const struct attr *attr, struct bpf_wait wait)
{
	if ((attr->sample_type & SAMPLE_RAW) && !read_raw_layout(recording, &wait))
		return false;
	struct callchain chain;
	read_callchain(recording, &wait.chain, false, 0, &chain);
	struct fp_capture capture = chain.capture;
	struct fp_registers registers = {.arch = recording->arch};
	capture.pid = wait.stamp.pid;
	capture.registers = &registers;
	capture.is_frame_chain = true;
	bool has_stack = capture.user_depth && capture.user_chain[0], has_time = wait.stamp.time > wait.duration;
	if (!has_time)
		recording_loss(recording, "off-cpu-without-time", FP_NOTE, 1,
					   "sums of waits in " OFFCPU_EVENT " have no time, so --time and timelines leave them out",
					   "record with `fieldprof-collect perf --off-cpu`, which keeps each wait");
	fp_add_sample(recording->sink,
				  FP_INFO(fp_sample, .event = attr->event,
						  .thread = thread_of(recording, task_of(recording, wait.stamp.pid, wait.stamp.tid)),
						  .stack = has_stack ? fp_stack_of(recording->sink, &capture) : unknown_wait_stack(recording),
						  .cpu = wait.stamp.is_appended ? -1 : wait.stamp.cpu,
						  .time = has_time ? (int64_t)(wait.stamp.time - wait.duration) : FP_NO_TIME, .count = 1,
						  .weight = wait.duration));
	return true;
}
