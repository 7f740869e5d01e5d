// Parses SHA256SUMS.
#include "bundle/checksums.h"

#include <ctype.h>

// sha256sum marks a line with a leading backslash when it has escaped the name.
static void unescape(char *name)
{
	char *out = name;
	for (const char *in = name; *in; in++) {
		if (*in != '\\' || !in[1]) {
			*out++ = *in;
			continue;
		}
		in++;
		*out++ = (char)(*in == 'n' ? '\n' : *in == 'r' ? '\r' : *in);
	}
	*out = 0;
}

static bool parse_line(struct checksums *sums, struct fp_cursor line)
{
	struct digest digest = {0};
	bool is_escaped = fp_read_literal(&line, "\\");
	for (size_t i = 0; i + 1 < sizeof(digest.hex); i++) {
		digest.hex[i] = (char)tolower(fp_read_u8(&line));
		if (!isxdigit((unsigned char)digest.hex[i]))
			return false;
	}
	if (!fp_read_literal(&line, "  ") && !fp_read_literal(&line, " *"))
		return false;
	fp_read_literal(&line, "./");
	FP_AUTO_FREE char *path = fp_bytes_dup(fp_rest(&line));
	if (is_escaped)
		unescape(path);
	if (fp_strings_id(&sums->paths, path) > sums->digests.count)
		FP_PUSH(&sums->digests, digest);
	return true;
}

void checksums_parse(struct checksums *sums, struct fp_bytes text)
{
	struct fp_cursor lines = fp_cursor_over(text, false), line;
	while (fp_read_line(&lines, &line))
		if (line.left && !parse_line(sums, line))
			sums->bad_lines++;
}

const char *checksums_get(const struct checksums *sums, const char *path)
{
	uint32_t id = fp_strings_find(&sums->paths, path);
	return id ? sums->digests.items[id - 1].hex : NULL;
}

void checksums_deinit(struct checksums *sums)
{
	fp_strings_deinit(&sums->paths);
	FP_ARRAY_FREE(&sums->digests);
}
