// The ftrace importer: tells a trace.dat, a copy of tracefs and a text trace apart.
#include "common/by_file.h"
#include "common/tracepoints/tracing_data.h"
#include "text_trace.h"
#include "trace_dat.h"
#include "tracefs.h"

static bool is_trace_dat(struct fp_file *file)
{
	return fp_bytes_start_with(fp_file_head(file), TRACING_MAGIC);
}

static int ftrace_bid(struct fp_file *file)
{
	return is_trace_dat(file) || is_tracefs_header(file) ? 100 : trace_text_bid(file);
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file, void *input)
{
	return fp_error_wrap(is_trace_dat(file)        ? import_trace_dat(sink, file)
						 : is_tracefs_header(file) ? import_tracefs(sink, input, file)
												   : import_trace_text(sink, file),
						 "%s", fp_file_path(file));
}

static struct fp_error *ftrace_import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_file, input);
}

const struct fp_importer ftrace_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "ftrace",
	.summary = "scheduling traces: tracefs as text or as raw pages, and trace-cmd's trace.dat 6 and 7",
	.bid = ftrace_bid,
	.import = ftrace_import,
};
