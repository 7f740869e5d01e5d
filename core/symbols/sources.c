// Searches source maps, source folders, --symbols and the store for a source file.
#include "symbols/sources.h"

#include "base/bounds.h"
#include "base/console.h"
#include "base/io/files.h"
#include "symbols/paths/scan_cache.h"
#include "symbols/store/store_check.h"

#include <limits.h>
#include <nettle/md5.h>
#include <unistd.h>

struct sources {
	const struct source_options *options;
	const struct symbol_options *symbols;
	char *store;
	bool has_user_files;
	struct catalog user_files; // what may be sources under --symbols, listed on first need
	struct fp_strings strings;
	struct fp_map answer_by_question;
	FP_ARRAY(struct source_text *) answers; // NULL for a file that was not found
};

// A search ends at the first file that is not known to have changed. The first changed one is kept as a fallback.
struct wanted {
	struct sources *sources;
	const char *path;
	struct source_hints hints;
	struct source_text *best;
};

struct fp_error *source_options_check(const struct source_options *options)
{
	FP_EACH (folder, &options->folders)
		FP_TRY(fp_error_wrap(check_folder(*folder, X_OK), "--source %s", *folder));
	FP_EACH (map, &options->maps) {
		const char *equals = strchr(*map, '=');
		if (!equals || !equals[1])
			return fp_error_new("--source-map %s: expected OLD=NEW", *map);
		if (access(equals + 1, F_OK) != 0)
			return fp_error_errno("--source-map %s", *map);
	}
	return NULL;
}

struct sources *sources_create(const struct source_options *options, const struct symbol_options *symbols)
{
	struct sources *sources = FP_NEW(struct sources);
	*sources = (struct sources){.options = options, .symbols = symbols, .store = store_folder()};
	return sources;
}

static void text_destroy(struct source_text *text)
{
	if (!text)
		return;
	free((void *)text->bytes.data);
	FP_ARRAY_FREE(&text->lines);
	free(text);
}

void sources_forget(struct sources *sources)
{
	FP_EACH (text, &sources->answers)
		text_destroy(*text);
	FP_ARRAY_FREE(&sources->answers);
	fp_map_deinit(&sources->answer_by_question);
	fp_strings_deinit(&sources->strings);
}

void sources_destroy(struct sources **slot)
{
	struct sources *sources = FP_MOVE(*slot);
	if (!sources)
		return;
	sources_forget(sources);
	catalog_deinit(&sources->user_files);
	free(sources->store);
	free(sources);
}

static bool has_md5(struct fp_bytes bytes, const char *md5)
{
	struct md5_ctx state;
	uint8_t sum[MD5_DIGEST_SIZE];
	md5_init(&state);
	md5_update(&state, bytes.size, bytes.data);
	md5_digest(&state, sizeof(sum), sum);
	FP_AUTO_FREE char *hex = hex_of((struct fp_bytes){sum, sizeof(sum)});
	return text_equal(hex, md5);
}

static bool is_settled(const struct wanted *wanted)
{
	return wanted->best && !wanted->best->has_changed;
}

static void consider(struct wanted *wanted, const struct blob *blob, const char *name)
{
	if (is_settled(wanted) || blob->size > MAX_SOURCE_SIZE)
		return;
	FP_AUTO_FREE uint8_t *data = fp_alloc(blob->size + 1, 1);
	struct fp_bytes bytes = {data, 0};
	struct fp_error *error = blob_read(blob, 0, data, blob->size, &bytes.size);
	bool is_text = !error && !memchr(data, 0, bytes.size);
	fp_error_free(error);
	bool has_changed = wanted->hints.md5 && !has_md5(bytes, wanted->hints.md5);
	if (!is_text || (has_changed && wanted->best))
		return;
	text_destroy(wanted->best);
	wanted->best = FP_NEW(struct source_text);
	*wanted->best = (struct source_text){.found_at = fp_intern(&wanted->sources->strings, name),
										 .bytes = {FP_MOVE(data), bytes.size},
										 .has_changed = has_changed};
	for (struct fp_cursor rest = fp_cursor_over(bytes, false), line; fp_read_line(&rest, &line);)
		FP_PUSH(&wanted->best->lines, fp_rest(&line));
}

static void look_at(struct wanted *wanted, const char *path)
{
	struct stat status;
	if (path && stat(path, &status) == 0)
		consider(wanted, &(struct blob){.path = path, .size = (uint64_t)status.st_size}, path);
}

// Neither ".." nor a symbolic link leads out of `root`.
static void look_under(struct wanted *wanted, const char *root, const char *path)
{
	FP_AUTO_FREE char *inside = is_settled(wanted) ? NULL : path_in_root(root, path);
	look_at(wanted, inside);
}

static void look_through_map(struct wanted *wanted, const char *map)
{
	size_t length = strcspn(map, "=");
	const char *replacement = map + length + (map[length] == '=');
	while (length && map[length - 1] == '/')
		length--;
	if (strncmp(wanted->path, map, length) == 0 && (!length || !wanted->path[length] || wanted->path[length] == '/'))
		look_under(wanted, replacement, wanted->path + length);
}

// The folder may stand for any of the path's leading parts.
static void look_in_folder(struct wanted *wanted, const char *folder)
{
	for (const char *tail = wanted->path; tail && *tail; tail = strchr(tail + 1, '/'))
		look_under(wanted, folder, tail);
}

