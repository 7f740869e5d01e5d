// Takes the commonest set of fields for the file's.
#include "perf_script/layout.h"

// The others differ between the events of one file.
#define STEADY_FIELDS (HAS_COMM | HAS_TID | HAS_TIME | HAS_EVENT)
// perf prints file offsets or run-time addresses, by its version. The C library is always mapped above this.
#define LARGEST_OFFSET 0x20000000
#define ENOUGH_LINES 2000
#define FEWEST_LIKELY_LINES 3
#define OUTNUMBERED 10
// A frame of a stack starts with a tab and 16 columns for its address.
#define FRAME_ADDRESS_END 17

// A kernel trace's lines have a name, a CPU, a time and an event too, but never these.
static bool is_telling(const struct sample_line *sample)
{
	struct frame_line frame;
	unsigned fields = sample->fields;
	if ((fields & HAS_FRAME) && frame_line_parse(fp_cursor_over(sample->frame, false), &frame) &&
		(frame.object.size || ((fields & HAS_TIME) && (fields & (HAS_TID | HAS_PERIOD)))))
		return true;
	return (fields & HAS_TIME) && (fields & HAS_EVENT) && (fields & (HAS_TID | HAS_PERIOD));
}

// Other text can look like this by chance, but not in most of its lines.
static bool is_likely(const struct sample_line *sample)
{
	unsigned fields = sample->fields;
	if (fields & HAS_FRAME)
		return fp_bytes_start_with(sample->frame, "  ") || ((fields & HAS_EVENT) && (fields & HAS_PERIOD));
	return (fields & HAS_TIME) ? (fields & HAS_TID) || !(fields & HAS_CPU)
							   : (fields & HAS_EVENT) && (fields & (HAS_TID | HAS_PERIOD));
}

// A dump of registers, such as "RAX: 00000000 RBX: 00000001", has the shape of a name, a tid, an event and an address.
static bool is_register_dump(const struct sample_line *sample)
{
	return !(sample->fields & HAS_TIME) && sample->comm.size && memchr(sample->comm.data, ':', sample->comm.size) &&
		   !fp_bytes_start_with(sample->comm, "kworker");
}

struct layout layout_of(struct fp_cursor lines)
{
	struct layout layout = {.has_offsets = true};
	size_t counts[FIELD_SETS] = {0}, telling = 0, likely = 0, others = 0;
	struct sample_line above = {0}, sample;
	struct frame_line frame;
	bool is_in_stack = false;
	for (struct fp_cursor line; telling < ENOUGH_LINES && fp_read_line(&lines, &line);) {
		line = script_line(line);
		bool is_indented = line.left && (*line.at == '\t' || fp_bytes_start_with(fp_rest(&line), "    "));
		bool is_sample = !fp_bytes_start_with(fp_rest(&line), "\t") && sample_line_parse(line, &sample);
		if (is_indented && (!is_sample || (sample.fields == HAS_FRAME && (is_in_stack || above.fields))) &&
			frame_line_parse(line, &frame)) {
			counts[above.fields & STEADY_FIELDS] += !is_in_stack;
			telling += frame.object.size > 0;
			likely +=
				line.left == FRAME_ADDRESS_END || (line.left > FRAME_ADDRESS_END && line.at[FRAME_ADDRESS_END] == ' ');
			layout.has_offsets &=
				frame.address < LARGEST_OFFSET || frame.address >> 63 || !fp_bytes_start_with(frame.object, "/");
			is_in_stack = true;
			continue;
		}
		if (is_in_stack && fp_bytes_start_with(fp_rest(&line), "  ") && !is_sample)
			continue;
		is_in_stack = false;
		layout.has_bad_times |= is_sample && sample.time == FP_NO_TIME;
		above = is_sample && !(sample.fields & HAS_FRAME) ? sample : (struct sample_line){0};
		if (is_sample && !sample.record.size && !is_register_dump(&sample) &&
			(is_telling(&sample) || is_likely(&sample))) {
			counts[sample.fields & STEADY_FIELDS]++;
			*(is_telling(&sample) ? &telling : &likely) += 1;
		} else {
			others += line.left > 0;
		}
	}
	for (unsigned fields = 0; fields < FIELD_SETS; fields++)
		layout.fields = counts[fields] > counts[layout.fields] ? fields : layout.fields;
	layout.is_script = telling > 0 || (likely >= FEWEST_LIKELY_LINES && likely >= others);
	layout.is_outnumbered = (telling + likely) * OUTNUMBERED < others;
	return layout;
}
