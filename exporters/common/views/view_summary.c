// Lays conclusions out as a numbered list for people, and as records for scripts.
#include "common/views/view_summary.h"

#include "common/finding_text.h"
#include "common/views/source_excerpt.h"
#include "common/wording.h"

// A path that carries less of a conclusion's figure says how much.
#define TYPICAL_PATH 0.8

char *summary_overview_text(const struct summary *summary)
{
	FP_AUTO_FREE char *sentences = join_strings(summary->overview.items, summary->overview.count, ". ");
	if (!summary->overview.count)
		return fp_strdup(summary->conclusions.count ? NULL : "Nothing stands out in this input.");
	return fp_format("%s.", sentences);
}

char *conclusion_path_text(const struct summary *summary, const struct conclusion *conclusion)
{
	FP_AUTO_FREE char *path = conclusion_short_path(summary, conclusion);
	bool is_partial = conclusion->path_share > 0 && conclusion->path_share < TYPICAL_PATH;
	return path && is_partial ? fp_format("%s (%s of it)", path, format_percent(conclusion->path_share).text)
							  : FP_MOVE(path);
}

char *conclusion_fleet_text(const struct conclusion *conclusion)
{
	return conclusion->outliers ? fp_format("%s; outliers: %s", conclusion->spread, conclusion->outliers)
								: fp_strdup(conclusion->spread);
}

static struct table *path_table(struct document *document, const struct profile *profile, uint32_t stack)
{
	FP_AUTO_FREE stack_frames frames = {0};
	struct table *table = document_nested_table(document, LAYOUT_VALUES);
	table_add_column(table, "function", NULL, FOR_SCRIPTS);
	stack_expand_whole(profile, stack, &frames);
	for (size_t i = frames.count; i--;) {
		const struct stack_frame *frame = &frames.items[i];
		table_add(table, cell_text(document_keep(document, frame_name(stack_frame_title(frame), frame->module))));
	}
	return table;
}

static void add_for_scripts(struct document *document, const struct summary *summary)
{
	struct table *overview = document_nested_table(document, LAYOUT_VALUES);
	table_add_column(overview, "sentence", NULL, FOR_SCRIPTS);
	FP_EACH (sentence, &summary->overview)
		table_add(overview, cell_text(*sentence));
	document_add_field(document, "overview", cell_table(overview));
	struct table *table = document_add_table(document, "conclusions", NULL, LAYOUT_GRID);
	table->audience = FOR_SCRIPTS;
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "kind", "headline", "function", "file", "line", "module", "thread", "share",
				   "next", "fingerprint", "boards", "releases", "outliers", "next_recording");
	// CSV would write its heading if there is no row to show that it is nested.
	table_add_column(table, "path", NULL, summary->conclusions.count ? FOR_SCRIPTS : FOR_NOBODY);
	FP_EACH (conclusion, &summary->conclusions) {
		const struct stack_frame *site = &conclusion->site;
		TABLE_ADD_CELLS(table, cell_text(conclusion_kind_name(conclusion->kind)), cell_text(conclusion->headline),
						cell_function(site->function), cell_path(site->file),
						site->line ? cell_number(site->line) : cell_null, cell_path(site->module),
						cell_text(conclusion->thread), conclusion->share < 0 ? cell_null : cell_real(conclusion->share),
						cell_text(conclusion->next), cell_text(conclusion->fingerprint),
						conclusion->board_count ? cell_count(conclusion->board_count) : cell_null,
						conclusion->release_count ? cell_count(conclusion->release_count) : cell_null,
						cell_text(conclusion->outliers), cell_text(conclusion->next_recording),
						cell_table(path_table(document, summary->selection->profile, conclusion->stack)));
	}
}

static size_t count_shown(const struct summary *summary, size_t limit)
{
	return limit ? FP_MIN(limit, summary->conclusions.count) : summary->conclusions.count;
}

// Says what kinds are among those that are not shown, so that a leak is not missed behind five errors.
static const char *kinds_from(struct document *document, const struct summary *summary, size_t first)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings kinds = {0};
	for (size_t i = first; i < summary->conclusions.count; i++)
		fp_strings_id(&kinds, conclusion_kind_name(summary->conclusions.items[i].kind));
	FP_AUTO_FREE char *list = join_strings((const char **)kinds.texts.items, kinds.texts.count, ", ");
	return document_text(document, "more (%s)", list);
}

void view_summary(struct document *document, const struct summary *summary, size_t limit)
{
	size_t shown = count_shown(summary, limit);
	document->subtitle = document_keep(document, summary_overview_text(summary));
	add_for_scripts(document, summary);
	struct table *table = document_add_table(document, NULL, NULL, LAYOUT_LIST);
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "conclusion", "path", "fleet", "more", "record next");
	for (size_t i = 0; i < shown; i++) {
		const struct conclusion *conclusion = &summary->conclusions.items[i];
		if (conclusion->caveat_kind)
			FP_PUSH(&document->stated_caveats, conclusion->caveat_kind);
		TABLE_ADD_CELLS(table, cell_text(document_text(document, "%s.", conclusion->headline)),
						cell_text(document_keep(document, conclusion_path_text(summary, conclusion))),
						cell_text(document_keep(document, conclusion_fleet_text(conclusion))),
						cell_command(conclusion->next), cell_command(conclusion->next_recording));
	}
	table_note_left_out(document, table, summary->conclusions.count - shown, kinds_from(document, summary, shown),
						"--limit 0 shows all");
}

void view_summary_evidence(struct document *document, const struct summary *summary, size_t limit,
						   struct sources *sources)
{
	for (size_t i = 0; i < count_shown(summary, limit); i++) {
		const struct conclusion *conclusion = &summary->conclusions.items[i];
		FP_AUTO_FREE string_list lines = {0};
		// A crash has a section of its own.
		if (!conclusion->stack || (conclusion->kind <= CONCLUSION_DEADLOCK && summary->crashes->all.count))
			continue;
		struct table *table =
			document_add_lines(document, document_text(document, "Call path and source of conclusion %zu", i + 1));
		stack_lines_from_own(summary->selection->profile, conclusion->stack, &document->strings, &lines);
		FP_EACH (line, &lines)
			table_add(table, cell_text(*line));
		add_source_excerpt(document, table, sources, &conclusion->site);
	}
}
