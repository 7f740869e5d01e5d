// A flame graph as a picture that stands alone. It holds no script; each frame's figures show on hover.
#include "analysis/cost/calltree.h"
#include "analysis/frames/distinct_names.h"
#include "base/console.h"
#include "common/exporter.h"
#include "common/wording.h"
#include "common/xml_writer.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define LETTER 6.7
#define NARROWEST 0.2
#define MOST_CAVEATS 4
// A picture needs an explanation if this much of the cost is in stacks of which not even the outermost frame is drawn,
// or if this much ends in frames that are not drawn.
#define BLANK_SHARE 0.05
#define UNFINISHED_SHARE 0.9

static void write_text(FILE *file, const char *text, size_t columns)
{
	FP_AUTO_FREE char *printable = text_printable(text);
	size_t length = text_width(printable) > columns ? text_fitting(printable, columns - 1) : strlen(printable);
	const char *ellipsis = printable[length] ? "…" : "";
	printable[length] = 0;
	xml_write(file, "", printable, ellipsis);
}

static unsigned hash_of(const char *text)
{
	unsigned hash = 0;
	while (*text)
		hash = hash * 31 + (unsigned char)*text++;
	return hash;
}

// A hue for each module, the same in every picture; grey for what is no code.
static void write_colour(FILE *file, const struct label *label, const char *name, bool is_inlined)
{
	static const uint8_t palette[][3] = {{240, 163, 94},  {122, 184, 235}, {134, 205, 144}, {236, 143, 160},
										 {190, 162, 232}, {226, 205, 96},  {104, 204, 198}, {214, 170, 140}};
	const char *module = label->values[KEY_MODULE].text;
	const uint8_t *base =
		module ? palette[hash_of(base_name(module)) % FP_COUNT(palette)] : (const uint8_t[]){196, 200, 206};
	unsigned lightening = hash_of(name) % 20 + (is_inlined ? 35 : 0);
	fputc('#', file);
	for (int channel = 0; channel < 3; channel++)
		fprintf(file, "%02x", base[channel] + (255U - base[channel]) * lightening / 100);
}

