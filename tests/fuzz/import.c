// All that an input passes through: the container, an importer, the sink, the index, analyses and an export.
#include "fuzz.h"

#include "analysis/cost/top.h"
#include "analysis/crashes/crashes.h"
#include "analysis/findings/findings.h"
#include "analysis/heap/gauge_words.h"
#include "analysis/heap/growth.h"
#include "analysis/sched/deadlines.h"
#include "analysis/sched/stall_text.h"
#include "analysis/sched/stalls.h"
#include "analysis/sched/thread_times.h"
#include "common/exporter.h"
#include "common/views/crash_tables.h"
#include "common/views/view_crashes.h"
#include "index/db/index_file.h"
#include "index/import.h"

#include <archive.h>
#include <archive_entry.h>

// Starts a member, and is followed by its name and a line end. Mutations would rarely leave a real tar readable.
#define MEMBER_MARK "\n@@@ "

#define READ_BACK_ONE_IN 4

static void add_member(struct archive *tar, struct fp_cursor member)
{
	FP_AUTO_FREE char *name = fp_bytes_dup(fp_read_until(&member, '\n'));
	struct archive_entry *entry = archive_entry_new();
	archive_entry_set_pathname(entry, name);
	archive_entry_set_filetype(entry, AE_IFREG);
	archive_entry_set_size(entry, (la_int64_t)member.left);
	if (*name && archive_write_header(tar, entry) >= ARCHIVE_WARN)
		archive_write_data(tar, member.at, member.left);
	archive_entry_free(entry);
}

static const char *tar_of_members(struct fp_cursor members)
{
	FP_AUTO_FREE char *bytes = NULL;
	size_t size = 0;
	FILE *memory = open_memstream(&bytes, &size);
	struct archive *tar = archive_write_new();
	archive_write_set_format_gnutar(tar);
	archive_write_set_bytes_per_block(tar, 0);
	archive_write_open_FILE(tar, memory);
	while (fp_read_literal(&members, MEMBER_MARK)) {
		const uint8_t *next = memmem(members.at, members.left, MEMBER_MARK, strlen(MEMBER_MARK));
		add_member(tar, fp_read_cursor(&members, next ? (size_t)(next - members.at) : members.left, 1));
	}
	archive_write_free(tar);
	fclose(memory);
	return file_kind((struct fp_bytes){(const uint8_t *)bytes, size});
}

struct db *import_afresh(const char *path)
{
	// Making the schema and listing the symbols would take most of each round.
	static struct index_options options;
	static struct db *db;
	static struct writer *with_places;
	static char *emptying;
	if (!db) {
		FP_PUSH(&options.symbols.symbols, getenv("FUZZ_SYMBOLS"));
		REQUIRE(!db_create("", "the index", SAMPLES_AS_ROWS, &db) && !writer_create(db, &options, &with_places));
		// Small pages are cleared faster. A vacuum attaches a database.
		sqlite3_limit(db->handle, SQLITE_LIMIT_ATTACHED, 1);
		REQUIRE(sqlite3_exec(db->handle, "PRAGMA secure_delete = OFF; PRAGMA page_size = 1024; VACUUM", NULL, NULL,
							 NULL) == SQLITE_OK);
		FOR_EACH_ROW (row, db,
					  "SELECT group_concat('DELETE FROM ' || name, ';') FROM sqlite_schema WHERE type = 'table'")
			emptying = fp_format("BEGIN; %s; COMMIT", row_text(row, 0));
	}
	REQUIRE(sqlite3_exec(db->handle, emptying, NULL, NULL, NULL) == SQLITE_OK);
	FP_AUTO(writer_destroy) struct writer *writer = NULL;
	bool was_there, is_fatal;
	REQUIRE(!writer_create_beside(with_places, db, &writer));
	struct fp_error *error = writer_import(writer, path, &was_there, &is_fatal);
	if (is_fatal)
		fprintf(stderr, "%s\n", fp_error_message(error));
	REQUIRE(!is_fatal);
	fp_error_free(error);
	return error ? NULL : db;
}

static void require_whole_top(const struct selection *selection)
{
	FP_AUTO_FREE top_rows rows = {0};
	uint64_t self = 0;
	top_compute(selection, FUNCTION_KEYS, false, &rows);
	FP_EACH (row, &rows)
		self += row->self;
	REQUIRE(self == selection->weight);
}

