// Different events are never added together. But a board with several kinds of core counts one event on each kind,
// under the names PMU/EVENT/, as in armv8_cortex_a55/cycles/ and armv8_cortex_a76/cycles/. Those are parts of the event
// `cycles`, which is their sum.
#include "analysis/selection_events.h"

#include "base/text.h"

// Returns the name of the event that `name` is a part of: "cycles:u" for "cpu_core/cycles/Pu". Of the modifiers, only
// those that say what is counted stay. Any other name is returned as it is.
static char *whole_event_name(const char *name)
{
	const char *term = strchr(name, '/'), *end = term ? strchr(++term, '/') : NULL;
	if (!end || strchr(end, '#'))
		return fp_strdup(name);
	size_t length = strcspn(term, term[strcspn(term, "=,/")] == '=' ? "/" : ",:/");
	const char *modifiers = term[length] == ':' ? term + length : end;
	bool in_user = strchr(modifiers, 'u'), in_kernel = strchr(modifiers, 'k');
	FP_AUTO_FREE char *stem = fp_strndup(term, length);
	bool is_cycles = text_equal(stem, "cpu-cycles") || text_equal(stem, "cpu_cycles");
	return fp_format("%s%s", is_cycles ? "cycles" : stem, in_user == in_kernel ? "" : in_user ? ":u" : ":k");
}

static bool event_matches(const char *wanted, const char *name, bool exactly)
{
	size_t length = strlen(wanted);
	return exactly ? strcmp(wanted, name) == 0
				   : strncasecmp(wanted, name, length) == 0 && (!name[length] || strchr(":/", name[length]));
}

static bool is_chosen(const struct selection *selection, const struct event *event)
{
	return event->name && selection->has_run[event->run];
}

// Lists the names, and returns the first that has samples, or else the very first.
static const char *list_events(struct selection *selection)
{
	FP_AUTO(fp_map_deinit) struct fp_map listed = {0};
	const char *first_with_samples = NULL;
	FP_EACH (event, &selection->profile->events) {
		if (!is_chosen(selection, event))
			continue;
		if (!(*fp_map_at(&listed, (uintptr_t)event->name, 0))++)
			FP_PUSH(&selection->events, event->name);
		if (!first_with_samples && event->has_totals)
			first_with_samples = event->name;
	}
	return first_with_samples || !selection->events.count ? first_with_samples : selection->events.items[0];
}

// Returns an event that the user means, or NULL. `means_whole` is set unless they have named one PMU.
static const char *find_event(const struct selection *selection, const char *wanted, bool *means_whole)
{
	for (int exactly = 1; exactly >= 0; exactly--)
		FP_EACH (name, &selection->events) {
			FP_AUTO_FREE char *whole = whole_event_name(*name);
			*means_whole = event_matches(wanted, whole, exactly);
			if (*means_whole || event_matches(wanted, *name, exactly))
				return *name;
		}
	// A tool's own measure of waiting has a name of its own.
	FP_EACH (event, &selection->profile->events)
		if (is_chosen(selection, event) && (event->flags & FP_EVENT_SPAN) && text_equal(wanted, "off-cpu"))
			return event->name;
	return NULL;
}

static struct fp_error *no_such_event(const struct selection *selection)
{
	FP_AUTO_FREE char *names = join_strings(selection->events.items, selection->events.count, ", ");
	bool wants_sleep = strcmp(selection->filter.event, "off-cpu") == 0;
	return fp_error_new("there is no event %s (this input has: %s)%s", selection->filter.event, *names ? names : "none",
						wants_sleep ? "; record with `fieldprof-collect perf --off-cpu`" : "");
}

// Sums the parts of the event that the chosen one belongs to. Nothing counts twice: a run that has the whole event
// gives only that, and any other gives one event of each PMU.
static void sum_parts(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE char *whole = whole_event_name(selection->event);
	FP_AUTO_FREE bool *has_whole = fp_alloc(profile->runs.count, sizeof(bool));
	FP_AUTO(fp_strings_deinit) struct fp_strings pmus = {0};
	FP_AUTO(fp_map_deinit) struct fp_map taken = {0};
	const char *plain = NULL;
	bool has_several = false;
	FP_EACH (event, &profile->events)
		if (is_chosen(selection, event) && text_equal(event->name, whole)) {
			has_whole[event->run] = true;
			plain = event->name;
		}
	for (size_t id = 1; id < profile->events.count; id++) {
		const struct event *event = &profile->events.items[id];
		if (!is_chosen(selection, event))
			continue;
		FP_AUTO_FREE char *own_whole = has_whole[event->run] ? fp_strdup(event->name) : whole_event_name(event->name);
		selection->is_summed[id] =
			text_equal(own_whole, whole) &&
			(event->name == plain ||
			 !(*fp_map_at(&taken, fp_strings_add(&pmus, event->name, strcspn(event->name, "/")), event->run))++);
		has_several |= selection->is_summed[id] && event->name != selection->event;
	}
	if (has_several)
		selection->event = plain ? plain : (selection->whole_event = FP_MOVE(whole));
}

struct fp_error *selection_choose_event(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const char *wanted = selection->filter.event, *usual = list_events(selection);
	bool means_whole = true;
	selection->event = wanted ? find_event(selection, wanted, &means_whole) : usual;
	if (wanted && !selection->event)
		return no_such_event(selection);
	selection->unit = selection_unit_of(selection, selection->event);
	selection->flags = selection_flags_of(selection, selection->event);
	for (size_t id = 1; id < profile->events.count; id++)
		selection->is_summed[id] =
			is_chosen(selection, &profile->events.items[id]) && profile->events.items[id].name == selection->event;
	if (selection->event && means_whole)
		sum_parts(selection);
	for (size_t id = 1; id < profile->events.count; id++)
		selection->has_event[id] = selection->is_summed[id] || (selection->filter.all_events && !wanted &&
																is_chosen(selection, &profile->events.items[id]));
	return NULL;
}

bool selection_sums(const struct selection *selection, const char *name)
{
	for (size_t id = 1; id < selection->profile->events.count; id++)
		if (selection->is_summed[id] && selection->profile->events.items[id].name == name)
			return true;
	return false;
}

enum fp_unit selection_unit_of(const struct selection *selection, const char *name)
{
	FP_EACH (event, &selection->profile->events)
		if (event->name == name && selection->has_run[event->run] && !selection->filter.by_samples)
			return event->unit;
	return FP_UNIT_COUNT;
}

unsigned selection_flags_of(const struct selection *selection, const char *name)
{
	FP_EACH (event, &selection->profile->events)
		if (event->name == name && selection->has_run[event->run])
			return event->flags;
	return 0;
}
