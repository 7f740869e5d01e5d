// The host's own files were not offered by the user. These tests show when they are the very ones that ran.
#pragma once

#include "symbols/module_identity.h"
#include "symbols/paths/catalog.h"

// The recording names this machine and its kernel, and was written since it booted.
bool host_made_recording(const struct module_identity *identity);
// The file has the recorded device and inode, and has not been written to since.
bool host_file_is_same(const struct module_identity *identity, const char *path);
// The file was written to after it was made. A copied recording has a later date, which hides a rewrite before the
// copy.
bool host_file_was_rewritten(const char *path);
// The running kernel's build ID in hex, or NULL.
char *host_kernel_build_id(void);
// This process's own vDSO, or NULL. The caller destroys the candidate and closes its blob's descriptor.
struct candidate *host_vdso(void);
