// What is mapped where, and the build IDs that go with it.
#include "recording.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define DELETED " (deleted)"

static bool begins(const char *text, const char *prefix)
{
	return fp_bytes_start_with(fp_bytes_of(text), prefix);
}

const char *read_path(struct recording *recording, struct fp_cursor *body)
{
	struct fp_bytes path = fp_read_until(body, 0);
	if (path.size > strlen(DELETED) && memcmp(path.data + path.size - strlen(DELETED), DELETED, strlen(DELETED)) == 0)
		path.size -= strlen(DELETED);
	return recording_text(recording, path);
}

static struct fp_bytes recorded_build_id(const struct recording *recording, const char *path)
{
	uint32_t number = fp_map_get(&recording->build_id_by_path, (uintptr_t)path, 0);
	const struct build_id *id = number ? &recording->build_ids.items[number - 1] : NULL;
	return id ? (struct fp_bytes){id->bytes, id->size} : (struct fp_bytes){0};
}

static fp_module add_module(struct recording *recording, struct fp_module_info *info)
{
	const char *path = fp_intern(&recording->texts, info->path);
	if (!info->build_id.size)
		info->build_id = recorded_build_id(recording, path);
	fp_module module = fp_add_module(recording->sink, info);
	uint32_t *seen = fp_map_at(&recording->seen_modules, module, 0);
	if (*seen)
		return module;
	*seen = 1;
	uint32_t *last = fp_map_at(&recording->last_module_by_path, (uintptr_t)path, 0);
	FP_PUSH(&recording->modules, (struct mapped_module){module, *last, info->build_id.size > 0});
	*last = (uint32_t)recording->modules.count;
	return module;
}

struct mapped_module *latest_module_at(const struct recording *recording, const char *path)
{
	uint32_t number = fp_map_get(&recording->last_module_by_path, (uintptr_t)path, 0);
	return number ? &recording->modules.items[number - 1] : NULL;
}

void read_build_id(struct recording *recording, struct record *record)
{
	struct build_id id = {.size = BUILD_ID_ROOM};
	fp_skip(&record->body, 4);
	struct fp_bytes bytes = fp_read_bytes(&record->body, BUILD_ID_ROOM);
	uint8_t size = fp_read_u8(&record->body);
	fp_skip(&record->body, 3);
	const char *path = read_path(recording, &record->body);
	unsigned mode = record->misc & MISC_CPUMODE_MASK;
	if (record->body.overrun || mode > MISC_USER)
		return;
	memcpy(id.bytes, bytes.data, bytes.size);
	if ((record->misc & MISC_BUILD_ID_SIZE) && size < BUILD_ID_ROOM)
		id.size = size;
	if (mode == MISC_KERNEL && strstr(path, "vmlinux"))
		path = fp_intern(&recording->texts, KERNEL_NAME);
	FP_PUSH(&recording->build_ids, id);
	*fp_map_at(&recording->build_id_by_path, (uintptr_t)path, 0) = (uint32_t)recording->build_ids.count;
	EACH_MODULE_AT (module, recording, path)
		if (!module->has_build_id)
			fp_set_build_id(recording->sink, module->id, (struct fp_bytes){id.bytes, id.size});
}

// The kernel's own start and length are not to be trusted, so it takes all that no module does.
static void map_kernel(struct recording *recording, const char *anchor, uint64_t anchor_address,
					   struct fp_bytes build_id)
{
	recording->kernel = add_module(recording, FP_INFO(fp_module_info, .kind = FP_MODULE_KERNEL, .path = KERNEL_NAME,
													  .build_id = build_id, .anchor = anchor_address ? anchor : NULL,
													  .anchor_address = anchor_address));
	fp_map_module(recording->sink, FP_KERNEL_PID, 0, UINT64_MAX, -anchor_address, recording->kernel);
	FP_EACH (map, &recording->kernel_maps)
		fp_map_module(recording->sink, FP_KERNEL_PID, map->start, map->size, 0, map->module);
}

