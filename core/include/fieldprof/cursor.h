// The one way to read untrusted bytes. A read past the end yields zeros and sets `overrun`, which stays set,
// so a parser checks once per record.
#ifndef FIELDPROF_CURSOR_H
#define FIELDPROF_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FP_HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

// Borrowed bytes, not NUL-terminated.
struct fp_bytes {
	const uint8_t *data;
	size_t size;
};

struct fp_cursor {
	const uint8_t *at;
	size_t left;
	bool big_endian;
	bool overrun;
};

static inline struct fp_bytes fp_bytes_of(const char *text)
{
	return (struct fp_bytes){(const uint8_t *)text, strlen(text)};
}

static inline struct fp_cursor fp_cursor_over(struct fp_bytes bytes, bool big_endian)
{
	return (struct fp_cursor){bytes.data, bytes.size, big_endian, false};
}

static inline struct fp_bytes fp_rest(const struct fp_cursor *cursor)
{
	return (struct fp_bytes){cursor->at, cursor->left};
}

// Empty on overrun.
static inline struct fp_bytes fp_read_bytes(struct fp_cursor *cursor, uint64_t size)
{
	if (__builtin_expect(size > cursor->left, 0)) {
		cursor->overrun = true;
		cursor->left = 0;
		return (struct fp_bytes){(const uint8_t *)"", 0};
	}
	struct fp_bytes bytes = {cursor->at, (size_t)size};
	if (size) {
		cursor->at += size;
		cursor->left -= (size_t)size;
	}
	return bytes;
}

static inline void fp_skip(struct fp_cursor *cursor, uint64_t size)
{
	fp_read_bytes(cursor, size);
}

// A cursor over the next `count` items of `size` bytes each; the product cannot wrap.
static inline struct fp_cursor fp_read_cursor(struct fp_cursor *cursor, uint64_t count, uint64_t size)
{
	uint64_t total;
	struct fp_bytes bytes = fp_read_bytes(cursor, __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
	return (struct fp_cursor){bytes.data, bytes.size, cursor->big_endian, cursor->overrun};
}

static inline uint8_t fp_read_u8(struct fp_cursor *cursor)
{
	struct fp_bytes bytes = fp_read_bytes(cursor, 1);
	return bytes.size ? bytes.data[0] : 0;
}

#define FP_DEFINE_READ(bits) \
	static inline uint##bits##_t fp_read_u##bits(struct fp_cursor *cursor) \
	{ \
		uint##bits##_t value = 0; \
		struct fp_bytes bytes = fp_read_bytes(cursor, sizeof(value)); \
		if (bytes.size && bytes.data) \
			memcpy(&value, bytes.data, sizeof(value)); \
		return cursor->big_endian == FP_HOST_BIG_ENDIAN ? value : __builtin_bswap##bits(value); \
	}
FP_DEFINE_READ(16)
FP_DEFINE_READ(32)
FP_DEFINE_READ(64)

// An integer of 4 or 8 bytes.
static inline uint64_t fp_read_word(struct fp_cursor *cursor, unsigned size)
{
	return size == 4 ? fp_read_u32(cursor) : fp_read_u64(cursor);
}

uint64_t fp_read_uleb128(struct fp_cursor *cursor);

// Text. These never set `overrun`.

// Up to the next `delimiter`, which is consumed, or else all that is left.
struct fp_bytes fp_read_until(struct fp_cursor *cursor, uint8_t delimiter);
// The next line without its LF, CR or CRLF and without a byte-order mark. False at the end.
bool fp_read_line(struct fp_cursor *cursor, struct fp_cursor *line);
// Takes a console's time stamp, or a journal's date, host and program, off the start of a line that has one.
void fp_skip_log_prefix(struct fp_cursor *line);
void fp_skip_blanks(struct fp_cursor *cursor);
// Skips blanks, then reads up to the next one.
struct fp_bytes fp_read_token(struct fp_cursor *cursor);
// Consumes `literal` if it comes next.
bool fp_read_literal(struct fp_cursor *cursor, const char *literal);
// Skips blanks, then reads digits in base 10 or 16 (there with an optional 0x). False, consuming nothing, if there
// are none or the number does not fit.
bool fp_read_number(struct fp_cursor *cursor, unsigned base, uint64_t *number);

bool fp_bytes_equal(struct fp_bytes bytes, const char *text);
bool fp_bytes_start_with(struct fp_bytes bytes, const char *prefix);
bool fp_bytes_contain(struct fp_bytes bytes, const char *text);
struct fp_bytes fp_bytes_trim(struct fp_bytes bytes);
// A new string: the bytes up to the first NUL.
char *fp_bytes_dup(struct fp_bytes bytes) __attribute__((returns_nonnull));

#ifdef __cplusplus
}
#endif

#endif
