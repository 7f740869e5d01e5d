// Finds a module's binary again, in its bundle or in the symbol search paths, because an index holds no code.
#pragma once

#include "index/db/writer.h"

struct code_finder;

// `db` and `options` must outlive the result. `input` is what the user named: the bundle or a persistent index.
struct fp_error *code_finder_create(struct db *db, const struct index_options *options, const char *input,
									struct code_finder **finder);
void code_finder_destroy(struct code_finder **finder);
// Returns files that include the binary and last as long as the finder, or NULL.
struct module_files *code_finder_files(struct code_finder *finder, uint32_t module);
// From now on, code_finder_search also looks among the files of this input.
struct fp_error *code_finder_open_bundle(struct code_finder *finder, int64_t bundle);
// Searches for a module that the index need not have. The caller destroys the result.
struct module_files *code_finder_search(struct code_finder *finder, const struct module_identity *identity);
