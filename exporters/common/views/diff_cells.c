// Formats the amounts of two sides.
#include "common/views/diff_cells.h"

#include "common/wording.h"

static const struct cell cell_unknown = {.type = CELL_NULL, .remark = "?"};

struct cell cell_measured(uint64_t amount, enum fp_unit unit)
{
	return amount == NOT_MEASURED ? cell_unknown : cell_amount(amount, unit);
}

struct cell cell_measured_share(uint64_t part, uint64_t whole)
{
	return part == NOT_MEASURED ? cell_unknown : cell_share(part, whole);
}

struct cell cell_change(const uint64_t amounts[SIDES], enum fp_unit unit)
{
	if (!both_measured(amounts))
		return cell_unknown;
	return (struct cell){.type = CELL_CHANGE, .unit = unit, .number = (int64_t)(amounts[NEW] - amounts[OLD])};
}

char *growth_text(const uint64_t amounts[SIDES], enum fp_unit unit)
{
	struct cell difference = cell_change(amounts, unit);
	FP_AUTO_FREE char *change = cell_for_people(&difference, NULL);
	if (!both_measured(amounts))
		return fp_strdup("not comparable");
	return amounts[OLD] ? fp_format("%s, %+.1f%%", change, ((double)amounts[NEW] / (double)amounts[OLD] - 1) * 100)
						: FP_MOVE(change);
}

static struct formatted format_measured(uint64_t amount, enum fp_unit unit)
{
	return amount == NOT_MEASURED ? (struct formatted){"not measured"} : format_amount(amount, unit);
}

const char *passage_text(struct document *document, const uint64_t amounts[SIDES], enum fp_unit unit)
{
	FP_AUTO_FREE char *growth = growth_text(amounts, unit);
	return document_text(document, "%s → %s (%s)", format_measured(amounts[OLD], unit).text,
						 format_measured(amounts[NEW], unit).text, growth);
}

void add_sums(struct document *document, const char *name, const uint64_t amounts[SIDES])
{
	for (enum side side = OLD; side < SIDES; side++)
		document_add_field(document, document_text(document, "%s_%s", side_name(side), name),
						   cell_measured(amounts[side], FP_UNIT_COUNT));
}
