// SQLite's access to a draft, which may have no name but a link in /proc. Its own file layer follows no such link.
#pragma once

// The name to open a database with. A draft has one writer, and its journal is in memory: nothing is locked, and no
// file beside it is looked at.
const char *draft_vfs(void);
