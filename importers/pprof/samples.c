// Makes an event of each sample type, and a thread of each set of labels.
#include "pprof/samples.h"

#include "common/text.h"

#include <stdio.h>

enum { TYPE_NAME = 1, TYPE_UNIT, TYPE_FIELDS };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_FIELDS };

#define LIVE_BYTES "inuse_space"
#define LONGEST_LABELS 1000

struct column {
	const char *name;
	enum fp_unit unit;
	uint64_t scale;
	fp_event event;
	bool is_counted_before; // the column before counts its samples or blocks
};

struct labels {
	int32_t pid, tid;
	const char *process, *thread;
	char others[LONGEST_LABELS]; // as " KEY=VALUE" each
};

struct reporter {
	struct tables *tables;
	FP_ARRAY(struct column) columns;
	number_list locations, values;
	FP_ARRAY(struct fp_allocation) allocations;
	fp_thread last_thread;
	uint64_t live_bytes, negative_values, damaged_samples;
};

static struct column column_of(struct tables *tables, struct fp_cursor message)
{
	static const struct {
		const char *name;
		enum fp_unit unit;
		uint64_t scale;
	} units[] = {{"nanoseconds", FP_UNIT_NANOSECONDS, 1},
				 {"microseconds", FP_UNIT_NANOSECONDS, 1000},
				 {"milliseconds", FP_UNIT_NANOSECONDS, 1000000},
				 {"seconds", FP_UNIT_NANOSECONDS, 1000000000},
				 {"bytes", FP_UNIT_BYTES, 1},
				 {"kilobytes", FP_UNIT_BYTES, 1024}};
	uint64_t type[TYPE_FIELDS];
	read_numbers(message, type, FP_COUNT(type));
	const char *name = tables_string(tables, type[TYPE_NAME]), *unit = tables_string(tables, type[TYPE_UNIT]);
	for (size_t i = 0; unit && i < FP_COUNT(units); i++)
		if (strcmp(unit, units[i].name) == 0)
			return (struct column){name ? name : unit, units[i].unit, units[i].scale};
	return (struct column){name ? name : "samples", FP_UNIT_COUNT, 1};
}

static void add_event(struct fp_sink *sink, struct column *column)
{
	if (column->event)
		return;
	column->event = fp_add_event(sink, column->name, column->unit);
	if (column->unit == FP_UNIT_BYTES)
		fp_set_event_flags(sink, column->event, strcmp(column->name, LIVE_BYTES) == 0 ? FP_EVENT_DERIVED : 0);
	else if (column->unit == FP_UNIT_NANOSECONDS)
		fp_set_event_flags(sink, column->event, strcmp(column->name, "cpu") == 0 ? FP_EVENT_CPU_TIME : 0);
}

// As in pprof, the default is the type that the profile names, or else the last.
static void add_events(struct reporter *reporter)
{
	struct tables *tables = reporter->tables;
	const char *preferred = tables_string(tables, tables->numbers[PROFILE_DEFAULT_SAMPLE_TYPE]);
	FP_EACH (message, &tables->sample_types) {
		struct column column = column_of(tables, *message);
		const struct column *before = reporter->columns.count ? FP_LAST(&reporter->columns) : NULL;
		column.is_counted_before = before && before->unit == FP_UNIT_COUNT &&
								   (column.unit != FP_UNIT_COUNT || strcmp(before->name, "samples") == 0);
		FP_PUSH(&reporter->columns, column);
	}
	FP_EACH (column, &reporter->columns)
		if (preferred ? column->name == preferred : column == FP_LAST(&reporter->columns))
			add_event(tables->sink, column);
	FP_EACH (column, &reporter->columns)
		add_event(tables->sink, column);
}

static bool is_one_of(const char *key, const char *first, const char *second)
{
	return strcmp(key, first) == 0 || strcmp(key, second) == 0;
}

static void take_label(struct tables *tables, struct fp_cursor message, struct labels *labels)
{
	uint64_t label[LABEL_FIELDS];
	read_numbers(message, label, FP_COUNT(label));
	const char *key = tables_string(tables, label[LABEL_KEY]), *text = tables_string(tables, label[LABEL_TEXT]);
	int32_t id = label[LABEL_NUMBER] <= INT32_MAX ? (int32_t)label[LABEL_NUMBER] : -1;
	size_t length = strlen(labels->others);
	if (!key)
		return;
	if (!text) {
		labels->pid = is_one_of(key, "pid", "process_id") ? id : labels->pid;
		labels->tid = is_one_of(key, "tid", "thread_id") ? id : labels->tid;
	} else if (is_one_of(key, "thread", "thread_name")) {
		labels->thread = text;
	} else if (is_one_of(key, "process", "comm")) {
		labels->process = text;
	} else if (!is_one_of(key, "board", "bundle")) {
		// Those two are of fieldprof's own export, and would keep its threads from reading back under their names.
		snprintf(labels->others + length, sizeof(labels->others) - length, " %s=%s", key, text);
	}
}

