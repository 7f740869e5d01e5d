// A suppression file, read and then matched against the findings of a real run.
#include "fuzz.h"

#include "analysis/findings/suppressions.h"

static const struct selection *sample_run(void)
{
	static struct profile profile;
	static struct selection selection;
	if (!selection.profile) {
		struct db *db = import_afresh(getenv("FUZZ_FINDINGS"));
		REQUIRE(db && !profile_load(db, (struct naming_options){0}, &profile));
		REQUIRE(!selection_make(&profile, &(struct filter){0}, &selection));
	}
	return &selection;
}

void fuzz_suppressions(struct fp_bytes input)
{
	FP_AUTO(suppressions_deinit) struct suppressions suppressions = {0};
	struct fp_error *error = suppressions_read(&suppressions, file_kind(input));
	fp_error_free(error);
	if (error)
		return;
	FP_AUTO(findings_deinit) struct findings findings;
	findings_collect(sample_run(), &(struct finding_filter){suppressions_match, &suppressions}, &findings);
	size_t uses = 0;
	FP_EACH (entry, &suppressions.all)
		uses += entry->uses;
	REQUIRE(uses == findings.suppressed);
}
