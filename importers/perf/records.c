// Takes each record, in time order, to the part that understands it.
#include "order.h"
#include "recording.h"

// A directory has no rounds, but its files are read in step, so little needs holding back.
#define HELD_OF_DIRECTORY (96ULL << 20)
#define HELD_OF_FILE (2048ULL << 20)
// So many bytes of a large record are prefetched: its fixed fields, its registers and its first frames.
#define WORTH_FETCHING 3584

static void count_unknown(struct recording *recording, uint32_t type)
{
	recording_loss(recording, "unknown-records", FP_LOSS, 1,
				   type < 65536
					   ? fp_intern_format(&recording->texts, "records of the unknown type %u were skipped", type)
					   : "records of impossible types were skipped",
				   NULL);
}

static void read_kernel_record(struct recording *recording, struct record *record)
{
	struct attr *attr = attr_of_record(recording, record);
	if (recording->is_companion && record->type != RECORD_SAMPLE && record->type != RECORD_LOST)
		return;
	switch (record->type) {
	case RECORD_SAMPLE:
		read_sample(recording, attr, record);
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		read_map(recording, record);
		break;
	case RECORD_COMM:
		read_name(recording, record);
		break;
	case RECORD_FORK:
		read_fork(recording, record);
		break;
	case RECORD_EXIT:
		read_exit(recording, record);
		break;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		read_switch(recording, stamp_of_record(attr, record), record);
		scheduling_switch(recording, stamp_of_record(attr, record), record);
		break;
	case RECORD_KSYMBOL:
		read_kernel_symbol(recording, record);
		break;
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		read_lost(recording, record);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		read_deferred_callchain(recording, stamp_of_record(attr, record), record);
		break;
	case RECORD_THROTTLE:
		recording_loss(recording, "throttled", FP_LOSS, 1, "times the kernel paused sampling, because it took too long",
					   "record at a lower frequency");
		break;
	case RECORD_AUX:
		recording_loss(recording, "hardware-trace", FP_NOTE, 0,
					   "its hardware trace (Intel PT, CoreSight, SPE) is not decoded",
					   "`perf inject --itrace` turns one into samples");
		break;
	default:
		if (!record->type || record->type > RECORD_LAST_KNOWN_OF_KERNEL)
			count_unknown(recording, record->type);
	}
}

static uint64_t deliver(void *context, struct fp_bytes *records)
{
	struct recording *recording = context;
	struct fp_cursor cursor = fp_cursor_over(*records, recording->big_endian);
	struct record record = read_record(&cursor);
	// A mapped file may have been written to since it was divided into records.
	*records = record.body.overrun ? (struct fp_bytes){0} : fp_rest(&cursor);
	// By now the next record has left the processor's cache. It is read once, so it should displace nothing there. Its
	// last word says how much of the stack is valid, and it is probably as long as this one.
	if (record.length <= records->size)
		__builtin_prefetch(records->data + record.length - 8, 0, 0);
	for (size_t at = 0; at < FP_MIN(records->size, FP_MIN(record.length * 3, WORTH_FETCHING)); at += 64)
		__builtin_prefetch(records->data + at, 0, 0);
	read_kernel_record(recording, &record);
	record = read_record(&cursor);
	return records->size ? time_of_record(recording, &record) : 0;
}

static void read_attr(struct recording *recording, struct fp_cursor body)
{
	struct fp_cursor head = body;
	fp_skip(&head, 4);
	struct fp_cursor attr = fp_read_cursor(&body, fp_read_u32(&head), 1);
	if (!body.overrun)
		attrs_add(recording, attr, body);
	scheduling_start(recording);
}

static void read_event_update(struct recording *recording, struct fp_cursor body)
{
	bool is_name = fp_read_u64(&body) == 2;
	struct attr *attr = attr_with_id(recording, fp_read_u64(&body));
	if (is_name && attr)
		attrs_rename(recording, attr, recording_text(recording, fp_read_until(&body, 0)));
}

// A ring that overwrites itself is written out last, and reaches back past every round.
static bool rounds_hold(const struct recording *recording)
{
	FP_EACH (attr, &recording->attrs)
		if (attr->flags & ATTR_WRITE_BACKWARD)
			return false;
	return true;
}

