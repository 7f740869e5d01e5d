#include "session.h"

#include "common/text.h"

#define MAX_FILE_SIZE (1 << 30)

struct session {
	struct fp_sink *sink;
	struct session_file *files;
	size_t count;
	unsigned operf_version; // major * 100 + minor, or 0 if the collector did not say
	bool knows_processes;
	struct fp_strings texts;
	struct fp_map file_of_image, vdso_regions, events;
};

// How the keys of one image become locations.
struct key_space {
	fp_module module;
	enum fp_address_kind kind;
	uint64_t base;
};

static uint32_t text_id(struct session *session, struct fp_bytes bytes)
{
	return fp_strings_add(&session->texts, (const char *)bytes.data, bytes.size);
}

static const char *text_of(struct session *session, struct fp_bytes bytes)
{
	return intern_text(&session->texts, bytes);
}

static enum fp_address_kind kind_of_file_keys(const struct session *session, uint32_t version)
{
	if (version == 0x11 || session->operf_version >= 104)
		return FP_AT_FILE_OFFSET;
	// Version 0x12 may also be the legacy daemon's, whose offsets are right.
	return session->operf_version >= 100 ? FP_AT_MAP_OFFSET : FP_AT_FILE_OR_MAP_OFFSET;
}

static void describe_kernel_image(struct session *session, struct fp_module_info *info)
{
	const char *name = strrchr(info->path, '/') + 1;
	bool is_by_kallsyms = strcmp(info->path, "/proc/kallsyms") == 0, is_raw = strcmp(name, "no-vmlinux") == 0;
	bool counts_from_text = is_by_kallsyms && session->operf_version && session->operf_version < 102;
	info->kind = is_by_kallsyms || strstr(name, "vmlinux") ? FP_MODULE_KERNEL : FP_MODULE_KERNEL_MODULE;
	info->anchor = info->kind != FP_MODULE_KERNEL || is_raw ? NULL : counts_from_text ? "_text" : "_stext";
	if (is_by_kallsyms || is_raw)
		info->path = "[kernel.kallsyms]";
	else if (name == info->path + 1)
		info->path = fp_intern_format(&session->texts, "[%s]", name);
}

static struct key_space key_space_of(struct session *session, const struct image_name *image,
									 const struct sample_file *header)
{
	struct fp_module_info *info = FP_INFO(fp_module_info, .path = text_of(session, image->name));
	struct key_space space = {.kind = FP_AT_FILE_OFFSET};
	if (image->is_anonymous) {
		// In an arc file every callee's label reads "anon", the vDSO's too.
		bool is_vdso = fp_bytes_equal(image->name, "[vdso]") ||
					   fp_map_get(&session->vdso_regions, image->start, (uint32_t)image->tgid);
		info->kind = is_vdso ? FP_MODULE_VDSO : FP_MODULE_OTHER;
		info->path = is_vdso ? "[vdso]" : *info->path == '[' ? info->path : "[anon]";
		if (!is_vdso)
			space = (struct key_space){.kind = FP_AT_RUN_TIME, .base = image->start};
	} else if (header->is_kernel) {
		describe_kernel_image(session, info);
		space.kind = FP_AT_KERNEL_OFFSET;
	} else {
		info->mtime = header->mtime;
		space.kind = kind_of_file_keys(session, header->version);
	}
	space.module = fp_add_module(session->sink, info);
	return space;
}

// An arc file's header describes the caller, so the callee's mtime comes from a file of its own.
static struct key_space callee_key_space(struct session *session, const struct session_file *arcs)
{
	uint32_t own = fp_map_get(&session->file_of_image, text_id(session, arcs->path.callee.name), 0);
	struct sample_file header = {.version = arcs->header.version, .is_kernel = arcs->header.callee_is_kernel};
	return key_space_of(session, &arcs->path.callee, own ? &session->files[own - 1].header : &header);
}

static fp_location locate(const struct session *session, const struct key_space *space, uint64_t key, bool is_caller)
{
	return fp_add_location(session->sink,
						   FP_INFO(fp_location_info, .module = space->module, .kind = space->kind,
								   .address = space->base + key - (is_caller && key), .is_caller = is_caller));
}

