// A copy of /proc/kallsyms: the kernel's functions and those of each module, at the addresses of one boot.
#pragma once

#include "symbols/elf/symtab.h"

#include <fieldprof/map.h>

struct kallsyms {
	char *text;
	size_t size;
	struct fp_strings module_names;
	FP_ARRAY(symtab) tables; // the kernel's first, then by module name id
	unsigned references;
};

// Takes `text`, which came from malloc. Fails if it holds no address, as under kptr_restrict.
struct fp_error *kallsyms_parse(char *text, size_t size, struct kallsyms **kallsyms);
struct kallsyms *kallsyms_share(struct kallsyms *kallsyms);
void kallsyms_release(struct kallsyms **kallsyms);
bool kallsyms_address_of(const struct kallsyms *kallsyms, const char *name, uint64_t *address);
// Returns a module's table, or the kernel's if the name is NULL. Returns NULL if the module was not loaded.
const symtab *kallsyms_table(const struct kallsyms *kallsyms, const char *module_name);
// Returns "snd_hda" for "/lib/modules/6.1/snd-hda.ko.xz", "/snd_hda" or "[snd_hda]".
char *kernel_module_name(const char *path);
