// Derives a profile whose frames can be compared across builds.
#include "analysis/diff/comparable.h"

#include "analysis/names.h"

#define RUST_HASH_DIGITS 16

static void cut_at(char *name, const char *mark)
{
	char *found = strstr(name, mark);
	if (found && found > name)
		*found = 0;
}

char *canonical_name(const char *function)
{
	static const char *const suffixes[] = {" [clone ",  ".isra",  ".cold",       ".part",   ".constprop",
										   ".lto_priv", ".llvm.", ".localalias", ".__uniq."};
	char *name = fp_strdup(function);
	for (size_t i = 0; i < FP_COUNT(suffixes); i++)
		cut_at(name, suffixes[i]);
	// "::h0123456789abcdef" once demangled, "17h0123456789abcdefE" before.
	size_t length = strlen(name) - ends_with(name, "E");
	char *hash = length > RUST_HASH_DIGITS + 3 ? name + length - RUST_HASH_DIGITS - 3 : NULL;
	if (hash && (starts_with(hash, "::h") || starts_with(hash, "17h")) &&
		strspn(hash + 3, "0123456789abcdef") == RUST_HASH_DIGITS)
		memmove(hash, name + length, strlen(name + length) + 1);
	return name;
}

// Cost without a name is compared by module, whatever its version.
static const char *name_of_unnamed(struct fp_strings *names, const char *module)
{
	const char *name = module ? base_name(module) : "unknown", *version = strstr(name, ".so.");
	if (*name == '[')
		return fp_intern(names, name);
	return fp_intern_format(names, "[%.*s]", version ? (int)(version + strlen(".so") - name) : (int)strlen(name), name);
}

static const char *name_of_function(struct fp_strings *names, const char *function, bool across_architectures)
{
	FP_AUTO_FREE char *canonical = canonical_name(function);
	FP_AUTO_FREE char *shortened = across_architectures ? short_name(canonical) : NULL;
	return fp_intern(names, shortened ? shortened : canonical);
}

void comparable_init(struct comparable *comparable, const struct selection *original, struct fp_strings *names,
					 bool across_architectures)
{
	const struct profile *source = original->profile;
	struct profile *profile = &comparable->profile;
	*profile = *source;
	memset(&profile->locations, 0, sizeof(profile->locations));
	memset(&profile->frames, 0, sizeof(profile->frames));
	comparable->selection = *original;
	comparable->selection.profile = profile;

	FP_AUTO(fp_map_deinit) struct fp_map renamed = {0};
	FP_EACH (location, &source->locations) {
		const char *function = physical_frame(source, location)->function;
		uint32_t *id = fp_map_at(&renamed, (uintptr_t)function, function ? 0 : location->module);
		if (!*id)
			*id =
				fp_strings_find(names, function ? name_of_function(names, function, across_architectures)
												: name_of_unnamed(names, source->modules.items[location->module].path));
		FP_PUSH(&profile->locations, (struct location){.first_frame = (uint32_t)profile->frames.count,
													   .frame_count = 1,
													   .kind = location->kind});
		FP_PUSH(&profile->frames, (struct frame){.function = fp_strings_text(names, *id)});
	}
}

void comparable_deinit(struct comparable *comparable)
{
	FP_ARRAY_FREE(&comparable->profile.locations);
	FP_ARRAY_FREE(&comparable->profile.frames);
}
