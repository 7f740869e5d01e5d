// Massif's output: a run for each file, with the load map from the logs beside it.
#include "common/by_folder.h"
#include "common/valgrind_profiles.h"
#include "massif/snapshots.h"

static bool is_output(struct fp_file *file)
{
	struct fp_bytes text = fp_file_text(file);
	return fp_bytes_contain(text, "time_unit: ") && fp_bytes_contain(text, "cmd: ");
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

static struct fp_error *read_output(struct fp_sink *sink, struct fp_file *file, const struct load_map *map,
									int32_t *pid)
{
	*pid = pid_of(file, map);
	return read_snapshots(sink, file, map, *pid);
}

static const struct valgrind_profiler massif = {"Massif", "Massif, a heap profiler", is_output, read_output};

static int bid(struct fp_file *file)
{
	return bid_on_valgrind_profile(&massif, file);
}

static struct fp_error *import_folder(struct fp_sink *sink, struct fp_file **files, size_t count)
{
	return import_valgrind_profiles(&massif, sink, files, count);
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
