// Records a program's ITT annotations in /tmp/fieldprof-itt.PID. Build it with the board's compiler:
//
//     cc -O2 -shared -fPIC -pthread -o libfieldprof-itt.so fieldprof-itt.c
//
// The file is a shared mapping, so it is up to date however the program ends. Spans that are still open lie in a
// table, and move to a ring when they end. docs/vtune.md gives the layout, which importers/perf/itt.c reads.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NAMES_SIZE (256 << 10)
#define LONGEST_NAME 255
#define OPEN_SLOTS 4096
#define DEFAULT_RING_KB 8192
#define MAX_DEPTH 64
#define MAX_UNNESTED 32
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// ---- The file

enum kind { FREE, TASK, EVENT, FRAME, PAUSE, THREAD_NAME, BEING_WRITTEN };

struct span {
	uint64_t start, end;
	uint32_t tid, name, kind;
	uint32_t check; // shows a span that was copied while it was written
};

// Counters have 32 bits because some boards have no wider atomic operations.
struct file {
	char magic[8];
	uint32_t version, pid;
	uint64_t created;
	uint32_t names_size, open_slots, ring_slots;
	uint32_t ended, dropped, unnamed;
	char names[NAMES_SIZE];
	struct span open[OPEN_SLOTS];
	struct span ring[];
};

// ---- What libittnotify lays out

struct itt_id {
	unsigned long long parts[3];
};

// In these two, `name` is a field that is left to the collector.
struct itt_domain {
	int is_enabled;
	const char *text;
	void *wide_text;
	uint32_t name;
	void *spare, *next;
};

struct itt_string {
	const char *text;
	void *wide_text;
	uint32_t name;
	void *spare, *next;
};

typedef void any_function(void);

struct itt_entry {
	const char *name;
	any_function **pointer, *loader, *stub;
	int group;
};

struct itt_global {
	unsigned char magic[8];
	long version[3], state[3];
	pthread_mutex_t mutex;
	void *library, *error_handler, *paths;
	struct itt_entry *entries;
};

// ---- State

struct open_span {
	struct span span;
	struct span *slot; // its copy in the file, if any
	struct itt_id id;
};

// Spans that may overlap, and are ended by name or id.
struct unnested {
	struct open_span spans[MAX_UNNESTED];
};

struct thread {
	uint32_t tid, depth, next_slot;
	struct open_span name, tasks[MAX_DEPTH];
	struct unnested events;
};

struct handle {
	struct handle *next;
	struct itt_domain domain;
	struct itt_string string;
	char text[];
};

static struct file *file;
static size_t file_size;
static bool has_given_up;
static uint64_t created;
static pthread_key_t thread_key;

// Tasks and events take no lock once their names are known.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle *handles[1024];
static char names[NAMES_SIZE]; // a name is an offset in here; 0 is none
static uint32_t names_used = 1;
static struct unnested shared_spans; // any thread may end these

static uint64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void count(uint32_t *counter)
{
	__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

// A power of two, so that the counter may wrap.
static uint32_t ring_slots(void)
{
	const char *wish = getenv("FIELDPROF_ITT_KB");
	unsigned long kilobytes = wish ? strtoul(wish, NULL, 10) : 0;
	uint32_t slots = 1024 / sizeof(struct span);
	for (kilobytes = kilobytes ? kilobytes : DEFAULT_RING_KB; kilobytes > 1 && slots < 1 << 25; kilobytes /= 2)
		slots *= 2;
	return slots;
}

// All space is taken now: a full /tmp or a size limit must not kill the program later.
static void *map_new_file(const char *path, size_t size)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
		errno = EFBIG;
		return MAP_FAILED;
	}
	unlink(path);
	int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (descriptor < 0)
		return MAP_FAILED;
	int failure = posix_fallocate(descriptor, 0, (off_t)size);
	void *memory = failure ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	failure = failure ? failure : errno;
	close(descriptor);
	if (memory == MAP_FAILED)
		unlink(path);
	errno = failure;
	return memory;
}

