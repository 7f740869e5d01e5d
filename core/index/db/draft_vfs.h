// An SQLite VFS for the temporary file of an atomic_file, which may have no name but a link in /proc. SQLite's own VFS
// refuses to follow such a link.
#pragma once

// Returns the name of the VFS. The file has one writer and its journal is in memory, so nothing is locked and no file
// beside it is read.
const char *draft_vfs(void);
