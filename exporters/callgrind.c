// The Callgrind format, for KCachegrind and callgrind_annotate: self cost by line, and inclusive cost by call.
#include "analysis/cost/calltree.h"
#include "common/exporter.h"
#include "common/wording.h"

#include <ctype.h>
#include <inttypes.h>

// Self cost at a place, or with `callee` a call from it. Places are labels.
struct entry {
	uint32_t function, place, callee;
	uint64_t samples, weight;
};

struct sheet {
	FILE *file;
	const struct calltree *tree;
	uint32_t *function_of; // per label: the first label of its function, whose file counts as the function's
	FP_ARRAY(struct entry) entries;
	struct fp_map entry_by_ends;
	struct fp_strings objects, files, functions;
};

static void group_functions(struct sheet *sheet)
{
	FP_AUTO(labels_deinit) struct labels functions = {0};
	FP_AUTO_ARRAY(uint32_t) first_labels = {0};
	for (uint32_t id = 0; id < sheet->tree->labels.all.count; id++) {
		struct label function = sheet->tree->labels.all.items[id];
		function.values[KEY_FILE].number = function.values[KEY_LINE].number = 0;
		uint32_t number = labels_add(&functions, &function);
		sheet->function_of[id] = number < first_labels.count ? first_labels.items[number] : *FP_PUSH(&first_labels, id);
	}
}

// `callee` is a function plus 1.
static void add(struct sheet *sheet, uint32_t place, uint32_t callee, uint64_t samples, uint64_t weight)
{
	uint32_t *number = fp_map_at(&sheet->entry_by_ends, place, callee);
	if (!*number) {
		FP_PUSH(&sheet->entries, (struct entry){sheet->function_of[place], place, callee, 0, 0});
		*number = (uint32_t)sheet->entries.count;
	}
	sheet->entries.items[*number - 1].samples += samples;
	sheet->entries.items[*number - 1].weight += weight;
}

// Readers sum the calls into a function for its inclusive cost, so a call into one that is already on the stack is
// free.
static void gather(struct sheet *sheet)
{
	const struct calltree *tree = sheet->tree;
	FP_AUTO_FREE uint32_t *on_stack = fp_alloc(tree->labels.all.count, sizeof(uint32_t));
	for (struct tree_walk walk = {.tree = tree}; tree_walk_next(&walk);) {
		const struct call_node *node = &tree->nodes.items[walk.node];
		uint32_t function = sheet->function_of[node->label];
		if (walk.depth == 1)
			continue;
		on_stack[function] += walk.is_leaving ? -1U : 1;
		if (!walk.is_leaving && node->self)
			add(sheet, node->label, 0, node->self_samples, node->self);
		if (!walk.is_leaving && walk.depth > 2)
			add(sheet, tree->nodes.items[node->parent].label, function + 1, node->total_samples,
				on_stack[function] > 1 ? 0 : node->total);
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	if (a->function != b->function)
		return FP_COMPARE(a->function, b->function);
	return a->place != b->place ? FP_COMPARE(a->place, b->place) : FP_COMPARE(a->callee, b->callee);
}

// A name is spelt out once, and then goes by its number.
static void write_name(const struct sheet *sheet, const char *key, struct fp_strings *known, const char *name)
{
	size_t count = known->texts.count;
	uint32_t id = fp_strings_id(known, name && *name ? name : "???");
	FP_AUTO_FREE char *printable = id > count ? text_printable(fp_strings_text(known, id)) : NULL;
	fprintf(sheet->file, "%s=(%" PRIu32 ")%s%s\n", key, id, printable ? " " : "", printable ? printable : "");
}

static void write_function(struct sheet *sheet, const struct label *label, bool is_callee)
{
	FP_AUTO_FREE char *name = label_name(label);
	write_name(sheet, is_callee ? "cob" : "ob", &sheet->objects, label->values[KEY_MODULE].text);
	write_name(sheet, is_callee ? "cfi" : "fl", &sheet->files, label->values[KEY_FILE].text);
	write_name(sheet, is_callee ? "cfn" : "fn", &sheet->functions, name);
}

static uint64_t line_of(const struct label *label)
{
	return label->values[KEY_LINE].number - (label->values[KEY_LINE].number > 0);
}

static void write_entries(struct sheet *sheet)
{
	const struct label *labels = sheet->tree->labels.all.items;
	const char *current_file = NULL;
	FP_EACH (entry, &sheet->entries) {
		const char *own_file = labels[entry->function].values[KEY_FILE].text,
				   *file = labels[entry->place].values[KEY_FILE].text;
		if (entry == sheet->entries.items || entry->function != entry[-1].function) {
			fputc('\n', sheet->file);
			write_function(sheet, &labels[entry->function], false);
			current_file = own_file;
		}
		if (file != current_file)
			write_name(sheet, file == own_file ? "fe" : "fi", &sheet->files, file);
		current_file = file;
		if (entry->callee) {
			write_function(sheet, &labels[entry->callee - 1], true);
			// Samples stand in for the unknown number of calls, which must be above 0.
			fprintf(sheet->file, "calls=%" PRIu64 " %" PRIu64 "\n", FP_MAX(entry->samples, 1),
					line_of(&labels[entry->callee - 1]));
		}
		fprintf(sheet->file, "%" PRIu64 " %" PRIu64 "\n", line_of(&labels[entry->place]), entry->weight);
	}
}

static struct fp_error *write_profile(const struct output *output, const struct selection *selection,
									  const struct trust *trust)
{
	(void)trust;
	FP_AUTO(calltree_deinit) struct calltree tree;
	calltree_build(selection, FUNCTION_KEYS | KEY_BIT(KEY_FILE) | KEY_BIT(KEY_LINE), &tree);
	FP_AUTO_FREE uint32_t *function_of = fp_alloc(tree.labels.all.count, sizeof(uint32_t));
	struct sheet sheet = {output->file, &tree, function_of};
	group_functions(&sheet);
	gather(&sheet);
	FP_SORT(&sheet.entries, compare_entries);

	FP_AUTO_FREE char *event = fp_strdup(
		selection->event && *selection->event && !selection->filter.by_samples ? selection->event : "samples");
	for (char *at = event; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '_';
	fprintf(output->file, "# callgrind format\nversion: 1\ncreator: fieldprof\npositions: line\nevents: %s\n", event);
	write_entries(&sheet);
	fprintf(output->file, "\ntotals: %" PRIu64 "\n", selection->weight);
	FP_ARRAY_FREE(&sheet.entries);
	fp_map_deinit(&sheet.entry_by_ends);
	fp_strings_deinit(&sheet.objects);
	fp_strings_deinit(&sheet.files);
	fp_strings_deinit(&sheet.functions);
	return NULL;
}

const struct exporter callgrind_exporter = {
	.name = "callgrind",
	.summary = "for KCachegrind and callgrind_annotate; call counts are sample counts",
	.extension = ".callgrind",
	.write_profile = write_profile,
};
