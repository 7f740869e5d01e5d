// Errors are values: a function that can fail returns one, or NULL for success.
#ifndef FIELDPROF_ERROR_H
#define FIELDPROF_ERROR_H

#define FP_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct fp_error;

struct fp_error *fp_error_new(const char *format, ...) FP_PRINTF(1) __attribute__((returns_nonnull));
// "MESSAGE: strerror(errno)".
struct fp_error *fp_error_errno(const char *format, ...) FP_PRINTF(1) __attribute__((returns_nonnull));
// Puts "MESSAGE: " in front of `cause` and returns it. NULL stays NULL.
struct fp_error *fp_error_wrap(struct fp_error *cause, const char *format, ...) FP_PRINTF(2);
const char *fp_error_message(const struct fp_error *error);
void fp_error_free(struct fp_error *error);

// Returns from the calling function if `call` fails.
#define FP_TRY(call) \
	do { \
		struct fp_error *fp_failure = (call); \
		if (fp_failure) \
			return fp_failure; \
	} while (0)

#endif
