// Decompresses one file of an input into a scratch file, for importers that need to jump around in it.
#include "base/io/decoder.h"
#include "base/io/files.h"
#include "bundle/file.h"

static bool is_compressed(struct fp_bytes head)
{
	static const char *const magics[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "\x04\x22\x4d\x18", "BZh"};
	for (size_t i = 0; i < FP_COUNT(magics); i++)
		if (fp_bytes_start_with(head, magics[i]))
			return true;
	return false;
}

static struct fp_error *decompress(struct fp_file *file, struct fp_bytes packed, uint64_t most,
								   struct unpack_damage *problems)
{
	struct unpack_budget budget = {0};
	const struct packed_input input = {.bytes = packed, .budget = &budget};
	FP_AUTO(decoder_close) struct decoder *decoder = NULL;
	FP_AUTO(close_fd) int scratch = -1;
	FP_TRY(decoder_open(&input, problems, &decoder));
	FP_TRY(open_scratch(&scratch));
	struct blob blob = {.fd = scratch};
	for (struct fp_bytes block; blob.size < most && (block = decoder_next(decoder)).size; blob.size += block.size) {
		block.size = FP_MIN(block.size, most - blob.size);
		FP_TRY(fp_error_wrap(append_sparse(scratch, block), "temporary copy (set TMPDIR to a larger disk)"));
	}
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
