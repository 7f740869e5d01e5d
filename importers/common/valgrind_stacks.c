// Puts each of Valgrind's frames in the object that held its address. Objects are loaded and unloaded, so several may
// have held one address in turn; the one whose code has call instructions before the stack's return addresses wins.
#include "common/valgrind_stacks.h"

#define MOST_HOLDERS 8
#define MOST_NEIGHBOURS 64

// One real frame: Valgrind's frames for it, and the objects that may have held its address.
struct stack_site {
	const struct raw_frame *frames;
	size_t count;
	bool is_caller;
	const struct load *holders[MOST_HOLDERS];
	size_t holder_count, named_count; // the first `named_count` are the object that Valgrind named
};

static fp_module module_of(struct stack_builder *builder, const char *path)
{
	if (!path)
		return 0;
	uint32_t *module = fp_map_at(&builder->modules, (uintptr_t)path, 0);
	if (!*module) {
		*module = fp_add_module(builder->sink, FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = path));
		builder->is_arm |= strstr(path, "-arm-linux.so") || strstr(path, "/arm-linux");
	}
	return *module;
}

static bool have_same_names(const struct raw_frame *a, const struct raw_frame *b)
{
	return a->function == b->function && a->file == b->file && a->line == b->line;
}

static size_t frames_at_one_address(const struct raw_frame *frames, size_t count)
{
	size_t run = 1;
	while (frames->line && run < count && frames[run].ip == frames->ip)
		run++;
	return run;
}

// Inlined frames repeat their address, and so does recursion, which also repeats their names.
static size_t frames_per_site(const struct raw_frame *frames, size_t run)
{
	for (size_t period = 1; period < run; period++) {
		size_t at = period;
		while (run % period == 0 && at < run && have_same_names(&frames[at], &frames[at - period]))
			at++;
		if (at == run)
			return period;
	}
	return run;
}

static void add_holder(struct stack_site *site, const struct load *load)
{
	for (size_t i = 0; i < site->holder_count; i++)
		if (site->holders[i]->path == load->path && site->holders[i]->bias == load->bias)
			return;
	if (site->holder_count < MOST_HOLDERS)
		site->holders[site->holder_count++] = load;
}

static bool text_holds(const struct load *load, uint64_t ip)
{
	return ip - load->text < load->text_size;
}

static void find_named_holders(const struct stack_builder *builder, struct stack_site *site)
{
	const struct raw_frame *frame = site->frames;
	FP_EACH (load, &builder->loads)
		if (load->path == frame->object && (load->text_size ? text_holds(load, frame->ip) : frame->ip >= load->bias))
			add_holder(site, load);
	// The PLT lies outside .text.
	bool is_found = site->holder_count;
	FP_EACH (load, &builder->loads)
		if (!is_found && load->path == frame->object && frame->ip >= load->bias)
			add_holder(site, load);
}

static void find_holders(const struct stack_builder *builder, struct stack_site *site, bool is_named_late)
{
	const struct raw_frame *frame = site->frames;
	const struct load *nearest = NULL;
	bool is_named = frame->object || frame->function || frame->file, was_unloaded = false;
	if (frame->object)
		find_named_holders(builder, site);
	// In text, a frame with a line shows no object.
	FP_EACH (load, &builder->loads) {
		was_unloaded |= load->is_unloaded && text_holds(load, frame->ip);
		if (!load->is_unloaded && load->text <= frame->ip && (!nearest || load->text > nearest->text))
			nearest = load;
	}
	if (is_named && !frame->object && nearest && (is_named_late || !was_unloaded))
		add_holder(site, nearest);
	site->named_count = site->holder_count;
	FP_EACH (load, &builder->loads)
		if (was_unloaded && (is_named_late || !is_named) && load->is_unloaded && text_holds(load, frame->ip))
			add_holder(site, load);
}

