// An index holds no code. This finds a module's binary again, in its bundle or wherever symbols are looked for.
#pragma once

#include "index/db/writer.h"

struct code_finder;

// `db` and `options` must outlive the result. `input` is what the user named: the bundle or a lasting index.
struct fp_error *code_finder_create(struct db *db, const struct index_options *options, const char *input,
									struct code_finder **finder);
void code_finder_destroy(struct code_finder **finder);
// An image that has the binary, and lasts as long as the finder; or NULL.
struct module_files *code_finder_files(struct code_finder *finder, uint32_t module);
