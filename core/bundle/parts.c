// Finds the numbered parts of a split bundle.
#include "bundle/parts.h"

#include "base/io/files.h"
#include "base/text.h"

#include <unistd.h>

// How far past a gap to look for further parts.
#define LONGEST_GAP 100

static char *part_name(const char *stem, size_t number)
{
	return fp_format("%s.%03zu", stem, number);
}

// Recognises gzip, zstd, and the collector's plain tar.
static bool starts_a_bundle(const char *path)
{
	return file_starts_with(path, "\x1f\x8b\x08") || file_starts_with(path, "\x28\xb5\x2f\xfd") ||
		   file_starts_with(path, "bundle/manifest");
}

static char *stem_of(const char *path)
{
	const char *dot = strrchr(base_name(path), '.');
	if (access(path, F_OK) != 0)
		return fp_strdup(path);
	bool is_numbered = dot && strlen(dot + 1) >= 3 && !dot[1 + strspn(dot + 1, "0123456789")];
	// Whole files may be numbered too.
	if (!is_numbered || (strcmp(dot, ".001") != 0 && starts_a_bundle(path)))
		return NULL;
	return fp_strndup(path, (size_t)(dot - path));
}

struct fp_error *parts_find(const char *path, struct parts *parts)
{
	FP_AUTO_FREE char *stem = strcmp(path, "-") == 0 ? NULL : stem_of(path);
	if (!stem)
		return NULL;
	FP_AUTO_FREE char *first = part_name(stem, 1);
	FP_AUTO_FREE char *second = part_name(stem, 2);
	bool lacks_first = access(first, F_OK) != 0 && strstr(base_name(stem), ".tar");
	if (!lacks_first && (!starts_a_bundle(first) || starts_a_bundle(second)))
		return NULL;
	for (size_t number = 1; number <= parts->count + LONGEST_GAP; number++) {
		FP_AUTO_FREE char *name = part_name(stem, number);
		struct stat status;
		if (stat(name, &status) != 0 || !S_ISREG(status.st_mode))
			continue;
		if (number != parts->count + 1)
			return fp_error_new("part %s.%03zu is missing", base_name(stem), parts->count + 1);
		parts->paths = fp_realloc((void *)parts->paths, number, sizeof(*parts->paths));
		parts->paths[parts->count++] = FP_MOVE(name);
	}
	return NULL;
}

void parts_deinit(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++)
		free(parts->paths[i]);
	free((void *)parts->paths);
}