static void read_memory(const struct selection *selection)
{
	FP_AUTO(findings_deinit) struct findings findings;
	FP_AUTO_FREE heap_runs runs = {0};
	findings_collect(selection, NULL, &findings);
	heap_list_runs(selection, &runs);
	FP_AUTO(heap_growth_deinit) struct heap_growth growth = {0};
	FP_AUTO(gauges_deinit) struct gauges gauges;
	heap_growth_of_runs(&growth, selection->profile, &runs);
	gauges_load(selection, &gauges);
	FP_EACH (gauge, &gauges.reported)
		free(gauge_headline(&gauges, *gauge));
	FP_EACH (run, &runs) {
		FP_AUTO(heap_deinit) struct heap heap;
		FP_AUTO_FREE heap_tree tree = {0};
		heap_load(selection->profile, run->run, &heap);
		if (heap_main_snapshot(&heap))
			heap_tree_build(&heap, heap_main_snapshot(&heap), &tree);
	}
}

static void read_trace(const struct selection *selection)
{
	if (!selection_has_trace(selection))
		return;
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	FP_AUTO(thread_times_deinit) struct thread_times times;
	FP_AUTO(baseline_deinit) struct baseline baseline;
	FP_AUTO(stalls_deinit) struct stalls stalls;
	FP_AUTO(deadlines_deinit) struct deadlines deadlines;
	thread_times_compute(selection, &times);
	baseline_learn(selection, &baseline);
	stalls_find(selection, &baseline, 1, &stalls);
	FP_EACH (stall, &stalls.all)
		REQUIRE(stall_text(selection->profile, stall, &strings) &&
				stall_cause_text(selection->profile, stall, &strings));
	deadlines_check(selection, &baseline, 1, "*", &deadlines);
	FP_EACH (cycle, &deadlines.missed) {
		int64_t sum = 0;
		FP_EACH (part, &cycle->blame.parts)
			sum += part->time;
		REQUIRE(sum == cycle->blame.end - cycle->blame.start);
	}
}

static void read_crashes_back(const struct selection *selection)
{
	FP_AUTO(crashes_deinit) struct crashes crashes;
	FP_AUTO(document_deinit) struct document document = {0};
	size_t members = 0;
	crashes_collect(selection, &crashes);
	FP_EACH (group, &crashes.groups)
		members += group->members.count;
	REQUIRE(members == crashes.all.count);
	view_crashes_for_people(&document, &crashes, &(struct crashes_view){.shows_registers = true});
	add_crash_tables(&document, &crashes, true);
}

static void export_once(const struct selection *selection, const struct trust *trust, size_t choice)
{
	FP_AUTO_ARRAY(const struct exporter *) able = {0};
	for (const struct exporter *const *exporter = built_in_exporters; *exporter; exporter++)
		if ((*exporter)->write_profile)
			FP_PUSH(&able, *exporter);
	struct output output = {.file = fopen("/dev/null", "we"), .input_name = "input"};
	REQUIRE(able.count && output.file);
	fp_error_free(able.items[choice % able.count]->write_profile(&output, selection, trust));
	fclose(output.file);
}

void fuzz_import(struct fp_bytes input)
{
	bool has_members = fp_bytes_start_with(input, MEMBER_MARK);
	struct db *db = import_afresh(has_members ? tar_of_members(fp_cursor_over(input, false)) : file_kind(input));
	// Reading back costs as much as importing, and the parsers are the point.
	if (!db || input.size % READ_BACK_ONE_IN)
		return;
	FP_AUTO(profile_deinit) struct profile profile = {0};
	FP_AUTO(selection_deinit) struct selection selection = {0};
	FP_AUTO(trust_deinit) struct trust trust = {0};
	REQUIRE(!profile_load(db, (struct naming_options){0}, &profile));
	REQUIRE(!selection_make(&profile, &(struct filter){0}, &selection));
	trust_assess(&selection, &trust);
	require_whole_top(&selection);
	read_memory(&selection);
	read_trace(&selection);
	read_crashes_back(&selection);
	export_once(&selection, &trust, input.size / READ_BACK_ONE_IN);
	REQUIRE(!db_status(db));
}
