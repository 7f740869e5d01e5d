// The host's file system.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/memory.h>

#include <sys/stat.h>

// For FP_AUTO; ignores -1.
void close_fd(const int *fd);
// Opens for reading, and refuses what is not a regular file: a FIFO or a device could block for ever.
struct fp_error *open_regular(const char *path, int *fd, struct stat *status);
// To the end, whatever size the file claims (as in /proc). The result is NUL-terminated and the caller's to free.
struct fp_error *read_file(const char *path, char **contents, size_t *size);
// False also for what is no regular file, or cannot be read. `magic` has at most 32 bytes.
bool file_starts_with(const char *path, const char *magic);
struct fp_error *write_all(int fd, const void *data, size_t size);
// That it is a folder, and allows `rights` as for access(). The error does not name it.
struct fp_error *check_folder(const char *path, int rights);
// Creates the folders that lead to `path`.
struct fp_error *make_parents(const char *path, mode_t mode);
// A file with no name, in $TMPDIR or /var/tmp: nothing is left behind, however the program ends.
struct fp_error *open_scratch(int *fd);
// fieldprof's folder below $`variable`, or else below that part of the home. Not created; NULL without a home.
char *xdg_folder(const char *variable, const char *below_home);

// The host path of `path` in a root file system kept under `root`. Symbolic links, absolute ones too, and ".."
// stay inside it. NULL if there is no such file.
char *path_in_root(const char *root, const char *path);

// Changes whenever the file is replaced or written to.
struct file_signature {
	char text[96];
};

struct file_signature signature_of_status(const struct stat *status);
// Empty if there is no such file.
struct file_signature signature_of_path(const char *path);

// Calls `visit` for each regular file below `folder`, in sorted order; `relative` is the part of `path` below it.
// Symbolic links are not followed. Folders that cannot be read are added to `unreadable`, if given.
typedef void file_visitor(void *context, const char *path, const char *relative, const struct stat *status);
struct fp_error *walk_folder(const char *folder, file_visitor *visit, void *context, size_t *unreadable);
