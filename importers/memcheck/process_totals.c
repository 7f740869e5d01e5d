// Names the kinds of leak as each of Valgrind's outputs does.
#include "memcheck/process_totals.h"

const struct leak_kind_names leak_kinds[LEAK_KINDS] = {
	{"Leak_DefinitelyLost", "definitely lost", "definitely_lost", "definite"},
	{"Leak_IndirectlyLost", "indirectly lost", "indirectly_lost", "indirect"},
	{"Leak_PossiblyLost", "possibly lost", "possibly_lost", "possible"},
	{"Leak_StillReachable", "still reachable", "still_reachable", "reachable"},
};

enum leak_kind leak_kind_of(const char *kind)
{
	enum leak_kind leak = 0;
	while (leak < LEAK_KINDS && strcmp(kind, leak_kinds[leak].kind) != 0)
		leak++;
	return leak;
}