static void write_frame(FILE *file, const struct selection *selection, const struct calltree *tree, uint32_t id,
						struct distinct_names *names, bool is_merged, double x, double width, size_t y)
{
	const struct call_node *node = &tree->nodes.items[id];
	const struct label *label = calltree_label(tree, id);
	FP_AUTO_FREE char *name = node->parent ? label_name(label)
							  : is_merged  ? fp_strdup("all threads")
										   : frame_name(label->values[KEY_THREAD].text, NULL);
	FP_AUTO_FREE char *title = fp_format(
		"%s%s%s%s (%s, %s)", name, node->is_inlined ? ", inlined" : "", label->values[KEY_MODULE].text ? " in " : "",
		label->values[KEY_MODULE].text ? base_name(label->values[KEY_MODULE].text) : "",
		format_amount(node->total, selection->unit).text,
		format_share((double)node->total / (double)selection->weight).text);
	fputs("<g><title>", file);
	write_text(file, title, SIZE_MAX);
	fprintf(file, "</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"", x, y, width, ROW - 1);
	write_colour(file, label, name, node->is_inlined);
	fputs("\"/>", file);
	if (width > 4 * LETTER) {
		fprintf(file, "<text x=\"%.2f\" y=\"%zu\">", x + 3, y + ROW - 5);
		size_t columns = (size_t)((width - 5) / LETTER);
		// Outer scopes go first: a name's end tells most.
		const char *shown = distinct_name(names, name);
		while (text_width(shown) > columns && strstr(shown, "::"))
			shown = strstr(shown, "::") + 2;
		write_text(file, shown, columns);
		fputs("</text>", file);
	}
	fputs("</g>\n", file);
}

static void write_heading(const struct output *output, const struct selection *selection, const struct trust *trust,
						  size_t caveats, const char *notice)
{
	FP_AUTO_FREE char *title =
		fp_format("%s: %s, %s", base_name(output->input_name), selection->event ? selection->event : "no event",
				  format_amount(selection->weight, selection->unit).text);
	fprintf(output->file, "<text x=\"%d\" y=\"%d\" font-size=\"14\" font-weight=\"bold\">", MARGIN, ROW + 4);
	write_text(output->file, title, 130);
	for (size_t i = 0; i < caveats; i++) {
		FP_AUTO_FREE char *sentence = caveat_sentence(&trust->caveats.items[i]);
		fprintf(output->file, "</text>\n<text x=\"%d\" y=\"%zu\" fill=\"%s\">", MARGIN, (i + 2) * ROW + 6,
				trust->caveats.items[i].severity == FP_NOTE ? "#667" : "#a40");
		write_text(output->file, sentence, (size_t)((WIDTH - 2 * MARGIN) / LETTER));
	}
	if (notice)
		fprintf(output->file, "</text>\n<text x=\"%d\" y=\"%zu\" fill=\"#a40\">%s", MARGIN, (caveats + 2) * ROW + 6,
				notice);
	fputs("</text>\n", output->file);
}

// The shares of the cost that are lost to frames which are too narrow to draw.
struct undrawn {
	double blank;      // the stack has no frame of code in the picture
	double unfinished; // its leaf is not in the picture
};

static struct undrawn measure_undrawn(const struct calltree *tree, const struct selection *selection, double scale)
{
	struct undrawn undrawn = {0};
	for (struct tree_walk walk = {.tree = tree}; selection->weight && tree_walk_next(&walk);) {
		const struct call_node *node = &tree->nodes.items[walk.node];
		if (walk.is_leaving || (double)node->total * scale >= NARROWEST)
			continue;
		undrawn.blank += walk.depth == 2 ? (double)node->total / (double)selection->weight : 0;
		undrawn.unfinished += (double)node->self / (double)selection->weight;
	}
	return undrawn;
}

// Builds the tree by thread, or with the threads merged if that shows much more. Returns a new string that says what
// the picture lacks, or NULL.
static char *build_tree(const struct selection *selection, double scale, struct calltree *tree, bool *is_merged)
{
	calltree_build(selection, KEY_BIT(KEY_THREAD) | FUNCTION_KEYS, tree);
	struct undrawn undrawn = measure_undrawn(tree, selection, scale);
	if (undrawn.blank > BLANK_SHARE || undrawn.unfinished > UNFINISHED_SHARE) {
		struct calltree merged;
		calltree_build(selection, FUNCTION_KEYS, &merged);
		struct undrawn still = measure_undrawn(&merged, selection, scale);
		*is_merged = undrawn.blank - still.blank > BLANK_SHARE || undrawn.unfinished - still.unfinished > BLANK_SHARE;
		calltree_deinit(*is_merged ? tree : &merged);
		if (*is_merged) {
			*tree = merged;
			undrawn = still;
		}
	}
	if (undrawn.blank > BLANK_SHARE || undrawn.unfinished > UNFINISHED_SHARE)
		return fp_format(
			"%s%s of the cost is in frames that are too narrow to draw; `fieldprof report` makes a graph that zooms",
			*is_merged ? "threads are merged, and still " : "", format_share(undrawn.unfinished).text);
	return *is_merged ? fp_strdup("threads are merged, since each alone is too narrow to draw; --thread picks some")
					  : NULL;
}

static struct fp_error *write_profile(const struct output *output, const struct selection *selection,
									  const struct trust *trust)
{
	FP_AUTO(calltree_deinit) struct calltree tree;
	double scale = selection->weight ? (WIDTH - 2.0 * MARGIN) / (double)selection->weight : 0, x = MARGIN;
	bool is_merged = false;
	FP_AUTO_FREE char *notice = build_tree(selection, scale, &tree, &is_merged);
	if (notice)
		console_say("warning: %s", notice);
	calltree_sort(&tree);
	size_t depth = 0, caveats = FP_MIN(trust->caveats.count, MOST_CAVEATS);
	for (struct tree_walk walk = {.tree = &tree}; tree_walk_next(&walk);)
		if ((double)tree.nodes.items[walk.node].total * scale >= NARROWEST)
			depth = FP_MAX(depth, walk.depth);
	size_t height = (depth + caveats + (notice != NULL) + 2) * ROW + MARGIN;

	fprintf(
		output->file,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		"viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\" fill=\"#1b1f24\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height);
	FP_AUTO(distinct_names_deinit) struct distinct_names names = {0};
	for (uint32_t id = 1; id < tree.nodes.count; id++)
		distinct_names_add(&names, calltree_label(&tree, id)->values[KEY_FUNCTION].text);
	write_heading(output, selection, trust, caveats, notice);
	for (struct tree_walk walk = {.tree = &tree}; tree_walk_next(&walk);) {
		const struct call_node *node = &tree.nodes.items[walk.node];
		if (walk.is_leaving)
			x += (double)node->self * scale;
		else if ((double)node->total * scale >= NARROWEST)
			write_frame(output->file, selection, &tree, walk.node, &names, is_merged, x, (double)node->total * scale,
						height - MARGIN - (size_t)walk.depth * ROW);
	}
	fputs("</svg>\n", output->file);
	return NULL;
}

const struct exporter svg_exporter = {
	.name = "svg",
	.summary = "a flame graph that stands alone",
	.extension = ".svg",
	.write_profile = write_profile,
};
