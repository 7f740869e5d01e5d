// Scans a --symbols path, and keeps one record per file in the cache.
//
// A record is "SIGNATURE RELATIVE-PATH", the size of its body, and the body: what that file holds, as write_entry puts
// it. Every field ends in NUL.
#include "symbols/paths/scan_cache.h"

#include "base/console.h"
#include "base/io/cache_files.h"
#include "base/io/files.h"
#include "base/text.h"
#include "symbols/elf/jit_map.h"
#include "symbols/paths/archive_cache.h"

#include <stdio.h>
#include <unistd.h>

// This changes whenever a scan lists more than before, so that older scans are not reused.
#define SCAN_FORMAT 2

struct scanner {
	char *cache; // never searched, should it lie in the tree
	struct fp_cursor remembered;
	struct fp_strings known_keys;
	FP_ARRAY(struct fp_bytes) known_bodies;
	FILE *records;
	struct sha256_ctx signature;
	struct fp_error *error;
};

static void put_text(FILE *out, const char *text)
{
	fputs(text ? text : "", out);
	fputc(0, out);
}

static void put_number(FILE *out, uint64_t number)
{
	fprintf(out, "%jx%c", (uintmax_t)number, 0);
}

// Empty is NULL.
static const char *get_text(struct fp_cursor *in)
{
	struct fp_bytes text = fp_read_until(in, 0);
	return text.size ? (const char *)text.data : NULL;
}

static uint64_t get_number(struct fp_cursor *in)
{
	const char *text = get_text(in);
	return text ? strtoull(text, NULL, 16) : 0;
}

// `trail` is NULL for a file that is in no archive.
static void write_entry(FILE *out, enum scan_kind kind, const char *trail, const struct candidate *file)
{
	put_number(out, kind);
	put_number(out, trail != NULL);
	put_text(out, trail);
	put_text(out, trail ? file->relative_path : NULL);
	put_text(out, file->damage);
	put_number(out, file->blob.offset);
	put_number(out, file->blob.size);
	put_number(out, file->checksum);
	put_number(out, (uint64_t)file->mtime);
	if (kind != SCAN_ELF)
		return;
	put_text(out, file->facts.build_id);
	put_text(out, file->facts.debuglink);
	put_text(out, file->facts.soname);
	uint64_t numbers[] = {file->facts.arch, file->facts.content, file->facts.debuglink_crc,
						  file->has_crc,    file->crc,           file->split_ids.count};
	for (size_t i = 0; i < FP_COUNT(numbers); i++)
		put_number(out, numbers[i]);
	FP_EACH (id, &file->split_ids)
		put_number(out, *id);
}

static void read_elf_facts(struct fp_cursor *in, struct candidate *file)
{
	file->facts.build_id = fp_strdup(get_text(in));
	file->facts.debuglink = fp_strdup(get_text(in));
	file->facts.soname = fp_strdup(get_text(in));
	uint64_t arch = get_number(in);
	file->facts.arch = arch <= FP_ARCH_MIPS ? (enum fp_arch)arch : FP_ARCH_UNKNOWN;
	file->facts.content = (unsigned)get_number(in);
	file->facts.debuglink_crc = (uint32_t)get_number(in);
	file->has_crc = get_number(in);
	file->crc = (uint32_t)get_number(in);
	for (uint64_t count = get_number(in); count && in->left; count--)
		FP_PUSH(&file->split_ids, get_number(in));
}

static void describe_elf(FILE *out, const struct archive_member *member)
{
	const char *relative_path = member->relative_path;
	struct candidate *file = candidate_create(relative_path, relative_path, &member->blob, member->mtime, ORIGIN_USER);
	file->checksum = member->checksum;
	if (candidate_needs_crc(file))
		candidate_crc(file);
	if ((file->facts.content & (ELF_IS_OBJECT | ELF_HAS_SPLIT_UNITS)) != ELF_IS_OBJECT ||
		ends_with(relative_path, ".ko"))
		write_entry(out, SCAN_ELF, member->trail, file);
	candidate_destroy(file);
}

static void describe_member(void *out, const struct archive_member *member)
{
	if (member->is_elf)
		describe_elf(out, member);
	else
		write_entry(out, is_jit_map_path(member->relative_path) ? SCAN_JIT_MAP : SCAN_TEXT, member->trail,
					&(struct candidate){.relative_path = (char *)member->relative_path,
										.blob = member->blob,
										.checksum = member->checksum});
}

