// Joins the page's template, style, script and payload into one file.
#include "html/assemble.h"

#include "base/embed.h"
#include "base/text.h"

#include <nettle/base64.h>
#include <nettle/sha2.h>
#include <zlib.h>

EMBED(page_html, "exporters/html/page/page.html");
EMBED(frame_css, "exporters/html/page/frame.css");
EMBED(views_css, "exporters/html/page/views.css");
EMBED(words_js, "exporters/html/page/words.js");
EMBED(dom_js, "exporters/html/page/dom.js");
EMBED(data_js, "exporters/html/page/data.js");
EMBED(state_js, "exporters/html/page/state.js");
EMBED(weights_js, "exporters/html/page/weights.js");
EMBED(merged_tree_js, "exporters/html/page/merged_tree.js");
EMBED(tree_js, "exporters/html/page/tree.js");
EMBED(colours_js, "exporters/html/page/colours.js");
EMBED(tooltip_js, "exporters/html/page/tooltip.js");
EMBED(widgets_js, "exporters/html/page/widgets.js");
EMBED(flame_layout_js, "exporters/html/page/flame_layout.js");
EMBED(flame_js, "exporters/html/page/flame.js");
EMBED(tree_table_js, "exporters/html/page/tree_table.js");
EMBED(time_axis_js, "exporters/html/page/time_axis.js");
EMBED(lanes_js, "exporters/html/page/lanes.js");
EMBED(filter_bar_js, "exporters/html/page/filter_bar.js");
EMBED(listing_js, "exporters/html/page/listing.js");
EMBED(trust_js, "exporters/html/page/trust.js");
EMBED(view_functions_js, "exporters/html/page/view_functions.js");
EMBED(view_flame_js, "exporters/html/page/view_flame.js");
EMBED(view_calls_js, "exporters/html/page/view_calls.js");
EMBED(view_source_js, "exporters/html/page/view_source.js");
EMBED(view_timeline_js, "exporters/html/page/view_timeline.js");
EMBED(view_findings_js, "exporters/html/page/view_findings.js");
EMBED(heap_chart_js, "exporters/html/page/heap_chart.js");
EMBED(view_heap_js, "exporters/html/page/view_heap.js");
EMBED(view_symbols_js, "exporters/html/page/view_symbols.js");
EMBED(view_overview_js, "exporters/html/page/view_overview.js");
EMBED(view_comparison_js, "exporters/html/page/view_comparison.js");
EMBED(main_js, "exporters/html/page/main.js");

static const char *const styles[] = {frame_css, views_css};
// Each comes after those that it imports.
static const char *const scripts[] = {
	words_js,          dom_js,        data_js,         state_js,         weights_js,         merged_tree_js,
	tree_js,           colours_js,    tooltip_js,      widgets_js,       flame_layout_js,    flame_js,
	tree_table_js,     time_axis_js,  lanes_js,        filter_bar_js,    listing_js,         trust_js,
	view_functions_js, view_flame_js, view_calls_js,   view_source_js,   view_timeline_js,   view_findings_js,
	heap_chart_js,     view_heap_js,  view_symbols_js, view_overview_js, view_comparison_js, main_js,
};

// Modules in a page cannot import each other, so they become one: an import is one line, and is dropped.
static char *joined(const char *const *files, size_t count)
{
	FP_ARRAY(char) text = {0};
	for (size_t i = 0; i < count; i++)
		for (const char *line = files[i], *end; *line; line = end) {
			end = strchrnul(line, '\n');
			end += *end != 0;
			for (const char *at = starts_with(line, "import ") ? end : line; at < end; at++)
				FP_PUSH(&text, *at);
		}
	FP_PUSH(&text, 0);
	return text.items;
}

static char *base64_of(const uint8_t *bytes, size_t size)
{
	char *text = fp_alloc(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
	base64_encode_raw(text, size, bytes);
	return text;
}

static char *hash_of(const char *text)
{
	struct sha256_ctx context;
	uint8_t digest[SHA256_DIGEST_SIZE];
	sha256_init(&context);
	sha256_update(&context, strlen(text), (const uint8_t *)text);
	sha256_digest(&context, sizeof(digest), digest);
	return base64_of(digest, sizeof(digest));
}

static struct fp_error *deflated(const void *bytes, size_t size, char **base64)
{
	uLongf packed_size = compressBound(size);
	FP_AUTO_FREE uint8_t *packed = fp_alloc(packed_size, 1);
	int status = compress(packed, &packed_size, bytes, size);
	if (status != Z_OK)
		return fp_error_new("cannot compress the report: %s", zError(status));
	*base64 = base64_of(packed, packed_size);
	return NULL;
}

struct fp_error *assemble_page(FILE *file, const struct payload *payload)
{
	FP_AUTO_FREE char *style = joined(styles, FP_COUNT(styles));
	FP_AUTO_FREE char *script = joined(scripts, FP_COUNT(scripts));
	FP_AUTO_FREE char *style_hash = hash_of(style);
	FP_AUTO_FREE char *script_hash = hash_of(script);
	FP_AUTO_FREE char *json = NULL;
	FP_AUTO_FREE char *numbers = NULL;
	FP_TRY(deflated(payload->text, payload->text_size, &json));
	FP_TRY(deflated(payload->numbers.items, payload->numbers.count, &numbers));
	const struct {
		const char *mark, *text;
	} slots[] = {{"{{style-hash}}", style_hash}, {"{{script-hash}}", script_hash},
				 {"{{style}}", style},           {"{{json}}", json},
				 {"{{numbers}}", numbers},       {"{{script}}", script}};
	const char *rest = page_html;
	for (size_t i = 0; i < FP_COUNT(slots); i++) {
		const char *mark = strstr(rest, slots[i].mark);
		fwrite(rest, 1, (size_t)(mark - rest), file);
		fputs(slots[i].text, file);
		rest = mark + strlen(slots[i].mark);
	}
	fputs(rest, file);
	return NULL;
}
