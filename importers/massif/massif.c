// Massif's output: a run for each file, with the load map from the logs beside it.
#include "common/by_folder.h"
#include "massif/snapshots.h"

#define BANNER "Massif, a heap profiler"

static bool is_output(struct fp_file *file)
{
	struct fp_bytes text = fp_file_text(file);
	return fp_bytes_contain(text, "time_unit: ") && fp_bytes_contain(text, "cmd: ");
}

static int bid(struct fp_file *file)
{
	if (is_output(file))
		return 90;
	// A log that has Memcheck's output too is worth more to Memcheck's importer.
	struct fp_bytes text = fp_file_text(file);
	bool is_log = fp_bytes_contain(text, BANNER) && !fp_bytes_contain(text, MEMCHECK_BANNER) && is_valgrind_log(file);
	return is_log ? FP_BID_TENTATIVE : 0;
}

static struct fp_error *read_log(struct fp_file *file, struct load_map *map)
{
	struct fp_bytes contents;
	struct log_line parsed;
	FP_TRY(fp_file_contents(file, &contents));
	for (struct fp_cursor lines = fp_cursor_over(contents, false), line; fp_read_line(&lines, &line);)
		if (log_line_parse(line, &parsed) && parsed.channel != LOG_CLIENT)
			load_map_take_line(map, &parsed);
	return load_map_check(map, fp_file_path(file));
}

// The file holds no pid, but its name usually does. 0 if nothing tells.
static int32_t pid_of(const struct fp_file *file, const struct load_map *map)
{
	const char *path = fp_file_path(file);
	struct fp_cursor name = fp_cursor_over(fp_bytes_of(path + folder_length(path)), false);
	uint64_t number = 0;
	if (!map->processes.count && fp_read_literal(&name, "massif.out.") && fp_read_number(&name, 10, &number))
		return number <= INT32_MAX ? (int32_t)number : 0;
	bool has_number = false;
	for (; name.left; fp_skip(&name, 1)) {
		if (!fp_read_number(&name, 10, &number))
			continue;
		if (number <= INT32_MAX && load_map_process(map, (int32_t)number))
			return (int32_t)number;
		has_number = true;
	}
	return !has_number && map->latest_by_pid.count == 1 ? map->processes.items[0].pid : 0;
}

static void count_missing_output(struct fp_sink *sink, const struct logged_process *process)
{
	FP_AUTO_FREE char *what =
		fp_format("Massif wrote no profile of process %d (%s): it was killed, or replaced itself by exec", process->pid,
				  process->command ? process->command : "unknown command");
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "unfinished", .severity = FP_INCOMPLETE, .what = what,
								.fix = "stop it with SIGTERM, not SIGKILL; --trace-children=yes follows an exec"));
}

static struct fp_error *import_folder(struct fp_sink *sink, struct fp_file **files, size_t count)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings texts = {0};
	FP_AUTO(load_map_deinit) struct load_map map = {.texts = &texts};
	FP_AUTO(fp_map_deinit) struct fp_map written = {0};
	FP_AUTO_ARRAY(struct fp_file *) outputs = {0};
	for (size_t i = 0; i < count; i++)
		if (is_output(files[i]))
			FP_PUSH(&outputs, files[i]);
		else
			FP_TRY(read_log(files[i], &map));
	FP_EACH (file, &outputs) {
		int32_t pid = pid_of(*file, &map);
		*fp_map_at(&written, (uint32_t)pid, 0) = 1;
		FP_TRY(read_snapshots(sink, *file, &map, pid));
	}
	if (!outputs.count)
		fp_begin_run(sink, fp_file_path(files[0]));
	FP_EACH (process, &map.processes)
		if (process == load_map_process(&map, process->pid) && !fp_map_get(&written, 0, 0) &&
			!fp_map_get(&written, (uint32_t)process->pid, 0))
			count_missing_output(sink, process);
	return NULL;
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_folder(sink, input, import_folder);
}

const struct fp_importer massif_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "massif",
	.summary = "heap profiles from Valgrind's Massif",
	.bid = bid,
	.import = import,
};
