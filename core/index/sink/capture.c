// Turns a sampler's run-time addresses into an interned stack. This is the hot path of an import.
#include "index/sink/capture.h"

#include "index/sink/address_space.h"
#include "index/sink/modules.h"
#include "index/sink/runs.h"
#include "index/sink/samples.h"
#include "index/sink/stacks.h"

#define CACHE_BITS 15
#define REMEMBERED_CODE_MAPS 4

struct cached_address {
	uint64_t address;
	uint32_t version; // of the address space, with "is a caller" in the lowest bit
	fp_location location;
};

// A capturer lasts for one run.
struct capturer {
	struct process_view view; // first, so that its hooks can find the rest
	struct fp_sink *sink;
	const struct address_space *space; // the one being looked at
	FP_ARRAY(struct address_space) spaces;
	map_pool maps;
	struct fp_map space_by_pid;
	int32_t last_pid; // that space_of was asked for
	struct address_space *last_space;
	uint32_t run, last_version;
	bool has_seen_kernel;
	struct unwound unwound;
	struct cached_address cache[1 << CACHE_BITS];
	fp_location frames[2 * MAX_STACK_DEPTH]; // the kernel's, then the user's
	struct hashed_frame hashed[2 * MAX_STACK_DEPTH];
};

static enum fp_address_kind address_kind_of(enum fp_module_kind kind)
{
	if (is_kernel_kind(kind))
		return FP_AT_KERNEL_OFFSET;
	return kind == FP_MODULE_FILE || kind == FP_MODULE_VDSO ? FP_AT_FILE_OFFSET : FP_AT_RUN_TIME;
}

static __attribute__((noinline)) fp_location locate_in_maps(struct capturer *capturer, uint64_t address, bool is_caller)
{
	struct fp_sink *sink = capturer->sink;
	const struct code_map *map = address_space_find(&capturer->maps, capturer->space, address);
	enum fp_address_kind kind =
		map ? address_kind_of(sink->modules->all.items[map->module - 1].identity.kind) : FP_AT_RUN_TIME;
	if (kind != FP_AT_RUN_TIME)
		address = address - map->start + map->offset;
	return sink_location(sink, map ? map->module : 0, kind, address, is_caller);
}

static fp_location locate(struct process_view *view, uint64_t address, bool is_caller)
{
	struct capturer *capturer = (struct capturer *)view;
	uint32_t version = capturer->space->version << 1 | is_caller;
	struct cached_address *cached =
		&capturer->cache[(address + version * 0x10001ULL) * 0x9e3779b97f4a7c15U >> (64 - CACHE_BITS)];
	if (cached->address != address || cached->version != version || !cached->location)
		*cached = (struct cached_address){address, version, locate_in_maps(capturer, address, is_caller)};
	return cached->location;
}

static bool is_mapped(struct process_view *view, fp_location location)
{
	return ((struct capturer *)view)->sink->stacks->locations.items[location - 1].module != 0;
}

static struct site site_in_binary(struct module_files *files, struct unwind_tables *tables, uint64_t address,
								  bool is_caller)
{
	struct go_frame go;
	if (files->go_table && go_table_frame(files->go_table, address, &go)) {
		struct site site = unwind_tables_go_site(tables, address, is_caller, go.size);
		site.is_stack_base = go.is_outermost;
		site.switches_stack = go.switches_stack;
		return site;
	}
	struct site site = unwind_tables_site(tables, address, is_caller);
	site.is_stack_base = site.rule && site.rule->return_address.how == RECOVER_NOTHING;
	if (!site.is_stack_base && (!site.rule || is_caller))
		site.is_stack_base = module_is_stack_base(files, address, is_caller);
	return site;
}

static struct site find_site(struct fp_sink *sink, const struct sink_location *location)
{
	struct site site = {.is_mapped = location->module != 0};
	if (!location->module)
		return site;
	struct module_files *files = sink_module_files(sink, location->module);
	struct unwind_tables *tables = sink_tables(sink, location->module);
	uint64_t address;
	if (tables && module_address(files, location->kind, location->address, &address))
		site = site_in_binary(sink_parsed_files(sink, location->module), tables, address, location->is_caller);
	site.is_generated = files->kind == FP_MODULE_JIT;
	site.is_in_vdso = files->kind == FP_MODULE_VDSO;
	return site;
}

static __attribute__((noinline)) void add_site(struct fp_sink *sink, fp_location location)
{
	struct sink_stacks *stacks = sink->stacks;
	struct site site = find_site(sink, &stacks->locations.items[location - 1]);
	// A rule belongs to one binary, so it tells the architecture too.
	uint32_t *id =
		fp_map_at(&stacks->site_ids, site.rule ? (uintptr_t)site.rule : (uintptr_t)site.arch, site_flags(&site));
	if (!*id) {
		FP_PUSH(&stacks->sites, site);
		*id = (uint32_t)stacks->sites.count;
	}
	FP_RESIZE(&stacks->site_by_location, stacks->locations.count + 1);
	stacks->site_by_location.items[location] = *id;
}

static struct site site_of(struct process_view *view, fp_location location)
{
	struct fp_sink *sink = ((struct capturer *)view)->sink;
	const struct sink_stacks *stacks = sink->stacks;
	if (location >= stacks->site_by_location.count || !stacks->site_by_location.items[location])
		add_site(sink, location);
	return stacks->sites.items[stacks->site_by_location.items[location] - 1];
}

static fp_location signal_mark(struct process_view *view, fp_location trampoline)
{
	struct fp_sink *sink = ((struct capturer *)view)->sink;
	return fp_add_location(
		sink, FP_INFO(fp_location_info, .module = sink->stacks->locations.items[trampoline - 1].module,
					  .is_caller = true, .names = &(struct fp_name){.function = "[signal]"}, .name_count = 1));
}

