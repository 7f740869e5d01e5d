// Decompresses files of an input into scratch files, for importers that jump around in them or expect them plain.
#include "bundle/compressed_file.h"

#include "base/io/files.h"

#include <elf.h>
#include <unistd.h>

#define TAR_HEADER_SIZE 512
#define TAR_MAGIC_OFFSET 257
#define SCRATCH_ALIGNMENT 64

static bool is_compressed(struct fp_bytes head)
{
	static const char *const magics[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "\x04\x22\x4d\x18", "BZh"};
	for (size_t i = 0; i < FP_COUNT(magics); i++)
		if (fp_bytes_start_with(head, magics[i]))
			return true;
	return false;
}

// Appends to the blob, at whose end its descriptor must stand.
static struct fp_error *decompress_into(struct blob *blob, const struct packed_input *input, uint64_t most,
										struct unpack_damage *problems)
{
	FP_AUTO(decoder_close) struct decoder *decoder = NULL;
	FP_TRY(decoder_open(input, problems, &decoder));
	for (struct fp_bytes block; blob->size < most && (block = decoder_next(decoder)).size; blob->size += block.size) {
		block.size = FP_MIN(block.size, most - blob->size);
		FP_TRY(fp_error_wrap(append_sparse(blob->fd, block), "temporary copy (set TMPDIR to a larger disk)"));
	}
	return NULL;
}

static struct fp_error *decompress(struct fp_file *file, struct fp_bytes packed, uint64_t most,
								   struct unpack_damage *problems)
{
	struct unpack_budget budget = {0};
	FP_AUTO(close_fd) int scratch = -1;
	FP_TRY(open_scratch(&scratch));
	struct blob blob = {.fd = scratch};
	FP_TRY(decompress_into(&blob, &(struct packed_input){.bytes = packed, .budget = &budget}, most, problems));
	return blob_map(&blob, &file->unpacked);
}

struct fp_error *fp_file_unpack(struct fp_file *file, uint64_t most, struct fp_bytes *contents)
{
	struct fp_bytes whole = *contents = fp_bytes_of("");
	struct unpack_damage problems = {0};
	mapping_deinit(&file->unpacked);
	if (!is_compressed(fp_file_head(file))) {
		whole = fp_file_head(file);
		if (most > FP_HEAD_SIZE)
			FP_TRY(fp_file_contents(file, &whole));
		*contents = (struct fp_bytes){whole.data, FP_MIN(whole.size, most)};
		return NULL;
	}
	FP_TRY(fp_file_contents(file, &whole));
	struct fp_error *error = decompress(file, whole, most, &problems);
	if (!error)
		*contents = file->unpacked.bytes;
	if (!error && (problems.refusal || problems.damage))
		error = fp_error_new("%s", problems.refusal ? problems.refusal : problems.damage);
	free(problems.refusal);
	free(problems.damage);
	return error;
}

bool file_is_compressed_output(struct fp_file *file)
{
	struct fp_bytes head;
	if (!is_compressed(fp_file_head(file)))
		return false;
	// Damage is reported when the whole is unpacked.
	fp_error_free(fp_file_unpack(file, TAR_HEADER_SIZE, &head));
	bool is_tar = head.size == TAR_HEADER_SIZE && memcmp(head.data + TAR_MAGIC_OFFSET, "ustar", strlen("ustar")) == 0;
	bool is_output = !is_tar && !fp_bytes_start_with(head, ELFMAG);
	fp_file_release(file);
	return is_output;
}

struct fp_error *unpacked_copy_create(struct unpacked_copies *copies, struct container *container, struct fp_file *file,
									  struct fp_file **copy)
{
	struct packed_input input = {.budget = &copies->budget, .is_nested = true};
	struct unpack_damage problems = {0};
	if (copies->scratch < 0)
		FP_TRY(open_scratch(&copies->scratch));
	FP_TRY(fp_file_contents(file, &input.bytes));
	copies->budget.packed += input.bytes.size;
	*copy = *FP_PUSH(&copies->files, file_create(file->path, NULL, 0, file->mtime));
	(*copy)->state = file->state;
	(*copy)->blob.fd = copies->scratch;
	off_t end = lseek(copies->scratch, 0, SEEK_END);
	(*copy)->blob.offset = (uint64_t)lseek(copies->scratch, (off_t)(-(uint64_t)end % SCRATCH_ALIGNMENT), SEEK_END);
	struct fp_error *error = decompress_into(&(*copy)->blob, &input, UINT64_MAX, &problems);
	fp_file_release(file);
	if (problems.refusal || problems.damage)
		FP_PUSH(&container->damaged,
				(struct container_damage){fp_intern(&container->strings, file->path),
										  fp_intern_format(&container->strings, "cannot be unpacked whole: %s",
														   problems.refusal ? problems.refusal : problems.damage)});
	free(problems.refusal);
	free(problems.damage);
	return error;
}

bool unpacked_copy_is_redundant(struct fp_file *copy, const struct container *container)
{
	const char *dot = strrchr(copy->path, '.');
	FP_AUTO_FREE char *stem = fp_strndup(copy->path, dot ? (size_t)(dot - copy->path) : 0);
	struct fp_file *plain = files_find(&container->files, stem);
	if (!plain || plain->blob.size != copy->blob.size)
		return false;
	fp_error_free(file_compute_digest(plain));
	fp_error_free(file_compute_digest(copy));
	return copy->digest.hex[0] && strcmp(plain->digest.hex, copy->digest.hex) == 0;
}

void unpacked_copies_deinit(struct unpacked_copies *copies)
{
	FP_EACH (file, &copies->files)
		file_destroy(*file);
	FP_ARRAY_FREE(&copies->files);
	close_fd(&copies->scratch);
}
