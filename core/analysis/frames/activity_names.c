// The tables of well-known functions. A name that is in none of them is shown as it is, and nothing is guessed of it.
#include "analysis/frames/activity_names.h"

#include "base/text.h"

#define ALLOCATING(name) \
	{ \
		name, ACTIVITY_ALLOCATING \
	}
#define COPYING(name) \
	{ \
		name, ACTIVITY_COPYING \
	}
#define SCANNING(name) \
	{ \
		name, ACTIVITY_SCANNING \
	}
#define FORMATTING(name) \
	{ \
		name, ACTIVITY_FORMATTING \
	}
#define LOCKING(name) \
	{ \
		name, ACTIVITY_LOCKING \
	}
#define CONTENDING(name) \
	{ \
		name, ACTIVITY_CONTENDING \
	}

static const struct known_function library_functions[] = {
	ALLOCATING("malloc"),
	ALLOCATING("calloc"),
	ALLOCATING("realloc"),
	ALLOCATING("free"),
	ALLOCATING("cfree"),
	ALLOCATING("memalign"),
	ALLOCATING("posix_memalign"),
	ALLOCATING("aligned_alloc"),
	ALLOCATING("int_malloc"),
	ALLOCATING("int_free"),
	ALLOCATING("int_realloc"),
	ALLOCATING("malloc_consolidate"),
	ALLOCATING("operator new"),
	ALLOCATING("operator delete"),
	ALLOCATING("rust_alloc"),
	ALLOCATING("rust_dealloc"),
	ALLOCATING("rust_realloc"),
	ALLOCATING("runtime.mallocgc"),
	ALLOCATING("strdup"),
	ALLOCATING("strndup"),
	COPYING("memcpy"),
	COPYING("memmove"),
	COPYING("mempcpy"),
	COPYING("strcpy"),
	COPYING("strncpy"),
	COPYING("stpcpy"),
	COPYING("strcat"),
	COPYING("runtime.memmove"),
	{"memset", ACTIVITY_CLEARING},
	{"bzero", ACTIVITY_CLEARING},
	SCANNING("strlen"),
	SCANNING("strnlen"),
	SCANNING("strcmp"),
	SCANNING("strncmp"),
	SCANNING("strcasecmp"),
	SCANNING("memcmp"),
	SCANNING("bcmp"),
	SCANNING("memchr"),
	SCANNING("strchr"),
	SCANNING("strrchr"),
	SCANNING("strstr"),
	SCANNING("memmem"),
	FORMATTING("printf"),
	FORMATTING("fprintf"),
	FORMATTING("sprintf"),
	FORMATTING("snprintf"),
	FORMATTING("vfprintf"),
	FORMATTING("vsnprintf"),
	FORMATTING("asprintf"),
	LOCKING("pthread_mutex_lock"),
	LOCKING("pthread_mutex_unlock"),
	LOCKING("pthread_mutex_timedlock"),
	LOCKING("pthread_spin_lock"),
	LOCKING("pthread_rwlock_rdlock"),
	LOCKING("pthread_rwlock_wrlock"),
	LOCKING("pthread_rwlock_unlock"),
	CONTENDING("lll_lock_wait"),
	CONTENDING("lll_lock_wait_private"),
	CONTENDING("lll_lock_wake"),
	{"cxa_throw", ACTIVITY_THROWING},
	{"Unwind_Resume", ACTIVITY_THROWING},
};

// What follows a name in the variants that glibc has for each kind of CPU, in its checked forms, and in overloads.
static const char *const variants[] = {"(",        "[",      "@",     ".",         "_chk",     "_avx",      "_sse",
									   "_ssse",    "_evex",  "_erms", "_generic",  "_simd",    "_sve",      "_neon",
									   "_asimd",   "_vfp",   "_arm",  "_mops",     "_a64fx",   "_thunderx", "_falkor",
									   "_kunpeng", "_emag",  "_zva",  "_mte",      "_nosimd",  "_z1",       "_z9",
									   "_vx",      "_power", "_ia32", "_internal", "_usercnt", "_full"};

