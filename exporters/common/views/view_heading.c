// What a document is about: the input, its note and tags, and what is counted.
#include "analysis/cost/cpu_use.h"
#include "analysis/sched/traces.h"
#include "common/views/views.h"
#include "common/wording.h"

static const char *title_of(struct document *document, const char *input_name, const struct selection *selection)
{
	const struct run *only = NULL;
	size_t count = 0;
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (selection->has_run[id]) {
			only = &selection->profile->runs.items[id];
			count++;
		}
	if (count != 1)
		return document_text(document, "%s: %zu runs", input_name, count);
	const char *arch = facts_get(&only->facts, "arch"), *time = facts_get(&only->facts, "time");
	return document_text(document, "%s: %s%s%s%s%s%s%s", input_name, only->importer, only->board ? " on " : "",
						 only->board ? only->board : "", arch ? " (" : "", arch ? arch : "", arch ? ")" : "",
						 time ? document_text(document, ", %s", time) : "");
}

// Returns the note and tags, where the chosen runs agree on them.
static const char *notes_of(struct document *document, const struct selection *selection)
{
	const char *notes = NULL;
	for (size_t id = 1; id < selection->profile->runs.count; id++) {
		const char *own = "";
		if (!selection->has_run[id])
			continue;
		FP_EACH (fact, &selection->profile->runs.items[id].facts) {
			if (strcmp(fact->key, "note") == 0)
				own = document_text(document, "%s%s\"%s\"", own, *own ? " " : "", fact->value);
			else if (starts_with(fact->key, "tag."))
				own =
					document_text(document, "%s%s%s=%s", own, *own ? " " : "", fact->key + strlen("tag."), fact->value);
		}
		if (notes && strcmp(notes, own) != 0)
			return NULL;
		notes = own;
	}
	return notes && *notes ? notes : NULL;
}

const char *counted_things(const struct selection *selection)
{
	if (text_equal(selection->event, FP_EVENT_PEAK_HEAP) || text_equal(selection->event, FP_EVENT_LIVE_HEAP) ||
		(selection->weight && !selection->samples))
		return NULL;
	// An exact count, such as that of allocations, would only be repeated.
	if (selection->unit == FP_UNIT_COUNT &&
		(selection->flags & (FP_EVENT_EXACT | FP_EVENT_DERIVED)) == FP_EVENT_EXACT && !selection->filter.by_samples)
		return NULL;
	return selection->unit == FP_UNIT_BYTES      ? "blocks"
		   : selection->flags & FP_EVENT_DERIVED ? "occurrences"
												 : "samples";
}

static const char *amount_of(struct document *document, const struct selection *selection)
{
	const char *things = counted_things(selection);
	struct formatted weight = format_amount(selection->weight, selection->unit);
	if (!things)
		return document_text(document, "%s", weight.text);
	const char *count = document_text(document, "%s %.*s", format_count(selection->samples).text,
									  (int)strlen(things) - (selection->samples == 1), things);
	if (selection->unit == FP_UNIT_BYTES)
		return document_text(document, "%s in %s", weight.text, count);
	if (selection->weight == selection->samples)
		return count;
	return document_text(document, "%s, %s%s", count, weight.text, selection->unit == FP_UNIT_COUNT ? " events" : "");
}

bool filter_narrows_runs(const struct filter *filter)
{
	return filter->pids.count || filter->threads.count || filter->cpus.count || filter->time || filter->tasks.count;
}

static const char *summary_of(struct document *document, const struct selection *selection)
{
	const struct filter *filter = &selection->filter;
	const char *summary = document_text(document, "%s: %s", selection->event, amount_of(document, selection));
	if (filter_narrows_runs(filter) || selection->profile->stack_map.drops_stacks)
		summary = document_text(document, "%s, after filtering", summary);
	const char *others = "";
	FP_EACH (event, &selection->events)
		if (*event != selection->event && !filter->event && strlen(others) < 200)
			others = document_text(document, "%s%s%s", others, *others ? ", " : "", *event);
	return *others ? document_text(document, "%s (--event also takes %s)", summary, others) : summary;
}

static const char *hint_for_crashes(const struct selection *selection)
{
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (selection->has_run[id] && facts_get(&selection->profile->runs.items[id].facts, FP_FACT_SHOWS_CRASHES))
			return "It has no samples. `fieldprof crashes` shows its crashes and hangs.";
	return NULL;
}

void view_title(struct document *document, const char *input_name, const struct selection *selection)
{
	const char *notes = notes_of(document, selection);
	document->title = title_of(document, input_name, selection);
	if (notes)
		document->title = document_text(document, "%s, %s", document->title, notes);
	document_add_field(document, "notes", cell_text(notes));
}

void view_heading(struct document *document, const char *input_name, const struct selection *selection)
{
	view_title(document, input_name, selection);
	if (selection->filter.all_events && !selection->filter.event && selection->events.count > 1)
		return;
	const char *use = document_keep(document, cpu_use_sentence(selection));
	document->subtitle = selection->event ? summary_of(document, selection) : hint_for_crashes(selection);
	if (!selection->event && selection_has_trace(selection))
		document->subtitle = "A scheduling trace has no samples: `fieldprof stalls` and `fieldprof threads` read it.";
	if (use)
		document->subtitle = document_text(document, "%s. %s", use, document->subtitle);
	document_add_field(document, "event", cell_text(selection->event));
	document_add_field(document, "unit", cell_text(unit_name(selection->unit)));
	document_add_field(document, "samples", cell_count(selection->samples));
	document_add_field(document, "weight", cell_count(selection->weight));
}
