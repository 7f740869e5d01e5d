// Writes the summary into the page's payload, with what leads from each conclusion to its evidence.
#include "common/views/view_summary.h"
#include "html/parts.h"

static void write_conclusion(struct page *page, const struct summary *summary, const struct conclusion *conclusion)
{
	struct json *json = &page->payload.json;
	const struct stack_frame *site = &conclusion->site;
	FP_AUTO_FREE char *path = conclusion_path_text(summary, conclusion), *fleet = conclusion_fleet_text(conclusion);
	json_open(json, NULL, '{');
	json_text(json, "kind", conclusion_kind_name(conclusion->kind));
	json_text(json, "headline", conclusion->headline);
	json_text(json, "path", path);
	json_text(json, "fleet", fleet);
	json_text(json, "nextRecording", conclusion->next_recording);
	json_unsigned(
		json, "site",
		site->function || site->module ? stack_table_cost_site(&page->stacks, summary->selection->profile, site) : 0);
	json_text(json, "event", conclusion->event);
	json_text(json, "fingerprint", conclusion->fingerprint);
	json_unsigned(json, "run", conclusion->run);
	if (conclusion->stalled_thread) {
		json_open(json, "stall", '{');
		json_unsigned(json, "thread", conclusion->stalled_thread);
		json_signed(json, "start", conclusion->stall_start);
		json_close(json, '}');
	}
	json_close(json, '}');
}

void write_summary(struct page *page, const struct summary *summary)
{
	struct json *json = &page->payload.json;
	FP_AUTO_FREE char *overview = summary_overview_text(summary);
	json_open(json, "summary", '{');
	json_text(json, "overview", overview);
	json_open(json, "conclusions", '[');
	FP_EACH (conclusion, &summary->conclusions)
		write_conclusion(page, summary, conclusion);
	json_close(json, ']');
	json_close(json, '}');
}
