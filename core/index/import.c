// Runs the importers over one input, records its damage, and commits the result or rolls it back.
#include "index/import.h"

#include "bundle/compressed_file.h"
#include "bundle/identity.h"
#include "bundle/parts.h"
#include "index/board_state.h"
#include "index/plugins/importers.h"
#include "index/sink/crashes.h"
#include "index/sink/records.h"
#include "index/sink/runs.h"
#include "index/sink/samples.h"
#include "index/sink/sink.h"
#include "index/sink/stacks.h"
#include "symbols/elf/jit_map.h"

#include <elf.h>

#include <sys/stat.h>

#define MEMBERS_NAMED 10

// Returns where a member would lie on the board.
static char *board_path(const struct container *container, const char *path)
{
	if (!container->is_bundle)
		return fp_strdup(path);
	if (starts_with(path, "system/"))
		return fp_strdup(base_name(path));
	// root/ is the board's file system; root.N/ hold further builds of the same paths.
	return starts_with(path, "root") && strchr(path, '/') ? fp_strdup(strchr(path, '/')) : fp_strdup(path);
}

void add_input_files(struct search_paths *paths, const struct container *container)
{
	FP_EACH (slot, &container->files) {
		struct fp_file *file = *slot;
		if (file->stream || !file_is_reliable(file))
			continue;
		bool is_packed =
			container->is_bundle && (starts_with(file->path, "root/") || starts_with(file->path, "system/"));
		FP_AUTO_FREE char *relative_path = board_path(container, file->path);
		FP_AUTO_FREE char *name =
			file->blob.path ? fp_strdup(file->blob.path) : fp_format("%s:%s", base_name(container->path), file->path);
		search_paths_add_input_file(paths, name, relative_path, &file->blob, fp_file_head(file), file->mtime,
									is_packed ? ORIGIN_BUNDLE : ORIGIN_USER);
	}
}

// Puts an unpacked copy in the place of each compressed file that no importer takes as it is.
static struct fp_error *unpack_compressed_files(struct container *container, struct fp_input *input,
												struct unpacked_copies *copies)
{
	size_t kept = 0;
	FP_EACH (slot, &input->files) {
		struct fp_file *file = *slot;
		if (file_is_compressed_output(file) && !importer_for(file))
			FP_TRY(fp_error_wrap(unpacked_copy_create(copies, container, *slot, &file), "%s: %s", container->path,
								 (*slot)->path));
		if (file == *slot || !unpacked_copy_is_redundant(file, container))
			input->files.items[kept++] = file;
	}
	input->files.count = kept;
	return NULL;
}

// Returns the first importer's error, each having been noted as a loss.
static struct fp_error *run_importers(struct fp_sink *sink, struct fp_input *input, size_t *succeeded)
{
	struct fp_error *first = NULL;
	FP_EACH (file, &input->files) {
		(*file)->winner = importer_for(*file);
		// A file that was read only to be declined has not been taken.
		(*file)->was_read = false;
	}
	for (size_t i = 0; i < importer_count(); i++) {
		const struct fp_importer *importer = importer_at(i);
		bool has_won = false;
		FP_EACH (file, &input->files)
			has_won = has_won || (*file)->winner == importer;
		if (!has_won)
			continue;
		input->reader = importer;
		sink->importer = importer->name;
		sink->input = input;
		struct fp_error *error = importer->import(sink, input);
		sink_samples_flush(sink);
		*succeeded += !error;
		if (error)
			sink_count_loss(
				sink, 0,
				(struct fp_loss){.kind = "unreadable", .severity = FP_INCOMPLETE, .what = fp_error_message(error)});
		if (first)
			fp_error_free(error);
		else
			first = error;
	}
	return first;
}

static bool gives_symbols(struct fp_file *file)
{
	const char *name = base_name(file->path);
	return fp_bytes_start_with(fp_file_head(file), ELFMAG) || strcmp(name, "kallsyms") == 0 || is_jit_map_path(name);
}

// Names the files that play no part in the result, since one of them may be a log that the user expects to be checked.
// Empty ones are only a note, because tools leave them when they have nothing to say.
static void count_unread_files(struct fp_sink *sink, const struct fp_input *input)
{
	for (int of_empty = 0; of_empty <= 1; of_empty++) {
		FP_AUTO_FREE char *names = NULL;
		size_t count = 0;
		FP_EACH (slot, &input->files) {
			struct fp_file *file = *slot;
			if ((file->blob.size == 0) != of_empty || input_file_is_taken(input, file) || gives_symbols(file) ||
				++count > MEMBERS_NAMED)
				continue;
			FP_AUTO_FREE char *before = names;
			names = fp_format("%s%s%s", before ? before : "", before ? ", " : "", file->path);
		}
		if (!count)
			continue;
		FP_AUTO_FREE char *more = count > MEMBERS_NAMED ? fp_format(" and %zu more", count - MEMBERS_NAMED) : NULL;
		FP_AUTO_FREE char *what =
			fp_format(of_empty ? "empty, so not read: %s%s" : "not read, since no importer knows the format: %s%s",
					  names, more ? more : "");
		sink_count_loss(sink, 0,
						(struct fp_loss){
							.kind = LOSS_UNREAD_FILES,
							.severity = of_empty ? FP_NOTE : FP_LOSS,
							.what = what,
							.fix = of_empty ? NULL : "name such a file alone to see why; an archive is then unpacked"});
	}
}