// Whether the site, and the contested ones next to it, can all be calls in `load`.
static enum fp_answer fits(struct stack_builder *builder, size_t index, const struct load *load)
{
	const struct stack_site *sites = builder->sites.items;
	enum fp_answer answer = FP_NOT_KNOWN;
	size_t end = FP_MIN(index + MOST_NEIGHBOURS, builder->sites.count);
	for (size_t steps = 0; steps < MOST_NEIGHBOURS && index && sites[index - 1].holder_count > 1; steps++)
		index--;
	for (; index < end && sites[index].holder_count > 1 && answer != FP_NO; index++)
		if (sites[index].is_caller)
			answer = fp_follows_call(builder->sink, module_of(builder, load->path),
									 sites[index].frames->ip + 1 - load->bias);
	return answer;
}

// The index of the one holder that is left, or MOST_HOLDERS.
static size_t choose_holder(struct stack_builder *builder, size_t index)
{
	const struct stack_site *site = &builder->sites.items[index];
	size_t chosen = 0, left = 0;
	if (site->holder_count == 1)
		return 0;
	for (size_t i = 0; i < site->holder_count; i++)
		if (fits(builder, index, site->holders[i]) != FP_NO) {
			chosen = i;
			left++;
		}
	return left == 1 ? chosen : MOST_HOLDERS;
}

static fp_location location_of(struct stack_builder *builder, size_t index)
{
	const struct stack_site *site = &builder->sites.items[index];
	const struct raw_frame *frame = site->frames;
	struct fp_location_info info = {sizeof(info), module_of(builder, frame->object), FP_AT_RUN_TIME, frame->ip,
									site->is_caller};
	bool has_names = frame->function || frame->file;
	size_t chosen = site->holder_count ? choose_holder(builder, index) : MOST_HOLDERS;
	if (chosen < MOST_HOLDERS) {
		info.module = module_of(builder, site->holders[chosen]->path);
		info.kind = FP_AT_ELF_ADDRESS;
		info.address -= site->holders[chosen]->bias;
		has_names &= chosen < site->named_count;
		if (chosen >= site->named_count && site->named_count)
			*fp_map_at(&builder->corrected, frame->ip, 0) = 1;
	} else if (site->holder_count) {
		info.kind = FP_AT_NOWHERE;
		info.module = site->holder_count == site->named_count ? info.module : 0;
		has_names &= site->holder_count == site->named_count;
		*fp_map_at(&builder->undecided, frame->ip, 0) = 1;
	}
	// Valgrind's replacements have encoded symbols, so its own name for them must stand.
	if (has_names && raw_frame_is_valgrinds(frame))
		info.kind = FP_AT_NOWHERE;
	FP_AUTO_FREE struct fp_name *names = has_names ? fp_alloc(site->count, sizeof(*names)) : NULL;
	for (; has_names && info.name_count < site->count; frame++)
		names[info.name_count++] = (struct fp_name){frame->function, frame->file, frame->line};
	info.names = names;
	return fp_add_location(builder->sink, &info);
}

static bool is_junk(const struct stack_site *site)
{
	return !site->holder_count && !site->frames->object && !site->frames->function && !site->frames->file;
}

static bool may_start_a_thread(const struct stack_site *site)
{
	const struct raw_frame *frame = &site->frames[site->count - 1];
	const char *object = site->holder_count ? site->holders[0]->path : frame->object;
	if (!object || (frame->function && (strstr(frame->function, "main") || strcmp(frame->function, "_start") == 0)))
		return true;
	object += folder_length(object);
	return strstr(object, "libc.") == object || strstr(object, "libc-") == object || strstr(object, "ld-") == object ||
		   strstr(object, "libpthread") == object;
}

static void judge_depth(struct stack_builder *builder)
{
	size_t depth = builder->sites.count;
	const struct stack_site *last = FP_LAST(&builder->sites);
	if (depth >= builder->depth_limit)
		return;
	if (depth == 1 && (raw_frame_is_valgrinds(last->frames) || (last->is_caller && !last->frames->ip)))
		builder->blind_stacks++;
	else if (builder->is_arm && !may_start_a_thread(last))
		builder->short_stacks++;
}

