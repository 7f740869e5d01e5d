// Reads the members of an untrusted archive, within limits, and with the checks that libarchive leaves out.
#pragma once

#include "base/io/decoder.h"

#include <archive.h>
#include <archive_entry.h>

enum member_end {
	MEMBER_WHOLE,
	MEMBER_TRUNCATED, // the archive ends inside it
	MEMBER_DAMAGED,   // by the archive's own check; later members can still be read
};

struct archive_reader {
	struct packed_input input;
	struct decoder *decoder;
	struct archive *archive;
	struct unpack_damage problems; // complete once archive_reader_next has found the end

	// The current member.
	struct archive_entry *entry;
	char *name; // with '/' between components; NULL where the input is one stream, and no archive
	enum member_end end;

	bool has_ended;
};

// Opens an archive. An input that is no archive reads as one member. The paths and the budget must outlive the reader.
struct fp_error *archive_reader_open(struct packed_input input, struct archive_reader **reader);
// Goes to the next member, of any type. Returns false at the end.
bool archive_reader_next(struct archive_reader *reader);
// Returns fewer than `size` bytes only at the member's end.
size_t archive_reader_read(struct archive_reader *reader, void *buffer, size_t size);
// Returns whether the input is neither an archive nor compressed. It is valid after the first archive_reader_next.
bool archive_reader_is_bare(const struct archive_reader *reader);
void archive_reader_close(struct archive_reader **reader);
// Returns the name without "./", "//" and a leading slash. The caller frees it.
char *tidy_member_name(const char *name);
