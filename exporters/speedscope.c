// speedscope's own format: a profile per thread, in time order where that is known and not too long.
#include "analysis/cost/timeline.h"
#include "common/exporter.h"
#include "common/json_writer.h"
#include "common/wording.h"

// Every sample spells out its stack; beyond this the viewer gets their sums.
#define MOST_TIMED_SAMPLES 200000

static void write_frames(struct json *json, const struct calltree *tree)
{
	json_open(json, "shared", '{');
	json_open(json, "frames", '[');
	FP_EACH (label, &tree->labels.all) {
		FP_AUTO_FREE char *name = label_name(label);
		json_break(json);
		json_open(json, NULL, '{');
		json_text(json, "name", name);
		if (label->values[KEY_MODULE].text)
			json_text(json, "file", label->values[KEY_MODULE].text);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_thread(struct json *json, const struct calltree *tree, enum fp_unit unit,
						 const struct timed_sample *first, const struct timed_sample *end)
{
	FP_AUTO_FREE char *name = thread_title(calltree_label(tree, first->context));
	FP_AUTO_ARRAY(uint32_t) path = {0};
	uint64_t total = 0;
	json_break(json);
	json_open(json, NULL, '{');
	json_text(json, "type", "sampled");
	json_text(json, "name", name);
	json_text(json, "unit", unit == FP_UNIT_COUNT ? "none" : unit_name(unit));
	json_open(json, "samples", '[');
	for (const struct timed_sample *timed = first; timed < end; timed++) {
		for (uint32_t node = timed->node; node != timed->context; node = tree->nodes.items[node].parent)
			FP_PUSH(&path, tree->nodes.items[node].label);
		json_open(json, NULL, '[');
		while (path.count)
			json_unsigned(json, NULL, path.items[--path.count]);
		json_close(json, ']');
	}
	json_close(json, ']');
	json_open(json, "weights", '[');
	for (const struct timed_sample *timed = first; timed < end; total += timed++->weight)
		json_unsigned(json, NULL, timed->weight);
	json_close(json, ']');
	json_unsigned(json, "startValue", 0);
	json_unsigned(json, "endValue", total);
	json_close(json, '}');
}

static struct fp_error *write_profile(const struct output *output, const struct selection *selection,
									  const struct trust *trust)
{
	(void)trust;
	FP_AUTO(calltree_deinit) struct calltree tree;
	FP_AUTO_FREE timed_sample_list samples = {0};
	calltree_build(selection, TIMELINE_KEYS | FUNCTION_KEYS, &tree);
	if (selection->samples <= MOST_TIMED_SAMPLES && timeline_is_whole(selection))
		FP_TRY(timeline_samples(selection, &tree, &samples));
	else
		timeline_of_sums(&tree, &samples);

	struct json json = {.file = output->file};
	size_t threads = 0, heaviest = 0;
	uint64_t most = 0;
	json_open(&json, NULL, '{');
	json_text(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_text(&json, "name", base_name(output->input_name));
	json_text(&json, "exporter", "fieldprof");
	write_frames(&json, &tree);
	json_open(&json, "profiles", '[');
	for (size_t first = 0, end; first < samples.count; first = end, threads++) {
		uint64_t weight = tree.nodes.items[samples.items[first].context].total;
		end = end_of_context(&samples, first);
		write_thread(&json, &tree, selection->unit, &samples.items[first], &samples.items[end]);
		heaviest = weight > most ? threads : heaviest;
		most = FP_MAX(most, weight);
	}
	json_close(&json, ']');
	json_unsigned(&json, "activeProfileIndex", heaviest);
	json_close(&json, '}');
	fputc('\n', output->file);
	return NULL;
}

const struct exporter speedscope_exporter = {
	.name = "speedscope",
	.summary = "for speedscope: a profile per thread",
	.extension = ".speedscope.json",
	.write_profile = write_profile,
};