static struct fp_error *explain_unrecognised(const struct container *container)
{
	if (container->damaged.count) {
		const struct container_damage *damage = &container->damaged.items[container->damaged.count - 1];
		return fp_error_new("no recording could be saved from it: %s%s%s", damage->member ? damage->member : "",
							damage->member ? " " : "", damage->what);
	}
	FP_TRY(container_explain(container));
	if (container->is_single_file && fp_bytes_start_with(fp_file_head(container->files.items[0]), ELFMAG))
		return fp_error_new("a program or library, not a profile; give it with --symbols");
	FP_AUTO_FREE string_list importers = {0};
	for (size_t i = 0; i < importer_count(); i++)
		FP_PUSH(&importers, importer_at(i)->name);
	FP_AUTO_FREE char *names = join_strings(importers.items, importers.count, ", ");
	return fp_error_new(container->is_single_file ? "not a bundle, an index, or output that an importer knows (%s)"
												  : "holds no output that an importer knows (%s)",
						names);
}

// A shell reports death by a signal as 128 more than its number.
static void count_crash(struct fp_sink *sink, uint32_t run)
{
	static const char *const signals[][2] = {
		{"132", "SIGILL"}, {"134", "SIGABRT"}, {"135", "SIGBUS"}, {"136", "SIGFPE"}, {"139", "SIGSEGV"}};
	for (size_t i = 0; i < FP_COUNT(signals); i++)
		if (text_equal(facts_get(&sink_run_at(sink, run)->facts, "exit_status"), signals[i][0])) {
			FP_AUTO_FREE char *what = fp_format("the program crashed with %s, so the run ends early", signals[i][1]);
			sink_count_loss(sink, run, (struct fp_loss){.kind = "crashed", .severity = FP_INCOMPLETE, .what = what});
		}
}

static void count_damage(struct fp_sink *sink)
{
	struct fp_loss loss = {.kind = "damaged-input",
						   .severity = FP_INCOMPLETE,
						   .fix = "ask for the file again; `fieldprof verify` checks a bundle"};
	size_t members = 0;
	FP_EACH (damage, &sink->container->damaged) {
		FP_AUTO_FREE char *what =
			damage->member ? fp_format("member %s %s", damage->member, damage->what) : fp_strdup(damage->what);
		loss.what = what;
		if (!damage->member || ++members <= MEMBERS_NAMED)
			sink_count_loss(sink, 0, loss);
	}
	if (members <= MEMBERS_NAMED)
		return;
	loss.what = "more members are damaged, missing or not listed";
	loss.count = members - MEMBERS_NAMED;
	sink_count_loss(sink, 0, loss);
}

static void count_doubtful_stacks(struct fp_sink *sink, uint32_t id)
{
	const struct sink_run *run = sink_run_at(sink, id);
	const struct fp_loss losses[] = {
		{.kind = "guessed-frames",
		 .severity = FP_NOTE,
		 .count = run->guessed_stacks,
		 .what = "stacks have a caller that was guessed where no unwind table applies"},
		{.kind = "unchecked-callers",
		 .severity = FP_NOTE,
		 .count = run->unchecked_chains,
		 .what = "stacks may skip or repeat the innermost function's caller, which only its unwind table can tell",
		 .fix = "give the binaries with --sysroot or --symbols"},
	};
	for (size_t i = 0; i < FP_COUNT(losses); i++)
		if (losses[i].count)
			sink_count_loss(sink, id, losses[i]);
}

static void count_problems(struct fp_sink *sink)
{
	count_damage(sink);
	for (uint32_t run = 1; run <= sink_run_count(sink); run++)
		count_crash(sink, run);
	for (uint32_t run = 1; run <= sink_run_count(sink); run++)
		count_doubtful_stacks(sink, run);
}

