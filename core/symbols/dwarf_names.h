// Lines and inline chains from DWARF. libdw's own per-address calls walk a whole unit each time; this walks each
// unit that is hit once.
#pragma once

#include "symbols/naming.h"

#include <elfutils/libdw.h>

// Gives frames to those addresses of `naming` that the DWARF covers, looking each up at `bias` more.
void dwarf_name_addresses(Dwarf *dwarf, uint64_t bias, struct naming *naming);
