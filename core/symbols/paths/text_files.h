// The files that are not ELF: kallsyms, and the maps that JITs write.
#pragma once

#include "symbols/paths/search_paths.h"

// Maps a file that is not ELF, by its board path. Returns its name, or NULL.
const char *places_map_text(struct places *places, const char *board_path, struct mapping *text, enum origin *origin);
// Starts on places_read_kallsyms. False if there is no such file.
bool places_prepare_kallsyms(struct places *places, struct kallsyms_source *source);
// Reads the source if that has not been done; afterwards it has either `kallsyms` or, if a file was there, `fault`.
void places_read_kallsyms(struct places *places, struct kallsyms_source *source);
