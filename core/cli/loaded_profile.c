// Opens an input's index and loads it, and rebuilds a cached index that turns out to be damaged.
#include "cli/loaded_profile.h"

#include "analysis/frames/merge_names.h"
#include "base/console.h"
#include "common/views/views.h"
#include "index/cache.h"

static void apply_frame_options(struct loaded_profile *loaded)
{
	struct frame_filter filter = settings.frames;
	struct stack_map map;
	if (settings.is_for_people && !settings.full_names && !settings.naming.no_demangle)
		profile_merge_names(&loaded->profile);
	filter.folds |= settings.is_for_people ? settings.folds_for_people : 0;
	if (!frame_filter_is_active(&filter))
		return;
	loaded->filtered = frame_filter_apply(&loaded->profile, &filter, &map);
	loaded->profile.stack_map = map;
	if (loaded->filtered.unmatched)
		console_say("note: no function or module matches %s", loaded->filtered.unmatched);
}

static struct fp_error *load(const struct filter *filter, struct loaded_profile *loaded)
{
	FP_TRY(profile_load(loaded->db, settings.naming, &loaded->profile));
	apply_frame_options(loaded);
	FP_TRY(selection_make(&loaded->profile, filter, &loaded->selection));
	trust_assess(&loaded->selection, &loaded->trust);
	return profile_status(&loaded->profile);
}

struct fp_error *loaded_profile_open(const char *path, const struct index_options *options, const struct filter *filter,
									 struct loaded_profile *loaded)
{
	*loaded = (struct loaded_profile){0};
	FP_TRY(index_for_input(path, options, false, &loaded->db));
	struct fp_error *error = load(filter, loaded);
	if (!loaded->db->has_failed || strcmp(path, "-") == 0)
		return error;
	// The cached index may be what is damaged.
	fp_error_free(error);
	loaded_profile_deinit(loaded);
	FP_TRY(index_for_input(path, options, true, &loaded->db));
	return load(filter, loaded);
}

void loaded_profile_deinit(struct loaded_profile *loaded)
{
	trust_deinit(&loaded->trust);
	selection_deinit(&loaded->selection);
	profile_deinit(&loaded->profile);
	db_close(&loaded->db);
}

struct fp_error *mention_missing_names(const struct loaded_profile *loaded, struct fp_error *error)
{
	double unnamed_percent = 100 * (1 - loaded->trust.named_share);
	if (!error || !loaded->selection.weight || unnamed_percent < 1)
		return error;
	struct fp_error *longer = fp_error_new("%s (%.0f%% of the cost has no name, and `fieldprof symbols` says why)",
										   fp_error_message(error), unnamed_percent);
	fp_error_free(error);
	return longer;
}

struct fp_error *print_report(const struct invocation *invocation, document_filler *fill)
{
	const char *input = invocation->arguments.items[0];
	FP_AUTO(destination_deinit) struct destination destination = {0};
	FP_AUTO(loaded_profile_deinit) struct loaded_profile loaded = {0};
	FP_AUTO(document_deinit) struct document document = {.trust = &loaded.trust};
	FP_TRY(destination_choose(writes_documents, input, &destination));
	FP_TRY(loaded_profile_open(input, &settings.index, &settings.filter, &loaded));
	document.is_for_people = settings.is_for_people;
	view_heading(&document, input, &loaded.selection);
	FP_TRY(fill(&document, &loaded));
	FP_TRY(profile_status(&loaded.profile));
	return destination_write(&destination, &document);
}
