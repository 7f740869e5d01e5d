// Allocation that never returns NULL (the program ends with a message instead), and scope-bound cleanup.
#ifndef FIELDPROF_MEMORY_H
#define FIELDPROF_MEMORY_H

#include <fieldprof/error.h>

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

// Zeroed.
void *fp_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *fp_realloc(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
// NULL stays NULL.
char *fp_strdup(const char *text);
char *fp_strndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *fp_format(const char *format, ...) FP_PRINTF(1) __attribute__((returns_nonnull));
char *fp_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0), returns_nonnull));

#define FP_NEW(type) ((type *)fp_alloc(1, sizeof(type)))
#define FP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FP_MAX(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for qsort.
#define FP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void fp_free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

// Calls `function(&variable)` when the variable leaves its scope.
#define FP_AUTO(function) __attribute__((cleanup(function)))
#define FP_AUTO_FREE FP_AUTO(fp_free_pointer)
// Takes a pointer out of an FP_AUTO variable.
#define FP_MOVE(pointer) \
	({ \
		__auto_type fp_moved = (pointer); \
		(pointer) = NULL; \
		fp_moved; \
	})

#endif
