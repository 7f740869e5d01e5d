// Implements error values and their chains of causes.
#include <fieldprof/memory.h>

#include <errno.h>
#include <string.h>

struct fp_error {
	char *message;
};

static struct fp_error *error_owning(char *message)
{
	struct fp_error *error = FP_NEW(struct fp_error);
	error->message = message;
	return error;
}

struct fp_error *fp_error_new(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *message = fp_vformat(format, arguments);
	va_end(arguments);
	return error_owning(message);
}

struct fp_error *fp_error_errno(const char *format, ...)
{
	const char *cause = strerror(errno);
	va_list arguments;
	va_start(arguments, format);
	char *subject = fp_vformat(format, arguments);
	va_end(arguments);
	struct fp_error *error = error_owning(fp_format("%s: %s", subject, cause));
	free(subject);
	return error;
}

struct fp_error *fp_error_wrap(struct fp_error *cause, const char *format, ...)
{
	if (!cause)
		return NULL;
	va_list arguments;
	va_start(arguments, format);
	char *subject = fp_vformat(format, arguments);
	va_end(arguments);
	char *message = fp_format("%s: %s", subject, cause->message);
	free(subject);
	free(cause->message);
	cause->message = message;
	return cause;
}

const char *fp_error_message(const struct fp_error *error)
{
	return error->message;
}

void fp_error_free(struct fp_error *error)
{
	if (error)
		free(error->message);
	free(error);
}
