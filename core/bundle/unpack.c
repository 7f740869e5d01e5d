#include "bundle/unpack.h"

#include "base/archives.h"
#include "base/console.h"
#include "base/files.h"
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
	struct archive *archive;
	struct archive_entry *entry; // read, and not yet handed out
	size_t headers_read;
	uint64_t unpacked;
	char *damage;
	struct fp_error *refusal;

	int scratch;
	uint64_t scratch_size;
	// Hard links name an earlier member.
	struct fp_strings names;
	file_list by_name;
	const struct fp_file *link_target;

	struct fp_file *streamed;
	struct fp_feed *feed;
	struct drain *hasher; // of the blocks that were read
	struct block *block;
	struct sha256_ctx hash;
	uint8_t head[FP_HEAD_SIZE];
};

static void note_damage(struct unpacker *unpacker)
{
	struct fp_error *error = archive_error(unpacker->archive);
	if (!unpacker->damage)
		unpacker->damage = fp_strdup(fp_error_message(error));
	fp_error_free(error);
}

static void read_header(struct unpacker *unpacker)
{
	int status = unpacker->damage ? ARCHIVE_EOF : archive_read_next_header(unpacker->archive, &unpacker->entry);
	unpacker->headers_read++;
	if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
		return;
	unpacker->entry = NULL;
	if (status != ARCHIVE_EOF)
		note_damage(unpacker);
}

static struct fp_error *open_archive(struct unpacker *unpacker)
{
	archive_read_free(unpacker->archive);
	unpacker->archive = archive_reader_create();
	unpacker->headers_read = 0;
	const char *name = strcmp(unpacker->path, "-") == 0 ? NULL : unpacker->path;
	int status = unpacker->parts.count ? parts_open(&unpacker->parts, unpacker->archive)
									   : archive_read_open_filename(unpacker->archive, name, BLOCK_SIZE);
	if (status != ARCHIVE_OK)
		return archive_error(unpacker->archive);
	read_header(unpacker);
	return NULL;
}

static bool is_bare(struct unpacker *unpacker)
{
	int format = archive_format(unpacker->archive);
	return (format == ARCHIVE_FORMAT_RAW || format == ARCHIVE_FORMAT_EMPTY) &&
		   archive_filter_count(unpacker->archive) == 1;
}

struct fp_error *unpacker_open(const char *path, struct unpacker **result)
{
	struct unpacker *unpacker = FP_NEW(struct unpacker);
	unpacker->path = fp_strdup(path);
	unpacker->scratch = -1;
	unpacker->can_reopen =
		strcmp(path, "-") != 0 && stat(path, &unpacker->status) == 0 && S_ISREG(unpacker->status.st_mode);
	struct fp_error *error = parts_find(path, &unpacker->parts);
	if (unpacker->parts.count) {
		unpacker->can_reopen = true;
		unpacker->status.st_size = (off_t)unpacker->parts.size;
	}
	if (!error)
		error = open_archive(unpacker);
	if (error || (unpacker->can_reopen && is_bare(unpacker)))
		unpacker_destroy(FP_MOVE(unpacker));
	*result = unpacker;
	return error;
}

// Drops "./", "//" and a leading slash.
static char *tidy_name(const char *name)
{
	char *tidy = fp_alloc(strlen(name) + 1, 1), *end = tidy;
	for (size_t length; *name; name += length + (name[length] == '/')) {
		length = strcspn(name, "/");
		if (!length || (length == 1 && *name == '.'))
			continue;
		if (end > tidy)
			*end++ = '/';
		end = mempcpy(end, name, length);
	}
	return tidy;
}

