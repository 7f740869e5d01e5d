#include "fuzz.h"

#include "base/io/files.h"
#include "base/threads.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Importers choose their files by content, so those targets differ in what they start from (seeds.py).
static const struct {
	const char *name;
	void (*run)(struct fp_bytes input);
} targets[] = {
	{"manifest", fuzz_import},
	{"perf", fuzz_import},
	{"memcheck", fuzz_import},
	{"massif", fuzz_import},
	{"oprofile", fuzz_import},
	{"vtune", fuzz_import},
	{"unwind", fuzz_unwind},
	{"kallsyms", fuzz_kallsyms},
	{"suppressions", fuzz_suppressions},
	{"elf", fuzz_elf},
	{"heaptrack", fuzz_import},
	{"dhat", fuzz_import},
	{"heap_dumps", fuzz_import},
	{"watch", fuzz_import},
	{"callgrind", fuzz_import},
	{"perf_script", fuzz_import},
	{"pprof", fuzz_import},
	{"trace_text", fuzz_import},
	{"trace_pages", fuzz_import},
	{"core", fuzz_import},
	{"snapshot", fuzz_import},
	{"kernel", fuzz_import},
	{"sanitizer", fuzz_import},
};

static void (*chosen)(struct fp_bytes input);

const char *file_kind(struct fp_bytes bytes)
{
	static int fd = -1;
	static char path[32];
	close_fd(&fd);
	fd = memfd_create("input", 0);
	REQUIRE(!write_all(fd, bytes.data, bytes.size));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter): libFuzzer's signature
{
	(void)argc, (void)argv;
	text_init();
	jobs_set(1);
	for (size_t i = 0; i < FP_COUNT(targets); i++)
		if (text_equal(getenv("FUZZ_TARGET"), targets[i].name))
			chosen = targets[i].run;
	if (!chosen || !getenv("FUZZ_SYMBOLS")) {
		fputs("set FUZZ_TARGET and FUZZ_SYMBOLS, as tests/fuzz/run.py does\n", stderr);
		exit(2);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	chosen((struct fp_bytes){data, size});
	return 0;
}
