// Imports ELF cores, plain or compressed. Each is a run.
#include "common/by_file.h"
#include "common/process/elf_layout.h"
#include "common/process/proc_copies.h"
#include "common/process/report.h"
#include "common/text.h"
#include "fault.h"

#include <elf.h>

#define MICROSECONDS 1000000
#define BOOT_ID_DIGITS 32

static int core_bid(struct fp_file *file)
{
	struct process process = {0};
	struct fp_bytes head;
	fp_error_free(fp_file_unpack(file, sizeof(Elf64_Ehdr), &head));
	return process_read_elf_identity(&process, head) == ET_CORE ? 100 : 0;
}

// systemd-coredump calls a core "core.NAME.UID.BOOT_ID.PID.MICROSECONDS", and adds the compression's suffix.
static int64_t time_in_name(const char *path)
{
	struct fp_cursor name = fp_cursor_over(fp_bytes_of(basename(path)), false);
	uint64_t pid, time;
	while (name.left)
		if (fp_read_until(&name, '.').size == BOOT_ID_DIGITS && fp_read_number(&name, 10, &pid) &&
			fp_read_literal(&name, ".") && fp_read_number(&name, 10, &time))
			return (int64_t)(time / MICROSECONDS);
	return 0;
}

// A core holds no time. The file's own is the crash's, unless a copy has changed it.
static int64_t time_of(const struct fp_input *input, const struct fp_file *file)
{
	const char *noted = fp_input_fact(input, "started");
	int64_t time = noted ? strtoll(noted, NULL, 10) : time_in_name(fp_file_path(file));
	return time ? time : fp_file_mtime(file);
}

// Emulators, and kernels before 3.7, list no files. Those whose first page was dumped can still be found by build ID.
static void find_unlisted_files(struct fp_sink *sink, struct process *process)
{
	FP_EACH (region, &process->regions)
		if (region->path)
			return;
	fp_count_loss(sink,
				  FP_INFO(fp_loss, .kind = "no-file-list", .severity = FP_LOSS,
						  .what = "the core does not list its files, so only those whose build ID it holds are known",
						  .fix = "catch cores with `fieldprof-collect crashes install`, which saves the maps"));
	process_sort(process);
	size_t next = 0;
	FP_EACH (piece, &process->dumped) {
		struct fp_cursor file = fp_cursor_over(piece->bytes, process->big_endian);
		if (piece->address == process->vdso || !elf_build_id(file, process->word_size).size)
			continue;
		bool is_program = process->program_address - piece->address < piece->bytes.size && process->name;
		const char *path = is_program ? process->name
									  : fp_intern_format(&process->strings, "file at 0x%jx", (uintmax_t)piece->address);
		struct fp_cursor headers = elf_program_headers(file, process->word_size);
		uint64_t first_address = UINT64_MAX;
		while (next < process->regions.count && process->regions.items[next].start < piece->address)
			next++;
		for (struct program_header load; elf_next_program_header(&headers, process->word_size, &load);) {
			if (load.type != PT_LOAD)
				continue;
			first_address = first_address == UINT64_MAX ? load.address - load.offset : first_address;
			uint64_t start = piece->address + load.address - first_address;
			for (; next < process->regions.count && process->regions.items[next].start < start + load.file_size;
				 next++) {
				struct region *region = &process->regions.items[next];
				region->path = path;
				region->offset = load.offset + region->start - start;
			}
			if (load.flags & PF_X)
				break;
		}
	}
}

static struct fp_error *import_contents(struct fp_sink *sink, struct fp_input *input, struct fp_file *file,
										struct fp_bytes contents)
{
	const char *path = fp_file_path(file);
	FP_AUTO_FREE char *folder = fp_strndup(path, folder_length(path));
	FP_AUTO(process_deinit) struct process process;
	struct core_signal signal = {0};
	process_init(&process);
	FP_TRY(read_elf_core(sink, contents, &process, &signal));
	read_proc_copies(sink, input, folder, &process);
	count_dropped_crashes(sink, input);
	find_unlisted_files(sink, &process);
	report_modules(sink, &process);
	report_files_of_core(sink, &process);
	struct fp_crash crash = describe_signal(sink, &process, &signal);
	crash.time = time_of(input, file);
	report_crash(sink, &process, &crash);
	return NULL;
}

static struct fp_error *import_core(struct fp_sink *sink, struct fp_file *file, void *input)
{
	struct fp_bytes contents;
	struct fp_error *damage = fp_file_unpack(file, UINT64_MAX, &contents);
	fp_begin_run(sink, fp_file_path(file));
	struct fp_error *error = import_contents(sink, input, file, contents);
	fp_file_release(file);
	if (damage && error) {
		fp_error_free(error);
		error = FP_MOVE(damage);
	} else if (damage && !fp_input_fact(input, "core_is_capped")) {
		FP_AUTO_FREE char *what = fp_format("%s could not be unpacked to its end: %s", basename(fp_file_path(file)),
											fp_error_message(damage));
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "damaged-input", .severity = FP_INCOMPLETE, .what = what));
	}
	fp_error_free(damage);
	return fp_error_wrap(error, "%s", fp_file_path(file));
}

static struct fp_error *core_import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_core, input);
}

const struct fp_importer core_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "core",
	.summary = "core dumps, plain or compressed, from the kernel, systemd-coredump or GDB",
	.bid = core_bid,
	.import = core_import,
};
