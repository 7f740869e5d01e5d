// Google's profile.proto, gzipped: for pprof, Pyroscope and Parca.
#include "common/exporter.h"
#include "common/wording.h"

#include <unistd.h>
#include <zlib.h>

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13
};

typedef FP_ARRAY(uint8_t) message;

struct encoder {
	const struct selection *selection;
	const struct profile *profile;
	gzFile file;
	struct fp_strings strings;
	struct fp_map function_ids;
	bool *has_location, *has_module;
	message outer, inner; // reused
};

static void put_varint(message *into, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		FP_PUSH(into, (uint8_t)(value | 0x80));
	FP_PUSH(into, (uint8_t)value);
}

static void put_number(message *into, unsigned field, uint64_t value)
{
	put_varint(into, field << 3);
	put_varint(into, value);
}

// Empties `content`.
static void put_message(message *into, unsigned field, message *content)
{
	put_varint(into, field << 3 | 2);
	put_varint(into, content->count);
	FP_EACH (byte, content)
		FP_PUSH(into, *byte);
	content->count = 0;
}

// String 0 is the empty one, so the table's ids serve as they are.
static void put_text(struct encoder *encoder, message *into, unsigned field, const char *text)
{
	put_number(into, field, text && *text ? fp_strings_id(&encoder->strings, text) : 0);
}

// Writes `outer` as a field of the profile.
static void emit(struct encoder *encoder, unsigned field)
{
	put_message(&encoder->inner, field, &encoder->outer);
	gzwrite(encoder->file, encoder->inner.items, (unsigned)encoder->inner.count);
	encoder->inner.count = 0;
}

static void emit_sample_type(struct encoder *encoder, const char *type, const char *unit)
{
	put_text(encoder, &encoder->outer, 1, type);
	put_text(encoder, &encoder->outer, 2, unit);
	emit(encoder, PROFILE_SAMPLE_TYPE);
}

static void put_label(struct encoder *encoder, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	put_text(encoder, &encoder->inner, 1, key);
	put_text(encoder, &encoder->inner, 2, text);
	put_message(&encoder->outer, 3, &encoder->inner);
}

// Ids are the profile's own plus 1, since its element 0 is used too.
static void emit_sample(struct encoder *encoder, const struct cost *cost)
{
	const struct profile *profile = encoder->profile;
	uint32_t stack = cost->stack;
	do {
		encoder->has_location[profile->stacks.items[stack].location] = true;
		put_varint(&encoder->inner, profile->stacks.items[stack].location + 1ULL);
	} while ((stack = profile->stacks.items[stack].parent));
	put_message(&encoder->outer, 1, &encoder->inner);
	put_varint(&encoder->inner, cost->samples);
	if (!encoder->selection->filter.by_samples)
		put_varint(&encoder->inner, cost->weight);
	put_message(&encoder->outer, 2, &encoder->inner);
	const struct run *run = &profile->runs.items[profile->events.items[cost->event].run];
	put_label(encoder, "thread", profile->threads.items[cost->thread].name);
	put_label(encoder, "process", profile->threads.items[cost->thread].process);
	put_label(encoder, "board", run->board);
	put_label(encoder, "bundle", run->bundle ? base_name(run->bundle) : NULL);
	emit(encoder, PROFILE_SAMPLE);
}

static uint32_t function_id(struct encoder *encoder, const struct frame *frame, const char *module)
{
	FP_AUTO_FREE char *name = frame_name(frame_title(frame), module);
	uint64_t key = fp_pair(fp_strings_id(&encoder->strings, name), fp_strings_id(&encoder->strings, frame->file));
	uint32_t *id = fp_map_at(&encoder->function_ids, key, 0);
	if (!*id) {
		*id = (uint32_t)encoder->function_ids.count;
		put_number(&encoder->outer, 1, *id);
		put_text(encoder, &encoder->outer, 2, name);
		put_text(encoder, &encoder->outer, 3, frame->symbol);
		put_text(encoder, &encoder->outer, 4, frame->file);
		emit(encoder, PROFILE_FUNCTION);
	}
	return *id;
}