void maps_start(struct recording *recording)
{
	map_kernel(recording, NULL, 0, (struct fp_bytes){0});
}

static void map_over_kernel(struct recording *recording, uint64_t start, uint64_t size, fp_module module)
{
	FP_PUSH(&recording->kernel_maps, (struct kernel_map){start, size, module});
	fp_map_module(recording->sink, FP_KERNEL_PID, start, size, 0, module);
}

// Old perf stretches a module to the next one, and the last to the top of memory, over the kernel if that is higher.
#define LARGEST_MODULE (1ULL << 28)

static void map_in_kernel(struct recording *recording, struct fp_module_info *info, uint64_t start, uint64_t size,
						  uint64_t offset)
{
	if (begins(info->path, KERNEL_NAME)) {
		const char *anchor = info->path + strlen(KERNEL_NAME);
		map_kernel(recording, anchor, *anchor ? offset : 0, info->build_id);
		recording->kernel_anchor = *anchor ? offset : 0;
		return;
	}
	info->kind = *info->path == '/' || *info->path == '[' ? FP_MODULE_KERNEL_MODULE : FP_MODULE_OTHER;
	info->anchor_address = start;
	if (recording->kernel_anchor > start)
		size = FP_MIN(size, recording->kernel_anchor - start);
	// Under kptr_restrict every module claims to lie at 0.
	if (start)
		map_over_kernel(recording, start, FP_MIN(size, LARGEST_MODULE), add_module(recording, info));
}

void read_kernel_symbol(struct recording *recording, struct record *record)
{
	uint64_t start = fp_read_u64(&record->body), size = fp_read_u32(&record->body);
	bool is_bpf = fp_read_u16(&record->body) == 1, is_removed = fp_read_u16(&record->body) & 1;
	const char *name = read_path(recording, &record->body);
	if (record->body.overrun || is_removed)
		return;
	fp_module module =
		fp_add_module(recording->sink, FP_INFO(fp_module_info, .kind = FP_MODULE_OTHER,
											   .path = is_bpf ? "[bpf]" : "[generated kernel code]", .anchor = name));
	fp_add_symbol(recording->sink, module, start, size, name);
	map_over_kernel(recording, start, size, module);
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = {"//anon",          "/anon_hugepage", "/dev/zero", "/SYSV", "/dev/ashmem",
										   "/dev/hugepages/", "[heap]",         "[stack",    "[anon"};
	for (size_t i = 0; i < FP_COUNT(prefixes); i++)
		if (begins(path, prefixes[i]))
			return true;
	return !*path || strstr(path, "/libhugetlbfs.tmp.");
}

// The file's table has one build ID per path, read when perf ended.
static void watch_for_replacement(struct recording *recording, const struct fp_module_info *info)
{
	if (!info->inode || info->build_id.size || !recorded_build_id(recording, info->path).size)
		return;
	uint32_t *first = fp_map_at(&recording->inode_by_path, (uintptr_t)info->path, 0),
			 inode = (uint32_t)info->inode * 2 + 1;
	if (*first && *first != inode)
		recording_loss(recording, "replaced-file", FP_LOSS, 0,
					   fp_intern_format(&recording->texts,
										"several files were mapped as %s, and all are read as the last one",
										info->path),
					   "record with --buildid-mmap, which tells them apart");
	*first = inode;
}

static fp_module jit_module(struct recording *recording, int32_t pid)
{
	return add_module(recording, FP_INFO(fp_module_info, .kind = FP_MODULE_JIT,
										 .path = fp_intern_format(&recording->texts, "/tmp/perf-%d.map", pid)));
}

static void map_anonymous(struct recording *recording, struct mapping_range range)
{
	fp_map_module(recording->sink, range.pid, range.start, range.size, 0, jit_module(recording, range.pid));
	restore_moved_text(recording, range);
}

