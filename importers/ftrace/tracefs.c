// Gathers the formats and the pages of a copy of tracefs.
#include "tracefs.h"

#include "common/text.h"
#include "pages.h"
#include "run.h"

#define HEADER_PAGE "events/header_page"
#define MAX_CPU_NUMBER 8191

struct tracefs {
	struct fp_input *input;
	char *top; // empty, or ends with '/'
	struct event_formats formats;
	struct ring ring;
};

static void tracefs_deinit(struct tracefs *copy)
{
	free(copy->top);
	event_formats_deinit(&copy->formats);
	FP_ARRAY_FREE(&copy->ring.cpus);
}

bool is_tracefs_header(struct fp_file *file)
{
	const char *path = fp_file_path(file);
	size_t length = strlen(path);
	return length >= strlen(HEADER_PAGE) && strcmp(path + length - strlen(HEADER_PAGE), HEADER_PAGE) == 0;
}

// Returns no bytes for a file that is missing or cannot be read.
static struct fp_bytes contents_of(const struct tracefs *copy, const char *name)
{
	FP_AUTO_FREE char *path = fp_format("%s%s", copy->top, name);
	struct fp_file *file = fp_input_find(copy->input, path);
	struct fp_bytes contents = fp_bytes_of("");
	if (file)
		fp_error_free(fp_file_contents(file, &contents));
	return contents;
}

// A CPU whose folder has other files, but no pages, is missing from the copy.
static void add_cpu(struct tracefs *copy, int32_t cpu)
{
	static const char *const names[] = {"snapshot_raw", "trace_pipe_raw"};
	struct cpu_pages pages = {cpu, fp_bytes_of(""), .is_cut = true};
	if (copy->ring.cpus.count && FP_LAST(&copy->ring.cpus)->cpu == cpu)
		return;
	for (size_t i = 0; i < FP_COUNT(names) && !pages.bytes.size; i++) {
		FP_AUTO_FREE char *path = fp_format("%sper_cpu/cpu%d/%s", copy->top, cpu, names[i]);
		pages.is_cut &= !fp_input_find(copy->input, path);
		pages.bytes = contents_of(copy, path + strlen(copy->top));
	}
	FP_PUSH(&copy->ring.cpus, pages);
}

static void gather_files(struct tracefs *copy)
{
	for (size_t i = 0; i < fp_input_count(copy->input); i++) {
		struct fp_file *file = fp_input_file(copy->input, i);
		struct fp_cursor path = fp_cursor_over(fp_bytes_of(fp_file_path(file)), false);
		uint64_t cpu;
		if (!fp_read_literal(&path, copy->top))
			continue;
		if (fp_read_literal(&path, "events/") && strcmp(basename(fp_file_path(file)), "format") == 0)
			event_formats_add(&copy->formats, fp_file_head(file));
		else if (fp_read_literal(&path, "per_cpu/cpu") && fp_read_number(&path, 10, &cpu) && cpu <= MAX_CPU_NUMBER)
			add_cpu(copy, (int32_t)cpu);
	}
}

// Nothing in tracefs states the byte order, but a page's length makes sense in only one.
static void find_byte_order(struct ring *ring)
{
	int64_t lead_of_big_endian = 0;
	FP_EACH (pages, &ring->cpus) {
		struct fp_cursor rest = fp_cursor_over(pages->bytes, false);
		for (int tried = 0; tried < 8 && rest.left; tried++, fp_skip(&rest, ring->layout.size))
			for (int order = 0; order <= 1; order++) {
				ring->layout.big_endian = order;
				lead_of_big_endian += page_is_plausible(&ring->layout, fp_rest(&rest)) * (order ? 1 : -1);
			}
	}
	ring->layout.big_endian = lead_of_big_endian > 0;
}

struct fp_error *import_tracefs(struct fp_sink *sink, struct fp_input *input, struct fp_file *header)
{
	const char *path = fp_file_path(header);
	FP_AUTO(tracefs_deinit) struct tracefs copy = {input, fp_strndup(path, strlen(path) - strlen(HEADER_PAGE))};
	fp_input_claim_folder(input, copy.top);
	FP_TRY(read_page_layout(fp_file_head(header), &copy.ring.layout));
	FP_TRY(check_clock(contents_of(&copy, "trace_clock")));
	gather_files(&copy);
	if (!copy.ring.cpus.count)
		return fp_error_new("a copy of tracefs without any per_cpu/cpuN/trace_pipe_raw");
	copy.ring.formats = &copy.formats;
	find_byte_order(&copy.ring);

	FP_AUTO_FREE char *cpus = fp_format("%zu", copy.ring.cpus.count);
	struct scheduler scheduler = {.threads.sink = sink};
	fp_begin_run(sink, *copy.top ? copy.top : ".");
	fp_set_fact(sink, FP_FACT_CPUS, cpus);
	read_ring(&copy.ring, &scheduler);
	read_saved_names(&scheduler.threads, contents_of(&copy, "saved_cmdlines"));
	read_saved_processes(&scheduler.threads, contents_of(&copy, "saved_tgids"));
	finish_run(&scheduler);
	return NULL;
}
