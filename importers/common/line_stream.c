// Fills blocks with a file's text, and carries each block's unfinished last line over to the next.
#include "common/line_stream.h"

#include "common/decompressor.h"

#include <fieldprof/feed.h>
#include <fieldprof/memory.h>

#define BLOCK_SIZE (512 << 10)
#define PACKED_SIZE (128 << 10)
#define BLOCKS_AHEAD 4

struct block {
	size_t size;
	uint64_t position;
	uint8_t text[BLOCK_SIZE];
};

struct line_stream {
	struct fp_file *file;
	struct fp_feed *feed;
	struct block *current;

	// The members below belong to the feed until it has ended.
	struct decompressor decompressor;
	struct fp_error *error;
	uint64_t position;
	struct fp_cursor unread; // of `packed`
	size_t carried_size;
	uint8_t packed[PACKED_SIZE], carried[BLOCK_SIZE];
};

static size_t read_file(struct line_stream *stream, uint8_t *buffer, size_t size)
{
	size_t got = 0;
	if (!stream->error)
		stream->error = fp_file_read(stream->file, stream->position, buffer, size, &got);
	stream->position += got;
	return got;
}

// Returns fewer than `size` bytes only at the end.
static size_t read_text(struct line_stream *stream, uint8_t *buffer, size_t size)
{
	struct decompressor *decompressor = &stream->decompressor;
	if (!decompressor->zstd && !decompressor->is_gzip)
		return read_file(stream, buffer, size);
	for (size_t done = 0;;) {
		done += decompress(decompressor, &stream->unread, buffer + done, size - done);
		if (done == size || decompressor->damage)
			return done;
		stream->unread = (struct fp_cursor){stream->packed, read_file(stream, stream->packed, PACKED_SIZE)};
		if (!stream->unread.left)
			return done;
	}
}

static void *read_block(void *context)
{
	struct line_stream *stream = context;
	FP_AUTO_FREE struct block *block = fp_realloc(NULL, 1, sizeof(*block));
	size_t size = stream->carried_size;
	memcpy(block->text, stream->carried, size);
	size += read_text(stream, block->text + size, BLOCK_SIZE - size);
	size_t whole = size;
	while (whole && block->text[whole - 1] != '\n' && block->text[whole - 1] != '\r')
		whole--;
	// A line that is longer than a block comes in pieces.
	block->size = whole || size < BLOCK_SIZE ? whole : size;
	block->position = stream->position;
	stream->carried_size = size - block->size;
	memcpy(stream->carried, block->text + block->size, stream->carried_size);
	return block->size ? FP_MOVE(block) : NULL;
}

static void discard_block(void *context, void *block)
{
	(void)context;
	free(block);
}

struct line_stream *line_stream_open(struct fp_file *file)
{
	struct line_stream *stream = FP_NEW(struct line_stream);
	stream->file = file;
	decompressor_init(&stream->decompressor, fp_file_head(file));
	stream->feed = fp_feed_create(read_block, discard_block, stream, BLOCKS_AHEAD);
	return stream;
}

bool line_stream_next(struct line_stream *stream, struct fp_cursor *lines)
{
	free(stream->current);
	stream->current = fp_feed_next(stream->feed);
	if (stream->current)
		*lines = (struct fp_cursor){stream->current->text, stream->current->size};
	return stream->current;
}

uint64_t line_stream_position(const struct line_stream *stream)
{
	return stream->current ? stream->current->position : 0;
}

struct fp_error *line_stream_end(struct line_stream *stream, struct stream_end *end)
{
	const struct decompressor *decompressor = &stream->decompressor;
	end->damage = decompressor->damage ? decompressor->damage : decompressor->is_inside ? "it is cut short" : NULL;
	end->unfinished = (struct fp_bytes){stream->carried, stream->carried_size};
	return FP_MOVE(stream->error);
}

void line_stream_close(struct line_stream **slot)
{
	struct line_stream *stream = FP_MOVE(*slot);
	if (!stream)
		return;
	fp_feed_destroy(stream->feed);
	decompressor_deinit(&stream->decompressor);
	fp_error_free(stream->error);
	free(stream->current);
	free(stream);
}
