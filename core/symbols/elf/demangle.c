// Demangles through libiberty, with a limit on the result's length.
#include "symbols/elf/demangle.h"

#include "base/bounds.h"
#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#define MAX_D_TYPE_REFERENCES 24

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

// D's demangler builds its result in memory, and each reference to an earlier type can double that.
static char *demangle_d(const char *symbol)
{
	size_t references = 0;
	for (const char *at = symbol; (at = strchr(at, 'Q')); at++) {
		size_t distance = 0;
		const char *digit = at + 1;
		for (; isupper((unsigned char)*digit) && distance < MAX_MANGLED_LENGTH; digit++)
			distance = (distance + (size_t)(*digit - 'A')) * 26;
		distance += islower((unsigned char)*digit) ? (size_t)(*digit - 'a') : 0;
		// A reference to an identifier points at the digits of its length.
		references += distance && distance <= (size_t)(at - symbol) && !isdigit((unsigned char)*(at - distance));
	}
	return references <= MAX_D_TYPE_REFERENCES ? dlang_demangle(symbol, DMGL_PARAMS | DMGL_ANSI) : NULL;
}

bool is_ada_source(const char *path)
{
	return path && (ends_with(path, ".adb") || ends_with(path, ".ads"));
}

char *demangle_ada(const char *symbol)
{
	FP_AUTO_FREE char *name = strlen(symbol) <= MAX_MANGLED_LENGTH ? ada_demangle(symbol, DMGL_GNAT) : NULL;
	// libiberty puts what it cannot decode in angle brackets.
	return name && *name != '<' && strcmp(name, symbol) != 0 ? FP_MOVE(name) : NULL;
}

char *demangle(const char *symbol)
{
	if (starts_with(symbol, "_ada_"))
		return demangle_ada(symbol);
	if (starts_with(symbol, "_D") && strlen(symbol) <= MAX_MANGLED_LENGTH)
		return demangle_d(symbol);
	if (!(starts_with(symbol, "_Z") || starts_with(symbol, "_R") || starts_with(symbol, "_GLOBAL_")) ||
		strlen(symbol) > MAX_MANGLED_LENGTH)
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