static void describe_damage(void *out, const char *trail, const char *what)
{
	FP_AUTO_FREE char *damage = fp_format("the archive was read only in part: %s", what);
	write_entry(out, SCAN_DAMAGE, trail, &(struct candidate){.damage = damage});
}

static long mark(void *out)
{
	return ftell(out);
}

// A memory stream ends where it stands when it is closed.
static void take_back(void *out, long position)
{
	fseek(out, position, SEEK_SET);
}

static struct fp_error *describe_file(FILE *out, const char *path, const struct stat *status, bool is_named)
{
	struct blob blob = {.path = path, .size = (uint64_t)status->st_size};
	uint8_t start[ARCHIVE_HEAD_SIZE];
	struct fp_bytes head = {start, 0};
	struct fp_error *error = blob_read(&blob, 0, start, sizeof(start), &head.size);
	if (error)
		write_entry(out, SCAN_DAMAGE, NULL, &(struct candidate){.damage = (char *)fp_error_message(error)});
	fp_error_free(error);
	if (fp_bytes_start_with(head, ELFMAG))
		describe_elf(out, &(struct archive_member){.relative_path = path, .blob = blob, .mtime = status->st_mtime});
	else if (looks_like_archive(path, head))
		return archive_cache_list(path, is_named,
								  &(struct archive_visitor){describe_member, describe_damage, mark, take_back, out});
	else if (is_jit_map_path(path))
		write_entry(out, SCAN_JIT_MAP, NULL, &(struct candidate){.blob = blob});
	else if (is_named)
		return fp_error_new("%s: not an ELF file, a folder, an archive, a package or a JIT's perf-PID.map", path);
	else if (head.size && !memchr(start, 0, head.size))
		write_entry(out, SCAN_TEXT, NULL, &(struct candidate){.blob = blob});
	return NULL;
}

static bool is_loose_text(struct fp_bytes body)
{
	struct fp_cursor in = fp_cursor_over(body, false);
	return get_number(&in) == SCAN_TEXT && !get_number(&in);
}

static bool next_record(struct fp_cursor *records, const char **key, struct fp_cursor *body)
{
	*key = get_text(records);
	*body = fp_read_cursor(records, get_number(records), 1);
	return *key && strchr(*key, ' ') && !records->overrun;
}

// Files mostly come in the remembered order. The first that does not has the rest of the records put in a table.
static bool recall(struct scanner *scanner, const char *wanted, struct fp_bytes *found)
{
	const char *key;
	struct fp_cursor body;
	for (bool is_next = true; next_record(&scanner->remembered, &key, &body); is_next = false) {
		if (is_next && strcmp(key, wanted) == 0) {
			*found = fp_rest(&body);
			return true;
		}
		if (fp_strings_id(&scanner->known_keys, key) > scanner->known_bodies.count)
			FP_PUSH(&scanner->known_bodies, fp_rest(&body));
	}
	uint32_t known = fp_strings_find(&scanner->known_keys, wanted);
	if (known)
		*found = scanner->known_bodies.items[known - 1];
	return known;
}

static void scan_file(void *context, const char *path, const char *relative, const struct stat *status)
{
	struct scanner *scanner = context;
	if (scanner->error || (scanner->cache && *relative && starts_with(path, scanner->cache)))
		return;
	progress_show("looking for symbols", 0, 0);
	FP_AUTO_FREE char *key = fp_format("%s %s", signature_of_status(status).text, relative);
	FP_AUTO_FREE char *fresh = NULL;
	struct fp_bytes body;
	if (!recall(scanner, key, &body)) {
		FILE *out = open_memstream(&fresh, &body.size);
		scanner->error = describe_file(out, path, status, !*relative);
		fclose(out);
		body.data = (const uint8_t *)fresh;
	}
	put_text(scanner->records, key);
	put_number(scanner->records, body.size);
	fwrite(body.data, 1, body.size, scanner->records);
	if (body.size && !is_loose_text(body))
		digest_field(&scanner->signature, "%s", key);
}

static char *whole_cache_prefix(const char *root)
{
	FP_AUTO_FREE char *folder = cache_folder();
	FP_AUTO_FREE char *whole = folder ? realpath(folder, NULL) : NULL;
	return whole && !starts_with(root, whole) ? fp_format("%s/", whole) : NULL;
}