static void look_at_stored(struct wanted *wanted, const char *link)
{
	FP_AUTO_FREE char *object = is_settled(wanted) ? NULL : realpath(link, NULL);
	struct fp_error *damage = store_check_file(object);
	if (damage)
		console_say("warning: refused %s, the stored copy of %s: %s", object, wanted->path, fp_error_message(damage));
	else
		look_at(wanted, link);
	fp_error_free(damage);
}

// With no build ID to go by, the store answers only if all its builds had the same text at that path.
static void look_in_store(struct wanted *wanted)
{
	FP_AUTO_FREE char *folder = store_source_folder(wanted->sources->store, wanted->path);
	FP_AUTO(path_list_deinit) path_list builds = {0};
	list_folder(folder, &builds);
	bool all_agree = builds.count > 0;
	FP_EACH (build, &builds) {
		if (build_id_matches(wanted->hints.build_id, base_name(*build)))
			look_at_stored(wanted, *build);
		all_agree = all_agree && strcmp(signature_of_path(*build).text, signature_of_path(builds.items[0]).text) == 0;
	}
	if (all_agree && !wanted->hints.build_id)
		look_at_stored(wanted, builds.items[0]);
}

static unsigned count_components(const char *path)
{
	unsigned count = 1;
	for (path += strspn(path, "./"); *path; path++)
		count += *path == '/';
	return count;
}

// Returns 0 if a shared name may well be chance: in a large tree, there is many a config.h.
static unsigned likeness_of(const struct wanted *wanted, const struct candidate *file)
{
	unsigned shared = path_likeness(file->relative_path, wanted->path);
	if (shared < 2 && shared < count_components(file->relative_path) && shared < count_components(wanted->path))
		return 0;
	return 2 * shared + (wanted->hints.build_id && strstr(file->relative_path, wanted->hints.build_id));
}

static void consider_user_files(struct wanted *wanted, const struct candidate *file)
{
	struct blob blob;
	struct fp_error *error = candidate_fetch(file, &blob);
	if (!error)
		consider(wanted, &blob, file->name);
	fp_error_free(error);
}

static bool has_other_text(const struct wanted *wanted, const struct candidate *file, const struct source_text *text)
{
	struct wanted again = {.sources = wanted->sources};
	consider_user_files(&again, file);
	bool differs = again.best && (again.best->bytes.size != text->bytes.size ||
								  memcmp(again.best->bytes.data, text->bytes.data, text->bytes.size) != 0);
	text_destroy(again.best);
	return differs;
}

static const struct catalog *user_texts(struct sources *sources)
{
	for (size_t i = 0; !sources->has_user_files && i < sources->symbols->symbols.count; i++) {
		FP_AUTO(scan_deinit) struct scan scan = {0};
		struct fp_error *error = scan_cache_load(sources->symbols->symbols.items[i], &scan);
		if (!error)
			scan_fill_catalog(&scan, SCAN_TEXT, &sources->user_files);
		fp_error_free(error);
	}
	sources->has_user_files = true;
	return &sources->user_files;
}

// The file whose path ends most like the wanted one. Among equals that differ, only a checksum can choose.
static void look_in_symbols(struct wanted *wanted)
{
	FP_AUTO_FREE candidate_list named = {0};
	catalog_find_text(user_texts(wanted->sources), wanted->path, &named);
	unsigned best = 1;
	FP_EACH (file, &named)
		best = FP_MAX(best, likeness_of(wanted, *file));
	FP_EACH (file, &named) {
		if (likeness_of(wanted, *file) != best)
			continue;
		if (!wanted->hints.md5 && wanted->best && has_other_text(wanted, *file, wanted->best)) {
			text_destroy(FP_MOVE(wanted->best));
			return;
		}
		consider_user_files(wanted, *file);
	}
	bool has_likely = wanted->best != NULL;
	FP_EACH (file, &named)
		if (wanted->hints.md5)
			consider_user_files(wanted, *file);
	if (!has_likely && !is_settled(wanted))
		text_destroy(FP_MOVE(wanted->best));
}

static void search(struct wanted *wanted)
{
	struct sources *sources = wanted->sources;
	FP_EACH (map, &sources->options->maps)
		look_through_map(wanted, *map);
	FP_EACH (folder, &sources->options->folders)
		look_in_folder(wanted, *folder);
	if (sources->store && wanted->hints.build_id)
		look_in_store(wanted);
	FP_EACH (root, &sources->symbols->sysroots)
		look_under(wanted, *root, wanted->path);
	if (!is_settled(wanted))
		look_in_symbols(wanted);
	if (sources->store && !wanted->hints.build_id)
		look_in_store(wanted);
}

const struct source_text *sources_find_with(struct sources *sources, const char *path, struct source_hints hints)
{
	if (!path || strlen(path) >= PATH_MAX)
		return NULL;
	struct fp_strings *strings = &sources->strings;
	uint64_t key = fp_pair(fp_strings_id(strings, path), fp_strings_id(strings, hints.build_id));
	uint32_t *known = fp_map_at(&sources->answer_by_question, key, fp_strings_id(strings, hints.md5));
	if (!*known) {
		struct wanted wanted = {sources, path, hints, NULL};
		search(&wanted);
		FP_PUSH(&sources->answers, wanted.best);
		*known = (uint32_t)sources->answers.count;
	}
	return sources->answers.items[*known - 1];
}

const struct source_text *sources_find(struct sources *sources, const char *path)
{
	return sources_find_with(sources, path, (struct source_hints){0});
}
