// Puts a gauge's growth into words.
#include "analysis/heap/gauge_words.h"

#include "base/format.h"

#include <math.h>

#define AMOUNT(gauge, amount) amount_of((gauge), whole_amount(amount)).text

static struct formatted amount_of(const struct gauge *gauge, uint64_t amount)
{
	return gauge->unit == FP_UNIT_COUNT ? format_count(amount) : format_amount(amount, gauge->unit);
}

char *gauge_owner_text(const struct gauges *gauges, const struct gauge *gauge)
{
	const struct thread *thread = &gauges->profile->threads.items[gauge->thread];
	if (!gauge->thread)
		return fp_strdup("the system");
	return fp_format("%s (pid %d)", thread->process ? thread->process : "a process", thread->pid);
}

static char *outlook_of(const struct gauge *gauge)
{
	double seconds = gauge_seconds_to_limit(gauge);
	if (isinf(seconds))
		return fp_strdup(gauge->has_ended ? ". The process then ended" : "");
	FP_AUTO_FREE char *limit =
		fp_format("%s, %s", AMOUNT(gauge, (double)gauge->limit), gauge->limit_name ? gauge->limit_name : "its limit");
	if (seconds <= 0)
		return fp_format(". It has reached %s", limit);
	return fp_format(". %s %s, in %s",
					 gauge->has_ended ? "The process then ended; it would have reached" : "At that rate it reaches",
					 limit, format_duration(seconds).text);
}

char *gauge_headline(const struct gauges *gauges, const struct gauge *gauge)
{
	const struct trend *trend = &gauge->trend;
	FP_AUTO_FREE char *owner = gauge_owner_text(gauges, gauge);
	FP_AUTO_FREE char *outlook = outlook_of(gauge);
	FP_AUTO_FREE char *part = gauge->part ? fp_format(", mostly in %s", gauge->part->name) : fp_strdup("");
	FP_AUTO_FREE char *restarts =
		gauge->restarts ? fp_format(". It was restarted %zu time%s", gauge->restarts, plural(gauge->restarts))
						: fp_strdup("");
	return fp_format("The %s%s of %s keeps growing%s, by %s an hour: from %s to %s in %s%s%s",
					 gauge->unit == FP_UNIT_COUNT ? "number of " : "", gauge->name, owner, part,
					 format_estimate(gauge_hourly_rate(gauge), gauge->unit).text, AMOUNT(gauge, trend->first.value),
					 AMOUNT(gauge, trend->last.value), format_duration(trend->last.time - trend->first.time).text,
					 outlook, restarts);
}

char *gauges_overview(const struct gauges *gauges)
{
	FP_AUTO(fp_map_deinit) struct fp_map threads = {0};
	const struct gauge *of_process = NULL;
	double longest = 0;
	FP_EACH (gauge, &gauges->all) {
		longest = fmax(longest, FP_LAST(&gauge->series)->time - gauge->series.items[0].time);
		if (gauge->thread) {
			*fp_map_at(&threads, gauge->thread, 0) = 1;
			of_process = gauge;
		}
	}
	FP_AUTO_FREE char *who = !of_process          ? fp_strdup("the system alone")
							 : threads.count == 1 ? gauge_owner_text(gauges, of_process)
												  : fp_format("%s processes", format_count(threads.count).text);
	const char *verdict = gauges->reported.count       ? ""
						  : gauges_show_trends(gauges) ? ". Nothing keeps growing"
						  : of_process                 ? ". There are too few samples to tell what grows"
													   : ". No process was seen twice";
	return fp_format("The watch followed %s for %s%s", who, format_duration(longest).text, verdict);
}
