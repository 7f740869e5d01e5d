// The bytes of an input with its compression taken off and checked.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/error.h>

// What an archive and those nested in it have cost so far.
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

// What went wrong while unpacking. The first of each kind stays.
struct unpack_damage {
	char *damage;
	bool is_garbled; // bytes that were already handed out may be wrong
	char *refusal;   // a limit was passed
};

void damage_note(struct unpack_damage *problems, const char *damage);
// Whether `size` unpacked bytes are too many, in which case it sets the refusal.
bool budget_refuses(const struct unpack_budget *budget, uint64_t size, struct unpack_damage *problems);

struct decoder;

// Both must outlive the decoder.
struct fp_error *decoder_open(const struct packed_input *input, struct unpack_damage *problems,
							  struct decoder **decoder);
// Valid until the next call. Empty at the end, which trouble may bring early.
struct fp_bytes decoder_next(struct decoder *decoder);
bool decoder_is_compressed(const struct decoder *decoder);
// True for one uncompressed file, or memory.
bool decoder_can_seek(const struct decoder *decoder);
// As lseek.
int64_t decoder_seek(struct decoder *decoder, int64_t offset, int whence);
// How much of the input has been read.
uint64_t decoder_position(const struct decoder *decoder);
// Saves the time of gzip's CRC from here on, for a caller that has a stronger check.
void decoder_skip_check(struct decoder *decoder);
void decoder_close(struct decoder **decoder);
