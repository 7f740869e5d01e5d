// Opens the run's input a second time.
#include "index/run_source.h"

#include "base/io/files.h"
#include "bundle/container.h"
#include "index/bundles.h"

#define BLOCK_SIZE (256 << 10)

struct fp_error *run_source_copy(struct db *db, const struct run *run, const char *input, int fd)
{
	FP_AUTO_FREE char *path = bundle_find(db, run->bundle_id, input, NULL);
	FP_AUTO(container_close) struct container *container = NULL;
	if (!path)
		return fp_error_new("%s has moved or changed; put it beside the index", run->bundle);
	FP_TRY(container_open(path, CONTAINER_COPY, &container));
	struct fp_file *file =
		container->is_single_file ? container->files.items[0] : files_find(&container->files, run->source);
	if (!file)
		return fp_error_new("%s no longer holds %s", path, run->source);
	struct fp_bytes contents;
	struct fp_error *damage = fp_file_unpack(file, UINT64_MAX, &contents);
	if (!contents.size)
		return damage;
	// The import has reported this, and has read as far.
	fp_error_free(damage);
	for (struct fp_cursor rest = fp_cursor_over(contents, false); rest.left;) {
		struct fp_bytes block = fp_read_bytes(&rest, FP_MIN(rest.left, BLOCK_SIZE));
		FP_TRY(append_sparse(fd, block));
		fp_contents_drop(block);
	}
	return NULL;
}
