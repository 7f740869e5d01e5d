// Events, their names, and which of them a record belongs to.
#include "order.h"
#include "recording.h"

#define DEFAULT_MAX_CHAIN 127

static unsigned bytes_of(uint64_t sample_type, uint64_t fields)
{
	unsigned bytes = 0;
	for (uint64_t present = sample_type & fields; present; present &= present - 1)
		bytes += 8;
	return bytes;
}

static const char *generic_name(const struct attr *attr)
{
	static const char *const hardware[] = {
		"cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
		"branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
	static const char *const software[] = {"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
										   "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
										   "emulation-faults", "dummy"};
	if (attr->type == TYPE_HARDWARE && attr->config < FP_COUNT(hardware))
		return hardware[attr->config];
	return attr->type == TYPE_SOFTWARE && attr->config < FP_COUNT(software) ? software[attr->config] : NULL;
}

// One event has one name on every board: perf's modifiers and terms are dropped, except for what is counted.
static const char *plain_name(struct recording *recording, const struct attr *attr, const char *given)
{
	const char *generic = generic_name(attr);
	uint64_t excluded = attr->flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER);
	if (generic)
		return fp_intern_format(&recording->texts, "%s%s", generic,
								excluded == ATTR_EXCLUDE_KERNEL ? ":u"
								: excluded == ATTR_EXCLUDE_USER ? ":k"
																: "");
	// On a board with several kinds of core, the recording that lacks names must still show which events belong
	// together.
	const char *of_pmu = generic_name(&(struct attr){.type = attr->type, .config = (uint32_t)attr->config});
	if ((!given || !*given) && attr->type == TYPE_HARDWARE && of_pmu)
		return fp_intern_format(&recording->texts, "pmu%ju/%s/%s", (uintmax_t)(attr->config >> PMU_TYPE_SHIFT), of_pmu,
								excluded == ATTR_EXCLUDE_KERNEL ? "u"
								: excluded == ATTR_EXCLUDE_USER ? "k"
																: "");
	if (attr->type == TYPE_SOFTWARE && given && fp_bytes_start_with(fp_bytes_of(given), OFFCPU_EVENT))
		return fp_intern(&recording->texts, OFFCPU_EVENT);
	if (given && *given)
		return fp_intern_format(&recording->texts, "%.*s",
								(int)strcspn(given, attr->type == TYPE_TRACEPOINT ? "/" : ""), given);
	return fp_intern_format(&recording->texts, "event-%u-0x%jx", attr->type, (uintmax_t)attr->config);
}

void attrs_rename(struct recording *recording, struct attr *attr, const char *name)
{
	attr->name = plain_name(recording, attr, name);
	bool counts_switches = attr->type == TYPE_SOFTWARE && attr->config == COUNT_SW_CONTEXT_SWITCHES;
	attr->marks_leaving_cpu = counts_switches || strcmp(attr->name, "sched:sched_switch") == 0;
	attr->is_bpf_off_cpu = attr->type == TYPE_SOFTWARE && strcmp(attr->name, OFFCPU_EVENT) == 0;
	// Reports tell events apart by name, and must never add two together.
	for (const struct attr *earlier = recording->attrs.items; earlier < attr; earlier++)
		if (earlier->name == attr->name)
			attr->name = fp_intern_format(&recording->texts, "%s#%td", attr->name, attr - recording->attrs.items + 1);
	fp_rename_event(recording->sink, attr->event, attr->name);
}

// An event's flags are C bit-fields, which a big-endian compiler fills from the top of each byte.
static uint64_t read_flags(struct fp_cursor *cursor)
{
	uint64_t flags = 0;
	for (unsigned byte = 0; byte < 8; byte++) {
		uint8_t bits = fp_read_u8(cursor);
		for (unsigned bit = 0; bit < 8; bit++)
			flags |= (uint64_t)(bits >> (cursor->big_endian ? 7 - bit : bit) & 1) << (byte * 8 + bit);
	}
	return flags;
}

