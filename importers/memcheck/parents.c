// The survey of a folder's logs. It is made only when a process counts more errors than it lists.
#include "memcheck/parents.h"

struct surveyed_process {
	uint64_t contexts;     // by its summary, or else the number of its stacks
	uint64_t exit_records; // the loss records at exit that are contexts by default
	bool is_exiting;
};

static void survey_line(struct log_folder *folder, struct log_line line)
{
	uint32_t *number = fp_map_at(&folder->by_pid, (uint32_t)line.pid, 0);
	if (!*number) {
		FP_PUSH(&folder->processes, (struct surveyed_process){0});
		*number = (uint32_t)folder->processes.count;
	}
	struct surveyed_process *process = &folder->processes.items[*number - 1];
	struct fp_bytes text = fp_rest(&line.text);
	uint64_t errors, contexts;
	if (fp_bytes_start_with(text, "HEAP SUMMARY:"))
		process->is_exiting = true;
	else if (read_error_summary(line.text, &errors, &contexts))
		process->contexts = contexts - FP_MIN(contexts, process->exit_records);
	else if (!process->is_exiting)
		process->contexts += fp_bytes_start_with(text, "   at 0x");
	else if (fp_bytes_contain(text, " are definitely lost in ") || fp_bytes_contain(text, " are possibly lost in "))
		process->exit_records++;
}

static void survey(struct log_folder *folder)
{
	folder->is_surveyed = true;
	for (size_t i = 0; i < folder->count; i++) {
		struct fp_bytes contents = {0};
		struct log_line parsed;
		// A file that cannot be read is reported by its own import.
		fp_error_free(fp_file_contents(folder->files[i], &contents));
		for (struct fp_cursor lines = fp_cursor_over(contents, false), line; fp_read_line(&lines, &line);)
			if (log_line_parse(line, &parsed) && parsed.channel == LOG_USER)
				survey_line(folder, parsed);
	}
}

uint64_t contexts_before_exit(struct log_folder *folder, int32_t pid)
{
	if (!folder->is_surveyed)
		survey(folder);
	uint32_t number = fp_map_get(&folder->by_pid, (uint32_t)pid, 0);
	return number ? folder->processes.items[number - 1].contexts : 0;
}

void log_folder_deinit(struct log_folder *folder)
{
	FP_ARRAY_FREE(&folder->processes);
	fp_map_deinit(&folder->by_pid);
}