static struct fp_file *file_of_entry(struct unpacker *unpacker, struct archive_entry *entry)
{
	if (archive_format(unpacker->archive) == ARCHIVE_FORMAT_RAW) {
		const char *name = unpacker->can_reopen ? base_name(unpacker->path) : "standard input";
		const char *dot = strrchr(name, '.');
		FP_AUTO_FREE char *stem = fp_strndup(name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
		return file_create(stem, NULL, 0, unpacker->status.st_mtime);
	}
	const char *link = archive_entry_hardlink(entry), *raw_name = archive_entry_pathname(entry);
	FP_AUTO_FREE char *target = link ? tidy_name(link) : NULL;
	uint32_t target_id = archive_entry_size(entry) ? 0 : fp_strings_find(&unpacker->names, target);
	if (!raw_name || (!target_id && archive_entry_filetype(entry) != AE_IFREG))
		return NULL;
	unpacker->link_target = target_id ? unpacker->by_name.items[target_id - 1] : NULL;
	FP_AUTO_FREE char *name = tidy_name(raw_name);
	struct fp_file *file = file_create(name, NULL, (uint64_t)archive_entry_size(entry), archive_entry_mtime(entry));
	if (fp_strings_id(&unpacker->names, name) > unpacker->by_name.count)
		FP_PUSH(&unpacker->by_name, file);
	return file;
}

struct fp_error *unpacker_next(struct unpacker *unpacker, struct fp_file **file)
{
	for (*file = NULL; !*file;) {
		if (!unpacker->entry)
			read_header(unpacker);
		if (!unpacker->entry)
			break;
		if (unpacker->headers_read > MAX_MEMBERS)
			return fp_error_new("holds more than %d members, which is the limit", MAX_MEMBERS);
		*file = file_of_entry(unpacker, FP_MOVE(unpacker->entry));
	}
	return NULL;
}

// The next bytes of the current member; NULL at its end, or where the archive fails.
static void *read_block(void *context)
{
	struct unpacker *unpacker = context;
	uint64_t packed = (uint64_t)archive_filter_bytes(unpacker->archive, -1);
	if (unpacker->unpacked > UNPACK_ALLOWANCE + packed * MAX_UNPACK_RATIO && !unpacker->refusal)
		unpacker->refusal =
			fp_error_new("unpacks to more than %d times its size, which is the limit", MAX_UNPACK_RATIO);
	if (unpacker->damage || unpacker->refusal)
		return NULL;
	struct block *block = fp_realloc(NULL, 1, sizeof(*block));
	// Short reads, because libarchive drops what it has copied so far when a read fails.
	for (block->size = block->taken = 0; block->size < BLOCK_SIZE;) {
		la_ssize_t count =
			archive_read_data(unpacker->archive, block->data + block->size, FP_MIN(16384, BLOCK_SIZE - block->size));
		if (count < 0)
			note_damage(unpacker);
		if (count <= 0)
			break;
		block->size += (size_t)count;
	}
	unpacker->unpacked += block->size;
	if (!unpacker->streamed)
		progress_show("unpacking", packed, (uint64_t)unpacker->status.st_size);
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
	if (unpacker->damage && (size < file->blob.size || !file->blob.size))
		file->state = FILE_CUT;
	file->blob.size = size;
	return FP_MOVE(unpacker->refusal);
}

static struct fp_error *copy_member(struct unpacker *unpacker, struct fp_file *file, bool keep)
{
	if (unpacker->link_target) {
		const struct fp_file *target = FP_MOVE(unpacker->link_target);
		file->blob = target->blob;
		file->digest = target->digest;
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
			FP_TRY(fp_error_wrap(write_all(unpacker->scratch, block->data, block->size),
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

// With no buffer, the bytes are only hashed.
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
			drain_put(unpacker->hasher, FP_MOVE(unpacker->block));
	}
	stream->position += done;
	return done;
}

static struct fp_file *stop_stream(struct unpacker *unpacker)
{
	fp_feed_destroy(FP_MOVE(unpacker->feed));
	drain_destroy(FP_MOVE(unpacker->hasher));
	free(FP_MOVE(unpacker->block));
	unpacker->streamed->stream = NULL;
	return FP_MOVE(unpacker->streamed);
}

// Goes through the archive a second time, now to copy the streamed member.
static struct fp_error *settle_streamed(struct file_stream *stream)
{
	struct unpacker *unpacker = (struct unpacker *)stream;
	struct fp_file *file = stop_stream(unpacker);
	size_t header = unpacker->headers_read;
	free(FP_MOVE(unpacker->damage));
	unpacker->unpacked = 0;
	FP_TRY(open_archive(unpacker));
	while (unpacker->entry && unpacker->headers_read < header)
		read_header(unpacker);
	if (!FP_MOVE(unpacker->entry))
		return fp_error_new("changed while it was being read");
	return unpacker_keep(unpacker, file);
}

struct fp_error *unpacker_stream(struct unpacker *unpacker, struct fp_file *file)
{
	if (!unpacker->can_reopen || unpacker->link_target)
		return unpacker_keep(unpacker, file);
	unpacker->streamed = file;
	unpacker->stream = (struct file_stream){.read = read_streamed, .settle = settle_streamed};
	unpacker->feed = fp_feed_create(read_block, discard_block, unpacker, BLOCKS_AHEAD);
	sha256_init(&unpacker->hash);
	unpacker->hasher = drain_create(hash_block, &unpacker->hash, BLOCKS_AHEAD);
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

const char *unpacker_damage(const struct unpacker *unpacker)
{
	return unpacker->damage;
}

void unpacker_destroy(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	if (unpacker->streamed)
		stop_stream(unpacker);
	archive_read_free(unpacker->archive);
	close_fd(&unpacker->scratch);
	fp_strings_deinit(&unpacker->names);
	FP_ARRAY_FREE(&unpacker->by_name);
	fp_error_free(unpacker->refusal);
	free(unpacker->damage);
	parts_deinit(&unpacker->parts);
	free(unpacker->path);
	free(unpacker);
}
