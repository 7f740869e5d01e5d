// A flame graph as a picture that stands alone. It holds no script; each frame's figures show on hover.
#include "analysis/cost/calltree.h"
#include "analysis/names.h"
#include "common/exporter.h"
#include "common/wording.h"
#include "common/xml_writer.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define LETTER 6.7
#define NARROWEST 0.2
#define MOST_CAVEATS 4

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
						double x, double width, size_t y)
{
	const struct call_node *node = &tree->nodes.items[id];
	const struct label *label = calltree_label(tree, id);
	FP_AUTO_FREE char *name = node->parent ? label_name(label) : frame_name(label->values[KEY_THREAD].text, NULL);
	FP_AUTO_FREE char *shortened = short_name(name);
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
		const char *shown = shortened;
		while (text_width(shown) > columns && strstr(shown, "::"))
			shown = strstr(shown, "::") + 2;
		write_text(file, shown, columns);
		fputs("</text>", file);
	}
	fputs("</g>\n", file);
}

static void write_heading(const struct output *output, const struct selection *selection, const struct trust *trust,
						  size_t caveats)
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
	fputs("</text>\n", output->file);
}

static struct fp_error *write_profile(const struct output *output, const struct selection *selection,
									  const struct trust *trust)
{
	FP_AUTO(calltree_deinit) struct calltree tree;
	calltree_build(selection, KEY_BIT(KEY_THREAD) | FUNCTION_KEYS, &tree);
	calltree_sort(&tree);
	double scale = selection->weight ? (WIDTH - 2.0 * MARGIN) / (double)selection->weight : 0, x = MARGIN;
	size_t depth = 0, caveats = FP_MIN(trust->caveats.count, MOST_CAVEATS);
	for (struct tree_walk walk = {.tree = &tree}; tree_walk_next(&walk);)
		if ((double)tree.nodes.items[walk.node].total * scale >= NARROWEST)
			depth = FP_MAX(depth, walk.depth);
	size_t height = (depth + caveats + 2) * ROW + MARGIN;

	fprintf(
		output->file,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		"viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\" fill=\"#1b1f24\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height);
	write_heading(output, selection, trust, caveats);
	for (struct tree_walk walk = {.tree = &tree}; tree_walk_next(&walk);) {
		const struct call_node *node = &tree.nodes.items[walk.node];
		if (walk.is_leaving)
			x += (double)node->self * scale;
		else if ((double)node->total * scale >= NARROWEST)
			write_frame(output->file, selection, &tree, walk.node, x, (double)node->total * scale,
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
