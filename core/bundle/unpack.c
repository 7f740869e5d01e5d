// Copies, hashes or streams the members of an archive.
#include "bundle/unpack.h"

#include "base/console.h"
#include "base/io/archives.h"
#include "base/io/files.h"
#include "base/text.h"
#include "base/threads.h"
#include "bundle/parts.h"

#include <fieldprof/feed.h>
#include <fieldprof/map.h>

#include <unistd.h>

#define BLOCK_SIZE (256 << 10)
#define BLOCKS_AHEAD 16
#define SCRATCH_ALIGNMENT 64

struct block {
	size_t size, taken;
	uint8_t data[BLOCK_SIZE];
};

struct unpacker {
	struct file_stream stream; // first, so that the stream's hooks can find the rest
	char *path;
	struct parts parts;
	struct stat status;
	bool can_reopen;
	struct unpack_budget budget;
	struct archive_reader *reader;
	bool has_member; // read, and not yet handed out

	int scratch;
	uint64_t scratch_size;
	// Hard links name an earlier member.
	struct fp_strings names;
	file_list by_name;
	const struct fp_file *link_target;

	struct fp_file *streamed;
	struct fp_feed *feed;
	struct consumer_queue *hasher; // of the blocks that were read
	struct block *block;
	struct sha256_ctx hash;
	uint8_t head[FP_HEAD_SIZE];
};

static struct fp_error *refusal(const struct unpacker *unpacker)
{
	return unpacker->reader->problems.refusal ? fp_error_new("%s", unpacker->reader->problems.refusal) : NULL;
}

static struct fp_error *open_archive(struct unpacker *unpacker)
{
	const struct parts *parts = &unpacker->parts;
	struct packed_input input = {parts->count ? parts->paths : &unpacker->path, FP_MAX(parts->count, 1),
								 .budget = &unpacker->budget};
	struct archive_reader *reader;
	unpacker->budget = (struct unpack_budget){0};
	FP_TRY(archive_reader_open(input, &reader));
	archive_reader_close(&unpacker->reader);
	unpacker->reader = reader;
	unpacker->has_member = archive_reader_next(reader);
	return NULL;
}

struct fp_error *unpacker_open(const char *path, struct unpacker **result)
{
	struct unpacker *unpacker = FP_NEW(struct unpacker);
	unpacker->path = fp_strdup(path);
	unpacker->scratch = -1;
	unpacker->can_reopen =
		strcmp(path, "-") != 0 && stat(path, &unpacker->status) == 0 && S_ISREG(unpacker->status.st_mode);
	struct fp_error *error = parts_find(path, &unpacker->parts);
	unpacker->can_reopen |= unpacker->parts.count > 0;
	if (!error)
		error = open_archive(unpacker);
	if (error || (unpacker->can_reopen && archive_reader_is_bare(unpacker->reader)))
		unpacker_destroy(FP_MOVE(unpacker));
	*result = unpacker;
	return error;
}