void attrs_add(struct recording *recording, struct fp_cursor cursor, struct fp_cursor ids)
{
	if (recording->attrs.count == MAX_ATTRS)
		return;
	// Fields that an older perf did not write read as zero.
	struct attr attr = {.type = fp_read_u32(&cursor)};
	uint32_t size = fp_read_u32(&cursor);
	if (size >= 64)
		cursor = fp_read_cursor(&cursor, FP_MIN(size - 8, cursor.left), 1);
	attr.config = fp_read_u64(&cursor);
	attr.period = fp_read_u64(&cursor);
	attr.sample_type = fp_read_u64(&cursor);
	attr.read_format = fp_read_u64(&cursor);
	attr.flags = read_flags(&cursor);
	fp_skip(&cursor, 24);
	attr.branch_options = fp_read_u64(&cursor);
	attr.user_registers = fp_read_u64(&cursor);
	attr.user_stack_size = fp_read_u32(&cursor);
	attr.is_monotonic = fp_read_u32(&cursor) == CLOCK_ID_MONOTONIC && (attr.flags & ATTR_USE_CLOCKID);
	fp_skip(&cursor, 12);
	attr.max_chain = fp_read_u16(&cursor);
	if (!attr.max_chain)
		attr.max_chain = DEFAULT_MAX_CHAIN;
	attr.time_offset = bytes_of(attr.sample_type, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID);
	attr.stamp_size =
		bytes_of(attr.sample_type, SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU);

	bool is_software = attr.type == TYPE_SOFTWARE;
	// The unit of BPF output depends on its name, which is not known yet.
	if (!recording->is_companion &&
		(!is_software || (attr.config != COUNT_SW_DUMMY && attr.config != COUNT_SW_BPF_OUTPUT)))
		attr.event =
			fp_add_event(recording->sink, NULL,
						 is_software && attr.config <= COUNT_SW_TASK_CLOCK ? FP_UNIT_NANOSECONDS : FP_UNIT_COUNT);
	attrs_rename(recording, FP_PUSH(&recording->attrs, attr), NULL);
	if (!is_software && (attr.flags & ATTR_FREQ) && recording->attrs.count == 1)
		fp_set_fact(recording->sink, FP_FACT_SAMPLE_FREQUENCY,
					fp_intern_format(&recording->texts, "%ju", (uintmax_t)attr.period));
	// Advice on truncated stacks depends on how they were recorded.
	if ((attr.sample_type & SAMPLE_STACK_USER) && attr.user_stack_size)
		fp_set_fact(recording->sink, "stack_copy", fp_intern_format(&recording->texts, "%u", attr.user_stack_size));
	if (attr.branch_options & SAMPLE_BRANCH_CALL_STACK)
		fp_set_fact(recording->sink, "branch_call_stack", "yes");
	while (ids.left >= 8)
		attrs_add_id(recording, recording->attrs.count - 1, fp_read_u64(&ids));
}

void attrs_add_id(struct recording *recording, uint64_t index, uint64_t id)
{
	if (index < recording->attrs.count)
		*fp_map_at(&recording->attr_by_id, id, 0) = (uint32_t)index + 1;
}

struct attr *attr_with_id(const struct recording *recording, uint64_t id)
{
	// Records that perf made up have id 0.
	uint32_t number =
		recording->attrs.count == 1 || !id ? recording->attrs.count > 0 : fp_map_get(&recording->attr_by_id, id, 0);
	return number ? &recording->attrs.items[number - 1] : NULL;
}

// The last `size` bytes of the record.
static struct fp_cursor trailer(const struct record *record, size_t size)
{
	struct fp_cursor cursor = record->body;
	fp_skip(&cursor, cursor.left - size);
	return cursor;
}

struct attr *attr_of_record(const struct recording *recording, const struct record *record)
{
	if (recording->attrs.count <= 1)
		return attr_with_id(recording, 0);
	const struct attr *first = recording->attrs.items;
	bool is_sample = record->type == RECORD_SAMPLE;
	if (!(first->sample_type & (SAMPLE_IDENTIFIER | SAMPLE_ID)) || (!is_sample && !(first->flags & ATTR_SAMPLE_ID_ALL)))
		return attr_with_id(recording, 0);
	struct fp_cursor cursor = record->body;
	if (first->sample_type & SAMPLE_IDENTIFIER)
		cursor = is_sample ? cursor : trailer(record, 8);
	else if (is_sample)
		fp_skip(&cursor, bytes_of(first->sample_type, SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR));
	else
		cursor = trailer(record, bytes_of(first->sample_type, SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU));
	return attr_with_id(recording, fp_read_u64(&cursor));
}

struct stamp stamp_of_record(const struct attr *attr, const struct record *record)
{
	struct stamp stamp = {-1, -1, -1, 0};
	bool is_sample = record->type == RECORD_SAMPLE;
	if (!attr || (!is_sample && !(attr->flags & ATTR_SAMPLE_ID_ALL)))
		return stamp;
	uint64_t type = attr->sample_type;
	struct fp_cursor cursor = record->body;
	if (is_sample)
		fp_skip(&cursor, bytes_of(type, SAMPLE_IDENTIFIER | SAMPLE_IP));
	else
		cursor = trailer(record, bytes_of(type, SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU |
													SAMPLE_IDENTIFIER));
	if (type & SAMPLE_TID) {
		stamp.pid = (int32_t)fp_read_u32(&cursor);
		stamp.tid = (int32_t)fp_read_u32(&cursor);
	}
	if (type & SAMPLE_TIME)
		stamp.time = fp_read_u64(&cursor);
	stamp.is_appended = is_sample && stamp.time >= OFF_CPU_TIMESTAMP;
	if (stamp.time > INT64_MAX)
		stamp.time = 0;
	if (type & SAMPLE_CPU) {
		fp_skip(&cursor, bytes_of(type, (is_sample ? SAMPLE_ADDR : 0) | SAMPLE_ID | SAMPLE_STREAM_ID));
		stamp.cpu = (int32_t)fp_read_u32(&cursor);
	}
	return stamp;
}

uint64_t time_of_record(const struct recording *recording, const struct record *record)
{
	const struct attr *attr = attr_of_record(recording, record);
	if (record->type != RECORD_SAMPLE || !attr || !(attr->sample_type & SAMPLE_TIME))
		return stamp_of_record(attr, record).time;
	// Every sample is asked twice, so its other fields are left alone.
	struct fp_cursor cursor = record->body;
	fp_skip(&cursor, attr->time_offset);
	uint64_t time = fp_read_u64(&cursor);
	return time >= OFF_CPU_TIMESTAMP ? ORDER_LAST : time > INT64_MAX ? 0 : time;
}
