// What the recording says that it lacks. The kernel writes a LOST record when a full ring buffer has room again, and
// perf 6.1 and later append the kernel's count of the same losses as LOST_SAMPLES, so the two must not be added.
#include "recording.h"

#define HANG_ADVICE "if the program hangs, `fieldprof-collect snapshot --pid PID` shows where"

void read_lost(struct recording *recording, struct record *record)
{
	if (record->type == RECORD_LOST)
		fp_skip(&record->body, 8);
	uint64_t *sum = record->type == RECORD_LOST            ? &recording->lost_records
					: record->misc & MISC_LOST_SAMPLES_BPF ? &recording->filtered_samples
														   : &recording->lost_samples;
	*sum += fp_read_u64(&record->body);
}

static bool copies_stacks(const struct recording *recording)
{
	FP_EACH (attr, &recording->attrs)
		if (attr->sample_type & SAMPLE_STACK_USER)
			return true;
	return false;
}

static const char *advice_for_no_samples(const struct recording *recording)
{
	if (recording->filtered_samples)
		return "loosen perf's --filter, which dropped them all";
	FP_EACH (attr, &recording->attrs)
		if (attr->type != TYPE_SOFTWARE && attr->type != TYPE_TRACEPOINT)
			return "if the board has no working counter, try --event cpu-clock; " HANG_ADVICE;
	return "the program may have been idle: record for longer; " HANG_ADVICE;
}

void report_losses(struct recording *recording)
{
	const char *fix = copies_stacks(recording)
						  ? "record with a larger ring (-m), a lower frequency or a smaller stack copy"
						  : "record with a larger ring (-m) or a lower frequency";
	// LOST_SAMPLES is the larger where the ring was still full at the end, or the processor itself dropped samples.
	if (recording->lost_records)
		recording_loss(recording, "lost-records", FP_LOSS, FP_MAX(recording->lost_records, recording->lost_samples),
					   "records were lost to a full ring buffer", fix);
	else if (recording->lost_samples)
		recording_loss(recording, "lost-samples", FP_LOSS, recording->lost_samples,
					   "samples were lost before perf could write them", fix);
	if (recording->filtered_samples)
		recording_loss(recording, "filtered-samples", FP_NOTE, recording->filtered_samples,
					   "samples did not match perf's --filter, and were left out as asked", NULL);
	if (!recording->samples && !recording->off_cpu)
		recording_loss(recording, "no-samples", FP_INCOMPLETE, 0, "the recording holds no samples",
					   advice_for_no_samples(recording));
}
