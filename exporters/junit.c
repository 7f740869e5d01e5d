// Findings as failed test cases, for a CI server's test report. Notes are skipped cases.
#include "common/exporter.h"
#include "common/finding_text.h"
#include "common/wording.h"
#include "common/xml_writer.h"

static void write_case(FILE *file, const struct findings_report *report, const struct finding *finding)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	FP_AUTO_FREE string_list lines = {0};
	FP_AUTO_FREE char *message = finding_message(finding);
	FP_AUTO_FREE char *function = frame_function_text(&finding->site, true);
	const char *element = finding->level == FP_LEVEL_NOTE ? "skipped" : "failure";
	xml_write(file, "    <testcase classname=\"", finding->kind, "\"");
	xml_write(file, " name=\"",
			  fp_intern_format(&strings, "%s [%s:%u]", function, finding->fingerprint.text, finding->ordinal),
			  "\" time=\"0\"");
	if (finding->site.file)
		xml_write(file, " file=\"", source_path_here(report, finding->site.file), "\"");
	fprintf(file, ">\n      <%s", element);
	if (finding->level != FP_LEVEL_NOTE)
		xml_write(file, " type=\"", finding->kind, "\"");
	xml_write(file, " message=\"", message, "\">");
	xml_write(file, "", message, "\n");
	finding_stack_lines(report->findings->profile, finding, false, &strings, &lines);
	FP_EACH (line, &lines)
		xml_write(file, "", *line, "\n");
	fprintf(file, "</%s>\n    </testcase>\n", element);
}

// This case is always written, so that a clean run has a case that passes, and an incomplete run has one that fails.
static void write_completeness(FILE *file, const struct trust *trust)
{
	fputs("    <testcase classname=\"run\" name=\"the run is complete\" time=\"0\">\n", file);
	fputs(trust->is_incomplete ? "      <error type=\"incomplete\" message=\"the run is incomplete\">"
							   : "      <system-out>",
		  file);
	FP_EACH (caveat, &trust->caveats) {
		FP_AUTO_FREE char *sentence = caveat_sentence(caveat);
		xml_write(file, "", sentence, "\n");
		if (caveat->fix)
			xml_write(file, "  fix: ", caveat->fix, "\n");
	}
	fprintf(file, "</%s>\n    </testcase>\n", trust->is_incomplete ? "error" : "system-out");
}

static void write_findings(const struct output *output, const struct findings_report *report)
{
	size_t count = report->findings->all.count, notes = 0;
	FP_EACH (finding, &report->findings->all)
		notes += finding->level == FP_LEVEL_NOTE;
	xml_write(output->file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"",
			  output->input_name, "\"");
	fprintf(output->file, " tests=\"%zu\" failures=\"%zu\" errors=\"%d\" skipped=\"%zu\" time=\"0\">\n", count + 1,
			count - notes, report->trust->is_incomplete, notes);
	write_completeness(output->file, report->trust);
	FP_EACH (finding, &report->findings->all)
		write_case(output->file, report, finding);
	fputs("  </testsuite>\n</testsuites>\n", output->file);
}

const struct exporter junit_exporter = {
	.name = "junit",
	.summary = "JUnit XML, for a CI server's test report",
	.extension = ".xml",
	.write_findings = write_findings,
};