static fp_thread thread_of(const struct tables *tables, const struct labels *labels)
{
	const char *process = labels->process   ? labels->process
						  : tables->program ? tables->program + folder_length(tables->program)
											: NULL;
	FP_AUTO_FREE char *name =
		*labels->others ? fp_format("%s%s", labels->thread ? labels->thread : "", labels->others + !labels->thread)
						: NULL;
	return fp_add_thread(tables->sink, labels->pid, labels->tid, process,
						 name             ? name
						 : labels->thread ? labels->thread
										  : process);
}

static void add_values(struct reporter *reporter, struct fp_sample sample)
{
	const uint64_t *values = reporter->values.items;
	for (size_t i = 0; i < reporter->columns.count; i++) {
		const struct column *column = &reporter->columns.items[i];
		sample.event = column->event;
		sample.count = column->is_counted_before ? values[i - 1] : column->unit == FP_UNIT_COUNT ? values[i] : 0;
		if (values[i] > INT64_MAX / column->scale || sample.count > INT64_MAX) {
			reporter->negative_values++;
			continue;
		}
		sample.weight = values[i] * column->scale;
		if (sample.weight || sample.count)
			fp_add_sample(reporter->tables->sink, &sample);
		if (sample.weight && column->unit == FP_UNIT_BYTES && strcmp(column->name, LIVE_BYTES) == 0) {
			FP_PUSH(&reporter->allocations, (struct fp_allocation){sample.stack, sample.weight});
			reporter->live_bytes += sample.weight;
		}
	}
}

static void take_sample(struct reporter *reporter, struct fp_cursor message)
{
	struct tables *tables = reporter->tables;
	struct labels labels = {-1, -1};
	reporter->locations.count = reporter->values.count = 0;
	for (struct field field; read_field(&message, &field);)
		if (field.number == SAMPLE_LABEL)
			take_label(tables, field.bytes, &labels);
		else if (field.number == SAMPLE_LOCATION || field.number == SAMPLE_VALUE)
			append_numbers(field, field.number == SAMPLE_VALUE ? &reporter->values : &reporter->locations);
	if (message.overrun || reporter->values.count != reporter->columns.count) {
		reporter->damaged_samples++;
		return;
	}
	struct fp_sample sample = {sizeof(sample), .thread = thread_of(tables, &labels), .cpu = -1, .time = FP_NO_TIME};
	for (size_t i = reporter->locations.count; i--;)
		sample.stack = fp_push_frame(tables->sink, sample.stack, tables_location(tables, reporter->locations.items[i]));
	reporter->last_thread = sample.thread;
	add_values(reporter, sample);
}

static void count_losses(const struct reporter *reporter)
{
	const struct fp_loss losses[] = {
		{sizeof(struct fp_loss), "damaged-samples", FP_INCOMPLETE, reporter->damaged_samples,
		 "samples are damaged, and were skipped"},
		{sizeof(struct fp_loss), "broken-references", FP_INCOMPLETE, reporter->tables->broken_references,
		 "references lead to a location, function or string that the profile lacks"},
		{sizeof(struct fp_loss), "negative-values", FP_INCOMPLETE, reporter->negative_values,
		 "values are negative, as in a difference of two profiles, and were skipped",
		 "give the two profiles to `fieldprof diff`"},
	};
	for (size_t i = 0; i < FP_COUNT(losses); i++)
		if (losses[i].count)
			fp_count_loss(reporter->tables->sink, &losses[i]);
}

void report_samples(struct tables *tables, struct fp_cursor profile)
{
	struct reporter reporter = {tables};
	add_events(&reporter);
	for (struct field field; read_field(&profile, &field);)
		if (field.number == PROFILE_SAMPLE)
			take_sample(&reporter, field.bytes);
	if (reporter.allocations.count) {
		fp_set_fact(tables->sink, "heap_kind", FP_HEAP_KIND_MOMENT);
		fp_set_fact(tables->sink, "time_unit", "dumps");
		fp_add_snapshot(tables->sink, FP_INFO(fp_snapshot, .thread = reporter.last_thread, .heap = reporter.live_bytes,
											  .is_detailed = true, .allocations = reporter.allocations.items,
											  .allocation_count = reporter.allocations.count));
	}
	count_losses(&reporter);
	FP_ARRAY_FREE(&reporter.columns);
	FP_ARRAY_FREE(&reporter.locations);
	FP_ARRAY_FREE(&reporter.values);
	FP_ARRAY_FREE(&reporter.allocations);
}