// Returns whether a mapping of a file may hold a JIT's code. A loader maps files privately, whereas a JIT that never
// has its code writable and executable at one address shares it, under any name. Otherwise only the JIT's map can tell,
// and that is not asked about programs and libraries.
static bool may_be_generated(struct recording *recording, const char *path, struct mapping_range range, uint32_t flags)
{
	if ((flags & MMAP_SHARED) || (begins(path, "/memfd:") && !(flags & MMAP_PRIVATE)))
		return true;
	return !strstr(path, ".so") && task_of(recording, range.pid, range.pid)->last_text &&
		   fp_module_has_symbol_in(recording->sink, jit_module(recording, range.pid), range.start, range.size);
}

static void map_file(struct recording *recording, struct fp_module_info *info, struct mapping_range range,
					 uint64_t offset, uint32_t flags)
{
	if (begins(info->path, "[vdso")) {
		bool is_narrow = range.start <= UINT32_MAX && fp_arch_narrow(recording->arch) != recording->arch;
		info->kind = FP_MODULE_VDSO;
		info->path = is_narrow ? "[vdso32]" : info->path;
		offset = 0;
	} else if (*info->path != '/') {
		info->kind = FP_MODULE_OTHER;
	}
	watch_for_replacement(recording, info);
	fp_module module = add_module(recording, info);
	if (info->kind == FP_MODULE_FILE && !info->build_id.size && may_be_generated(recording, info->path, range, flags) &&
		fp_module_arch(recording->sink, module) == FP_ARCH_UNKNOWN) {
		map_anonymous(recording, range);
		return;
	}
	fp_map_module(recording->sink, range.pid, range.start, range.size, offset, module);
	if (info->kind != FP_MODULE_FILE)
		return;
	if (!recording->first_program)
		recording->first_program = module;
	text_was_mapped(recording, range.pid, (struct text_map){range.start, range.size, offset, module});
}

void map_in_process(struct recording *recording, struct fp_module_info *info, struct mapping_range range,
					uint64_t offset, uint32_t flags)
{
	if (is_anonymous(info->path))
		map_anonymous(recording, range);
	else
		map_file(recording, info, range, offset, flags);
}

void read_map(struct recording *recording, struct record *record)
{
	struct fp_cursor *body = &record->body;
	struct fp_module_info *info = FP_INFO(fp_module_info, .kind = FP_MODULE_FILE);
	int32_t pid = (int32_t)fp_read_u32(body);
	fp_skip(body, 4);
	uint64_t start = fp_read_u64(body), size = fp_read_u64(body), offset = fp_read_u64(body);
	uint32_t flags = 0;
	if (record->type == RECORD_MMAP2) {
		struct fp_cursor identity = fp_read_cursor(body, 24, 1);
		fp_skip(body, 4);
		flags = fp_read_u32(body);
		if (record->misc & MISC_MMAP_BUILD_ID) {
			uint8_t length = fp_read_u8(&identity);
			fp_skip(&identity, 3);
			info->build_id = fp_read_bytes(&identity, length);
		} else {
			uint32_t major = fp_read_u32(&identity);
			info->device = fp_pair(major, fp_read_u32(&identity));
			info->inode = fp_read_u64(&identity);
			info->inode_generation = fp_read_u64(&identity);
		}
	}
	info->path = read_path(recording, body);
	unsigned mode = record->misc & MISC_CPUMODE_MASK;
	if (body->overrun || mode > MISC_USER)
		return;
	struct mapping_range range = {pid, start, size};
	if (mode == MISC_KERNEL)
		map_in_kernel(recording, info, start, size, offset);
	else if (pid == FP_KERNEL_PID)
		return;
	else if (record->misc & MISC_MMAP_DATA)
		fp_map_module(recording->sink, pid, start, size, offset, 0);
	else
		map_in_process(recording, info, range, offset, flags);
}
