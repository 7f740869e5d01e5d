// Makes unpacked copies of the files of a folder or an archive that are compressed one by one, as rotated logs are.
#pragma once

#include "base/io/decoder.h"
#include "bundle/container.h"

// The copies share one scratch file and one budget. Start with `scratch` at -1.
struct unpacked_copies {
	int scratch;
	struct unpack_budget budget;
	file_list files;
};

// Returns whether the file is compressed, and holds neither a tar nor an ELF file.
bool file_is_compressed_output(struct fp_file *file);
// The copy has the file's path, and lasts as long as `copies`. It has what came before any damage, which is noted in
// the container.
struct fp_error *unpacked_copy_create(struct unpacked_copies *copies, struct container *container, struct fp_file *file,
									  struct fp_file **copy);
// Returns whether the input also has the same bytes under the name without the suffix, as `gzip -k` leaves them.
bool unpacked_copy_is_redundant(struct fp_file *copy, const struct container *container);
void unpacked_copies_deinit(struct unpacked_copies *copies);