static void create_file(void)
{
	char path[64];
	int callers_errno = errno;
	uint32_t slots = ring_slots();
	snprintf(path, sizeof(path), "/tmp/fieldprof-itt.%d", (int)getpid());
	file_size = sizeof(struct file) + slots * sizeof(struct span);
	struct file *made = map_new_file(path, file_size);
	if (made == MAP_FAILED) {
		fprintf(stderr, "fieldprof-itt: %s: %s; annotations are not recorded\n", path, strerror(errno));
		__atomic_store_n(&has_given_up, true, __ATOMIC_RELAXED);
	} else {
		made->version = 1;
		made->pid = (uint32_t)getpid();
		made->created = created;
		made->names_size = NAMES_SIZE;
		made->open_slots = OPEN_SLOTS;
		made->ring_slots = slots;
		memcpy(made->names, names, names_used);
		memcpy(made->magic, "FPROFITT", sizeof(made->magic));
		__atomic_store_n(&file, made, __ATOMIC_RELEASE);
	}
	errno = callers_errno;
}

// NULL if nothing is recorded. The file is made at the first annotation, so a child that only execs has none.
static struct thread *this_thread(void)
{
	if (__atomic_load_n(&has_given_up, __ATOMIC_RELAXED))
		return NULL;
	if (!__atomic_load_n(&file, __ATOMIC_ACQUIRE)) {
		pthread_mutex_lock(&lock);
		if (!file && !has_given_up)
			create_file();
		pthread_mutex_unlock(&lock);
	}
	if (!file)
		return NULL;
	struct thread *thread = pthread_getspecific(thread_key);
	if (thread)
		return thread;
	thread = calloc(1, sizeof(*thread));
	if (!thread || pthread_setspecific(thread_key, thread) != 0) {
		count(&file->dropped);
		free(thread);
		return NULL;
	}
	thread->tid = (uint32_t)syscall(SYS_gettid);
	thread->next_slot = thread->tid * 16;
	return thread;
}

// ---- Names

static uint32_t add_name(const char *text)
{
	uint32_t name = names_used, length = (uint32_t)strnlen(text, LONGEST_NAME);
	if (length >= NAMES_SIZE - name)
		return 0;
	memcpy(names + name, text, length);
	if (file)
		memcpy(file->names + name, text, length);
	names_used += length + 1;
	return name;
}

// Equal texts give the same handle.
static struct handle *handle_of(const char *text, size_t length)
{
	uint32_t hash = 0;
	for (size_t i = 0; i < length; i++)
		hash = hash * 31 + (unsigned char)text[i];
	pthread_mutex_lock(&lock);
	struct handle **link = &handles[hash % COUNT(handles)];
	while (*link && (strncmp((*link)->text, text, length) != 0 || (*link)->text[length]))
		link = &(*link)->next;
	struct handle *handle = *link;
	if (!handle && (handle = *link = calloc(1, sizeof(*handle) + length + 1))) {
		memcpy(handle->text, text, length);
		uint32_t name = add_name(handle->text);
		handle->domain = (struct itt_domain){.is_enabled = 1, .text = handle->text, .name = name};
		handle->string = (struct itt_string){.text = handle->text, .name = name};
	}
	pthread_mutex_unlock(&lock);
	return handle;
}

static struct itt_domain *domain_create(const char *text)
{
	struct handle *handle = text ? handle_of(text, strlen(text)) : NULL;
	return handle ? &handle->domain : NULL;
}

static struct itt_string *string_handle_create(const char *text)
{
	struct handle *handle = text ? handle_of(text, strlen(text)) : NULL;
	return handle ? &handle->string : NULL;
}

static uint32_t name_of_text(const char *text)
{
	struct itt_string *string = string_handle_create(text);
	return string ? string->name : 0;
}

// Handles that were made before this library was loaded get their name on first use.
static uint32_t cached_name(uint32_t *cache, const char *text)
{
	uint32_t name = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
	if (!name)
		__atomic_store_n(cache, name = name_of_text(text), __ATOMIC_RELEASE);
	return name;
}

static uint32_t name_of(struct itt_string *string)
{
	return string ? cached_name(&string->name, string->text) : name_of_text("[unnamed]");
}

// ---- Spans

static void store(struct span *slot, struct span span)
{
	uint32_t kind = span.kind;
	uint64_t times = span.start + span.end;
	span.check = (uint32_t)times + (uint32_t)(times >> 32) + span.tid + span.name + kind;
	span.kind = BEING_WRITTEN;
	*slot = span;
	__atomic_store_n(&slot->kind, kind, __ATOMIC_RELEASE);
}

