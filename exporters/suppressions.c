// A Valgrind suppression for each finding.
#include "analysis/findings/suppressions.h"
#include "common/exporter.h"
#include "common/finding_text.h"

static void write_line(FILE *file, const char *before, const char *text)
{
	FP_AUTO_FREE char *printable = text_printable(text);
	fprintf(file, "%s%s\n", before, printable);
}

static void write_findings(const struct output *output, const struct findings_report *report)
{
	FP_AUTO(suppressions_deinit) struct suppressions made = {0};
	FP_EACH (finding, &report->findings->all) {
		const struct suppression *entry = suppressions_add_for(&made, report->findings->profile, finding);
		FP_AUTO_FREE char *message = finding_message(finding);
		write_line(output->file, entry ? "# " : "# Cannot be suppressed: ", message);
		if (!entry)
			continue;
		if (!finding->is_named)
			fputs("# Names are missing, so this also matches other code in the same objects.\n", output->file);
		FP_AUTO_FREE char *type = fp_format("%.*s:%s", (int)strlen(entry->tools) - 2, entry->tools + 1, entry->type);
		write_line(output->file, "{\n   ", entry->name);
		write_line(output->file, "   ", type);
		if (entry->detail)
			write_line(output->file, "   ", entry->detail);
		FP_EACH (pattern, &entry->patterns)
			write_line(output->file, "   ", *pattern);
		fputs("}\n", output->file);
	}
}

const struct exporter suppressions_exporter = {
	.name = "suppressions",
	.summary = "a Valgrind suppression for each finding",
	.extension = ".supp",
	.write_findings = write_findings,
};
