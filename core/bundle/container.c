// Opens any input as a list of files, and checks a bundle's members against its checksums.
#include "bundle/container.h"

#include "base/bounds.h"
#include "base/io/files.h"
#include "base/text.h"
#include "base/version.h"
#include "bundle/parts.h"
#include "bundle/unpack.h"

#include <unistd.h>

#define FORMAT_KEY "fieldprof_bundle"
#define WORTH_STREAMING (1 << 20)

// Recognises the files that macOS and Windows add to a folder.
static bool is_clutter(const char *path)
{
	const char *name = base_name(path);
	return starts_with(name, "._") || strcmp(name, ".DS_Store") == 0 || starts_with(path, "__MACOSX/") ||
		   strcasecmp(name, "Thumbs.db") == 0 || strcasecmp(name, "desktop.ini") == 0;
}

static void add_damage(struct container *container, const char *member, const char *what)
{
	FP_PUSH(&container->damaged,
			(struct container_damage){fp_intern(&container->strings, member), fp_intern(&container->strings, what)});
}

// Returns the path below the bundle's top folder, or NULL for a file outside it.
static const char *below_top(const struct container *container, const char *path)
{
	return container->top && starts_with(path, container->top) ? path + strlen(container->top) : NULL;
}

// Either of the first two members shows that this is a bundle, so that damage to one cannot hide it.
static bool marks_a_bundle(struct fp_file *file)
{
	const char *name = base_name(file->path);
	if (strcmp(name, "manifest") == 0)
		return fp_bytes_contain(fp_file_head(file), FORMAT_KEY "=");
	return strcmp(name, "SHA256SUMS") == 0 && fp_bytes_contain(fp_file_head(file), "  manifest") &&
		   fp_bytes_contain(fp_file_head(file), "  runs/");
}

static struct fp_error *notice_file(struct container *container, struct fp_file *file)
{
	if (marks_a_bundle(file)) {
		FP_AUTO_FREE char *top = fp_strndup(file->path, (size_t)(base_name(file->path) - file->path));
		const char *within = below_top(container, top);
		if (container->top && !text_equal(top, container->top) && !(within && starts_with(within, "runs/")))
			return fp_error_new("holds several bundles (%s and %s): name one, or give each to `fieldprof import`",
								container->top, top);
		if (!container->top)
			container->top = FP_MOVE(top);
	}
	if (!container->checksums.digests.count && text_equal(below_top(container, file->path), "SHA256SUMS")) {
		struct fp_bytes text;
		FP_TRY(fp_file_contents(file, &text));
		checksums_parse(&container->checksums, text);
	}
	return NULL;
}

static bool is_listed(const struct container *container, const struct fp_file *file)
{
	return checksums_get(&container->checksums, below_top(container, file->path)) != NULL;
}

static struct fp_error *read_archive(struct container *container, enum container_mode mode)
{
	// The manifest comes before the list that names it.
	size_t listed_seen = 1;
	for (;;) {
		struct fp_file *file;
		FP_TRY(unpacker_next(container->unpacker, &file));
		if (!file)
			return NULL;
		FP_PUSH(&container->owned, file);
		const char *name = base_name(file->path);
		bool is_last = is_listed(container, file) && ++listed_seen == container->checksums.digests.count &&
					   strcmp(base_name(container->owned.items[0]->path), "manifest") == 0;
		if (mode == CONTAINER_STREAM && is_last && file->blob.size >= WORTH_STREAMING &&
			starts_with(below_top(container, file->path), "runs/")) {
			FP_TRY(unpacker_stream(container->unpacker, file));
			if (file->stream)
				return NULL;
		} else if (mode == CONTAINER_CHECK && strcmp(name, "manifest") != 0 && strcmp(name, "SHA256SUMS") != 0) {
			FP_TRY(unpacker_hash(container->unpacker, file));
		} else {
			FP_TRY(unpacker_keep(container->unpacker, file));
			FP_TRY(notice_file(container, file));
		}
	}
}

static void add_host_file(void *context, const char *path, const char *relative, const struct stat *status)
{
	struct container *container = context;
	if (access(path, R_OK) != 0)
		container->unreadable++;
	else
		FP_PUSH(&container->owned, file_create(relative, path, (uint64_t)status->st_size, status->st_mtime));
}

