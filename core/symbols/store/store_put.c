// A stored file that differs from the one being added may be damaged, or just another form of the same build, such as
// one with compressed sections. The SHA-256 that was noted when it was stored tells which. For a file from before the
// store kept those, the size does: another form hardly ever has the same.
#include "symbols/store/store_put.h"

#include "base/console.h"
#include "base/digest.h"
#include "base/io/atomic_file.h"
#include "base/io/files.h"
#include "base/text.h"
#include "symbols/store/store_check.h"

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
	enum stored_state state = put->checksum_path ? store_state_of(put->path, stored) : STORED_DAMAGED;
	if (state != STORED_UNCHECKED)
		return state == STORED_DAMAGED;
	return stored.size == put->bytes.size || begins_with(put->bytes, stored) || !store_content_at(put->path);
}

static enum put_outcome decide(const struct put *put)
{
	FP_AUTO(mapping_deinit) struct mapping stored = {0};
	if (access(put->path, F_OK) != 0)
		return PUT_ADDED;
	fp_error_free(blob_map(&(struct blob){.path = put->path}, &stored));
	if (stored.bytes.size == put->bytes.size && begins_with(stored.bytes, put->bytes))
		// It may be the checksum that is damaged.
		return store_state_of(put->path, stored.bytes) == STORED_DAMAGED ? PUT_REPAIRED : PUT_ALREADY_THERE;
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

// Earlier lines stay, so that a file that is about to be replaced is sound for its readers, and after a kill.
static struct fp_error *note_checksum(const char *checksum_path, struct fp_bytes bytes)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	FP_AUTO_FREE char *noted = NULL;
	size_t size = 0;
	struct digest digest = digest_of(bytes);
	FP_TRY(open_for_writing(&atomic, checksum_path));
	fp_error_free(read_file(checksum_path, &noted, &size));
	if (size && strstr(noted, digest.hex))
		return NULL;
	FP_AUTO_FREE char *lines = fp_format("%s\n%s", digest.hex, size ? noted : "");
	FP_TRY(fp_error_wrap(write_all(atomic.fd, lines, strlen(lines)), "%s", checksum_path));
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
		FP_TRY(note_checksum(put->checksum_path, put->bytes));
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

struct fp_error *store_put_build(const char *path, const struct elf_file *file, unsigned wanted,
								 enum put_outcome *outcome)
{
	FP_AUTO_FREE char *checksum_path = store_checksum_path(path);
	return put_file(&(struct put){path, file->mapping.bytes, checksum_path, file->facts.content, wanted}, outcome);
}

struct fp_error *store_put_missing_checksums(const char *store)
{
	FP_AUTO(path_list_deinit) path_list builds = {0};
	store_list_part(store, ".build-id", &builds);
	FP_EACH (path, &builds) {
		FP_AUTO(mapping_deinit) struct mapping stored = {0};
		FP_AUTO_FREE char *checksum_path = store_checksum_path(*path);
		struct stat status;
		if ((stat(checksum_path, &status) == 0 && status.st_size) || !store_file_fits_path(*path))
			continue;
		progress_show("adding checksums", (uint64_t)(path - builds.items), builds.count);
		FP_TRY(blob_map(&(struct blob){.path = *path}, &stored));
		FP_TRY(note_checksum(checksum_path, stored.bytes));
	}
	return NULL;
}
