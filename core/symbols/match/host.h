// The user did not give us the host's own files, so they are used only when these tests prove that they are the ones
// that ran.
#pragma once

#include "symbols/module_identity.h"
#include "symbols/paths/catalog.h"

// Returns whether the recording names this machine and its kernel, and was written since it booted.
bool host_made_recording(const struct module_identity *identity);
// Returns whether the file has the recorded device and inode, and has not been written to since.
bool host_file_is_same(const struct module_identity *identity, const char *path);
// Returns whether the file was written to after it was created. A copied recording has a later date, which would hide a
// rewrite before the copy.
bool host_file_was_rewritten(const char *path);
// Returns the running kernel's build ID in hex, or NULL.
char *host_kernel_build_id(void);
// Returns this process's own vDSO, or NULL. The caller destroys the candidate and closes its blob's descriptor.
struct candidate *host_vdso(void);
