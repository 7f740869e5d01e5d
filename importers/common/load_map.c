// Reads the lines of a verbose log that tell of objects being loaded and unloaded, and of forks and execs.
#include "common/load_map.h"

// This limit on forks of forks ends a circle of parents in a damaged log.
#define MOST_ANCESTORS 64

static struct logged_process *add_process(struct load_map *map, struct logged_process process)
{
	uint32_t *latest = fp_map_at(&map->latest_by_pid, (uint32_t)process.pid, 0);
	process.earlier = *latest;
	*latest = (uint32_t)map->processes.count + 1;
	return FP_PUSH(&map->processes, process);
}

const struct logged_process *load_map_process(const struct load_map *map, int32_t pid)
{
	uint32_t number = fp_map_get(&map->latest_by_pid, (uint32_t)pid, 0);
	return number ? &map->processes.items[number - 1] : NULL;
}

static struct logged_process *process_of(struct load_map *map, int32_t pid)
{
	uint32_t number = fp_map_get(&map->latest_by_pid, (uint32_t)pid, 0);
	return number ? &map->processes.items[number - 1] : add_process(map, (struct logged_process){.pid = pid});
}

void load_map_set_parent(struct load_map *map, int32_t pid, int32_t parent)
{
	process_of(map, pid)->parent = parent;
}

static void take_load(struct load_map *map, struct logged_process *process, struct fp_cursor text)
{
	uint64_t stated, actual;
	if (!process->being_read || !fp_read_number(&text, 16, &stated) || !skip_past(&text, "avma") ||
		!fp_read_number(&text, 16, &actual))
		return;
	struct load load = {FP_MOVE(process->being_read), actual - stated, actual};
	FP_EACH (earlier, &process->loads) {
		if (earlier->path != load.path)
			continue;
		load.text_size = earlier->text_size;
		if (earlier->bias == load.bias) {
			earlier->is_unloaded = false;
			return;
		}
	}
	if (!process->loads.count)
		FP_PUSH(&map->with_loads, (uint32_t)(process - map->processes.items));
	if (process->loads.count < MOST_LOADS)
		FP_PUSH(&process->loads, load);
	else
		map->is_over_limit = true;
}

static void take_unload(struct logged_process *process, struct fp_cursor text)
{
	uint64_t first, last;
	if (!fp_read_number(&text, 16, &first) || !fp_read_literal(&text, "-") || !fp_read_number(&text, 16, &last))
		return;
	FP_EACH (load, &process->loads)
		if (!load->is_unloaded && load->text == first && last >= first) {
			load->is_unloaded = true;
			load->text_size = last - first + 1;
		}
}

static const char *arch_called(struct fp_bytes name)
{
	static const char *const names[][2] = {
		{"AMD64", "x86_64"}, {"X86", "i686"},  {"ARM64", "aarch64"}, {"ARM", "arm"},       {"S390X", "s390x"},
		{"PPC64", "ppc64"},  {"PPC32", "ppc"}, {"MIPS32", "mips"},   {"MIPS64", "mips64"}, {"RISCV64", "riscv64"}};
	for (size_t i = 0; i < FP_COUNT(names); i++)
		if (fp_bytes_equal(name, names[i][0]))
			return names[i][1];
	return NULL;
}

const char *version_in_banner(struct fp_strings *texts, struct fp_cursor line)
{
	if (!fp_read_literal(&line, "Using Valgrind-"))
		return NULL;
	struct fp_cursor version = fp_cursor_over(fp_read_token(&line), false);
	return intern_bytes(texts, fp_read_until(&version, '-'));
}

void load_map_take_line(struct load_map *map, const struct log_line *line)
{
	struct logged_process *process = process_of(map, line->pid);
	struct fp_cursor text = line->text;
	uint64_t parent;
	process->is_logged = true;
	fp_skip_blanks(&text);
	if (fp_read_literal(&text, "Reading syms from ")) {
		process->being_read = intern_bytes(map->texts, fp_rest(&text));
	} else if (fp_read_literal(&text, "svma ")) {
		take_load(map, process, text);
	} else if (fp_read_literal(&text, "Archiving syms at ") || fp_read_literal(&text, "Discarding syms at ")) {
		take_unload(process, text);
	} else if (fp_read_literal(&text, "TT/TC: VG_(init_tt_tc)")) {
		if (process->is_started || process->loads.count)
			process = add_process(map, (struct logged_process){process->pid, process->parent,
															   .command = process->command, .is_logged = true});
		process->is_started = true;
	} else if (fp_read_literal(&text, "Command: ")) {
		process->command = intern_bytes(map->texts, fp_rest(&text));
	} else if (fp_read_literal(&text, "Parent PID: ") && fp_read_number(&text, 10, &parent)) {
		process->parent = parent <= INT32_MAX ? (int32_t)parent : 0;
	} else if (fp_read_literal(&text, "Arch and hwcaps: ") && !map->arch) {
		map->arch = arch_called(fp_read_until(&text, ','));
	} else if (!map->version) {
		map->version = version_in_banner(map->texts, text);
	}
}

static void append_loads(load_list *loads, const struct logged_process *process)
{
	FP_EACH (load, &process->loads)
		FP_PUSH(loads, *load);
}

static const struct logged_process *earlier_program(const struct load_map *map, const struct logged_process *process)
{
	return process->earlier ? &map->processes.items[process->earlier - 1] : NULL;
}

// The program that forked `child`. Where the log leaves several, their loads are all appended, and NULL is returned.
static const struct logged_process *forker_of(const struct load_map *map, const struct logged_process *child,
											  load_list *loads)
{
	const struct logged_process *latest = load_map_process(map, child->parent), *before = latest;
	if (latest && !latest->earlier)
		return latest;
	for (size_t i = 0; before && before >= child && i < MOST_LOADS; i++)
		before = earlier_program(map, before);
	if (before && before < child && child->is_logged)
		return before;
	const struct logged_process *program = latest;
	for (size_t i = 0; program && i < MOST_LOADS && loads->count <= MOST_LOADS; i++) {
		append_loads(loads, program);
		program = earlier_program(map, program);
	}
	if (latest || !child->is_logged || child->parent)
		return NULL;
	for (size_t i = 0; i < FP_MIN(map->with_loads.count, MOST_LOADS + 1) && loads->count <= MOST_LOADS; i++)
		if (&map->processes.items[map->with_loads.items[i]] < child)
			append_loads(loads, &map->processes.items[map->with_loads.items[i]]);
	return NULL;
}

bool load_map_loads(const struct load_map *map, int32_t pid, load_list *loads)
{
	loads->count = 0;
	const struct logged_process *process = map->with_loads.count ? load_map_process(map, pid) : NULL;
	for (size_t i = 0; process && i < MOST_ANCESTORS && loads->count <= MOST_LOADS; i++) {
		append_loads(loads, process);
		process = process->is_started ? NULL : forker_of(map, process, loads);
	}
	bool fits = loads->count <= MOST_LOADS;
	loads->count = fits ? loads->count : 0;
	return fits;
}

struct fp_error *load_map_check(const struct load_map *map, const char *path)
{
	return map->is_over_limit
			   ? fp_error_new("%s: one process loads more than %d objects, which is the limit", path, MOST_LOADS)
			   : NULL;
}

void load_map_deinit(struct load_map *map)
{
	FP_EACH (process, &map->processes)
		FP_ARRAY_FREE(&process->loads);
	FP_ARRAY_FREE(&map->processes);
	FP_ARRAY_FREE(&map->with_loads);
	fp_map_deinit(&map->latest_by_pid);
}