static void begin(struct thread *thread, struct open_span *open, enum kind kind, uint32_t name)
{
	open->span = (struct span){.start = now(), .tid = thread->tid, .name = name, .kind = kind};
	open->slot = NULL;
	if (!name)
		count(&file->unnamed);
	for (uint32_t tried = 0; tried < OPEN_SLOTS && !open->slot; tried++) {
		struct span *slot = &file->open[(thread->next_slot + tried) % OPEN_SLOTS];
		uint32_t expected = FREE;
		if (__atomic_compare_exchange_n(&slot->kind, &expected, BEING_WRITTEN, false, __ATOMIC_ACQUIRE,
										__ATOMIC_RELAXED))
			store(open->slot = slot, open->span);
	}
	if (!open->slot)
		count(&file->dropped);
}

static void end(struct open_span *open, uint64_t time)
{
	if (open->span.kind == FREE)
		return;
	open->span.end = time;
	store(&file->ring[__atomic_fetch_add(&file->ended, 1, __ATOMIC_RELAXED) & (file->ring_slots - 1)], open->span);
	if (open->slot)
		__atomic_store_n(&open->slot->kind, FREE, __ATOMIC_RELEASE);
	*open = (struct open_span){0};
}

// An event that was never ended marks a moment.
static void abandon(struct open_span *open)
{
	end(open, open->span.kind == EVENT ? open->span.start : now());
}

// A `name` of 0 matches any.
static struct open_span *find(struct unnested *list, enum kind kind, uint32_t name, struct itt_id id)
{
	for (struct open_span *open = list->spans; open < list->spans + MAX_UNNESTED; open++)
		if (open->span.kind == kind && (!name || open->span.name == name) && memcmp(&open->id, &id, sizeof(id)) == 0)
			return open;
	return NULL;
}

static void begin_unnested(struct thread *thread, struct unnested *list, enum kind kind, uint32_t name,
						   struct itt_id id)
{
	struct open_span *open = find(list, kind, name, id);
	if (open && kind == PAUSE)
		return;
	if (open)
		abandon(open);
	else
		open = find(list, FREE, 0, (struct itt_id){0});
	if (!open) {
		count(&file->dropped);
		return;
	}
	begin(thread, open, kind, name);
	open->id = id;
}

static void end_unnested(struct unnested *list, enum kind kind, uint32_t name, struct itt_id id)
{
	struct open_span *open = find(list, kind, name, id);
	if (open)
		end(open, now());
}

static void switch_shared(bool begins, enum kind kind, uint32_t name, const struct itt_id *given)
{
	struct thread *thread = this_thread();
	struct itt_id id = given ? *given : (struct itt_id){0};
	if (!thread)
		return;
	pthread_mutex_lock(&lock);
	if (begins)
		begin_unnested(thread, &shared_spans, kind, name, id);
	else
		end_unnested(&shared_spans, kind, name, id);
	pthread_mutex_unlock(&lock);
}

// ---- The entry points

static void thread_set_name(const char *text)
{
	struct thread *thread = text ? this_thread() : NULL;
	if (thread) {
		abandon(&thread->name);
		begin(thread, &thread->name, THREAD_NAME, name_of_text(text));
	}
}

static void task_begin(struct itt_domain *domain, struct itt_id id, struct itt_id parent, struct itt_string *string)
{
	(void)domain, (void)id, (void)parent;
	struct thread *thread = this_thread();
	if (thread && thread->depth++ < MAX_DEPTH)
		begin(thread, &thread->tasks[thread->depth - 1], TASK, name_of(string));
	else if (thread)
		count(&file->dropped);
}

static void task_begin_fn(struct itt_domain *domain, struct itt_id id, struct itt_id parent, void *function)
{
	char text[32];
	snprintf(text, sizeof(text), "%p", function);
	task_begin(domain, id, parent, string_handle_create(text));
}

static void task_end(struct itt_domain *domain)
{
	(void)domain;
	struct thread *thread = this_thread();
	if (thread && thread->depth && --thread->depth < MAX_DEPTH)
		end(&thread->tasks[thread->depth], now());
}

// These do not nest, so no sample can be said to be theirs: they are events.
static void task_begin_overlapped(struct itt_domain *domain, struct itt_id id, struct itt_id parent,
								  struct itt_string *string)
{
	(void)domain, (void)parent;
	switch_shared(true, EVENT, name_of(string), &id);
}

