// Reads a file's records ahead of their use, decompressing them where needed, and hands them out in slices.
#include "stream.h"

#include "format.h"

#include <fieldprof/feed.h>
#include <fieldprof/memory.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <zstd.h>

#define HUGE_PAGE (2 << 20)
#define CHUNK_SIZE (2 * HUGE_PAGE - sizeof(struct chunk))
#define READ_SIZE (1 << 20)
// Each unmapping interrupts the other threads and empties their TLBs, so it should be rare.
#define MAP_SIZE (4 << 20)
#define LEAST_ROOM (1 << 16)
#define MAX_RECORD_SIZE (256 << 20)
#define SLICES_AHEAD 12

// Chunks are recycled: fresh memory would cost a page fault for every 4 KB of the recording.
struct chunk {
	atomic_size_t references;
	struct record_stream *stream;
	struct chunk *next_free;
	size_t size;
	const uint8_t *data; // `room`, or a part of the file's contents
	uint8_t room[];
};

// The part of a chunk that is filled and not yet handed out.
struct window {
	struct chunk *chunk;
	size_t begin, end;
};

struct record_stream {
	struct fp_file *file;
	struct fp_bytes contents; // empty if the file must be read
	uint64_t offset, end;
	bool big_endian;
	struct window plain, inflated;
	ZSTD_DStream *inflater; // one for the whole file, whose frame never ends
	ZSTD_inBuffer compressed;
	bool is_inflating;
	char *damage;
	struct fp_feed *feed;
	pthread_mutex_t pool_lock;
	struct chunk *free_chunks, *chunks_to_drop;
};

static void chunk_release(struct chunk *chunk)
{
	if (!chunk || atomic_fetch_sub(&chunk->references, 1) > 1)
		return;
	struct record_stream *stream = chunk->stream;
	bool is_mapped = chunk->data != chunk->room;
	if (!is_mapped && chunk->size != CHUNK_SIZE) {
		free(chunk);
		return;
	}
	struct chunk **list = is_mapped ? &stream->chunks_to_drop : &stream->free_chunks;
	pthread_mutex_lock(&stream->pool_lock);
	chunk->next_free = *list;
	*list = chunk;
	pthread_mutex_unlock(&stream->pool_lock);
}

// Left to the reading thread, which has time to spare.
static void drop_chunks(struct record_stream *stream)
{
	pthread_mutex_lock(&stream->pool_lock);
	struct chunk *chunk = FP_MOVE(stream->chunks_to_drop);
	pthread_mutex_unlock(&stream->pool_lock);
	while (chunk) {
		FP_AUTO_FREE struct chunk *dropped = chunk;
		fp_contents_drop((struct fp_bytes){dropped->data, dropped->size});
		chunk = dropped->next_free;
	}
}

static struct chunk *chunk_take(struct record_stream *stream, size_t size)
{
	pthread_mutex_lock(&stream->pool_lock);
	struct chunk *chunk = size == CHUNK_SIZE ? stream->free_chunks : NULL;
	if (chunk)
		stream->free_chunks = chunk->next_free;
	pthread_mutex_unlock(&stream->pool_lock);
	if (!chunk && size == CHUNK_SIZE && (chunk = aligned_alloc(HUGE_PAGE, sizeof(*chunk) + size)))
		madvise(chunk, sizeof(*chunk) + size, MADV_HUGEPAGE);
	if (!chunk)
		chunk = fp_realloc(NULL, 1, sizeof(*chunk) + size);
	atomic_init(&chunk->references, 1);
	chunk->stream = stream;
	chunk->size = size;
	chunk->data = chunk->room;
	return chunk;
}

void slice_release(struct slice *slice)
{
	if (--slice->references)
		return;
	chunk_release(slice->chunk);
	free(slice);
}

static struct fp_cursor unread(const struct record_stream *stream, const struct window *window)
{
	struct fp_bytes bytes = {window->chunk ? window->chunk->data + window->begin : NULL, window->end - window->begin};
	return fp_cursor_over(bytes, stream->big_endian);
}

// Moves the start of an unfinished record to a new chunk if this one is nearly full.
static void make_room(struct record_stream *stream, struct window *window)
{
	if (window->chunk && window->chunk->size - window->end >= LEAST_ROOM)
		return;
	struct fp_cursor tail = unread(stream, window);
	struct chunk *chunk = chunk_take(stream, FP_MAX(CHUNK_SIZE, tail.left * 2));
	if (tail.at)
		memcpy(chunk->room, tail.at, tail.left);
	chunk_release(window->chunk);
	*window = (struct window){chunk, 0, tail.left};
}

static void set_damage(struct record_stream *stream, char *what)
{
	if (stream->damage)
		free(what);
	else
		stream->damage = what;
}

static bool is_container(uint32_t type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2 || type == RECORD_AUXTRACE;
}

// The whole records at the start of the window; in the plain one, up to the first that carries a payload.
static struct slice *take_slice(struct record_stream *stream, struct window *window)
{
	struct fp_cursor records = unread(stream, window);
	const uint8_t *start = records.at;
	size_t size = 0;
	while (size < READ_SIZE) {
		struct record record = read_record(&records);
		if (!size && (record.length < RECORD_HEADER_SIZE || record.length > MAX_RECORD_SIZE))
			set_damage(stream, fp_format("a record has an impossible size; the last %" PRIu64 " bytes were not read",
										 stream->end - stream->offset + stream->plain.end - stream->plain.begin));
		if (record.body.overrun || (window == &stream->plain && is_container(record.type)))
			break;
		size += record.length;
	}
	if (!size)
		return NULL;
	window->begin += size;
	atomic_fetch_add(&window->chunk->references, 1);
	struct slice *slice = FP_NEW(struct slice);
	*slice = (struct slice){{start, size}, 1, stream->offset, window->chunk};
	return slice;
}

