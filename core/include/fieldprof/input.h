// What an importer reads: the files of one tool run, whether they lie in a bundle, an archive or a folder.
#ifndef FIELDPROF_INPUT_H
#define FIELDPROF_INPUT_H

#include <fieldprof/cursor.h>
#include <fieldprof/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fp_input;
struct fp_file;

// The files, sorted by path.
size_t fp_input_count(const struct fp_input *input);
struct fp_file *fp_input_file(const struct fp_input *input, size_t index);
// NULL if there is no such file.
struct fp_file *fp_input_find(const struct fp_input *input, const char *path);
// Whether this importer's bid on `file` was the best.
bool fp_input_won(const struct fp_input *input, const struct fp_file *file);
// Reports name the files that no importer won or read. This declares that all those below `folder`, which is empty or
// ends with '/', are the tool's own working files and need no mention.
void fp_input_claim_folder(struct fp_input *input, const char *folder);
// A value that the collector wrote for this run or its board, such as "arch" or "tool_version"; else NULL.
const char *fp_input_fact(const struct fp_input *input, const char *key);
// The value of a command-line option meant for importers, such as "session"; else NULL.
const char *fp_input_option(const struct fp_input *input, const char *name);

// Relative to the input's top, with '/' between components.
const char *fp_file_path(const struct fp_file *file);
uint64_t fp_file_size(const struct fp_file *file);
// Seconds since the epoch.
int64_t fp_file_mtime(const struct fp_file *file);

#define FP_HEAD_SIZE 65536
// The first FP_HEAD_SIZE bytes, or all of a shorter file. Valid until the next call for another file.
struct fp_bytes fp_file_head(struct fp_file *file);
// The text in which to look for a tool's output, which in a log may start anywhere. At first this is the head. If no
// importer then bids more than FP_BID_TENTATIVE for a longer text file, all are asked again, and from then on this is
// the whole file. It is empty for an ELF file, whose strings may hold any phrase. It is valid as long as the head is.
struct fp_bytes fp_file_text(struct fp_file *file);
#define FP_BID_TENTATIVE 50
// The whole file, valid while the input is.
struct fp_error *fp_file_contents(struct fp_file *file, struct fp_bytes *contents);
// Gives up to `most` bytes of the file, decompressed if it is compressed. After an error, `contents` still has what
// came before the damage. They are valid until fp_file_release, and up to FP_HEAD_SIZE only as long as a head is.
struct fp_error *fp_file_unpack(struct fp_file *file, uint64_t most, struct fp_bytes *contents);
// Frees what the two functions above gave, for an importer that goes through many large files.
void fp_file_release(struct fp_file *file);
// For going through contents that are larger than memory, from any thread. Fetching brings a part of them in at less
// cost than touching or reading it; if it fails, use fp_file_read. A part that was dropped stays valid.
bool fp_contents_fetch(struct fp_bytes part);
void fp_contents_drop(struct fp_bytes part);
// Reads `size` bytes, fewer only at the end of the file. One thread at a time.
struct fp_error *fp_file_read(struct fp_file *file, uint64_t offset, void *buffer, size_t size, size_t *got);
// True for a large file that is being unpacked as it is read. An importer that reads such a file front to back
// (going back into the head is free) spares the core a temporary copy. Any other order works too, at that price.
bool fp_file_is_streamed(const struct fp_file *file);

#ifdef __cplusplus
}
#endif

#endif
