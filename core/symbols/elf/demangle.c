// Demangles through libiberty, with a limit on the result's length.
#include "symbols/elf/demangle.h"

#include "base/bounds.h"
#include "base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

struct spelling {
	FP_ARRAY(char) text;
	jmp_buf too_long;
};

// Back-references let a short name double again and again. The demanglers keep their state on the stack.
static void take_piece(const char *piece, size_t size, void *context)
{
	struct spelling *spelling = context;
	size_t before = spelling->text.count;
	if (before + size > MAX_NAME_LENGTH)
		longjmp(spelling->too_long, 1);
	FP_RESIZE(&spelling->text, before + size);
	memcpy(spelling->text.items + before, piece, size);
}

static bool spell(const char *mangled, struct spelling *spelling)
{
	if (setjmp(spelling->too_long))
		return false;
	// Older Rust names are valid C++ ones too.
	if (rust_demangle_callback(mangled, DMGL_PARAMS | DMGL_ANSI, take_piece, spelling))
		return true;
	spelling->text.count = 0;
	// libiberty's own limit refuses real names of about a kilobyte. MAX_MANGLED_LENGTH guards the stack in its place.
	return cplus_demangle_v3_callback(mangled, DMGL_NO_RECURSE_LIMIT | DMGL_PARAMS | DMGL_ANSI, take_piece, spelling);
}

char *demangle(const char *symbol)
{
	if (!(starts_with(symbol, "_Z") || starts_with(symbol, "_R")) || strlen(symbol) > MAX_MANGLED_LENGTH)
		return NULL;
	size_t length = strcspn(symbol, "@");
	FP_AUTO_FREE char *stem = fp_strndup(symbol, length);
	struct spelling spelling = {0};
	char *name = spell(stem, &spelling) && spelling.text.count
					 ? fp_format("%.*s%s", (int)spelling.text.count, spelling.text.items, symbol + length)
					 : NULL;
	FP_ARRAY_FREE(&spelling.text);
	return name;
}
