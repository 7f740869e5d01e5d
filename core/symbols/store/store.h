// The build-ID store, as readers see it (docs/symbols.md has its layout). Every file appears in one step and is never
// changed in place, so readers take no lock.
#pragma once

#include "base/text.h"

typedef FP_ARRAY(char *) path_list;

void path_list_deinit(path_list *paths);

// Returns $FIELDPROF_STORE, else $XDG_DATA_HOME/fieldprof, without creating it; or NULL if there is no home folder. The
// caller frees every path that these functions return.
char *store_folder(void);
char *store_id_folder(const char *store, const char *build_id);
// Appends the files of a build, sorted. The ID may be truncated or padded, as perf records it.
void store_find_id(const char *store, const char *build_id, path_list *paths);
// Appends the IDs of the builds whose code the store has, sorted. A separate debug file has no code.
void store_list_binaries(const char *store, path_list *build_ids);
// Returns the path of a debug file that has no build ID.
char *store_crc_path(const char *store, uint32_t crc);
// Returns the path of the .dwo or .dwp file that holds a unit.
char *store_unit_path(const char *store, uint64_t unit_id);
// Returns the folder that has an entry, named by build ID, for each build that was compiled from `source_path`.
char *store_source_folder(const char *store, const char *source_path);
// Returns the paths of a folder's entries, sorted; none that start with a dot.
void list_folder(const char *folder, path_list *paths);
// Accepts at least 2 bytes of lower-case hex, which are safe in a path or a URL.
bool is_build_id(const char *text);
