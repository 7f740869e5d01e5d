// Extracts the ELF and text members of archives and packages into the cache.
#include "symbols/paths/archive_cache.h"

#include "base/console.h"
#include "base/io/archives.h"
#include "base/io/atomic_file.h"
#include "base/io/cache_files.h"
#include "base/io/checksum.h"
#include "base/io/files.h"
#include "base/text.h"
#include "symbols/elf/jit_map.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_NESTING 4
#define MEMBER_ALIGNMENT 64
#define PIECE_SIZE (1 << 17)
#define INSTALLER_SCRIPT_SIZE (1 << 17)

struct unpacking {
	const struct archive_visitor *visitor; // or NULL
	int fd;
	uint64_t end;
	bool keeps;
	struct unpack_budget budget;
};

bool looks_like_archive(const char *name, struct fp_bytes head)
{
	static const char *const magics[] = {"\x1f\x8b",
										 "\3757zXZ",
										 "\x28\xb5\x2f\xfd",
										 "BZh",
										 "\x04\x22\x4d\x18",
										 "PK\x03\x04",
										 "7z\xbc\xaf",
										 "\xed\xab\xee\xdb",
										 "07070",
										 "!<arch>\ndebian-binary",
										 "!<arch>\ncontrol.tar",
										 "!<arch>\ndata.tar"};
	for (size_t i = 0; i < FP_COUNT(magics); i++)
		if (fp_bytes_start_with(head, magics[i]))
			return true;
	struct fp_cursor tar = fp_cursor_over(head, false);
	fp_skip(&tar, 257);
	return fp_read_literal(&tar, "ustar") || (ends_with(name, ".sh") && fp_bytes_start_with(head, "#!"));
}

// Yocto's SDK is a shell script with the archive behind a marker. Any other script holds nothing.
static struct fp_bytes without_installer(struct fp_bytes file)
{
	static const char marker[] = "\nMARKER:\n";
	if (!fp_bytes_start_with(file, "#!"))
		return file;
	const uint8_t *found = memmem(file.data, FP_MIN(file.size, INSTALLER_SCRIPT_SIZE), marker, strlen(marker));
	size_t start = found ? (size_t)(found - file.data) + strlen(marker) : file.size;
	return (struct fp_bytes){file.data + start, file.size - start};
}

static bool may_be_source(const char *relative_path, struct fp_bytes head)
{
	static const char *const extensions[] = {".c",   ".h",   ".cc",  ".cpp", ".cxx", ".c++", ".C",   ".hh",
											 ".hpp", ".hxx", ".tcc", ".inl", ".ipp", ".inc", ".def", ".rs",
											 ".go",  ".zig", ".S",   ".s",   ".asm", ".y",   ".l",   ".d",
											 ".adb", ".ads", ".f",   ".f90", ".vala"};
	bool is_named_so = strstr(relative_path, "include/") || strstr(relative_path, "usr/src/") ||
					   starts_with(relative_path, "sources/") || starts_with(base_name(relative_path), "source");
	for (size_t i = 0; i < FP_COUNT(extensions) && !is_named_so; i++)
		is_named_so = ends_with(relative_path, extensions[i]);
	return is_named_so && !memchr(head.data, 0, head.size);
}

// Copies `head` and the rest of the current member to where `blob` starts, and sets its size.
static struct fp_error *copy_member(struct archive_reader *reader, struct fp_bytes head, struct blob *blob)
{
	FP_AUTO_FREE char *piece = fp_realloc(NULL, PIECE_SIZE, 1);
	lseek(blob->fd, (off_t)blob->offset, SEEK_SET);
	FP_TRY(write_all(blob->fd, head.data, head.size));
	blob->size = head.size;
	for (size_t count; (count = archive_reader_read(reader, piece, PIECE_SIZE)); blob->size += count)
		FP_TRY(write_all(blob->fd, piece, count));
	return NULL;
}

static struct fp_error *unpack(struct unpacking *unpacking, const struct blob *blob, struct archive_member outer,
							   int depth);

static struct fp_error *take_member(struct unpacking *unpacking, struct archive_reader *reader,
									struct archive_member member, int depth)
{
	uint8_t start[ARCHIVE_HEAD_SIZE];
	struct fp_bytes head = {start, archive_reader_read(reader, start, sizeof(start))};
	if (!head.size)
		return NULL;
	member.is_elf = fp_bytes_start_with(head, ELFMAG);
	if (!member.is_elf && depth < MAX_NESTING && looks_like_archive(member.relative_path, head)) {
		FP_AUTO(close_fd) int scratch = -1;
		FP_TRY(open_scratch(&scratch));
		struct blob inner = {.fd = scratch};
		FP_TRY(copy_member(reader, head, &inner));
		return reader->end == MEMBER_DAMAGED ? NULL : unpack(unpacking, &inner, member, depth + 1);
	}
	if (!member.is_elf && !may_be_source(member.relative_path, head) && !is_jit_map_path(member.relative_path))
		return NULL;
	member.blob = (struct blob){.fd = unpacking->fd, .offset = unpacking->end};
	FP_TRY(copy_member(reader, head, &member.blob));
	unpacking->end += (member.blob.size + MEMBER_ALIGNMENT - 1) / MEMBER_ALIGNMENT * MEMBER_ALIGNMENT;
	if (reader->end == MEMBER_WHOLE && unpacking->visitor) {
		FP_TRY(checksum_of_blob(&member.blob, &member.checksum));
		unpacking->visitor->member(unpacking->visitor->context, &member);
	}
	return unpacking->keeps || ftruncate(unpacking->fd, 0) == 0 ? NULL : fp_error_errno("cannot write");
}

