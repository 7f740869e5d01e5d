// Implements colours, truncation and wrapping.
#include "text/terminal.h"

#define NARROWEST_TEXT 20

void put_styled(const struct output *output, enum style style, const char *text)
{
	static const char *const codes[] = {
		[STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_RED] = "1;31", [STYLE_YELLOW] = "33", [STYLE_CYAN] = "36"};
	if (output->has_colour && style != STYLE_PLAIN && *text)
		fprintf(output->file, "\033[%sm%s\033[0m", codes[style], text);
	else
		fputs(text, output->file);
}

void put_spaces(const struct output *output, size_t count)
{
	fprintf(output->file, "%*s", (int)count, "");
}

char *text_cut(const char *text, size_t columns)
{
	size_t width = text_width(text);
	if (width <= columns || !columns)
		return fp_strdup(text);
	size_t front = (columns - 1) / 3, back = columns - 1 - front;
	const char *tail = text + text_fitting(text, width - back);
	if (text_width(tail) > back)
		tail += text_fitting(tail, 2);
	return fp_format("%.*s…%s", (int)text_fitting(text, front), text, tail);
}

void put_wrapped(const struct output *output, enum style style, size_t indent, const char *text)
{
	FP_AUTO_FREE char *printable = text_printable(text);
	size_t room = output->width > indent + NARROWEST_TEXT ? output->width - indent : SIZE_MAX;
	for (char *line = printable; line;) {
		size_t fitting = text_fitting(line, room);
		char *gap = line[fitting] ? memrchr(line, ' ', fitting + 1) : NULL;
		if (line[fitting] && !gap)
			gap = strchr(line + fitting, ' ');
		if (gap)
			*gap = 0;
		put_styled(output, style, line);
		fputc('\n', output->file);
		line = gap ? gap + 1 : NULL;
		put_spaces(output, line ? indent : 0);
	}
}
