// Implements the importer interface's files, whether they are mapped, in a scratch file or streamed.
#include "bundle/file.h"

#include "base/console.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#define BLOCK_SIZE (1 << 20)

struct fp_file *file_create(const char *path, const char *host_path, uint64_t size, int64_t mtime)
{
	struct fp_file *file = FP_NEW(struct fp_file);
	*file = (struct fp_file){
		.path = fp_strdup(path),
		.blob = {.path = fp_strdup(host_path), .fd = -1, .size = size},
		.mtime = mtime,
	};
	return file;
}

void file_destroy(struct fp_file *file)
{
	fp_file_release(file);
	free((char *)file->blob.path);
	free(file->path);
	free(file);
}

void fp_file_release(struct fp_file *file)
{
	mapping_deinit(&file->contents);
	mapping_deinit(&file->unpacked);
	file->is_text_whole = false;
}

bool file_is_reliable(const struct fp_file *file)
{
	return file->state == FILE_SOUND || file->state == FILE_UNCHECKED;
}

const char *fp_file_path(const struct fp_file *file)
{
	return file->path;
}

uint64_t fp_file_size(const struct fp_file *file)
{
	return file->blob.size;
}

int64_t fp_file_mtime(const struct fp_file *file)
{
	return file->mtime;
}

bool fp_file_is_streamed(const struct fp_file *file)
{
	return file->stream != NULL;
}

struct fp_bytes fp_file_head(struct fp_file *file)
{
	static _Thread_local uint8_t head[FP_HEAD_SIZE];
	size_t size = 0;
	if (file->stream)
		return file->stream->head;
	// An unreadable file has no head, so nobody bids for it.
	fp_error_free(blob_read(&file->blob, 0, head, sizeof(head), &size));
	return (struct fp_bytes){head, size};
}

struct fp_error *fp_file_contents(struct fp_file *file, struct fp_bytes *contents)
{
	file->was_read = true;
	if (file->stream)
		FP_TRY(file->stream->settle(file->stream));
	if (!file->contents.bytes.data)
		FP_TRY(blob_map(&file->blob, &file->contents));
	*contents = file->contents.bytes;
	return NULL;
}

struct fp_bytes fp_file_text(struct fp_file *file)
{
	struct fp_bytes text = file->is_text_whole ? file->contents.bytes : fp_file_head(file);
	return fp_bytes_start_with(text, ELFMAG) ? fp_bytes_of("") : text;
}

// A console's capture has a few control bytes, where compressed data has one in ten. A log that was truncated while
// its writer had it open starts with zeros.
static bool looks_like_text(struct fp_bytes head)
{
	size_t start = 0, controls = 0;
	while (start < head.size && !head.data[start])
		start++;
	for (size_t i = start; i < head.size; i++)
		controls += head.data[i] < ' ' && (head.data[i] < '\a' || head.data[i] > '\r') && head.data[i] != '\033';
	return controls <= (head.size - start) / 20;
}

bool file_widen_text(struct fp_file *file)
{
	struct fp_bytes head = fp_file_text(file), contents;
	if (file->is_text_whole || head.size < FP_HEAD_SIZE || !looks_like_text(head))
		return false;
	struct fp_error *error = fp_file_contents(file, &contents);
	file->is_text_whole = !error;
	fp_error_free(error);
	return file->is_text_whole;
}

static bool advise(struct fp_bytes part, int advice)
{
	size_t lead = (uintptr_t)part.data % (size_t)sysconf(_SC_PAGESIZE);
	return part.size && madvise((void *)(part.data - lead), lead + part.size, advice) == 0;
}

// Unlike a page fault, this reports a failing disk or a file that has shrunk as an error.
bool fp_contents_fetch(struct fp_bytes part)
{
	return advise(part, MADV_POPULATE_READ);
}

void fp_contents_drop(struct fp_bytes part)
{
	advise(part, MADV_DONTNEED);
}

static size_t read_stream(struct file_stream *stream, uint64_t offset, uint8_t *buffer, size_t size)
{
	size_t from_head = offset < stream->head.size ? FP_MIN(size, stream->head.size - offset) : 0;
	if (from_head)
		memcpy(buffer, stream->head.data + offset, from_head);
	if (from_head == size)
		return size;
	while (stream->position < offset && stream->read(stream, buffer, FP_MIN(size, offset - stream->position)))
		continue;
	return from_head + stream->read(stream, buffer + from_head, size - from_head);
}

struct fp_error *fp_file_read(struct fp_file *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
	struct file_stream *stream = file->stream;
	file->was_read = true;
	if (stream && (offset + size <= stream->head.size || FP_MAX(offset, stream->head.size) >= stream->position)) {
		*got = read_stream(stream, offset, buffer, size);
		return NULL;
	}
	if (stream)
		FP_TRY(stream->settle(stream));
	return blob_read(&file->blob, offset, buffer, size, got);
}

struct fp_error *file_compute_digest(struct fp_file *file)
{
	if (file->digest.hex[0])
		return NULL;
	FP_AUTO_FREE uint8_t *block = fp_realloc(NULL, BLOCK_SIZE, 1);
	struct sha256_ctx state;
	sha256_init(&state);
	size_t got = BLOCK_SIZE;
	for (uint64_t offset = 0; got == BLOCK_SIZE; offset += got) {
		FP_TRY(blob_read(&file->blob, offset, block, BLOCK_SIZE, &got));
		sha256_update(&state, got, block);
		progress_show("checking", offset, file->blob.size);
	}
	file->digest = digest_finish(&state);
	return NULL;
}

static int compare_files(const void *a, const void *b)
{
	return strcmp((*(struct fp_file *const *)a)->path, (*(struct fp_file *const *)b)->path);
}

void files_sort(file_list *files)
{
	FP_SORT(files, compare_files);
}

struct fp_file *files_find(const file_list *files, const char *path)
{
	struct fp_file wanted = {.path = (char *)path}, *key = &wanted;
	struct fp_file **found =
		files->count ? bsearch(&key, files->items, files->count, sizeof(key), compare_files) : NULL;
	return found ? *found : NULL;
}