struct fp_error *scan_cache_load(const char *path, struct scan *scan)
{
	struct stat status;
	*scan = (struct scan){.root = fp_strdup(path)};
	if (stat(path, &status) != 0 || access(path, R_OK) != 0)
		return fp_error_errno("%s", path);
	scan->is_folder = S_ISDIR(status.st_mode);
	if (!scan->is_folder && !S_ISREG(status.st_mode))
		return fp_error_new("%s: neither a regular file nor a folder", path);
	FP_AUTO_FREE char *key = fp_format("%d %s", SCAN_FORMAT, path);
	FP_AUTO_FREE char *cached = cache_entry_path("symbols", key, ".list");
	FP_AUTO(mapping_deinit) struct mapping mapping = {0};
	struct fp_bytes before = cached && cache_map(cached, &mapping) ? mapping.bytes : fp_bytes_of("");

	struct scanner scanner = {whole_cache_prefix(path), .records = open_memstream(&scan->records, &scan->size)};
	sha256_init(&scanner.signature);
	scanner.remembered = fp_cursor_over(before, false);
	struct fp_error *error = scan->is_folder ? walk_folder(path, scan_file, &scanner, &scan->unreadable) : NULL;
	if (!scan->is_folder)
		scan_file(&scanner, path, "", &status);
	fclose(scanner.records);
	scan->signature = digest_finish(&scanner.signature);
	free(scanner.cache);
	fp_strings_deinit(&scanner.known_keys);
	FP_ARRAY_FREE(&scanner.known_bodies);
	FP_TRY(error ? error : scanner.error);
	if (cached && (before.size != scan->size || memcmp(before.data, scan->records, before.size) != 0))
		fp_error_free(cache_write(cached, (struct fp_bytes){(const uint8_t *)scan->records, scan->size}));
	return NULL;
}

void scan_deinit(struct scan *scan)
{
	free(scan->root);
	free(scan->records);
	*scan = (struct scan){0};
}

static void fill_from_record(const struct scan *scan, const char *relative, struct fp_cursor in, unsigned kinds,
							 struct catalog *catalog)
{
	FP_AUTO_FREE char *path = scan->is_folder ? fp_format("%s/%s", scan->root, relative) : fp_strdup(scan->root);
	struct cached_archive *cached = NULL;
	while (in.left) {
		uint64_t kind = get_number(&in), is_member = get_number(&in);
		const char *trail = get_text(&in), *relative_path = get_text(&in);
		struct candidate *file = FP_NEW(struct candidate);
		*file = (struct candidate){.origin = ORIGIN_USER, .damage = fp_strdup(get_text(&in))};
		file->blob.offset = get_number(&in);
		file->blob.size = get_number(&in);
		file->checksum = get_number(&in);
		file->mtime = (int64_t)get_number(&in);
		if (kind == SCAN_ELF)
			read_elf_facts(&in, file);
		if (!(kind & kinds)) {
			candidate_destroy(file);
			continue;
		}
		file->name = relative_path || trail
						 ? fp_format("%s:%s%s", path, trail ? trail : "", relative_path ? relative_path : "")
						 : fp_strdup(path);
		file->relative_path = fp_strdup(relative_path ? relative_path : scan->is_folder ? relative : path);
		if (is_member && !cached)
			cached = catalog_add_archive(catalog, path);
		file->cached = cached;
		file->blob.path = is_member ? NULL : fp_strdup(path);
		if (kind == SCAN_ELF)
			catalog_add(catalog, file);
		else if (kind == SCAN_TEXT || kind == SCAN_JIT_MAP)
			catalog_add_text(catalog, file);
		else
			FP_PUSH(&catalog->damaged, file);
	}
}

void scan_fill_catalog(const struct scan *scan, unsigned kinds, struct catalog *catalog)
{
	const char *key;
	struct fp_cursor records = fp_cursor_over((struct fp_bytes){(const uint8_t *)scan->records, scan->size}, false);
	for (struct fp_cursor body; next_record(&records, &key, &body);)
		if ((kinds & SCAN_TEXT) || !is_loose_text(fp_rest(&body)))
			fill_from_record(scan, strchr(key, ' ') + 1, body, kinds, catalog);
	if (!scan->unreadable || !(kinds & SCAN_DAMAGE))
		return;
	struct candidate *folder = *FP_PUSH(&catalog->damaged, FP_NEW(struct candidate));
	folder->name = fp_strdup(scan->root);
	folder->damage = fp_format("%zu folders in it could not be read", scan->unreadable);
}
