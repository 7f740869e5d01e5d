// Escapes text for XML.
#include "common/xml_writer.h"

#include "base/text.h"

void xml_write(FILE *file, const char *before, const char *text, const char *after)
{
	FP_AUTO_FREE char *printable = text_printable(text);
	fputs(before, file);
	for (const char *at = printable; *at; at++) {
		// U+FFFE and U+FFFF are valid UTF-8, but not XML.
		bool is_forbidden = starts_with(at, "\xef\xbf\xbe") || starts_with(at, "\xef\xbf\xbf");
		if (is_forbidden || strchr("<>&\"", *at))
			fprintf(file, "&#%d;", is_forbidden ? 0xfffd : *at);
		else
			fputc(*at, file);
		at += is_forbidden ? 2 : 0;
	}
	fputs(after, file);
}