static void inflate_more(struct record_stream *stream)
{
	struct window *window = &stream->inflated;
	make_room(stream, window);
	if (!stream->inflater)
		stream->inflater = ZSTD_createDStream();
	ZSTD_outBuffer out = {window->chunk->room, FP_MIN(window->chunk->size, window->end + READ_SIZE), window->end};
	size_t status = ZSTD_decompressStream(stream->inflater, &out, &stream->compressed);
	if (ZSTD_isError(status))
		set_damage(stream, fp_format("its compressed data is damaged (%s); what follows was not read",
									 ZSTD_getErrorName(status)));
	window->end = out.pos;
	stream->is_inflating = stream->compressed.pos < stream->compressed.size || out.pos == out.size;
}

// Starts on the container at the head of the plain window. False if it is not all there yet.
static bool open_container(struct record_stream *stream)
{
	struct window *window = &stream->plain;
	struct fp_cursor records = unread(stream, window);
	struct record record = read_record(&records);
	if (record.body.overrun)
		return false;
	window->begin += record.length;
	if (record.type == RECORD_AUXTRACE) {
		uint64_t payload = fp_read_u64(&record.body), buffered = FP_MIN(payload, window->end - window->begin);
		window->begin += buffered;
		stream->offset += FP_MIN(payload - buffered, stream->end - stream->offset);
		return true;
	}
	struct fp_bytes payload = record.type == RECORD_COMPRESSED ? fp_rest(&record.body)
															   : fp_read_bytes(&record.body, fp_read_u64(&record.body));
	stream->compressed = (ZSTD_inBuffer){payload.data, payload.size, 0};
	stream->is_inflating = true;
	return true;
}

// Most of a DWARF recording is stack that no unwinder looks at, so it is not copied.
static bool map_more(struct record_stream *stream)
{
	struct window *window = &stream->plain;
	struct fp_cursor file = fp_cursor_over(stream->contents, false);
	size_t tail = window->end - window->begin, wanted = FP_MIN(MAP_SIZE, stream->end - stream->offset);
	drop_chunks(stream);
	fp_skip(&file, stream->offset - tail);
	struct fp_bytes part = fp_read_bytes(&file, tail + wanted);
	if (!wanted || !fp_contents_fetch(part))
		return false;
	struct chunk *chunk = chunk_take(stream, 0);
	chunk->data = part.data;
	chunk->size = part.size;
	chunk_release(window->chunk);
	*window = (struct window){chunk, 0, part.size};
	stream->offset += wanted;
	return true;
}

static bool read_more(struct record_stream *stream)
{
	struct window *window = &stream->plain;
	if (map_more(stream))
		return true;
	size_t got = 0, wanted = FP_MIN(READ_SIZE, stream->end - stream->offset);
	if (wanted) {
		make_room(stream, window);
		wanted = FP_MIN(wanted, window->chunk->size - window->end);
	}
	struct fp_error *error =
		wanted ? fp_file_read(stream->file, stream->offset, window->chunk->room + window->end, wanted, &got) : NULL;
	if (error)
		set_damage(stream, fp_strdup(fp_error_message(error)));
	fp_error_free(error);
	window->end += got;
	stream->offset += got;
	size_t left_over = window->end - window->begin + stream->inflated.end - stream->inflated.begin;
	if (!got && left_over)
		set_damage(stream, fp_format("its last %zu bytes are no whole record", left_over));
	return got;
}

static void *produce_slice(void *context)
{
	struct record_stream *stream = context;
	while (!stream->damage) {
		bool was_inflating = stream->is_inflating;
		if (was_inflating)
			inflate_more(stream);
		struct slice *slice = take_slice(stream, was_inflating ? &stream->inflated : &stream->plain);
		if (slice)
			return slice;
		if (!was_inflating && !stream->damage && !open_container(stream) && !read_more(stream))
			break;
	}
	return NULL;
}

static void discard_slice(void *context, void *slice)
{
	(void)context;
	slice_release(slice);
}

struct record_stream *stream_open(struct fp_file *file, uint64_t offset, uint64_t end, bool big_endian)
{
	struct record_stream *stream = FP_NEW(struct record_stream);
	*stream =
		(struct record_stream){.file = file, .offset = offset, .end = FP_MAX(offset, end), .big_endian = big_endian};
	if (!fp_file_is_streamed(file))
		fp_error_free(fp_file_contents(file, &stream->contents));
	pthread_mutex_init(&stream->pool_lock, NULL);
	stream->feed = fp_feed_create(produce_slice, discard_slice, stream, SLICES_AHEAD);
	return stream;
}

struct slice *stream_next(struct record_stream *stream)
{
	return fp_feed_next(stream->feed);
}

const char *stream_damage(const struct record_stream *stream)
{
	return stream->damage;
}

void stream_close(struct record_stream *stream)
{
	fp_feed_destroy(stream->feed);
	chunk_release(stream->plain.chunk);
	chunk_release(stream->inflated.chunk);
	drop_chunks(stream);
	while (stream->free_chunks) {
		struct chunk *next = stream->free_chunks->next_free;
		free(stream->free_chunks);
		stream->free_chunks = next;
	}
	ZSTD_freeDStream(stream->inflater);
	pthread_mutex_destroy(&stream->pool_lock);
	free(stream->damage);
	free(stream);
}
