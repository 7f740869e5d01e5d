// The files that are not ELF: kallsyms, and the maps that JITs write.
#pragma once

#include "symbols/paths/search_paths.h"

// Maps a file that is not ELF, by its board path. Returns its name, or NULL.
const char *search_paths_map_text(struct search_paths *paths, const char *board_path, struct mapping *text,
								  enum origin *origin);
// Starts in the background what search_paths_read_kallsyms waits for. Returns false if there is no such file.
bool search_paths_prepare_kallsyms(struct search_paths *paths, struct kallsyms_source *source);
// Reads the source if that has not been done; afterwards it has either `kallsyms` or, if a file was there, `damage`.
void search_paths_read_kallsyms(struct search_paths *paths, struct kallsyms_source *source);
