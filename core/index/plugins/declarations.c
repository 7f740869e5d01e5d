// Searches the descriptors of all importers.
#include "index/plugins/declarations.h"

#include "base/text.h"
#include "index/plugins/importers.h"

#include <fnmatch.h>

unsigned default_event_flags(const char *name, enum fp_unit unit)
{
	if (unit == FP_UNIT_BYTES || strcmp(name, FP_EVENT_ERRORS) == 0)
		return FP_EVENT_EXACT | FP_EVENT_DERIVED;
	if (strcmp(name, "off-cpu") == 0)
		return FP_EVENT_SPAN;
	static const char *const cycles[] = {
		"cycles*", "cpu[-_]cycles*", "*/cycles[/:,]*", "*/cpu[-_]cycles[/:,]*", "CPU_CYCLES*", "CPU_CLK_UNHALTED*",
		NULL};
	if (text_matches_any(cycles, name))
		return FP_EVENT_CPU_CYCLES;
	return strstr(name, "-clock") || strcmp(name, "cpu-time") == 0 ? FP_EVENT_CPU_TIME : 0;
}

bool is_tool_runtime(const char *path)
{
	for (size_t i = 0; i < importer_count(); i++)
		for (const char *const *glob = importer_at(i)->runtime_modules; glob && *glob; glob++)
			if (fnmatch(*glob, base_name(path), 0) == 0)
				return true;
	return false;
}

static const struct fp_finding_kind *kind_in(const struct fp_importer *importer, const char *name)
{
	for (const struct fp_finding_kind *kind = importer ? importer->finding_kinds : NULL; kind && kind->name; kind++)
		if (strcmp(kind->name, name) == 0)
			return kind;
	return NULL;
}

struct declared_kind find_finding_kind(const char *importer, const char *name)
{
	const struct fp_importer *own = importer_named(importer), *declarer = own;
	const struct fp_finding_kind *kind = kind_in(own, name);
	for (size_t i = 0; !kind && i < importer_count(); i++)
		kind = kind_in(declarer = importer_at(i), name);
	if (kind)
		return (struct declared_kind){declarer, *kind};
	return (struct declared_kind){
		own, {name, FP_LEVEL_ERROR, starts_with(name, "Leak_") ? FP_LEAK_DEFINITE : FP_NO_LEAK, FP_RANK_UNDECLARED}};
}
