// Chooses the files for a module. Evidence against a file refuses it; with none either way, a file that the user
// offered is used and marked unverified (docs/symbols.md).
#pragma once

#include "symbols/module_files.h"
#include "symbols/module_identity.h"
#include "symbols/paths/search_paths.h"

// Finding nothing is a result too: the image then says why.
struct module_files *find_module_files(struct search_paths *paths, const struct module_identity *identity);
// Starts reading the kallsyms that find_module_files is likely to take for this kernel.
void prepare_kernel_search(struct search_paths *paths, const struct module_identity *identity);
