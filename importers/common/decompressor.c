// Drives zlib and libzstd alike.
#include "common/decompressor.h"

#include <fieldprof/memory.h>

#define GZIP_WRAPPER 16

bool decompressor_init(struct decompressor *decompressor, struct fp_bytes head)
{
	if (fp_bytes_start_with(head, "\x28\xb5\x2f\xfd"))
		decompressor->zstd = ZSTD_createDStream();
	else if (fp_bytes_start_with(head, "\x1f\x8b\x08"))
		decompressor->is_gzip = inflateInit2(&decompressor->gzip, GZIP_WRAPPER + MAX_WBITS) == Z_OK;
	return decompressor->zstd || decompressor->is_gzip;
}

void decompressor_deinit(struct decompressor *decompressor)
{
	ZSTD_freeDStream(decompressor->zstd);
	inflateEnd(&decompressor->gzip);
}

static size_t decompress_zstd(struct decompressor *decompressor, struct fp_cursor *packed, void *buffer, size_t size)
{
	ZSTD_inBuffer in = {packed->at, packed->left};
	ZSTD_outBuffer out = {buffer, size};
	size_t status = ZSTD_decompressStream(decompressor->zstd, &out, &in);
	if (ZSTD_isError(status))
		decompressor->damage = ZSTD_getErrorName(status);
	if (in.pos || out.pos)
		decompressor->is_inside = status != 0;
	fp_skip(packed, in.pos);
	return out.pos;
}

static size_t decompress_gzip(struct decompressor *decompressor, struct fp_cursor *packed, void *buffer, size_t size)
{
	z_stream *gzip = &decompressor->gzip;
	if (!decompressor->is_inside && !packed->left)
		return 0;
	if (!decompressor->is_inside)
		inflateReset(gzip);
	gzip->next_in = (uint8_t *)packed->at;
	gzip->avail_in = (unsigned)packed->left;
	gzip->next_out = buffer;
	gzip->avail_out = (unsigned)size;
	int status = inflate(gzip, Z_NO_FLUSH);
	if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
		decompressor->damage = gzip->msg ? gzip->msg : zError(status);
	decompressor->is_inside = status != Z_STREAM_END;
	fp_skip(packed, packed->left - gzip->avail_in);
	return size - gzip->avail_out;
}

size_t decompress(struct decompressor *decompressor, struct fp_cursor *packed, uint8_t *buffer, size_t size)
{
	size_t done = 0;
	while (done < size && !decompressor->damage) {
		done +=
			(decompressor->zstd ? decompress_zstd : decompress_gzip)(decompressor, packed, buffer + done, size - done);
		if (!packed->left)
			break;
	}
	return done;
}

struct fp_bytes decompressed_head(struct fp_bytes head, uint8_t *buffer, size_t size)
{
	FP_AUTO(decompressor_deinit) struct decompressor decompressor = {0};
	struct fp_cursor packed = fp_cursor_over(head, false);
	bool is_compressed = decompressor_init(&decompressor, head);
	return (struct fp_bytes){buffer, is_compressed ? decompress(&decompressor, &packed, buffer, size) : 0};
}
