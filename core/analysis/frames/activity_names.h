// Says what a function of the C library, a standard library or the kernel is for, from its name.
#pragma once

enum activity {
	ACTIVITY_NONE,
	ACTIVITY_ALLOCATING,
	ACTIVITY_COPYING,
	ACTIVITY_CLEARING,
	ACTIVITY_SCANNING,
	ACTIVITY_FORMATTING,
	ACTIVITY_LOCKING,
	ACTIVITY_CONTENDING, // for a lock that another thread holds
	ACTIVITY_THROWING,
	ACTIVITY_SYSTEM_CALL,
	ACTIVITY_PAGE_FAULT,
	ACTIVITY_INTERRUPT,
	ACTIVITY_DISK_WAIT,
	ACTIVITY_COUNT,
};

// A well-known function, under the name that its manual has.
struct known_function {
	const char *name;
	enum activity activity;
};

// Returns NULL for a function that says nothing about an activity. glibc's internal spellings are recognised too.
const struct known_function *activity_of_library_function(const char *function);
enum activity activity_of_kernel_function(const char *function);
// Returns "write" for "__arm64_sys_write", or NULL for a function that is no system call's entry.
const char *system_call_name(const char *function);
// Returns "memcpy_generic" for "__GI___memcpy_generic": the name without the prefixes of glibc's internal aliases.
const char *without_alias_prefix(const char *function);
// Returns words that follow "mostly", such as "allocating" or "in page faults".
const char *activity_words(enum activity activity);