static struct fp_error *read_container(struct writer *writer, struct container *container,
									   struct unpacked_copies *copies, struct fp_sink *sink)
{
	FP_AUTO(inputs_deinit) input_list inputs = {0};
	struct fp_error *failure = NULL;
	size_t succeeded = 0;
	add_input_files(writer->paths, container);
	inputs_of_container(container, &inputs);
	// The collector compresses only what its importer expects so.
	if (!container->is_bundle && inputs.count)
		FP_TRY(unpack_compressed_files(container, inputs.items, copies));
	FP_EACH (input, &inputs) {
		if (sink->refusal)
			break;
		size_t succeeded_before = succeeded;
		input->options = &writer->options->for_importers;
		struct fp_error *error = run_importers(sink, input, &succeeded);
		FP_AUTO_FREE char *what = fp_format("%s holds no output that an importer knows", input->folder);
		if (!error && succeeded == succeeded_before)
			sink_count_loss(sink, 0, (struct fp_loss){.kind = "unrecognised", .severity = FP_INCOMPLETE, .what = what});
		else
			count_unread_files(sink, input);
		if (failure)
			fp_error_free(error);
		else
			failure = error;
	}
	sink_check_depth(sink);
	struct fp_error *refusal =
		sink->refusal ? fp_error_wrap(FP_MOVE(sink->refusal), "%s", container->path) : container_finish(container);
	if (refusal || succeeded || sink_has_samples(sink->samples) || sink_has_records(sink->records) ||
		sink_has_crashes(sink->crashes)) {
		fp_error_free(failure);
		count_problems(sink);
		judge_board_state(sink);
		return refusal;
	}
	// An importer names the file it failed on, which for a bare file is the input itself.
	const char *name = base_name(container->path);
	if (failure && container->is_single_file && starts_with(fp_error_message(failure), name)) {
		struct fp_error *located = fp_error_new("%s%s", container->path, fp_error_message(failure) + strlen(name));
		fp_error_free(failure);
		return located;
	}
	return fp_error_wrap(failure ? failure : explain_unrecognised(container), "%s", container->path);
}

static struct digest identity_for(const struct writer *writer, struct container *container)
{
	return writer->is_persistent ? container_identity(container) : container_quick_identity(container);
}

// An input that an earlier release stored under its quick identity counts as the same only if it showed no damage.
static bool is_imported(const struct writer *writer, struct container *container)
{
	return db_run(writer->db,
				  "SELECT id FROM bundle WHERE identity = ?1 OR identity = ?2 AND NOT EXISTS "
				  "(SELECT 1 FROM loss WHERE bundle_id = bundle.id AND severity = ?3)",
				  db_text(identity_for(writer, container).hex), db_text(container_quick_identity(container).hex),
				  db_int(FP_INCOMPLETE));
}

enum container_mode mode_for_input(const char *path)
{
	struct stat status;
	FP_AUTO(parts_deinit) struct parts parts = {0};
	fp_error_free(parts_find(path, &parts));
	if (parts.count || strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return CONTAINER_STREAM;
	struct fp_file *file = file_create(base_name(path), path, (uint64_t)status.st_size, status.st_mtime);
	struct fp_bytes head = fp_file_head(file);
	bool is_compressed = fp_bytes_start_with(head, "\x1f\x8b") || fp_bytes_start_with(head, "\x28\xb5\x2f\xfd");
	const struct fp_importer *importer = is_compressed ? importer_for(file) : NULL;
	file_destroy(file);
	return importer && importer->decompresses ? CONTAINER_AS_IS : CONTAINER_STREAM;
}

struct attempt {
	enum container_mode mode;
	bool was_there, must_restart;
};

static struct fp_error *attempt_import(struct writer *writer, const char *path, struct attempt *attempt)
{
	struct db *db = writer->db;
	FP_AUTO(container_close) struct container *container = NULL;
	FP_TRY(container_open(path, attempt->mode, &container));
	FP_AUTO(unpacked_copies_deinit) struct unpacked_copies copies = {.scratch = -1};
	FP_AUTO(sink_destroy) struct fp_sink *sink = sink_create(db, writer->paths, container);
	db_run(db, "BEGIN");
	// A streamed member has not been checked yet, so this assumes that it is sound.
	attempt->was_there = sink->bases.run && is_imported(writer, container);
	struct fp_error *error = attempt->was_there ? NULL : read_container(writer, container, &copies, sink);
	sink_stop(sink);
	attempt->must_restart = !error && sink->must_restart && attempt->mode == CONTAINER_STREAM;

	struct digest identity = identity_for(writer, container);
	attempt->was_there = is_imported(writer, container);
	if (error || attempt->was_there || attempt->must_restart) {
		db_run(db, "ROLLBACK");
	} else {
		FP_AUTO_FREE char *whole_path = realpath(path, NULL);
		struct digest origin = container_origin(container);
		sink_store(sink, writer,
				   db_insert(db,
							 "INSERT INTO bundle (path, identity, origin, is_bundle) VALUES (?, ?, nullif(?, ''), ?)",
							 db_text(whole_path ? whole_path : path), db_text(identity.hex), db_text(origin.hex),
							 db_int(container->is_bundle)));
		db_run(db, "COMMIT");
	}
	search_paths_forget_input(writer->paths);
	return error;
}

struct fp_error *writer_import(struct writer *writer, const char *path, bool *was_there, bool *is_fatal)
{
	struct attempt attempt = {.mode = mode_for_input(path)};
	struct fp_error *error = attempt_import(writer, path, &attempt);
	if (attempt.must_restart) {
		attempt.mode = CONTAINER_COPY;
		error = attempt_import(writer, path, &attempt);
	}
	*was_there = attempt.was_there;
	*is_fatal = writer->db->failure != NULL;
	if (!*is_fatal)
		return error;
	fp_error_free(error);
	return db_status(writer->db);
}
