// Keeps a list of mapped files, so that the SIGBUS handler can name the one that failed.
#include "base/io/mapped_range.h"

#include "base/io/atomic_file.h"
#include "base/io/files.h"
#include "base/text.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

struct mapped_range {
	LIST_ENTRY(mapped_range) link;
	void *base;
	size_t length;
	char *name;
};

static LIST_HEAD(, mapped_range) ranges = LIST_HEAD_INITIALIZER(ranges);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction earlier_action;

// The thread was reading a mapping, so it holds neither this lock nor the allocator's. It may hold a stream's.
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)context;
	const struct mapped_range *range = NULL;
	if (info->si_code > 0) {
		pthread_mutex_lock(&lock);
		LIST_FOREACH(range, &ranges, link)
		if ((uintptr_t)info->si_addr - (uintptr_t)range->base < range->length)
			break;
	}
	if (!range) {
		sigaction(number, &earlier_action, NULL);
		raise(number);
		return;
	}
	const char *message = fp_format("%sfieldprof: %s: it shrank while it was being read, or its disk has failed\n",
									isatty(STDERR_FILENO) ? "\r\033[K" : "", text_printable(range->name));
	write_all(STDERR_FILENO, message, strlen(message));
	atomic_files_remove_all();
	_exit(2);
}

static void take_bus_errors(void)
{
	sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, &earlier_action);
}

struct mapped_range *mapped_range_watch(void *base, size_t length, const char *name)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, take_bus_errors);
	struct mapped_range *range = FP_NEW(struct mapped_range);
	*range = (struct mapped_range){.base = base, .length = length, .name = fp_strdup(name)};
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&ranges, range, link);
	pthread_mutex_unlock(&lock);
	return range;
}

void mapped_range_drop_pages(const struct mapped_range *range)
{
	madvise(range->base, range->length, MADV_DONTNEED);
}

void mapped_range_unmap(struct mapped_range *range)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE(range, link);
	pthread_mutex_unlock(&lock);
	munmap(range->base, range->length);
	free(range->name);
	free(range);
}