static void emit_location(struct encoder *encoder, uint32_t id)
{
	const struct location *location = &encoder->profile->locations.items[id];
	const struct frame *frames = frames_of(encoder->profile, location);
	FP_AUTO_ARRAY(uint32_t) functions = {0};
	for (uint32_t depth = 0; depth < location->frame_count; depth++)
		FP_PUSH(&functions,
				function_id(encoder, &frames[depth], encoder->profile->modules.items[location->module].path));
	encoder->has_module[location->module] = true;
	put_number(&encoder->outer, 1, id + 1ULL);
	put_number(&encoder->outer, 2, location->module);
	put_number(&encoder->outer, 3, location->address);
	FP_EACH (function, &functions) {
		put_number(&encoder->inner, 1, *function);
		put_number(&encoder->inner, 2, frames[function - functions.items].line);
		put_message(&encoder->outer, 4, &encoder->inner);
	}
	emit(encoder, PROFILE_LOCATION);
}

static bool is_program(const struct module *module)
{
	return module->kind == FP_MODULE_FILE && module->path && !strstr(base_name(module->path), ".so");
}

static void emit_mapping(struct encoder *encoder, uint32_t id)
{
	put_number(&encoder->outer, 1, id);
	put_number(&encoder->outer, 3, UINT64_MAX);
	put_text(encoder, &encoder->outer, 5, encoder->profile->modules.items[id].path);
	put_text(encoder, &encoder->outer, 6, encoder->profile->modules.items[id].build_id);
	// It has functions, files, lines and inlines: without saying so, pprof would go looking for the binary.
	for (unsigned field = 7; field <= 10; field++)
		put_number(&encoder->outer, field, 1);
	emit(encoder, PROFILE_MAPPING);
}

static void emit_rest(struct encoder *encoder, const struct trust *trust)
{
	FP_EACH (caveat, &trust->caveats) {
		FP_AUTO_FREE char *sentence = caveat_sentence(caveat);
		put_text(encoder, &encoder->inner, PROFILE_COMMENT, sentence);
	}
	uint64_t duration = 0;
	FP_EACH (run, &encoder->profile->runs)
		if (run->has_times && encoder->selection->has_run[run - encoder->profile->runs.items])
			duration += (uint64_t)(run->last_time - run->first_time);
	put_number(&encoder->inner, PROFILE_DURATION, duration);
	emit(encoder, PROFILE_STRING);
	FP_EACH (text, &encoder->strings.texts) {
		FP_AUTO_FREE char *valid = text_printable(*text);
		for (const char *at = valid; *at; at++)
			FP_PUSH(&encoder->outer, (uint8_t)*at);
		emit(encoder, PROFILE_STRING);
	}
}

static struct fp_error *write_profile(const struct output *output, const struct selection *selection,
									  const struct trust *trust)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE bool *has_location = fp_alloc(profile->locations.count, sizeof(bool));
	FP_AUTO_FREE bool *has_module = fp_alloc(profile->modules.count, sizeof(bool));
	struct encoder encoder = {selection, profile, gzdopen(dup(fileno(output->file)), "wb"),
							  .has_location = has_location, .has_module = has_module};
	if (!encoder.file)
		return fp_error_errno("cannot write the output");
	emit_sample_type(&encoder, "samples", "count");
	if (!selection->filter.by_samples)
		emit_sample_type(&encoder, selection->flags & FP_EVENT_CPU_TIME ? "cpu" : selection->event,
						 unit_name(selection->unit));
	FP_EACH (cost, &selection->costs)
		emit_sample(&encoder, cost);
	for (uint32_t id = 0; id < profile->locations.count; id++)
		if (has_location[id])
			emit_location(&encoder, id);
	// pprof takes the first mapping for the main program.
	for (int programs = 1; programs >= 0; programs--)
		for (uint32_t id = 1; id < profile->modules.count; id++)
			if (has_module[id] && is_program(&profile->modules.items[id]) == programs)
				emit_mapping(&encoder, id);
	emit_rest(&encoder, trust);
	FP_ARRAY_FREE(&encoder.outer);
	FP_ARRAY_FREE(&encoder.inner);
	fp_strings_deinit(&encoder.strings);
	fp_map_deinit(&encoder.function_ids);
	return gzclose(encoder.file) == Z_OK ? NULL : fp_error_errno("cannot write the output");
}

const struct exporter pprof_exporter = {
	.name = "pprof",
	.summary = "for pprof, Pyroscope and Parca; labelled by thread, process, board and bundle",
	.extension = ".pb.gz",
	.is_binary = true,
	.write_profile = write_profile,
};
