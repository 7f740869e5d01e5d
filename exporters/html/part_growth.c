// Writes the growing allocation sites, and a watch's gauges, into the page's payload.
#include "analysis/heap/gauge_words.h"
#include "analysis/heap/growth.h"
#include "common/wording.h"
#include "html/parts.h"

// A chart has no room for more.
#define MOST_POINTS 600

static void write_kept_text(struct json *json, const char *key, char *text)
{
	json_text(json, key, text);
	free(text);
}

void write_growth(struct page *page, const struct profile *profile, const heap_runs *runs)
{
	struct json *json = &page->payload.json;
	FP_AUTO(heap_growth_deinit) struct heap_growth growth = {0};
	heap_growth_of_runs(&growth, profile, runs);
	json_open(json, "growth", '{');
	json_open(json, "judgedRuns", '[');
	FP_EACH (run, &growth.judged_runs)
		json_unsigned(json, NULL, *run);
	json_close(json, ']');
	json_open(json, "sites", '[');
	FP_EACH (site, &growth.sites) {
		json_open(json, NULL, '{');
		json_unsigned(json, "run", site->run);
		json_unsigned(json, "site", stack_table_cost_site(&page->stacks, profile, &site->site));
		write_kept_text(json, "rate", growth_rate_text(site));
		json_unsigned(json, "first", whole_amount(site->trend.first.value));
		json_unsigned(json, "last", whole_amount(site->trend.last.value));
		json_close(json, '}');
	}
	json_close_all(json, "]}");
}

static void write_gauge(struct page *page, const struct gauges *gauges, const struct gauge *gauge)
{
	struct json *json = &page->payload.json;
	struct packed times = {0}, values = {0};
	size_t count = gauge->series.count, points = FP_MIN(count, MOST_POINTS);
	for (size_t i = 0; i < points; i++) {
		const struct trend_point *point = &gauge->series.items[i ? i * (count - 1) / (points - 1) : 0];
		packed_add(&times, whole_amount(point->time * 1000));
		packed_add(&values, whole_amount(point->value));
	}
	json_open(json, NULL, '{');
	json_unsigned(json, "run", gauge->run);
	json_unsigned(json, "thread", gauge->thread);
	write_kept_text(json, "owner", gauge_owner_text(gauges, gauge));
	json_text(json, "name", gauge->name);
	json_text(json, "whole", gauge->whole_name);
	json_text(json, "unit", unit_name(gauge->unit));
	json_text(json, "hourlyRate",
			  gauge->keeps_growing ? format_estimate(gauge_hourly_rate(gauge), gauge->unit).text : NULL);
	payload_take_column(&page->payload, "milliseconds", &times);
	payload_take_column(&page->payload, "values", &values);
	json_close(json, '}');
}

void write_watch(struct page *page, const struct selection *selection)
{
	struct json *json = &page->payload.json;
	FP_AUTO(gauges_deinit) struct gauges gauges;
	gauges_load(selection, &gauges);
	if (!gauges.all.count)
		return;
	json_open(json, "watch", '{');
	write_kept_text(json, "overview", gauges_overview(&gauges));
	json_open(json, "gauges", '[');
	FP_EACH (gauge, &gauges.all)
		write_gauge(page, &gauges, gauge);
	json_close(json, ']');
	json_open(json, "growing", '[');
	FP_EACH (gauge, &gauges.reported) {
		json_open(json, NULL, '{');
		json_signed(json, "gauge", *gauge - gauges.all.items);
		write_kept_text(json, "headline", gauge_headline(&gauges, *gauge));
		json_text(json, "nextRecording", gauge_next_recording(*gauge));
		json_close(json, '}');
	}
	json_close_all(json, "]}");
}
