// Takes a sample only once its last line has come, since a power cut may have torn it.
#include "watch/log.h"

#include "common/console_line.h"
#include "common/text.h"

// This keeps times in nanoseconds, and sums of kilobytes in bytes, within 63 bits.
#define LARGEST_SECONDS 4000000000U
#define LARGEST_VALUE (1ULL << 48)

struct sample {
	bool is_open;
	int64_t time, first_time, last_time;
	FP_ARRAY(struct fp_cursor) lines;
};

// The key `top` has an address in hex.
static bool read_field(struct fp_cursor *line, struct fp_bytes *key, uint64_t *value)
{
	struct fp_cursor field = fp_cursor_over(fp_read_token(line), false);
	*key = fp_read_until(&field, '=');
	return fp_read_number(&field, fp_bytes_equal(*key, "top") ? 16 : 10, value) && !field.left;
}

// `number` tells the subject from all others.
static void take_fields(struct watch_log *log, struct subject *subject, uint32_t number, struct fp_cursor line,
						int64_t time)
{
	struct fp_bytes key;
	bool is_damaged = false;
	for (uint64_t value; line.left;) {
		if (!read_field(&line, &key, &value)) {
			is_damaged = true;
			continue;
		}
		const char *name = intern_text(&log->texts, key);
		uint32_t *index = fp_map_at(&log->field_numbers, (uintptr_t)name, number);
		if (!*index) {
			FP_PUSH(&subject->fields, (struct field){name});
			*index = (uint32_t)subject->fields.count;
		}
		reading_list *readings = &subject->fields.items[*index - 1].readings;
		if (!readings->count || FP_LAST(readings)->time < time)
			FP_PUSH(readings, (struct fp_reading){time, FP_MIN(value, LARGEST_VALUE)});
	}
	log->damaged_lines += is_damaged;
}

// A process is known by its ID and the time of its start, since IDs are reused.
static void take_process(struct watch_log *log, struct fp_cursor line, int64_t time)
{
	struct fp_cursor name = line, start_field = line;
	uint64_t pid, start;
	if (!fp_read_literal(&line, "pid=") || !fp_read_number(&line, 10, &pid) || pid > INT32_MAX ||
		!skip_past(&name, " name=")) {
		log->damaged_lines++;
		return;
	}
	// The process ended while it was being read.
	if (!skip_past(&start_field, " start=") || !fp_read_number(&start_field, 10, &start))
		return;
	uint32_t *known = fp_map_at(&log->process_numbers, start, (uint32_t)pid);
	if (!*known) {
		FP_PUSH(&log->processes, (struct subject){(int32_t)pid});
		*known = (uint32_t)log->processes.count;
	}
	struct subject *process = &log->processes.items[*known - 1];
	process->name = intern_text(&log->texts, fp_rest(&name));
	line.left -= FP_MIN(line.left, name.left + strlen(" name="));
	take_fields(log, process, *known + 1, line, time);
}

static void take_sample(struct watch_log *log, struct sample *sample)
{
	if (!log->samples++)
		sample->first_time = sample->time;
	int64_t time = sample->time - sample->first_time;
	sample->last_time = sample->time;
	FP_EACH (line, &sample->lines) {
		struct fp_bytes word = fp_read_token(line);
		fp_skip_blanks(line);
		if (fp_bytes_equal(word, "system"))
			take_fields(log, &log->system, 0, *line, time);
		else if (fp_bytes_equal(word, "slab"))
			take_fields(log, &log->slab, 1, *line, time);
		else if (fp_bytes_equal(word, "process"))
			take_process(log, *line, time);
		else
			log->damaged_lines++;
	}
}

// Reads seconds since the boot, with two decimals.
static bool read_time(struct fp_cursor line, int64_t *time)
{
	uint64_t seconds, hundredths;
	if (!fp_read_number(&line, 10, &seconds) || !fp_read_literal(&line, ".") || line.left != 2 ||
		!fp_read_number(&line, 10, &hundredths) || seconds > LARGEST_SECONDS)
		return false;
	*time = (int64_t)(seconds * 100 + hundredths) * 10000000;
	return true;
}

void watch_log_read(struct watch_log *log, struct fp_cursor *lines)
{
	struct sample sample = {0};
	for (struct fp_cursor rest = *lines, line; fp_read_line(&rest, &line); *lines = rest) {
		line = console_line(line);
		if (fp_bytes_start_with(fp_rest(&line), WATCH_HEADER))
			break;
		if (fp_read_literal(&line, "at ")) {
			log->unfinished_samples += sample.is_open;
			sample.is_open = read_time(line, &sample.time) && sample.time >= sample.last_time;
			log->damaged_lines += !sample.is_open;
			sample.lines.count = 0;
		} else if (sample.is_open && fp_bytes_equal(fp_rest(&line), "end")) {
			take_sample(log, &sample);
			sample.is_open = false;
		} else if (sample.is_open && line.left) {
			FP_PUSH(&sample.lines, line);
		}
	}
	log->unfinished_samples += sample.is_open;
	FP_ARRAY_FREE(&sample.lines);
}

static void subject_deinit(struct subject *subject)
{
	FP_EACH (field, &subject->fields)
		FP_ARRAY_FREE(&field->readings);
	FP_ARRAY_FREE(&subject->fields);
}

void watch_log_deinit(struct watch_log *log)
{
	subject_deinit(&log->system);
	subject_deinit(&log->slab);
	FP_EACH (process, &log->processes)
		subject_deinit(process);
	FP_ARRAY_FREE(&log->processes);
	fp_strings_deinit(&log->texts);
	fp_map_deinit(&log->process_numbers);
	fp_map_deinit(&log->field_numbers);
}

reading_list readings_of(const struct subject *subject, const char *key)
{
	FP_EACH (field, &subject->fields)
		if (strcmp(field->key, key) == 0)
			return field->readings;
	return (reading_list){0};
}
