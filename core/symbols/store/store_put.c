// A stored file that differs from the one being added may be damaged, or just another form of the same build, such as
// one with compressed sections. The SHA-256 that was noted when it was stored tells which. For a file from before the
// store kept those, the size does: another form hardly ever has the same.
#include "symbols/store/store_put.h"

#include "base/console.h"
#include "base/digest.h"
#include "base/io/atomic_file.h"
#include "base/io/files.h"
#include "base/text.h"

#include <unistd.h>

struct put {
	const char *path;
	struct fp_bytes bytes;
	const char *checksum_path; // NULL if only these very bytes may lie at the path
	unsigned content, wanted;
};

unsigned store_content_at(const char *path)
{
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	fp_error_free(elf_file_open(&(struct blob){.path = path}, path, &file));
	return file ? file->facts.content : 0;
}

static bool begins_with(struct fp_bytes whole, struct fp_bytes start)
{
	return start.size <= whole.size && (!start.size || memcmp(whole.data, start.data, start.size) == 0);
}

static bool is_damaged(const struct put *put, struct fp_bytes stored)
{
	FP_AUTO_FREE char *noted = NULL;
	size_t size = 0;
	if (!put->checksum_path)
		return true;
	fp_error_free(read_file(put->checksum_path, &noted, &size));
	if (size)
		return !fp_bytes_equal(fp_bytes_trim((struct fp_bytes){(const uint8_t *)noted, size}), digest_of(stored).hex);
	return stored.size == put->bytes.size || begins_with(put->bytes, stored) || !store_content_at(put->path);
}

static enum put_outcome decide(const struct put *put)
{
	FP_AUTO(mapping_deinit) struct mapping stored = {0};
	if (access(put->path, F_OK) != 0)
		return PUT_ADDED;
	fp_error_free(blob_map(&(struct blob){.path = put->path}, &stored));
	if (stored.bytes.size == put->bytes.size && begins_with(stored.bytes, put->bytes))
		return PUT_ALREADY_THERE;
	unsigned content = put->checksum_path ? store_content_at(put->path) : 0;
	if (!is_damaged(put, stored.bytes))
		return put->wanted & ~content ? PUT_ADDED : PUT_ALREADY_THERE;
	if (!(content & ~put->content & (ELF_HAS_DWARF | ELF_HAS_SYMTAB)))
		return PUT_REPAIRED;
	console_say("warning: %s is damaged, and has more names than the file being added; add the file that it came from",
				put->path);
	return PUT_ALREADY_THERE;
}

static struct fp_error *open_for_writing(struct atomic_file *atomic, const char *path)
{
	FP_TRY(make_parents(path, STORE_FOLDER_MODE));
	return atomic_file_open(atomic, path);
}

static struct fp_error *note_checksum(const struct put *put)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	FP_AUTO_FREE char *line = fp_format("%s\n", digest_of(put->bytes).hex);
	FP_TRY(open_for_writing(&atomic, put->checksum_path));
	FP_TRY(fp_error_wrap(write_all(atomic.fd, line, strlen(line)), "%s", put->checksum_path));
	return atomic_file_commit(&atomic);
}

static struct fp_error *put_file(const struct put *put, enum put_outcome *outcome)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	if (decide(put) == PUT_ALREADY_THERE)
		return NULL;
	FP_TRY(open_for_writing(&atomic, put->path));
	// Another writer may have written the file while this one waited for the lock.
	enum put_outcome decision = decide(put);
	if (decision == PUT_ALREADY_THERE)
		return NULL;
	FP_TRY(fp_error_wrap(write_all(atomic.fd, put->bytes.data, put->bytes.size), "%s", put->path));
	if (put->checksum_path)
		FP_TRY(note_checksum(put));
	FP_TRY(atomic_file_commit(&atomic));
	if (decision == PUT_REPAIRED)
		console_say("repaired %s, which was damaged", put->path);
	*outcome = FP_MAX(*outcome, decision);
	return NULL;
}

struct fp_error *store_put_exact(const char *path, struct fp_bytes bytes, enum put_outcome *outcome)
{
	return put_file(&(struct put){path, bytes}, outcome);
}

struct fp_error *store_put_build(const char *store, const char *path, const struct elf_file *file, unsigned wanted,
								 enum put_outcome *outcome)
{
	FP_AUTO_FREE char *checksum_path =
		fp_format("%s/checksums/%.2s/%s.sha256", store, file->facts.build_id, base_name(path));
	return put_file(&(struct put){path, file->mapping.bytes, checksum_path, file->facts.content, wanted}, outcome);
}
