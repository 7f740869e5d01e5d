// Reads archive members through libarchive, and notices truncation and damage.
#include "base/io/archives.h"

#include "base/bounds.h"

#include <fieldprof/memory.h>

#define TAR_END_SIZE 1024
// libarchive drops what it has copied so far when a read fails.
#define LONGEST_READ 16384

static la_ssize_t read_decoded(struct archive *archive, void *decoder, const void **data)
{
	(void)archive;
	struct fp_bytes block = decoder_next(decoder);
	*data = block.data;
	return (la_ssize_t)block.size;
}

static la_int64_t seek_decoded(struct archive *archive, void *decoder, la_int64_t offset, int whence)
{
	(void)archive;
	int64_t position = decoder_seek(decoder, offset, whence);
	return position < 0 ? ARCHIVE_FATAL : position;
}

struct fp_error *archive_reader_open(struct packed_input input, struct archive_reader **result)
{
	FP_AUTO(archive_reader_close) struct archive_reader *reader = FP_NEW(struct archive_reader);
	reader->input = input;
	FP_TRY(decoder_open(&reader->input, &reader->problems, &reader->decoder));
	// mtree is left out, as it refers to host files.
	struct archive *archive = reader->archive = archive_read_new();
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);
	archive_read_support_format_7zip(archive);
	archive_read_support_format_cpio(archive);
	archive_read_support_format_ar(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);
	// With this option, a zeroed sector is not mistaken for the end of the archive.
	archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
	if (decoder_can_seek(reader->decoder))
		archive_read_set_seek_callback(archive, seek_decoded);
	if (archive_read_open(archive, reader->decoder, NULL, read_decoded, NULL) != ARCHIVE_OK) {
		damage_note(&reader->problems, archive_error_string(archive));
		return fp_error_new("cannot be unpacked: %s", reader->problems.damage);
	}
	*result = FP_MOVE(reader);
	return NULL;
}

static bool has_format(const struct archive_reader *reader, int format)
{
	return (archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK) == format;
}

char *tidy_member_name(const char *name)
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

static char *name_of_entry(const struct archive_reader *reader)
{
	const char *given = archive_entry_pathname(reader->entry);
	FP_AUTO_FREE char *name = fp_strdup(given ? given : "(a name that cannot be read)");
	// Zip writers on Windows separate folders with backslashes.
	if (has_format(reader, ARCHIVE_FORMAT_ZIP) && !strchr(name, '/'))
		for (char *backslash = name; (backslash = strchr(backslash, '\\'));) {
			*backslash = '/';
			if (!backslash[1])
				archive_entry_set_filetype(reader->entry, AE_IFDIR);
		}
	return tidy_member_name(name);
}

static void check_limits(struct archive_reader *reader)
{
	struct unpack_budget *budget = reader->input.budget;
	struct unpack_damage *problems = &reader->problems;
	if (archive_entry_is_encrypted(reader->entry))
		problems->refusal = fp_strdup("is protected by a password; unpack it first");
	else if (++budget->members > MAX_MEMBERS)
		problems->refusal = fp_format("holds more than %d members, which is the limit", MAX_MEMBERS);
	else if (reader->name && strlen(reader->name) > MAX_MEMBER_NAME)
		problems->refusal = fp_format("has a member's name of more than %d bytes, which is the limit", MAX_MEMBER_NAME);
}

// The compression's checksum comes after the last member.
static void check_end(struct archive_reader *reader, int status)
{
	struct archive *archive = reader->archive;
	while (decoder_is_compressed(reader->decoder) && decoder_next(reader->decoder).size)
		continue;
	if (status != ARCHIVE_EOF)
		damage_note(&reader->problems, archive_error_string(archive));
	else if (has_format(reader, ARCHIVE_FORMAT_TAR) &&
			 archive_filter_bytes(archive, 0) - archive_read_header_position(archive) < TAR_END_SIZE)
		damage_note(&reader->problems, "it is cut short: the tar's end is missing");
	reader->has_ended = true;
}

bool archive_reader_next(struct archive_reader *reader)
{
	free(FP_MOVE(reader->name));
	reader->entry = NULL;
	if (reader->has_ended || reader->problems.refusal)
		return false;
	int status = ARCHIVE_FATAL;
	// Past a damaged header, a tar can be searched for the next.
	while (reader->end != MEMBER_TRUNCATED &&
		   (status = archive_read_next_header(reader->archive, &reader->entry)) == ARCHIVE_RETRY)
		damage_note(&reader->problems, "a member's header is damaged");
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
		reader->entry = NULL;
		check_end(reader, status);
		return false;
	}
	reader->end = MEMBER_WHOLE;
	reader->name = has_format(reader, ARCHIVE_FORMAT_RAW) ? NULL : name_of_entry(reader);
	if (!reader->problems.refusal)
		check_limits(reader);
	return !reader->problems.refusal;
}

size_t archive_reader_read(struct archive_reader *reader, void *buffer, size_t size)
{
	struct unpack_budget *budget = reader->input.budget;
	size_t done = 0;
	while (done < size && reader->end == MEMBER_WHOLE) {
		la_ssize_t count = archive_read_data(reader->archive, (char *)buffer + done, FP_MIN(size - done, LONGEST_READ));
		if (count < 0) {
			damage_note(&reader->problems, archive_error_string(reader->archive));
			reader->end = count == ARCHIVE_FATAL ? MEMBER_TRUNCATED : MEMBER_DAMAGED;
		}
		// A single compressed stream declares no size, so it cannot be shorter than declared.
		if (!count && !reader->name && reader->problems.damage)
			reader->end = MEMBER_TRUNCATED;
		if (count <= 0)
			break;
		done += (size_t)count;
		budget->read += (uint64_t)count;
		if (budget_refuses(budget, budget->read, &reader->problems))
			reader->end = MEMBER_TRUNCATED;
	}
	return done;
}

bool archive_reader_is_bare(const struct archive_reader *reader)
{
	return (has_format(reader, ARCHIVE_FORMAT_RAW) || has_format(reader, ARCHIVE_FORMAT_EMPTY)) &&
		   !decoder_is_compressed(reader->decoder);
}

void archive_reader_close(struct archive_reader **slot)
{
	struct archive_reader *reader = FP_MOVE(*slot);
	if (!reader)
		return;
	archive_read_free(reader->archive);
	decoder_close(&reader->decoder);
	free(reader->problems.damage);
	free(reader->problems.refusal);
	free(reader->name);
	free(reader);
}
