// Joins the page's template, style, script and payload into one file.
#include "html/assemble.h"

#include "base/embed.h"
#include "base/text.h"

#include <nettle/base64.h>
#include <nettle/sha2.h>
#include <zlib.h>

EMBED(page_html, "exporters/html/page/page.html");
// The Makefile joins these from the files in page/.
EMBED(page_style, BUILD_DIR "/page.css");
EMBED(page_script, BUILD_DIR "/page.js");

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
	FP_AUTO_FREE char *style_hash = hash_of(page_style);
	FP_AUTO_FREE char *script_hash = hash_of(page_script);
	FP_AUTO_FREE char *json = NULL;
	FP_AUTO_FREE char *numbers = NULL;
	FP_TRY(deflated(payload->text, payload->text_size, &json));
	FP_TRY(deflated(payload->numbers.items, payload->numbers.count, &numbers));
	const struct {
		const char *mark, *text;
	} slots[] = {{"{{style-hash}}", style_hash}, {"{{script-hash}}", script_hash},
				 {"{{style}}", page_style},      {"{{json}}", json},
				 {"{{numbers}}", numbers},       {"{{script}}", page_script}};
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