static struct fp_error *read_files(struct container *container, enum container_mode mode)
{
	struct stat status = {0};
	const char *path = container->path;
	FP_AUTO(parts_deinit) struct parts parts = {0};
	FP_TRY(fp_error_wrap(parts_find(path, &parts), "%s", path));
	if (strcmp(path, "-") != 0 && !parts.count && (stat(path, &status) != 0 || access(path, R_OK) != 0))
		return fp_error_errno("%s", path);
	if (S_ISDIR(status.st_mode)) {
		FP_TRY(walk_folder(path, add_host_file, container, &container->unreadable));
		FP_EACH (file, &container->owned)
			FP_TRY(fp_error_wrap(notice_file(container, *file), "%s", path));
		return NULL;
	}
	if (mode != CONTAINER_AS_IS)
		FP_TRY(fp_error_wrap(unpacker_open(path, &container->unpacker), "%s", path));
	container->is_single_file = !container->unpacker;
	if (container->is_single_file) {
		add_host_file(container, path, base_name(path), &status);
		return NULL;
	}
	FP_TRY(fp_error_wrap(read_archive(container, mode), "%s", path));
	const char *damage = container->owned.count ? NULL : unpacker_damage(container->unpacker)->damage;
	if (damage)
		return fp_error_new("%s: cannot be unpacked: %s", path, damage);
	return NULL;
}

// Of members with one name the last counts, as it does for tar.
static void list_files(struct container *container)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings names = {0};
	// The archive's own check cannot tell which member is wrong.
	bool suspects_all =
		container->unpacker && !container->checksums.digests.count && unpacker_damage(container->unpacker)->is_garbled;
	for (size_t i = container->owned.count; i--;) {
		struct fp_file *file = container->owned.items[i];
		const char *inner = container->is_bundle ? below_top(container, file->path) : file->path;
		if (!inner || (is_clutter(file->path) && !checksums_get(&container->checksums, inner)))
			continue;
		if (fp_strings_id(&names, inner) <= container->files.count)
			continue;
		if (suspects_all)
			file->state = FILE_SUSPECT;
		memmove(file->path, inner, strlen(inner) + 1);
		FP_PUSH(&container->files, file);
	}
	files_sort(&container->files);
}

static struct fp_error *check_file(struct container *container, struct fp_file *file)
{
	const char *listed = checksums_get(&container->checksums, file->path);
	if (file->stream || (file->state != FILE_UNCHECKED && !(listed && file->state == FILE_SUSPECT)))
		return NULL;
	if (!listed) {
		// A damaged line of the checksum list must not let the member that it names pass unchecked.
		if (container->checksums.digests.count && strcmp(file->path, "SHA256SUMS") != 0)
			file->state = FILE_UNLISTED;
		return NULL;
	}
	FP_TRY(file_compute_digest(file));
	file->state = strcmp(listed, file->digest.hex) == 0 ? FILE_SOUND : FILE_DAMAGED;
	return NULL;
}

static struct fp_error *open_bundle(struct container *container)
{
	struct fp_file *sums = files_find(&container->files, "SHA256SUMS");
	struct fp_file *manifest = files_find(&container->files, "manifest");
	struct fp_bytes text;
	if (sums && !container->checksums.digests.count) {
		FP_TRY(fp_file_contents(sums, &text));
		checksums_parse(&container->checksums, text);
	}
	FP_EACH (file, &container->files)
		FP_TRY(check_file(container, *file));
	if (!manifest)
		return NULL;
	FP_TRY(fp_file_contents(manifest, &text));
	if (!facts_parse(&container->manifest, text) && manifest->state != FILE_DAMAGED)
		return fp_error_new("its manifest has more than %d KiB, %d lines or %d keys, which is the limit",
							MAX_MANIFEST_SIZE >> 10, MAX_MANIFEST_LINES, MAX_FACTS / 2);
	const char *format = facts_get(&container->manifest, FORMAT_KEY);
	if (format && manifest->state != FILE_DAMAGED && strtol(format, NULL, 10) > BUNDLE_FORMAT)
		return fp_error_new("a bundle of format %s, from a newer fieldprof; this one reads up to format %d", format,
							BUNDLE_FORMAT);
	return NULL;
}

