// The sections that describe a recording, from the end of a file or from the records of a pipe.
#include "recording.h"

#include <time.h>

static const char *read_string(struct recording *recording, struct fp_cursor *cursor)
{
	return recording_text(recording, fp_read_bytes(cursor, fp_read_u32(cursor)));
}

static void read_command_line(struct recording *recording, struct fp_cursor content)
{
	FP_AUTO_ARRAY(char) line = {0};
	for (uint32_t count = fp_read_u32(&content); count && content.left; count--) {
		const char *word = read_string(recording, &content);
		if (line.count)
			FP_PUSH(&line, ' ');
		while (*word)
			FP_PUSH(&line, *word++);
	}
	FP_PUSH(&line, '\0');
	fp_set_fact(recording->sink, "command", line.items);
}

static void read_event_names(struct recording *recording, struct fp_cursor content)
{
	uint32_t count = fp_read_u32(&content), attr_size = fp_read_u32(&content);
	for (uint32_t i = 0; i < count && content.left; i++) {
		fp_skip(&content, attr_size);
		uint32_t id_count = fp_read_u32(&content);
		const char *name = read_string(recording, &content);
		struct fp_cursor ids = fp_read_cursor(&content, id_count, 8);
		struct attr *attr = ids.left                     ? attr_with_id(recording, fp_read_u64(&ids))
							: i < recording->attrs.count ? &recording->attrs.items[i]
														 : NULL;
		if (attr && !content.overrun)
			attrs_rename(recording, attr, name);
	}
}

static void read_wall_clock(struct recording *recording, struct fp_cursor content)
{
	fp_skip(&content, 8);
	uint64_t wall_clock = fp_read_u64(&content), own_clock = fp_read_u64(&content);
	time_t seconds = (time_t)(wall_clock / 1000000000);
	if (seconds && !content.overrun)
		fp_set_fact(recording->sink, FP_FACT_WALL_CLOCK_OFFSET,
					fp_intern_format(&recording->texts, "%jd", (intmax_t)(wall_clock - own_clock)));
	struct tm parts;
	char text[32];
	if (seconds && gmtime_r(&seconds, &parts) && strftime(text, sizeof(text), "%FT%TZ", &parts))
		fp_set_fact(recording->sink, "time", text);
}

static void read_build_ids(struct recording *recording, struct fp_cursor content)
{
	for (struct record entry; !(entry = read_record(&content)).body.overrun;)
		read_build_id(recording, &entry);
}

static void read_arch(struct recording *recording, const char *machine)
{
	fp_set_fact(recording->sink, "arch", machine);
	if (*machine) {
		recording->arch = fp_arch_named(machine);
		recording->arch_is_settled = true;
	}
}

void read_feature(struct recording *recording, uint64_t feature, struct fp_cursor content)
{
	struct fp_sink *sink = recording->sink;
	if (recording->is_companion && feature != HEADER_TRACING_DATA)
		return;
	switch (feature) {
	case HEADER_TRACING_DATA:
		read_tracing_data(recording, content);
		break;
	case HEADER_BUILD_ID:
		read_build_ids(recording, content);
		break;
	case HEADER_HOSTNAME:
		fp_set_fact(sink, "board", read_string(recording, &content));
		break;
	case HEADER_OSRELEASE:
		fp_set_fact(sink, "kernel", read_string(recording, &content));
		break;
	case HEADER_VERSION:
		fp_set_fact(sink, "tool_version", read_string(recording, &content));
		break;
	case HEADER_ARCH:
		read_arch(recording, read_string(recording, &content));
		break;
	case HEADER_NRCPUS:
		// The number of CPUs that are online follows that of all.
		fp_skip(&content, 4);
		fp_set_fact(sink, FP_FACT_CPUS, fp_intern_format(&recording->texts, "%u", fp_read_u32(&content)));
		break;
	case HEADER_CPUDESC:
		fp_set_fact(sink, "cpu", read_string(recording, &content));
		break;
	case HEADER_CMDLINE:
		read_command_line(recording, content);
		break;
	case HEADER_EVENT_DESC:
		read_event_names(recording, content);
		break;
	case HEADER_CLOCK_DATA:
		read_wall_clock(recording, content);
		break;
	default:
		read_simpleperf_feature(recording, feature, content);
	}
}
