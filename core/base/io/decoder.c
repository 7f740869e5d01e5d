// Decoding has three stages: the files, gzip, and libarchive's other filters. We decode gzip ourselves because
// libarchive ignores its CRC.
#include "base/io/decoder.h"

#include "base/bounds.h"
#include "base/io/files.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_SIZE (256 << 10)
#define GZIP_MAGIC "\x1f\x8b\x08"
#define GZIP_WRAPPER 16
// This allows for the null filter, one compression, and an RPM header. More filters could hide a decompression bomb
// from our limits.
#define MAX_FILTERS 3

struct decoder {
	const struct packed_input *input;
	struct unpack_damage *problems;
	size_t next_path;
	int fd;
	uint64_t position, size; // the size is 0 for a pipe
	struct fp_bytes unread;

	bool is_gzip, is_inside_gzip;
	z_stream gzip;
	bool has_run_dry;
	struct archive *filters; // NULL once it is known that none applies

	uint8_t packed[BLOCK_SIZE], inflated[BLOCK_SIZE];
};

void damage_note(struct unpack_damage *problems, const char *damage)
{
	if (!problems->damage)
		problems->damage = fp_strdup(damage ? damage : "it is damaged or cut short");
}

bool budget_refuses(const struct unpack_budget *budget, uint64_t size, struct unpack_damage *problems)
{
	if (!problems->refusal && size > UNPACK_ALLOWANCE + budget->packed * MAX_UNPACK_RATIO)
		problems->refusal = fp_format("unpacks to more than %d times its size, which is the limit", MAX_UNPACK_RATIO);
	if (!problems->refusal && size > (uint64_t)MAX_UNPACKED_TIB << 40)
		problems->refusal = fp_format("unpacks to more than %d TiB, which is the limit", MAX_UNPACKED_TIB);
	return problems->refusal;
}

static bool open_next_file(struct decoder *decoder)
{
	const char *path = decoder->input->paths[decoder->next_path++];
	close_fd(&decoder->fd);
	decoder->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	return decoder->fd >= 0;
}

static size_t read_files(struct decoder *decoder)
{
	size_t size = 0;
	while (size < BLOCK_SIZE && decoder->fd >= 0) {
		ssize_t count = read(decoder->fd, decoder->packed + size, BLOCK_SIZE - size);
		if (!count && decoder->next_path == decoder->input->path_count)
			break;
		if (count < 0 || (!count && !open_next_file(decoder))) {
			damage_note(decoder->problems, strerror(errno));
			close_fd(&decoder->fd);
			decoder->fd = -1;
		}
		size += (size_t)FP_MAX(count, 0);
	}
	return size;
}

static struct fp_bytes next_packed(struct decoder *decoder)
{
	const struct packed_input *input = decoder->input;
	struct fp_bytes block = decoder->unread;
	decoder->unread.size = 0;
	if (block.size)
		return block;
	if (input->path_count) {
		block = (struct fp_bytes){decoder->packed, read_files(decoder)};
	} else {
		struct fp_cursor rest = fp_cursor_over(input->bytes, false);
		fp_skip(&rest, decoder->position);
		block = fp_read_bytes(&rest, FP_MIN(rest.left, BLOCK_SIZE));
	}
	decoder->position += block.size;
	if (!input->is_nested)
		input->budget->packed = FP_MAX(input->budget->packed, decoder->position);
	return block;
}

// Returns false at the end. Several gzip streams may follow one another, and padding may follow the last.
static bool inflate_some(struct decoder *decoder)
{
	z_stream *gzip = &decoder->gzip;
	if (!gzip->avail_in) {
		struct fp_bytes block = next_packed(decoder);
		gzip->next_in = (uint8_t *)block.data;
		gzip->avail_in = (unsigned)block.size;
	}
	if (!decoder->is_inside_gzip && !fp_bytes_start_with((struct fp_bytes){gzip->next_in, gzip->avail_in}, "\x1f"))
		return false;
	if (!decoder->is_inside_gzip)
		inflateReset(gzip);
	int status = inflate(gzip, Z_NO_FLUSH);
	decoder->is_inside_gzip = status != Z_STREAM_END;
	if (status == Z_OK || status == Z_STREAM_END)
		return true;
	FP_AUTO_FREE char *cause = fp_format("gzip: %s", gzip->msg ? gzip->msg : "it is cut short");
	damage_note(decoder->problems, cause);
	decoder->problems->is_garbled |= status != Z_BUF_ERROR;
	return false;
}

static struct fp_bytes next_inflated(struct decoder *decoder)
{
	decoder->gzip.next_out = decoder->inflated;
	decoder->gzip.avail_out = BLOCK_SIZE;
	while (decoder->gzip.avail_out && !decoder->has_run_dry)
		decoder->has_run_dry = !inflate_some(decoder);
	return (struct fp_bytes){decoder->inflated, BLOCK_SIZE - decoder->gzip.avail_out};
}

static la_ssize_t feed_filters(struct archive *archive, void *context, const void **data)
{
	(void)archive;
	struct decoder *decoder = context;
	struct fp_bytes block = decoder->is_gzip ? next_inflated(decoder) : next_packed(decoder);
	decoder->has_run_dry |= !block.size;
	*data = block.data;
	return (la_ssize_t)block.size;
}

