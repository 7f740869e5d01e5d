// SHA-256, as hex text.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/error.h>

#include <nettle/sha2.h>

struct digest {
	char hex[SHA256_DIGEST_SIZE * 2 + 1];
};

struct digest digest_of(struct fp_bytes bytes);
struct digest digest_finish(struct sha256_ctx *state);
// Adds one field to a hash, with a terminator so that it cannot run into the next field.
void digest_field(struct sha256_ctx *state, const char *format, ...) FP_PRINTF(2);