static struct fp_error *take_members(struct unpacking *unpacking, struct archive_reader *reader,
									 struct archive_member outer, const char *trail, int depth)
{
	// One compressed file keeps its name, less the last extension.
	const char *dot = strrchr(base_name(outer.relative_path), '.');
	FP_AUTO_FREE char *plain_name =
		fp_strndup(outer.relative_path, dot ? (size_t)(dot - outer.relative_path) : strlen(outer.relative_path));
	while (archive_reader_next(reader) && !archive_reader_is_bare(reader)) {
		struct archive_member member = {
			.trail = trail, .relative_path = reader->name, .mtime = archive_entry_mtime(reader->entry)};
		if (!reader->name)
			member = (struct archive_member){.trail = outer.trail, .relative_path = plain_name, .mtime = outer.mtime};
		if (!depth)
			progress_show("unpacking symbols", decoder_position(reader->decoder), unpacking->budget.packed);
		// ar gives its members no type.
		if (!archive_entry_filetype(reader->entry) || archive_entry_filetype(reader->entry) == AE_IFREG)
			FP_TRY(take_member(unpacking, reader, member, depth));
	}
	return NULL;
}

static struct fp_error *unpack(struct unpacking *unpacking, const struct blob *blob, struct archive_member outer,
							   int depth)
{
	const struct archive_visitor *visitor = unpacking->visitor;
	FP_AUTO(mapping_deinit) struct mapping mapping;
	FP_TRY(blob_map(blob, &mapping));
	struct packed_input input = {
		.bytes = without_installer(mapping.bytes), .budget = &unpacking->budget, .is_nested = depth > 0};
	if (!input.bytes.size)
		return NULL;
	FP_AUTO_FREE char *trail = depth ? fp_format("%s%s:", outer.trail, outer.relative_path) : fp_strdup("");
	FP_AUTO(archive_reader_close) struct archive_reader *reader = NULL;
	long mark = visitor ? visitor->mark(visitor->context) : 0;
	struct fp_error *damage = archive_reader_open(input, &reader);
	if (damage) {
		if (visitor)
			visitor->damage(visitor->context, trail, fp_error_message(damage));
		fp_error_free(damage);
		return NULL;
	}
	FP_TRY(take_members(unpacking, reader, outer, trail, depth));
	const struct unpack_damage *problems = &reader->problems;
	if (visitor && problems->is_garbled)
		visitor->take_back(visitor->context, mark);
	if (visitor && (problems->refusal || problems->damage))
		visitor->damage(visitor->context, trail, problems->refusal ? problems->refusal : problems->damage);
	return NULL;
}

static char *cached_archive_path(const char *archive)
{
	FP_AUTO_FREE char *key = fp_format("%s %s", signature_of_path(archive).text, archive);
	return cache_entry_path("symbols", key, ".pack");
}

static struct fp_error *unpack_file(const char *archive, struct unpacking unpacking)
{
	struct stat status;
	if (stat(archive, &status) != 0)
		return fp_error_errno("%s", archive);
	struct archive_member whole = {.trail = "", .relative_path = base_name(archive), .mtime = status.st_mtime};
	return fp_error_wrap(unpack(&unpacking, &(struct blob){.path = archive}, whole, 0), "unpacking %s", archive);
}

static struct fp_error *cache_archive(const char *archive, const struct archive_visitor *visitor, int *fd)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	FP_AUTO_FREE char *cached = cached_archive_path(archive);
	if (!cached)
		return fp_error_new("there is no cache");
	FP_TRY(atomic_file_open(&atomic, cached));
	FP_TRY(unpack_file(archive, (struct unpacking){visitor, atomic.fd, .keeps = true}));
	struct stat status;
	FP_TRY(open_regular(atomic.path, fd, &status));
	return atomic_file_commit(&atomic);
}

// If the cache cannot be written, the members go to a temporary file.
static struct fp_error *extract_archive(const char *archive, bool keep, const struct archive_visitor *visitor, int *fd)
{
	long mark = visitor ? visitor->mark(visitor->context) : 0;
	*fd = -1;
	if (keep)
		fp_error_free(cache_archive(archive, visitor, fd));
	if (*fd >= 0)
		return NULL;
	if (visitor)
		visitor->take_back(visitor->context, mark);
	FP_TRY(open_scratch(fd));
	return unpack_file(archive, (struct unpacking){visitor, *fd, .keeps = keep});
}

struct fp_error *archive_cache_list(const char *archive, bool keep, const struct archive_visitor *visitor)
{
	FP_AUTO(close_fd) int fd = -1;
	return extract_archive(archive, keep, visitor, &fd);
}

struct fp_error *archive_cache_open(const char *archive, bool afresh, int *fd)
{
	FP_AUTO_FREE char *cached = cached_archive_path(archive);
	*fd = cached && !afresh ? open(cached, O_RDONLY | O_CLOEXEC) : -1;
	if (*fd >= 0)
		cache_note_use(*fd);
	return *fd >= 0 ? NULL : extract_archive(archive, true, NULL, fd);
}