// Enables libarchive's filters, except those that run external programs.
static struct fp_error *open_filters(struct decoder *decoder)
{
	struct archive *filters = decoder->filters = archive_read_new();
	struct archive_entry *entry;
	archive_read_support_filter_gzip(filters);
	archive_read_support_filter_zstd(filters);
	archive_read_support_filter_xz(filters);
	archive_read_support_filter_lzma(filters);
	archive_read_support_filter_bzip2(filters);
	archive_read_support_filter_lz4(filters);
	archive_read_support_filter_rpm(filters);
	archive_read_support_format_empty(filters);
	archive_read_support_format_raw(filters);
	int status = archive_read_open(filters, decoder, NULL, feed_filters, NULL);
	if (status == ARCHIVE_OK)
		status = archive_read_next_header(filters, &entry);
	if (status < ARCHIVE_WARN) {
		damage_note(decoder->problems, archive_error_string(filters));
		return fp_error_new("cannot be unpacked: %s", decoder->problems->damage);
	}
	int count = archive_filter_count(filters);
	if (count > MAX_FILTERS - (archive_filter_code(filters, count - 2) != ARCHIVE_FILTER_RPM))
		return fp_error_new("is compressed several times over; unpack it once first");
	if (status == ARCHIVE_EOF || decoder_can_seek(decoder))
		archive_read_free(FP_MOVE(decoder->filters));
	return NULL;
}

struct fp_error *decoder_open(const struct packed_input *input, struct unpack_damage *problems, struct decoder **result)
{
	FP_AUTO(decoder_close) struct decoder *decoder = fp_realloc(NULL, 1, sizeof(*decoder));
	memset(decoder, 0, offsetof(struct decoder, packed));
	decoder->input = input;
	decoder->problems = problems;
	decoder->fd = -1;
	decoder->size = input->bytes.size;
	struct stat status;
	for (size_t i = 0; i < input->path_count; i++)
		if (strcmp(input->paths[i], "-") != 0 && stat(input->paths[i], &status) == 0 && S_ISREG(status.st_mode))
			decoder->size += (uint64_t)status.st_size;
	if (!input->is_nested)
		input->budget->packed = decoder->size;
	if (input->path_count && !open_next_file(decoder))
		return fp_error_errno("cannot be opened");
	decoder->unread = next_packed(decoder);
	decoder->is_gzip = fp_bytes_start_with(decoder->unread, GZIP_MAGIC);
	if (decoder->is_gzip && inflateInit2(&decoder->gzip, GZIP_WRAPPER + MAX_WBITS) != Z_OK)
		return fp_error_new("out of memory");
	FP_TRY(open_filters(decoder));
	if (decoder_can_seek(decoder))
		decoder_seek(decoder, 0, SEEK_SET);
	*result = FP_MOVE(decoder);
	return NULL;
}

static struct fp_bytes next_filtered(struct decoder *decoder)
{
	const void *data = NULL;
	size_t size = 0;
	la_int64_t offset;
	int status = archive_read_data_block(decoder->filters, &data, &size, &offset);
	if (status < ARCHIVE_OK) {
		damage_note(decoder->problems, archive_error_string(decoder->filters));
		decoder->problems->is_garbled |= !decoder->has_run_dry;
	}
	return status == ARCHIVE_OK ? (struct fp_bytes){data, size} : fp_bytes_of("");
}

struct fp_bytes decoder_next(struct decoder *decoder)
{
	struct unpack_budget *budget = decoder->input->budget;
	if (budget_refuses(budget, budget->decoded, decoder->problems))
		return fp_bytes_of("");
	struct fp_bytes block = decoder->filters            ? next_filtered(decoder)
							: decoder_can_seek(decoder) ? next_packed(decoder)
														: fp_bytes_of("");
	budget->decoded += block.size;
	return block;
}

bool decoder_is_compressed(const struct decoder *decoder)
{
	return decoder->is_gzip || (decoder->filters && archive_filter_count(decoder->filters) > 1);
}

bool decoder_can_seek(const struct decoder *decoder)
{
	return decoder->size && decoder->input->path_count <= 1 && !decoder_is_compressed(decoder);
}

int64_t decoder_seek(struct decoder *decoder, int64_t offset, int whence)
{
	uint64_t target = (uint64_t)offset + (whence == SEEK_END   ? decoder->size
										  : whence == SEEK_CUR ? decoder->position
															   : 0);
	if (target > decoder->size || (decoder->input->path_count && lseek(decoder->fd, (off_t)target, SEEK_SET) < 0))
		return -1;
	decoder->unread.size = 0;
	decoder->position = target;
	return (int64_t)target;
}

uint64_t decoder_position(const struct decoder *decoder)
{
	return decoder->position;
}

void decoder_skip_check(struct decoder *decoder)
{
	if (decoder->is_gzip)
		inflateValidate(&decoder->gzip, false);
}

void decoder_close(struct decoder **slot)
{
	struct decoder *decoder = FP_MOVE(*slot);
	if (!decoder)
		return;
	archive_read_free(decoder->filters);
	inflateEnd(&decoder->gzip);
	close_fd(&decoder->fd);
	free(decoder);
}
