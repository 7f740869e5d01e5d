#include "symbols/pack.h"

#include "base/archives.h"
#include "base/console.h"
#include "base/digest.h"
#include "base/draft.h"
#include "base/files.h"
#include "base/text.h"
#include "base/version.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_NESTING 4
#define MEMBER_ALIGNMENT 64
#define PIECE_SIZE (1 << 17)
#define INSTALLER_SCRIPT_SIZE (1 << 17)

struct unpacking {
	const struct pack_visitor *visitor; // or NULL
	int fd;
	uint64_t end;
	bool keeps;
};

char *cache_entry_path(const char *folder, const char *key, const char *extension)
{
	FP_AUTO_FREE char *cache = cache_folder();
	if (!cache)
		return NULL;
	FP_AUTO_FREE char *whole = fp_format("%s/%s", cache, folder);
	FP_AUTO_FREE char *versioned = fp_format("%s %s", FIELDPROF_VERSION, key);
	fp_error_free(make_folder(whole));
	return fp_format("%s/%.32s%s", whole, digest_of(fp_bytes_of(versioned)).hex, extension);
}

bool looks_packed(const char *name, struct fp_bytes head)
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

static bool may_be_source(const char *place, struct fp_bytes head)
{
	static const char *const extensions[] = {".c",   ".h",   ".cc",  ".cpp", ".cxx", ".c++", ".C",   ".hh",
											 ".hpp", ".hxx", ".tcc", ".inl", ".ipp", ".inc", ".def", ".rs",
											 ".go",  ".zig", ".S",   ".s",   ".asm", ".y",   ".l",   ".d",
											 ".adb", ".ads", ".f",   ".f90", ".vala"};
	bool is_named_so = strstr(place, "include/") || strstr(place, "usr/src/") || starts_with(place, "sources/") ||
					   starts_with(base_name(place), "source");
	for (size_t i = 0; i < FP_COUNT(extensions) && !is_named_so; i++)
		is_named_so = ends_with(place, extensions[i]);
	return is_named_so && !memchr(head.data, 0, head.size);
}

static void report_damage(const struct unpacking *unpacking, const char *trail, struct archive *archive)
{
	struct fp_error *error = archive_error(archive);
	if (unpacking->visitor)
		unpacking->visitor->damage(unpacking->visitor->context, trail, fp_error_message(error));
	fp_error_free(error);
}

// Copies `head` and the rest of the current member to where `blob` starts, and sets its size.
static struct fp_error *copy_member(struct archive *archive, struct fp_bytes head, struct blob *blob, bool *is_whole)
{
	FP_AUTO_FREE char *piece = fp_realloc(NULL, PIECE_SIZE, 1);
	lseek(blob->fd, (off_t)blob->offset, SEEK_SET);
	FP_TRY(write_all(blob->fd, head.data, head.size));
	ssize_t count;
	for (blob->size = head.size; (count = archive_read_data(archive, piece, PIECE_SIZE)) > 0;
		 blob->size += (uint64_t)count)
		FP_TRY(write_all(blob->fd, piece, (size_t)count));
	*is_whole = count == 0;
	return NULL;
}

static struct fp_error *unpack(struct unpacking *unpacking, const struct blob *blob, struct pack_member outer,
							   int depth);

static struct fp_error *take_member(struct unpacking *unpacking, struct archive *archive, struct pack_member member,
									int depth, bool *is_whole)
{
	uint8_t start[PACK_HEAD_SIZE];
	ssize_t count = archive_read_data(archive, start, sizeof(start));
	*is_whole = count >= 0;
	if (count <= 0)
		return NULL;
	struct fp_bytes head = {start, (size_t)count};
	member.is_elf = fp_bytes_start_with(head, ELFMAG);
	if (!member.is_elf && depth < MAX_NESTING && looks_packed(member.place, head)) {
		FP_AUTO(close_fd) int scratch = -1;
		FP_TRY(open_scratch(&scratch));
		struct blob inner = {.fd = scratch};
		FP_TRY(copy_member(archive, head, &inner, is_whole));
		return unpack(unpacking, &inner, member, depth + 1);
	}
	if (!member.is_elf && !may_be_source(member.place, head))
		return NULL;
	member.blob = (struct blob){.fd = unpacking->fd, .offset = unpacking->end};
	FP_TRY(copy_member(archive, head, &member.blob, is_whole));
	unpacking->end += (member.blob.size + MEMBER_ALIGNMENT - 1) / MEMBER_ALIGNMENT * MEMBER_ALIGNMENT;
	if (*is_whole && unpacking->visitor)
		unpacking->visitor->member(unpacking->visitor->context, &member);
	return unpacking->keeps || ftruncate(unpacking->fd, 0) == 0 ? NULL : fp_error_errno("cannot write");
}