void stack_builder_enter(struct stack_builder *builder, const struct load_map *map, int32_t pid)
{
	builder->lacks_loads = !load_map_loads(map, pid, &builder->loads);
}

struct built_stack stack_build(struct stack_builder *builder, const struct raw_frame *frames, size_t count,
							   unsigned traits, fp_stack root)
{
	builder->sites.count = 0;
	builder->unmapped_stacks += builder->lacks_loads && count;
	for (size_t at = 0, run_end = 0, per_site = 1; at < count; at += per_site) {
		if (at == run_end) {
			run_end += frames_at_one_address(frames + at, count - at);
			per_site = frames_per_site(frames + at, run_end - at);
		}
		struct stack_site site = {frames + at, per_site, at || (traits & STACK_STARTS_AT_CALL)};
		find_holders(builder, FP_PUSH(&builder->sites, site), traits & STACK_NAMED_LATE);
	}
	// Past the start of a thread, Valgrind takes whatever is on the stack for return addresses.
	size_t depth = builder->sites.count;
	while (depth && is_junk(&builder->sites.items[depth - 1]))
		depth--;
	builder->sites.count = depth ? depth : builder->sites.count;

	struct built_stack stack = {root, root};
	for (size_t index = builder->sites.count; index--;) {
		stack.whole = fp_push_frame(builder->sink, stack.whole, location_of(builder, index));
		if (!stack.of_program || !raw_frame_is_valgrinds(builder->sites.items[index].frames))
			stack.of_program = stack.whole;
	}
	if (count && !(traits & STACK_IS_PARTIAL))
		judge_depth(builder);
	return stack;
}

void stack_builder_report(const struct stack_builder *builder)
{
	const struct fp_loss losses[] = {
		{sizeof(struct fp_loss), "one-frame-stacks", FP_INCOMPLETE, builder->blind_stacks,
		 "stacks end inside Valgrind's own allocator, so their callers are lost and unrelated blocks are merged",
		 "on 32-bit ARM, give the board the debug files of Valgrind's vgpreload libraries (valgrind-dbg) and record again"},
		{sizeof(struct fp_loss), "short-stacks", FP_LOSS, builder->short_stacks,
		 "stacks end early, where Valgrind found no unwind data on the board",
		 "strip with --keep-section=.debug_frame and record again"},
		{sizeof(struct fp_loss), "unloaded-object", FP_NOTE, builder->corrected.count,
		 "addresses that Valgrind put in a later object were given back to the unloaded one whose calls they fit"},
		{sizeof(struct fp_loss), "contested-address", FP_LOSS, builder->undecided.count,
		 "addresses lay in several objects in turn, and stay unnamed because nothing shows which is meant",
		 "import again with the binaries of all those objects: --sysroot DIR or --symbols PATH"},
		{sizeof(struct fp_loss), "load-map-too-large", FP_LOSS, builder->unmapped_stacks,
		 "stacks were read without the load map, since their process has more than 4,096 objects with those it inherited",
		 "give the stripped binaries with --sysroot DIR, so that their load addresses can be inferred"},
	};
	for (size_t i = 0; i < FP_COUNT(losses); i++)
		if (losses[i].count)
			fp_count_loss(builder->sink, &losses[i]);
}

void count_no_allocations(struct fp_sink *sink)
{
	fp_count_loss(
		sink,
		FP_INFO(fp_loss, .kind = "no-allocations", .severity = FP_INCOMPLETE,
				.what = "Valgrind intercepted no allocation: unless the program makes none, its heap went unwatched",
				.fix = "link the program dynamically; for musl or an allocator of its own, pass Valgrind "
					   "--soname-synonyms=somalloc=NONE, or that library's soname"));
}

void stack_builder_deinit(struct stack_builder *builder)
{
	FP_ARRAY_FREE(&builder->loads);
	FP_ARRAY_FREE(&builder->sites);
	fp_map_deinit(&builder->modules);
	fp_map_deinit(&builder->corrected);
	fp_map_deinit(&builder->undecided);
}