static const char *event_name(struct session *session, const struct sample_path *path)
{
	const char *name = text_of(session, path->event);
	return path->unit_mask ? fp_intern_format(&session->texts, "%s:0x%jx", name, (uintmax_t)path->unit_mask) : name;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// A session does not say which event came first. By name, cycles come before the rest on most processors.
static void add_events(struct session *session)
{
	FP_AUTO_ARRAY(const char *) names = {0};
	for (size_t i = 0; i < session->count; i++)
		FP_PUSH(&names, event_name(session, &session->files[i].path));
	FP_SORT(&names, compare_names);
	FP_EACH (name, &names)
		if (name == names.items || *name != name[-1])
			*fp_map_at(&session->events, (uintptr_t)*name, 0) = fp_add_event(session->sink, *name, FP_UNIT_COUNT);
}

static uint8_t *load(struct session *session, struct session_file *entry, struct sample_file *table)
{
	size_t size = FP_MIN(fp_file_size(entry->file), MAX_FILE_SIZE);
	FP_AUTO_FREE uint8_t *bytes = fp_realloc(NULL, size, 1);
	struct fp_error *error = fp_file_read(entry->file, 0, bytes, size, &size);
	if (!error)
		error = sample_file_parse((struct fp_bytes){bytes, size}, table);
	entry->is_sound = !error;
	if (entry->is_sound)
		return FP_MOVE(bytes);
	FP_AUTO_FREE char *what =
		fp_format("the sample file %s was left out: %s", fp_file_path(entry->file), fp_error_message(error));
	fp_count_loss(session->sink, FP_INFO(fp_loss, .kind = "damaged-sample-file", .severity = FP_INCOMPLETE,
										 .what = what, .fix = "copy the session again, after operf has ended"));
	fp_error_free(error);
	return NULL;
}

static void survey(struct session *session)
{
	for (uint32_t i = 0; i < session->count; i++) {
		struct session_file *entry = &session->files[i];
		const struct image_name *image = &entry->path.image;
		free(load(session, entry, &entry->header));
		if (!entry->is_sound)
			continue;
		if (fp_bytes_equal(image->name, "[vdso]"))
			*fp_map_at(&session->vdso_regions, image->start, (uint32_t)image->tgid) = 1;
		*fp_map_at(&session->file_of_image, text_id(session, image->name), 0) = i + 1;
		// Unless told to separate them, the legacy daemon files each image under itself.
		session->knows_processes |= entry->header.version > 0x11 ||
									text_id(session, entry->path.application.name) != text_id(session, image->name);
	}
}

static void import_file(struct session *session, struct session_file *entry)
{
	const struct sample_path *path = &entry->path;
	struct sample_file table;
	FP_AUTO_FREE uint8_t *bytes = entry->is_sound ? load(session, entry, &table) : NULL;
	if (!bytes)
		return;
	const char *application = strrchr(text_of(session, path->application.name), '/');
	const char *process = session->knows_processes && application ? application + 1 : NULL;
	fp_thread thread = fp_add_thread(session->sink, path->pid, path->tid, process, process);
	fp_event event = fp_map_get(&session->events, (uintptr_t)event_name(session, path), 0);
	struct key_space space = key_space_of(session, &path->image, &table);
	struct key_space callee = path->has_arcs ? callee_key_space(session, entry) : space;
	uint64_t key, period = FP_MAX(path->period, 1);
	for (uint32_t count; sample_file_next(&table, &key, &count);) {
		if (path->has_arcs)
			fp_add_arc(session->sink, FP_INFO(fp_arc, .event = event, .thread = thread, .cpu = path->cpu,
											  .caller = locate(session, &space, key >> 32, true),
											  .callee = locate(session, &callee, (uint32_t)key, false), .count = count,
											  .weight = count * period));
		else
			fp_add_sample(session->sink,
						  FP_INFO(fp_sample, .event = event, .thread = thread, .cpu = path->cpu, .time = FP_NO_TIME,
								  .stack = fp_push_frame(session->sink, 0, locate(session, &space, key, false)),
								  .count = count, .weight = count * period));
	}
}

// From such as "operf: oprofile 1.3.0 compiled on ...".
static unsigned operf_version(const char *text)
{
	struct fp_cursor cursor = fp_cursor_over(fp_bytes_of(text ? text + strcspn(text, "0123456789") : ""), false);
	uint64_t major, minor;
	bool is_read =
		fp_read_number(&cursor, 10, &major) && fp_read_literal(&cursor, ".") && fp_read_number(&cursor, 10, &minor);
	return is_read && major < 100 && minor < 100 ? (unsigned)(major * 100 + minor) : 0;
}

void import_session(struct fp_sink *sink, const struct fp_input *input, struct session_file *files, size_t count)
{
	struct session session = {sink, files, count, operf_version(fp_input_fact(input, "tool_version"))};
	const char *folder = text_of(&session, files->path.session_folder);
	bool has_arcs = false;
	fp_begin_run(sink, folder);
	add_events(&session);
	survey(&session);
	for (size_t i = 0; i < count; i++) {
		import_file(&session, &files[i]);
		has_arcs |= files[i].path.has_arcs;
	}
	count_lost_samples(sink, input, folder);
	fp_count_loss(
		sink,
		FP_INFO(fp_loss, .kind = FP_LOSS_FLAT,
				.what = has_arcs ? "this profile is flat: oprofile keeps pairs of caller and callee, not whole stacks"
								 : "this profile is flat: it has no callers",
				.fix = has_arcs ? "`tree --bottom-up` and `tree --function F` show the pairs"
								: "record with operf --callgraph, or with perf"));
	fp_strings_deinit(&session.texts);
	fp_map_deinit(&session.file_of_image);
	fp_map_deinit(&session.vdso_regions);
	fp_map_deinit(&session.events);
}