static void task_end_overlapped(struct itt_domain *domain, struct itt_id id)
{
	(void)domain;
	switch_shared(false, EVENT, 0, &id);
}

static void marker(struct itt_domain *domain, struct itt_id id, struct itt_string *string, int scope)
{
	(void)domain, (void)id, (void)scope;
	struct thread *thread = this_thread();
	struct open_span moment;
	if (thread) {
		begin(thread, &moment, EVENT, name_of(string));
		abandon(&moment);
	}
}

static void frame_begin_v3(struct itt_domain *domain, const struct itt_id *id)
{
	if (domain)
		switch_shared(true, FRAME, cached_name(&domain->name, domain->text), id);
}

static void frame_end_v3(struct itt_domain *domain, const struct itt_id *id)
{
	if (domain)
		switch_shared(false, FRAME, cached_name(&domain->name, domain->text), id);
}

static int event_create(const char *text, int length)
{
	struct handle *handle = text ? handle_of(text, length > 0 ? strnlen(text, (size_t)length) : strlen(text)) : NULL;
	return handle ? (int)handle->string.name : 0;
}

static int event_start(int event)
{
	struct thread *thread = this_thread();
	if (thread)
		begin_unnested(thread, &thread->events, EVENT, (uint32_t)event, (struct itt_id){{(uint32_t)event}});
	return 0;
}

static int event_end(int event)
{
	struct thread *thread = this_thread();
	if (thread)
		end_unnested(&thread->events, EVENT, (uint32_t)event, (struct itt_id){{(uint32_t)event}});
	return 0;
}

static void pause_collection(void)
{
	switch_shared(true, PAUSE, name_of_text("paused"), NULL);
}

static void resume_collection(void)
{
	switch_shared(false, PAUSE, 0, NULL);
}

// ---- Threads and processes

static void end_thread(void *state)
{
	struct thread *thread = state;
	if (file) {
		for (size_t i = MAX_DEPTH; i--;)
			abandon(&thread->tasks[i]);
		for (size_t i = 0; i < MAX_UNNESTED; i++)
			abandon(&thread->events.spans[i]);
		abandon(&thread->name);
	}
	free(thread);
}

static void before_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void in_parent(void)
{
	pthread_mutex_unlock(&lock);
}

// The child keeps the names and its depth in tasks. What is open stays the parent's.
static void in_child(void)
{
	struct thread *thread = pthread_getspecific(thread_key);
	if (file)
		munmap(file, file_size);
	file = NULL;
	created = now();
	shared_spans = (struct unnested){0};
	if (thread)
		*thread = (struct thread){.tid = (uint32_t)getpid(), .depth = thread->depth};
	pthread_mutex_unlock(&lock);
}

static void start(void)
{
	created = now();
	has_given_up =
		pthread_key_create(&thread_key, end_thread) != 0 || pthread_atfork(before_fork, in_parent, in_child) != 0;
}

#define ENTRY(function) \
	{ \
		"__itt_" #function, (any_function *)(function) \
	}

// Called by each copy of libittnotify in the process.
void __itt_api_init(struct itt_global *global, int groups);
void __itt_api_init(struct itt_global *global, int groups)
{
	static const struct {
		const char *name;
		any_function *function;
	} offered[] = {
		ENTRY(domain_create),
		ENTRY(string_handle_create),
		ENTRY(thread_set_name),
		ENTRY(task_begin),
		ENTRY(task_begin_fn),
		ENTRY(task_end),
		ENTRY(task_begin_overlapped),
		ENTRY(task_end_overlapped),
		ENTRY(marker),
		ENTRY(frame_begin_v3),
		ENTRY(frame_end_v3),
		ENTRY(event_create),
		ENTRY(event_start),
		ENTRY(event_end),
		{"__itt_pause", pause_collection},
		{"__itt_resume", resume_collection},
		{"__itt_detach", pause_collection},
	};
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	(void)groups;
	pthread_once(&once, start);
	for (struct itt_entry *entry = global->entries; entry->name; entry++) {
		any_function *function = entry->stub;
		for (size_t i = 0; i < COUNT(offered); i++)
			if (strcmp(entry->name, offered[i].name) == 0)
				function = offered[i].function;
		*entry->pointer = function;
	}
}
