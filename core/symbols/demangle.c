#include "symbols/demangle.h"

#include "base/text.h"

#include <libiberty/demangle.h>

// libiberty's own limit refuses real names of about a kilobyte. It guards the stack, so this one takes its place.
#define MAX_MANGLED_LENGTH 8192

char *demangle(const char *symbol)
{
	if (!(starts_with(symbol, "_Z") || starts_with(symbol, "_R")) || strlen(symbol) > MAX_MANGLED_LENGTH)
		return NULL;
	size_t length = strcspn(symbol, "@");
	FP_AUTO_FREE char *stem = fp_strndup(symbol, length);
	FP_AUTO_FREE char *name = cplus_demangle(stem, DMGL_AUTO | DMGL_NO_RECURSE_LIMIT | DMGL_PARAMS | DMGL_ANSI);
	return name ? fp_format("%s%s", name, symbol + length) : NULL;
}