struct fp_error *container_open(const char *path, enum container_mode mode, struct container **result)
{
	FP_AUTO(container_close) struct container *container = FP_NEW(struct container);
	container->path = fp_strdup(path);
	FP_TRY(read_files(container, mode));
	container->is_bundle = container->top != NULL;
	list_files(container);
	if (container->is_bundle)
		FP_TRY(fp_error_wrap(open_bundle(container), "%s", path));
	*result = FP_MOVE(container);
	return NULL;
}

static void find_bundle_damage(struct container *container)
{
	const struct checksums *sums = &container->checksums;
	if (!files_find(&container->files, "SHA256SUMS"))
		add_damage(container, "SHA256SUMS", "is missing, so nothing could be checked");
	else if (sums->bad_lines || !checksums_get(sums, "manifest"))
		add_damage(container, "SHA256SUMS", "is damaged");
	FP_EACH (path, &sums->paths.texts)
		if (!files_find(&container->files, *path))
			add_damage(container, *path, "is missing");
}

static struct fp_error *read_to_the_end(struct container *container)
{
	FP_TRY(unpacker_end_stream(container->unpacker));
	for (struct fp_file *file;;) {
		FP_TRY(unpacker_next(container->unpacker, &file));
		if (!file)
			return NULL;
		FP_PUSH(&container->owned, file);
		FP_TRY(unpacker_hash(container->unpacker, file));
		if (below_top(container, file->path) && !is_clutter(file->path))
			add_damage(container, below_top(container, file->path),
					   "follows the bundle's last member, and was not read");
	}
}

struct fp_error *container_finish(struct container *container)
{
	static const char *const damaged[] = {
		[FILE_DAMAGED] = "is damaged: its checksum differs",
		[FILE_TRUNCATED] = "is cut short; what is there could not be checked",
		[FILE_UNLISTED] = "is not in the bundle's list of checksums",
		[FILE_SUSPECT] = NULL,
	};
	if (container->unpacker)
		FP_TRY(fp_error_wrap(read_to_the_end(container), "%s", container->path));
	FP_EACH (file, &container->files) {
		FP_TRY(check_file(container, *file));
		if (damaged[(*file)->state])
			add_damage(container, (*file)->path, damaged[(*file)->state]);
	}
	if (container->is_bundle)
		find_bundle_damage(container);
	const char *damage = container->unpacker ? unpacker_damage(container->unpacker)->damage : NULL;
	if (damage)
		add_damage(container, NULL, fp_intern_format(&container->strings, "the archive is not whole: %s", damage));
	if (container->unreadable)
		add_damage(
			container, NULL,
			fp_intern_format(&container->strings, "%zu files or folders may not be read", container->unreadable));
	return NULL;
}

struct fp_error *container_explain(const struct container *container)
{
	static const char *const archives[] = {".tar", ".tar.gz", ".tgz", ".tar.zst"};
	const file_list *files = &container->files;
	if (!files->count || (files->count == 1 && !files->items[0]->blob.size))
		return fp_error_new("it is empty");
	FP_EACH (file, files) {
		const char *path = (*file)->path;
		struct fp_bytes head = fp_file_head(*file);
		if (fp_bytes_start_with(head, "\xff\xfe") || fp_bytes_start_with(head, "\xfe\xff"))
			return fp_error_new("%s is text in UTF-16; save it as UTF-8", container->is_single_file ? "it" : path);
		for (size_t i = 0; i < FP_COUNT(archives) && !container->is_single_file; i++)
			if (ends_with(path, archives[i]))
				return fp_error_new("it holds the archive %s; take that out, and name it instead", path);
	}
	return NULL;
}

void container_close(struct container **slot)
{
	struct container *container = FP_MOVE(*slot);
	if (!container)
		return;
	unpacker_destroy(container->unpacker);
	FP_EACH (file, &container->owned)
		file_destroy(*file);
	FP_ARRAY_FREE(&container->owned);
	FP_ARRAY_FREE(&container->files);
	FP_ARRAY_FREE(&container->damaged);
	facts_deinit(&container->manifest);
	checksums_deinit(&container->checksums);
	fp_strings_deinit(&container->strings);
	free(container->top);
	free(container->path);
	free(container);
}