static fp_location gap_mark(struct process_view *view, const char *name)
{
	return fp_add_location(((struct capturer *)view)->sink,
						   FP_INFO(fp_location_info, .names = &(struct fp_name){.function = name}, .name_count = 1));
}

static struct capturer *capturer_of(struct fp_sink *sink)
{
	uint32_t run = sink_run(sink);
	if (!sink->capturer || sink->capturer->run != run) {
		capturer_destroy(sink->capturer);
		sink->capturer = FP_NEW(struct capturer);
		sink->capturer->run = run;
		sink->capturer->view = (struct process_view){locate, is_mapped, site_of, signal_mark, gap_mark};
		sink->capturer->sink = sink;
	}
	return sink->capturer;
}

void capturer_destroy(struct capturer *capturer)
{
	if (!capturer)
		return;
	FP_ARRAY_FREE(&capturer->maps);
	FP_ARRAY_FREE(&capturer->spaces);
	fp_map_deinit(&capturer->space_by_pid);
	free(capturer);
}

// The result is valid until the next call.
static struct address_space *space_of(struct capturer *capturer, int32_t pid)
{
	if (!capturer->last_space || capturer->last_pid != pid) {
		uint32_t *id = fp_map_at(&capturer->space_by_pid, (uint32_t)pid, 0);
		if (!*id) {
			FP_PUSH(&capturer->spaces, (struct address_space){0});
			*id = (uint32_t)capturer->spaces.count;
		}
		capturer->last_pid = pid;
		capturer->last_space = &capturer->spaces.items[*id - 1];
	}
	return capturer->last_space;
}

static void remember_code_map(struct module_identity *identity, uint64_t offset, uint64_t size)
{
	FP_EACH (map, &identity->code_maps)
		if (map->offset == offset && map->size == size)
			return;
	if (identity->kind == FP_MODULE_FILE && identity->code_maps.count < REMEMBERED_CODE_MAPS)
		FP_PUSH(&identity->code_maps, (struct segment){.offset = offset, .size = size});
}

void fp_map_module(struct fp_sink *sink, int32_t pid, uint64_t start, uint64_t size, uint64_t offset, fp_module module)
{
	struct capturer *capturer = capturer_of(sink);
	struct address_space *space = space_of(capturer, pid);
	struct code_map map = {start, start + FP_MIN(size - 1, UINT64_MAX - start), offset,
						   SINK_ID(&sink->modules->all, module)};
	if (size && address_space_map(&capturer->maps, space, map))
		space->version = ++capturer->last_version;
	if (map.module && pid != FP_KERNEL_PID)
		capturer->view.highest_address = FP_MAX(capturer->view.highest_address, map.last);
	if (map.module)
		remember_code_map(&sink->modules->all.items[map.module - 1].identity, offset, size);
}

void fp_fork_maps(struct fp_sink *sink, int32_t pid, int32_t parent)
{
	struct capturer *capturer = capturer_of(sink);
	struct address_space from =
		parent == pid ? (struct address_space){0} : address_space_fork(&capturer->maps, space_of(capturer, parent));
	*space_of(capturer, pid) = from;
}

// The result is valid until the next call.
static struct frames_on_root frames_of(struct fp_sink *sink, const struct fp_capture *capture)
{
	struct capturer *capturer = capturer_of(sink);
	struct unwound *unwound = &capturer->unwound;
	capturer->space = space_of(capturer, capture->pid);
	unwound->lacks_leaf_table = false;
	if (capture->registers && capture->memory)
		unwind_dump(&capturer->view, capture, unwound);
	else if (capture->registers && capture->stack.data)
		unwind_stack(&capturer->view, capture, unwound);
	else
		unwind_chain(&capturer->view, capture, unwound);
	struct sink_run *run = sink_run_at(sink, capturer->run);
	run->guessed_stacks += unwound->has_guess;
	run->unchecked_chains += unwound->lacks_leaf_table;
	if (capture->guessed_frames)
		*capture->guessed_frames = capture->registers && capture->memory ? unwound->guessed_frames : 0;

	size_t kernel_depth = FP_MIN(capture->kernel_depth, MAX_STACK_DEPTH);
	fp_stack root = fp_cut_root(sink, unwound->cut);
	if (!kernel_depth)
		return (struct frames_on_root){root, unwound->frames, unwound->depth};
	if (!capturer->has_seen_kernel)
		sink_expect_kernel(sink);
	capturer->has_seen_kernel = true;
	capturer->space = space_of(capturer, FP_KERNEL_PID);
	for (size_t i = 0; i < kernel_depth; i++)
		capturer->frames[i] = locate(&capturer->view, capture->kernel_chain[i] - (i > 0), i > 0);
	memcpy(capturer->frames + kernel_depth, unwound->frames, unwound->depth * sizeof(fp_location));
	return (struct frames_on_root){root, capturer->frames, kernel_depth + unwound->depth};
}

fp_stack fp_stack_of(struct fp_sink *sink, const struct fp_capture *capture)
{
	struct frames_on_root frames = frames_of(sink, SINK_VIEW(capture));
	struct hashed_frame *hashed = sink->capturer->hashed;
	sink_hash_frames(sink, frames, hashed);
	return sink_push_frames(sink, frames.root, hashed, frames.depth);
}

void fp_add_captured_sample(struct fp_sink *sink, const struct fp_capture *capture, const struct fp_sample *sample)
{
	sink_add_sample_on(sink, SINK_VIEW(sample), frames_of(sink, SINK_VIEW(capture)));
}
