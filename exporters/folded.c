// One line per distinct stack, `thread;root;...;leaf weight`, as flame graph tools read it.
#include "analysis/cost/calltree.h"
#include "common/exporter.h"
#include "common/wording.h"

#include <inttypes.h>

static char *folded_name(const struct label *label, bool is_thread)
{
	FP_AUTO_FREE char *name = is_thread ? frame_name(label->values[KEY_THREAD].text, NULL) : label_name(label);
	char *printable = text_printable(name);
	// The format has no escape for its separator, which Rust's array types hold.
	for (char *separator = printable; (separator = strchr(separator, ';'));)
		*separator = ':';
	return printable;
}

static struct fp_error *write_profile(const struct output *output, const struct selection *selection,
									  const struct trust *trust)
{
	(void)trust;
	FP_AUTO(calltree_deinit) struct calltree tree;
	calltree_build(selection, KEY_BIT(KEY_THREAD) | FUNCTION_KEYS, &tree);
	calltree_sort(&tree);
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	FP_AUTO_FREE const char **names = fp_alloc(tree.labels.all.count, sizeof(*names));
	FP_AUTO_ARRAY(char) line = {0};
	for (struct tree_walk walk = {.tree = &tree}; tree_walk_next(&walk);) {
		const struct call_node *node = &tree.nodes.items[walk.node];
		if (!names[node->label]) {
			FP_AUTO_FREE char *name = folded_name(calltree_label(&tree, walk.node), walk.depth == 1);
			names[node->label] = fp_intern_format(&strings, "%s;", name);
		}
		size_t length = strlen(names[node->label]);
		FP_RESIZE(&line, walk.is_leaving ? line.count - length : line.count + length);
		if (walk.is_leaving)
			continue;
		memcpy(line.items + line.count - length, names[node->label], length);
		if (node->self)
			fprintf(output->file, "%.*s %" PRIu64 "\n", (int)line.count - 1, line.items, node->self);
	}
	return NULL;
}

const struct exporter folded_exporter = {
	.name = "folded",
	.summary = "folded stacks, for flamegraph.pl, inferno and speedscope",
	.extension = ".folded",
	.write_profile = write_profile,
};