static struct fp_file *file_of_member(struct unpacker *unpacker)
{
	struct archive_entry *entry = unpacker->reader->entry;
	if (!unpacker->reader->name) {
		const char *name = unpacker->can_reopen ? base_name(unpacker->path) : "standard input";
		const char *dot = strrchr(name, '.');
		FP_AUTO_FREE char *stem = fp_strndup(name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
		return file_create(stem, NULL, 0, unpacker->status.st_mtime);
	}
	const char *link = archive_entry_hardlink(entry), *name = unpacker->reader->name;
	FP_AUTO_FREE char *target = link ? tidy_member_name(link) : NULL;
	uint32_t target_id = archive_entry_size(entry) ? 0 : fp_strings_find(&unpacker->names, target);
	if (!target_id && archive_entry_filetype(entry) != AE_IFREG)
		return NULL;
	unpacker->link_target = target_id ? unpacker->by_name.items[target_id - 1] : NULL;
	struct fp_file *file = file_create(name, NULL, (uint64_t)archive_entry_size(entry), archive_entry_mtime(entry));
	if (fp_strings_id(&unpacker->names, name) > unpacker->by_name.count)
		FP_PUSH(&unpacker->by_name, file);
	return file;
}

struct fp_error *unpacker_next(struct unpacker *unpacker, struct fp_file **file)
{
	struct archive_reader *reader = unpacker->reader;
	for (*file = NULL; !*file && (unpacker->has_member || archive_reader_next(reader)); unpacker->has_member = false)
		*file = file_of_member(unpacker);
	// A link costs its readers as much as a copy. A size that is announced need not be unpacked to be refused.
	if (*file && unpacker->link_target)
		unpacker->budget.read += unpacker->link_target->blob.size;
	bool is_known = *file && unpacker->can_reopen && decoder_is_compressed(reader->decoder);
	budget_refuses(&unpacker->budget, unpacker->budget.read + (is_known ? (*file)->blob.size : 0), &reader->problems);
	if (*file && reader->problems.refusal)
		file_destroy(FP_MOVE(*file));
	return refusal(unpacker);
}

// Returns the next bytes of the current member; NULL at its end, or where the archive fails.
static void *read_block(void *context)
{
	struct unpacker *unpacker = context;
	struct block *block = fp_realloc(NULL, 1, sizeof(*block));
	block->size = archive_reader_read(unpacker->reader, block->data, BLOCK_SIZE);
	block->taken = 0;
	if (!unpacker->streamed)
		progress_show("unpacking", decoder_position(unpacker->reader->decoder),
					  unpacker->can_reopen ? unpacker->budget.packed : 0);
	if (!block->size)
		free(FP_MOVE(block));
	return block;
}

static void discard_block(void *context, void *block)
{
	(void)context;
	free(block);
}

static struct fp_error *close_member(struct unpacker *unpacker, struct fp_file *file, uint64_t size)
{
	file->digest = digest_finish(&unpacker->hash);
	// The padding behind a member may be all that is missing.
	if (unpacker->reader->end == MEMBER_TRUNCATED && (size < file->blob.size || !file->blob.size))
		file->state = FILE_TRUNCATED;
	if (unpacker->reader->end == MEMBER_DAMAGED)
		file->state = FILE_DAMAGED;
	file->blob.size = size;
	return refusal(unpacker);
}

static struct fp_error *copy_member(struct unpacker *unpacker, struct fp_file *file, bool keep)
{
	if (unpacker->link_target) {
		const struct fp_file *target = FP_MOVE(unpacker->link_target);
		file->blob = target->blob;
		file->digest = target->digest;
		file->state = target->state;
		return NULL;
	}
	if (keep && unpacker->scratch < 0)
		FP_TRY(open_scratch(&unpacker->scratch));
	if (keep) {
		unpacker->scratch_size += -unpacker->scratch_size % SCRATCH_ALIGNMENT;
		lseek(unpacker->scratch, (off_t)unpacker->scratch_size, SEEK_SET);
		file->blob.fd = unpacker->scratch;
		file->blob.offset = unpacker->scratch_size;
	}
	uint64_t size = 0;
	sha256_init(&unpacker->hash);
	for (;;) {
		FP_AUTO_FREE struct block *block = read_block(unpacker);
		if (!block)
			break;
		sha256_update(&unpacker->hash, block->size, block->data);
		size += block->size;
		if (keep)
			FP_TRY(fp_error_wrap(append_sparse(unpacker->scratch, (struct fp_bytes){block->data, block->size}),
								 "temporary copy (set TMPDIR to a larger disk)"));
	}
	unpacker->scratch_size += keep ? size : 0;
	return close_member(unpacker, file, size);
}

struct fp_error *unpacker_keep(struct unpacker *unpacker, struct fp_file *file)
{
	return copy_member(unpacker, file, true);
}

struct fp_error *unpacker_hash(struct unpacker *unpacker, struct fp_file *file)
{
	return copy_member(unpacker, file, false);
}

static void hash_block(void *hash, void *item)
{
	FP_AUTO_FREE struct block *block = item;
	sha256_update(hash, block->size, block->data);
}

// Reads from the streamed member. With no buffer, the bytes are only hashed.
static size_t read_streamed(struct file_stream *stream, void *buffer, size_t size)
{
	struct unpacker *unpacker = (struct unpacker *)stream;
	size_t done = 0;
	while (done < size && (unpacker->block || (unpacker->block = fp_feed_next(unpacker->feed)))) {
		struct block *block = unpacker->block;
		size_t count = FP_MIN(size - done, block->size - block->taken);
		if (buffer)
			memcpy((char *)buffer + done, block->data + block->taken, count);
		done += count;
		block->taken += count;
		if (block->taken == block->size)
			consumer_queue_put(unpacker->hasher, FP_MOVE(unpacker->block));
	}
	stream->position += done;
	return done;
}

static struct fp_file *stop_stream(struct unpacker *unpacker)
{
	fp_feed_destroy(FP_MOVE(unpacker->feed));
	consumer_queue_destroy(FP_MOVE(unpacker->hasher));
	free(FP_MOVE(unpacker->block));
	unpacker->streamed->stream = NULL;
	return FP_MOVE(unpacker->streamed);
}

// Goes through the archive a second time, now to copy the streamed member.
static struct fp_error *settle_streamed(struct file_stream *stream)
{
	struct unpacker *unpacker = (struct unpacker *)stream;
	struct fp_file *file = stop_stream(unpacker);
	size_t number = unpacker->budget.members;
	FP_TRY(open_archive(unpacker));
	while (unpacker->has_member && unpacker->budget.members < number)
		unpacker->has_member = archive_reader_next(unpacker->reader);
	bool is_there = unpacker->has_member;
	unpacker->has_member = false;
	if (!is_there)
		return fp_error_new("changed while it was being read");
	return unpacker_keep(unpacker, file);
}

struct fp_error *unpacker_stream(struct unpacker *unpacker, struct fp_file *file)
{
	if (!unpacker->can_reopen || unpacker->link_target)
		return unpacker_keep(unpacker, file);
	// Only a member with a listed SHA-256 is streamed.
	decoder_skip_check(unpacker->reader->decoder);
	unpacker->streamed = file;
	unpacker->stream = (struct file_stream){.read = read_streamed, .settle = settle_streamed};
	unpacker->feed = fp_feed_create(read_block, discard_block, unpacker, BLOCKS_AHEAD);
	sha256_init(&unpacker->hash);
	unpacker->hasher = consumer_queue_create(hash_block, &unpacker->hash, BLOCKS_AHEAD);
	size_t head_size = read_streamed(&unpacker->stream, unpacker->head, FP_HEAD_SIZE);
	unpacker->stream.head = (struct fp_bytes){unpacker->head, head_size};
	file->stream = &unpacker->stream;
	return NULL;
}

struct fp_error *unpacker_end_stream(struct unpacker *unpacker)
{
	if (!unpacker->streamed)
		return NULL;
	read_streamed(&unpacker->stream, NULL, SIZE_MAX);
	return close_member(unpacker, stop_stream(unpacker), unpacker->stream.position);
}

const struct unpack_damage *unpacker_damage(const struct unpacker *unpacker)
{
	return &unpacker->reader->problems;
}

void unpacker_destroy(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	if (unpacker->streamed)
		stop_stream(unpacker);
	archive_reader_close(&unpacker->reader);
	close_fd(&unpacker->scratch);
	fp_strings_deinit(&unpacker->names);
	FP_ARRAY_FREE(&unpacker->by_name);
	parts_deinit(&unpacker->parts);
	free(unpacker->path);
	free(unpacker);
}
