// Decompresses an input and verifies the compression's checksum.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/error.h>

// A budget counts what an archive and those nested in it have cost so far.
struct unpack_budget {
	uint64_t packed;
	uint64_t decoded, read; // before and after the archive's format
	size_t members;
};

struct packed_input {
	char *const *paths; // read end to end; "-" is standard input
	size_t path_count;
	struct fp_bytes bytes; // where there are no paths
	struct unpack_budget *budget;
	bool is_nested; // its size earns no budget
};

// This records what went wrong while unpacking. The first message of each kind is kept.
struct unpack_damage {
	char *damage;
	bool is_garbled; // bytes that were already handed out may be wrong
	char *refusal;   // a limit was passed
};

void damage_note(struct unpack_damage *problems, const char *damage);
// Returns whether `size` unpacked bytes exceed the budget, and sets `refusal` if so.
bool budget_refuses(const struct unpack_budget *budget, uint64_t size, struct unpack_damage *problems);

struct decoder;

// `input` and the damage record must outlive the decoder.
struct fp_error *decoder_open(const struct packed_input *input, struct unpack_damage *problems,
							  struct decoder **decoder);
// Returns the next bytes, which are valid until the next call. They are empty at the end, and after damage.
struct fp_bytes decoder_next(struct decoder *decoder);
bool decoder_is_compressed(const struct decoder *decoder);
// Returns true for one uncompressed file, or memory.
bool decoder_can_seek(const struct decoder *decoder);
// Seeks as lseek does.
int64_t decoder_seek(struct decoder *decoder, int64_t offset, int whence);
// Returns how much of the input has been read.
uint64_t decoder_position(const struct decoder *decoder);
// Stops computing gzip's CRC, for a caller that has a stronger check.
void decoder_skip_check(struct decoder *decoder);
void decoder_close(struct decoder **decoder);
