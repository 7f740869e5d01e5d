#include "cli/loaded_profile.h"

#include "common/views/views.h"
#include "index/cache.h"

static struct fp_error *load(const struct filter *filter, struct reading *reading)
{
	FP_TRY(profile_load(reading->db, settings.naming, &reading->profile));
	FP_TRY(selection_make(&reading->profile, filter, &reading->selection));
	trust_assess(&reading->selection, &reading->trust);
	return db_status(reading->db);
}

struct fp_error *reading_open(const char *path, const struct index_options *options, const struct filter *filter,
							  struct reading *reading)
{
	*reading = (struct reading){0};
	FP_TRY(index_for_input(path, options, false, &reading->db));
	struct fp_error *error = load(filter, reading);
	if (!reading->db->has_failed || strcmp(path, "-") == 0)
		return error;
	// The cached index may be what is damaged.
	fp_error_free(error);
	reading_deinit(reading);
	FP_TRY(index_for_input(path, options, true, &reading->db));
	return load(filter, reading);
}

void reading_deinit(struct reading *reading)
{
	trust_deinit(&reading->trust);
	selection_deinit(&reading->selection);
	profile_deinit(&reading->profile);
	db_close(&reading->db);
}

struct fp_error *print_report(const struct invocation *invocation, document_filler *fill)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(reading_deinit) struct reading reading = {0};
	FP_AUTO(document_deinit) struct document document = {.trust = &reading.trust};
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(reading_open(input, &settings.index, &settings.filter, &reading));
	view_heading(&document, input, &reading.selection);
	FP_TRY(fill(&document, &reading));
	FP_TRY(db_status(reading.db));
	return destination_write(&destination, &document);
}
