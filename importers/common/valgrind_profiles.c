// Reads the logs of a folder, then each profile, and counts the processes that wrote none.
#include "common/valgrind_profiles.h"

int bid_on_valgrind_profile(const struct valgrind_profiler *profiler, struct fp_file *file)
{
	if (profiler->is_output(file))
		return 90;
	// A log that has Memcheck's output too is worth more to Memcheck's importer.
	struct fp_bytes text = fp_file_text(file);
	bool is_log =
		fp_bytes_contain(text, profiler->banner) && !fp_bytes_contain(text, MEMCHECK_BANNER) && is_valgrind_log(file);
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

static void count_missing_output(struct fp_sink *sink, const char *tool, const struct logged_process *process)
{
	FP_AUTO_FREE char *what =
		fp_format("%s wrote no profile of process %d (%s): it was killed, or replaced itself by exec", tool,
				  process->pid, process->command ? process->command : "unknown command");
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "unfinished", .severity = FP_INCOMPLETE, .what = what,
								.fix = "stop it with SIGTERM, not SIGKILL; --trace-children=yes follows an exec"));
}

struct fp_error *import_valgrind_profiles(const struct valgrind_profiler *profiler, struct fp_sink *sink,
										  struct fp_file **files, size_t count)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings texts = {0};
	FP_AUTO(load_map_deinit) struct load_map map = {.texts = &texts};
	FP_AUTO(fp_map_deinit) struct fp_map written = {0};
	FP_AUTO_ARRAY(struct fp_file *) outputs = {0};
	for (size_t i = 0; i < count; i++)
		if (profiler->is_output(files[i]))
			FP_PUSH(&outputs, files[i]);
		else
			FP_TRY(read_log(files[i], &map));
	FP_EACH (file, &outputs) {
		int32_t pid = 0;
		FP_TRY(profiler->read_output(sink, *file, &map, &pid));
		*fp_map_at(&written, (uint32_t)pid, 0) = 1;
	}
	if (!outputs.count)
		fp_begin_run(sink, fp_file_path(files[0]));
	FP_EACH (process, &map.processes)
		if (process == load_map_process(&map, process->pid) && !fp_map_get(&written, 0, 0) &&
			!fp_map_get(&written, (uint32_t)process->pid, 0))
			count_missing_output(sink, profiler->name, process);
	return NULL;
}