static void close_archive(struct archive **archive)
{
	archive_read_free(*archive);
}

static struct fp_error *unpack(struct unpacking *unpacking, const struct blob *blob, struct pack_member outer,
							   int depth)
{
	FP_AUTO(mapping_deinit) struct mapping mapping;
	FP_TRY(blob_map(blob, &mapping));
	struct fp_bytes bytes = without_installer(mapping.bytes);
	if (!bytes.size)
		return NULL;
	FP_AUTO(close_archive) struct archive *archive = archive_reader_create();
	FP_AUTO_FREE char *trail = depth ? fp_format("%s%s:", outer.trail, outer.place) : fp_strdup("");
	// One compressed file keeps its name, less the last extension.
	const char *dot = strrchr(base_name(outer.place), '.');
	FP_AUTO_FREE char *plain_name = fp_strndup(outer.place, dot ? (size_t)(dot - outer.place) : strlen(outer.place));
	struct archive_entry *entry;
	int status = archive_read_open_memory(archive, bytes.data, bytes.size);
	bool is_whole = status == ARCHIVE_OK;
	while (is_whole && ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN)) {
		struct pack_member member = {
			.trail = trail, .place = archive_entry_pathname(entry), .mtime = archive_entry_mtime(entry)};
		if (archive_format(archive) == ARCHIVE_FORMAT_RAW)
			member = (struct pack_member){.trail = outer.trail, .place = plain_name, .mtime = outer.mtime};
		if (archive_format(archive) == ARCHIVE_FORMAT_RAW && archive_filter_count(archive) == 1)
			return NULL;
		if (!depth)
			progress_show("unpacking symbols", (uint64_t)archive_filter_bytes(archive, -1), bytes.size);
		// ar gives its members no type.
		if (!member.place || (archive_entry_filetype(entry) && archive_entry_filetype(entry) != AE_IFREG))
			continue;
		member.place += starts_with(member.place, "./") ? 2 : 0;
		FP_TRY(take_member(unpacking, archive, member, depth, &is_whole));
	}
	if (!is_whole || status != ARCHIVE_EOF)
		report_damage(unpacking, trail, archive);
	return NULL;
}

static char *cached_pack_path(const char *archive)
{
	FP_AUTO_FREE char *key = fp_format("%s %s", stamp_of_path(archive).text, archive);
	return cache_entry_path("symbols", key, ".pack");
}

// Without a cache that can be written, the pack is a temporary file.
static struct fp_error *make_pack(const char *archive, bool keep, const struct pack_visitor *visitor, int *fd)
{
	FP_AUTO(draft_deinit) struct draft draft = {0};
	FP_AUTO_FREE char *cached = keep ? cached_pack_path(archive) : NULL;
	struct stat status;
	if (stat(archive, &status) != 0)
		return fp_error_errno("%s", archive);
	if (cached)
		fp_error_free(draft_open(&draft, cached));
	if (!draft.path)
		FP_TRY(open_scratch(fd));
	struct unpacking unpacking = {visitor, draft.path ? draft.fd : *fd, 0, keep};
	struct pack_member whole = {.trail = "", .place = base_name(archive), .mtime = status.st_mtime};
	FP_TRY(fp_error_wrap(unpack(&unpacking, &(struct blob){.path = archive}, whole, 0), "unpacking %s", archive));
	if (!draft.path)
		return NULL;
	FP_TRY(open_regular(draft.path, fd, &status));
	return draft_commit(&draft);
}

struct fp_error *pack_list(const char *archive, bool keep, const struct pack_visitor *visitor)
{
	FP_AUTO(close_fd) int fd = -1;
	return make_pack(archive, keep, visitor, &fd);
}

struct fp_error *pack_open(const char *archive, int *fd)
{
	FP_AUTO_FREE char *cached = cached_pack_path(archive);
	*fd = cached ? open(cached, O_RDONLY | O_CLOEXEC) : -1;
	// The time of last use decides what a full cache drops.
	if (*fd >= 0)
		futimens(*fd, NULL);
	return *fd >= 0 ? NULL : make_pack(archive, true, NULL, fd);
}
