// Chooses the files for a module. A file is rejected if there is evidence that it is another build. With no evidence
// either way, a file that the user gave is used and marked unverified (docs/symbols.md).
#pragma once

#include "symbols/module_files.h"
#include "symbols/module_identity.h"
#include "symbols/paths/search_paths.h"

// Searches for the module's binary and debug files. If it finds none, the result says why.
//
// For example, /usr/bin/app has build ID 1a2b. The bundle's root/usr/bin/app has that ID, so it becomes `binary` and is
// verified. It is stripped, and its debuglink names app.debug. --symbols has two files of that name: one has ID 9f00
// and is rejected, and one has ID 1a2b and becomes `debug`. The status is SYMBOLS_DEBUG, and `verdicts` lists all
// three.
struct module_files *find_module_files(struct search_paths *paths, const struct module_identity *identity);
// Starts reading the kallsyms that find_module_files is likely to take for this kernel.
void prepare_kernel_search(struct search_paths *paths, const struct module_identity *identity);