const char *without_alias_prefix(const char *function)
{
	static const char *const prefixes[] = {"GI_", "libc_", "rustc::", "je_", "tc_", "interceptor_", "aeabi_"};
	function += strspn(function, "_");
	for (size_t i = 0; i < FP_COUNT(prefixes); i++)
		if (starts_with(function, prefixes[i])) {
			function += strlen(prefixes[i]);
			function += strspn(function, "_");
		}
	return function;
}

static bool is_variant(const char *rest)
{
	for (size_t i = 0; *rest && i < FP_COUNT(variants); i++)
		if (starts_with(rest, variants[i]))
			return true;
	return !*rest;
}

const struct known_function *activity_of_library_function(const char *function)
{
	static const struct known_function rust_lock = CONTENDING("Mutex::lock");
	const char *name = without_alias_prefix(function);
	for (const struct known_function *known = library_functions;
		 known < library_functions + FP_COUNT(library_functions); known++)
		if (*name == *known->name && starts_with(name, known->name) && is_variant(name + strlen(known->name)))
			return known;
	return strstr(name, "std::sys::") && strstr(name, "::lock_contended") ? &rust_lock : NULL;
}

const char *system_call_name(const char *function)
{
	static const char *const prefixes[] = {
		"__x64_sys_",   "__ia32_sys_", "__ia32_compat_sys_", "__arm64_sys_", "__arm64_compat_sys_",
		"__s390x_sys_", "__s390_sys_", "__riscv_sys_",       "__se_sys_",    "__do_sys_",
		"sys_",         "SyS_"};
	for (size_t i = 0; i < FP_COUNT(prefixes); i++)
		if (starts_with(function, prefixes[i]))
			return function + strlen(prefixes[i]);
	return NULL;
}

enum activity activity_of_kernel_function(const char *function)
{
	static const char *const faults[] = {
		"asm_exc_page_fault", "exc_page_fault",          "*do_page_fault",    "page_fault",      "do_translation_fault",
		"do_dat_exception",   "do_protection_exception", "handle_page_fault", "handle_mm_fault", NULL};
	static const char *const interrupts[] = {"asm_sysvec_*",
											 "asm_common_interrupt",
											 "*apic_timer_interrupt",
											 "do_IRQ",
											 "el[01]_interrupt",
											 "el[01]_irq",
											 "el[01]*_irq_handler",
											 "__irq_usr",
											 "__irq_svc",
											 "gic_handle_irq",
											 "do_ext_irq",
											 "do_io_irq",
											 "do_irq",
											 "__do_softirq",
											 "handle_softirqs",
											 NULL};
	return system_call_name(function)               ? ACTIVITY_SYSTEM_CALL
		   : text_matches_any(faults, function)     ? ACTIVITY_PAGE_FAULT
		   : text_matches_any(interrupts, function) ? ACTIVITY_INTERRUPT
		   : starts_with(function, "io_schedule")   ? ACTIVITY_DISK_WAIT
													: ACTIVITY_NONE;
}

const char *activity_words(enum activity activity)
{
	static const char *const words[ACTIVITY_COUNT] = {
		[ACTIVITY_NONE] = "in library code",
		[ACTIVITY_ALLOCATING] = "allocating",
		[ACTIVITY_COPYING] = "copying",
		[ACTIVITY_CLEARING] = "filling memory",
		[ACTIVITY_SCANNING] = "scanning memory",
		[ACTIVITY_FORMATTING] = "formatting text",
		[ACTIVITY_LOCKING] = "locking",
		[ACTIVITY_CONTENDING] = "in lock contention",
		[ACTIVITY_THROWING] = "throwing exceptions",
		[ACTIVITY_SYSTEM_CALL] = "in system calls",
		[ACTIVITY_PAGE_FAULT] = "in page faults",
		[ACTIVITY_INTERRUPT] = "in interrupts",
		[ACTIVITY_DISK_WAIT] = "waiting for I/O",
	};
	return words[activity];
}
