// Concludes on the board's state, from what board_state.c noted at import.
#include "analysis/summary/sources.h"
#include "index/board_state.h"
#include "index/read/records.h"

#include <ctype.h>

static void conclude_on_kind(struct summary *summary, const loss_rows *losses, const char *kind)
{
	const struct selection *selection = summary->selection;
	const struct profile *profile = selection->profile;
	FP_AUTO(fp_map_deinit) struct fp_map affected = {0};
	FP_AUTO(fleet_deinit) struct fleet fleet;
	const char *what = NULL;
	FP_EACH (row, losses)
		if (text_equal(row->loss.kind, kind) && !row->loss.count && (!row->run || selection->has_run[row->run]))
			*fp_map_at(&affected, row->bundle_id, 0) = (uint32_t)(row - losses->items) + 1;
	fleet_init(&fleet, profile, selection->has_run, false);
	FP_EACH (recording, &fleet.recordings) {
		uint32_t number = fp_map_get(&affected, profile->runs.items[recording->run].bundle_id, 0);
		recording->amount = number != 0;
		if (number && !what && losses->items)
			what = losses->items[number - 1].loss.what;
	}
	if (!what || !*what)
		return;
	struct conclusion *conclusion =
		summary_add(summary, CONCLUSION_BOARD, summary_text(summary, "%c%s", toupper((unsigned char)*what), what + 1));
	conclusion->caveat_kind = kind;
	conclusion->next = suggested_command(summary, "info", NULL);
	conclusion_spread(summary, conclusion, &fleet, 0);
}

struct fp_error *conclude_on_board(struct summary *summary)
{
	static const char *const kinds[] = {LOSS_SHORT_OF_MEMORY, LOSS_THROTTLED, LOSS_OVERLOADED, LOSS_REPLACED_BINARY};
	FP_AUTO_FREE loss_rows losses = {0};
	read_losses(summary->selection->profile, &summary->strings, &losses);
	for (size_t i = 0; i < FP_COUNT(kinds); i++)
		conclude_on_kind(summary, &losses, kinds[i]);
	return NULL;
}
