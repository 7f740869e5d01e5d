// Reads the maps that the collector copied from /proc just before perf attached (docs/bundle-format.md). perf lists the
// same, but leaves out paths that are not ASCII, and all maps of a process whose main thread has exited. These are
// applied first, so that whatever perf lists replaces them.
#include "recording.h"

#define FILE_NAME "proc-maps"

struct proc_map {
	struct mapping_range range;
	uint64_t offset, device, inode;
	uint32_t flags;
	struct fp_bytes path;
};

// Reads "PID TID START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH".
static bool parse_map(struct fp_cursor line, struct proc_map *map)
{
	uint64_t pid, tid, end, major, minor;
	if (!fp_read_number(&line, 10, &pid) || !fp_read_number(&line, 10, &tid) ||
		!fp_read_number(&line, 16, &map->range.start) || !fp_read_literal(&line, "-") ||
		!fp_read_number(&line, 16, &end))
		return false;
	struct fp_bytes permissions = fp_read_token(&line);
	if (permissions.size != 4 || !fp_read_number(&line, 16, &map->offset) || !fp_read_number(&line, 16, &major) ||
		!fp_read_literal(&line, ":") || !fp_read_number(&line, 16, &minor) || !fp_read_number(&line, 10, &map->inode))
		return false;
	fp_skip_blanks(&line);
	map->range.pid = (int32_t)pid;
	map->range.size = end - map->range.start;
	map->device = fp_pair((uint32_t)major, (uint32_t)minor);
	map->flags = permissions.data[3] == 's' ? MMAP_SHARED : MMAP_PRIVATE;
	map->path = fp_rest(&line);
	return pid > 0 && pid <= INT32_MAX && end > map->range.start;
}

static void apply_map(struct recording *recording, const struct proc_map *map)
{
	struct fp_cursor path = fp_cursor_over(map->path, false);
	map_in_process(recording,
				   FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = read_path(recording, &path),
						   .device = map->device, .inode = map->inode),
				   map->range, map->offset, map->flags);
}

static struct fp_file *find_beside(const struct fp_input *input, const struct fp_file *recorded)
{
	const char *path = fp_file_path(recorded), *slash = strrchr(path, '/');
	FP_AUTO_FREE char *beside = fp_format("%.*s" FILE_NAME, slash ? (int)(slash + 1 - path) : 0, path);
	return fp_input_find(input, beside);
}

void proc_maps_start(struct recording *recording, const struct fp_file *recorded)
{
	struct fp_file *file = find_beside(recording->input, recorded);
	struct fp_error *error = file ? fp_file_contents(file, &recording->proc_maps) : NULL;
	uint64_t bad_lines = error != NULL;
	fp_error_free(error);
	if (error || recording->proc_maps.size >= UINT32_MAX)
		recording->proc_maps.size = 0;
	struct fp_cursor lines = fp_cursor_over(recording->proc_maps, false), line;
	for (size_t left = lines.left; fp_read_line(&lines, &line); left = lines.left) {
		struct proc_map map;
		if (!parse_map(line, &map)) {
			bad_lines++;
			continue;
		}
		uint32_t *first = fp_map_at(&recording->proc_maps_by_pid, (uint32_t)map.range.pid, 0);
		if (!*first)
			*first = (uint32_t)left;
		apply_map(recording, &map);
	}
	if (bad_lines)
		recording_loss(recording, "unreadable-maps", FP_NOTE, bad_lines,
					   "lines of the collector's copy of /proc/PID/maps could not be read", NULL);
}

void proc_maps_restore(struct recording *recording, int32_t pid)
{
	uint32_t left = fp_map_get(&recording->proc_maps_by_pid, (uint32_t)pid, 0);
	if (!left || fp_map_get(&recording->proc_maps_by_pid, (uint32_t)pid, 1))
		return;
	*fp_map_at(&recording->proc_maps_by_pid, (uint32_t)pid, 1) = 1;
	struct fp_cursor lines = fp_cursor_over(recording->proc_maps, false), line;
	fp_skip(&lines, lines.left - left);
	for (struct proc_map map; fp_read_line(&lines, &line) && parse_map(line, &map) && map.range.pid == pid;)
		apply_map(recording, &map);
}
