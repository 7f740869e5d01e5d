// Chooses the files for a module. Evidence against a file refuses it; with none either way, a file that the user
// offered is used and marked unverified (docs/symbols.md).
#pragma once

#include "symbols/module_files.h"
#include "symbols/module_identity.h"
#include "symbols/paths/search_paths.h"

// Finding nothing is a result too: the image then says why.
struct image *find_image(struct places *places, const struct evidence *evidence);
// Starts reading the kallsyms that find_image is likely to take for this kernel.
void prepare_kernel_search(struct places *places, const struct evidence *evidence);
