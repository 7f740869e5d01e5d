// The host's file system.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/memory.h>

#include <sys/stat.h>

// Closes a descriptor unless it is -1. It is meant for FP_AUTO.
void close_fd(const int *fd);
// Opens for reading, and refuses what is not a regular file: a FIFO or a device could block for ever.
struct fp_error *open_regular(const char *path, int *fd, struct stat *status);
// Reads to the end, whatever size the file claims (as in /proc). The result is NUL-terminated, and the caller frees it.
struct fp_error *read_file(const char *path, char **contents, size_t *size);
// Returns false too if the path is no regular file or cannot be read. `magic` has at most 32 bytes.
bool file_starts_with(const char *path, const char *magic);
struct fp_error *write_all(int fd, const void *data, size_t size);
// Writes at the end of a regular file, where `fd` must stand. Bytes that are all zero become a hole.
struct fp_error *append_sparse(int fd, struct fp_bytes bytes);
// Checks that the path is a folder and allows `rights`, as access() takes them. The error does not name the path.
struct fp_error *check_folder(const char *path, int rights);
// Creates the folders that lead to `path`.
struct fp_error *make_parents(const char *path, mode_t mode);
// Opens a nameless file in $TMPDIR or /var/tmp, so that nothing is left behind however the program ends.
struct fp_error *open_scratch(int *fd);
// Returns fieldprof's folder below $`variable`, or else below `below_home` in the home folder. It is not created.
// Returns NULL if there is no home folder.
char *xdg_folder(const char *variable, const char *below_home);

// Returns the host path of `path` in a root file system kept under `root`. Symbolic links, absolute ones too, and ".."
// stay inside it. NULL if there is no such file.
char *path_in_root(const char *root, const char *path);

// A signature changes whenever the file is replaced or written to.
struct file_signature {
	char text[96];
};

struct file_signature signature_of_status(const struct stat *status);
// The signature is empty if there is no such file.
struct file_signature signature_of_path(const char *path);

// Calls `visit` for each regular file below `folder`, in sorted order; `relative` is the part of `path` below it.
// Symbolic links are not followed. Folders that cannot be read are added to `unreadable`, if given.
typedef void file_visitor(void *context, const char *path, const char *relative, const struct stat *status);
struct fp_error *walk_folder(const char *folder, file_visitor *visit, void *context, size_t *unreadable);