static void read_tool_record(struct recording *recording, struct order *order, struct record *record, bool has_rounds)
{
	switch (record->type) {
	case RECORD_FINISHED_ROUND:
		if (has_rounds && rounds_hold(recording))
			order_end_round(order);
		break;
	case RECORD_HEADER_ATTR:
		read_attr(recording, record->body);
		break;
	case RECORD_HEADER_TRACING_DATA:
		read_feature(recording, HEADER_TRACING_DATA, record->body);
		break;
	case RECORD_HEADER_BUILD_ID:
		read_build_id(recording, record);
		break;
	case RECORD_EVENT_UPDATE:
		read_event_update(recording, record->body);
		break;
	case RECORD_HEADER_FEATURE: {
		uint64_t feature = fp_read_u64(&record->body);
		read_feature(recording, feature, record->body);
		break;
	}
	case RECORD_FIRST_OF_SIMPLEPERF ... RECORD_LAST_KNOWN_OF_SIMPLEPERF:
		read_simpleperf_record(recording, record);
		break;
	default:
		if (record->type > RECORD_LAST_KNOWN_OF_PERF)
			count_unknown(recording, record->type);
	}
}

struct reader {
	struct record_stream *stream;
	uint64_t latest, done;
	bool has_ended;
};

static void read_slice(struct recording *recording, struct order *order, struct reader *reader, struct slice *slice,
					   bool has_rounds)
{
	for (struct fp_cursor records = fp_cursor_over(slice->records, recording->big_endian); records.left;) {
		const uint8_t *start = records.at;
		struct record record = read_record(&records);
		if (record.body.overrun)
			break;
		bool is_of_tool = record.type >= RECORD_USER_TYPE_START;
		uint64_t time = is_of_tool ? 0 : time_of_record(recording, &record);
		reader->latest = FP_MAX(reader->latest, time);
		if (time) {
			scheduling_see_record(recording, &record);
			order_add(order, time, (struct fp_bytes){start, record.length}, slice);
			continue;
		}
		if (record.type != RECORD_FINISHED_ROUND)
			order_deliver(order, UINT64_MAX);
		if (is_of_tool)
			read_tool_record(recording, order, &record, has_rounds);
		else
			read_kernel_record(recording, &record);
	}
	order_deliver(order, slice->records.size * 5 / 4);
	reader->done = slice->file_offset;
	slice_release(slice);
}

static struct reader *furthest_behind(struct reader *readers, size_t count)
{
	struct reader *behind = NULL;
	for (struct reader *reader = readers; reader < readers + count; reader++)
		if (!reader->has_ended && (!behind || reader->latest < behind->latest))
			behind = reader;
	return behind;
}

void read_records(struct recording *recording, const struct record_source *sources, size_t count)
{
	struct order order = {.deliver = deliver, .context = recording};
	FP_AUTO_FREE struct reader *readers = fp_alloc(count, sizeof(*readers));
	uint64_t total = 0, done = 0;
	for (size_t i = 0; i < count; i++) {
		readers[i].stream = stream_open(sources[i].file, sources[i].offset, sources[i].end, recording->big_endian);
		total += sources[i].end;
	}
	for (struct reader *reader; (reader = furthest_behind(readers, count));) {
		struct slice *slice = stream_next(reader->stream);
		reader->has_ended = !slice;
		if (!slice)
			continue;
		done += slice->file_offset - reader->done;
		read_slice(recording, &order, reader, slice, count == 1);
		if (order.held_bytes > (count == 1 ? HELD_OF_FILE : HELD_OF_DIRECTORY))
			order_shed(&order);
		fp_progress(recording->sink, done, total);
	}
	recording->last_time = order.latest;
	order_finish(&order);
	for (size_t i = 0; i < count; i++) {
		const char *damage = stream_damage(readers[i].stream);
		if (damage)
			recording_loss(recording, "damaged-recording", FP_INCOMPLETE, 0,
						   fp_intern_format(&recording->texts, "%s: %s", fp_file_path(sources[i].file), damage), NULL);
		stream_close(readers[i].stream);
	}
}
