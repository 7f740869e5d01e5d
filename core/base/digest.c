// Computes SHA-256 through nettle.
#include "base/digest.h"

#include <fieldprof/memory.h>

#include <nettle/base16.h>

struct digest digest_finish(struct sha256_ctx *state)
{
	uint8_t sum[SHA256_DIGEST_SIZE];
	struct digest digest = {0};
	sha256_digest(state, sizeof(sum), sum);
	base16_encode_update(digest.hex, sizeof(sum), sum);
	return digest;
}

struct digest digest_of(struct fp_bytes bytes)
{
	struct sha256_ctx state;
	sha256_init(&state);
	if (bytes.size)
		sha256_update(&state, bytes.size, bytes.data);
	return digest_finish(&state);
}

void digest_field(struct sha256_ctx *state, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	FP_AUTO_FREE char *field = fp_vformat(format, arguments);
	va_end(arguments);
	sha256_update(state, strlen(field) + 1, (const uint8_t *)field);
}
