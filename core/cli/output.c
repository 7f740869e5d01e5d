// Chooses an exporter, and writes its output to a file or to standard output.
#include "cli/output.h"

#include "base/console.h"
#include "base/io/files.h"
#include "cli/settings.h"
#include "common/caveat_lines.h"

#include <unistd.h>

bool writes_documents(const struct exporter *exporter)
{
	return exporter->write_document != NULL;
}

static bool is_to_file(void)
{
	return settings.output && strcmp(settings.output, "-") != 0;
}

// Returns how well the exporter fits the settings; 0 for not at all.
static int fitness(const struct exporter *exporter)
{
	if (settings.format)
		return strcasecmp(settings.format, exporter->name) == 0;
	if (is_to_file() && exporter->extension && ends_with(settings.output, exporter->extension))
		return 1 + (int)strlen(exporter->extension);
	return exporter->is_default;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
		   first.st_ino == second.st_ino;
}

struct fp_error *destination_choose(bool (*can_write)(const struct exporter *), const char *input_name,
									struct destination *destination)
{
	FP_AUTO_FREE string_list formats = {0};
	const struct exporter *unfit = NULL;
	int best = 0;
	*destination = (struct destination){.output = {.input_name = input_name, .full_names = settings.full_names}};
	for (const struct exporter *const *exporter = built_in_exporters; *exporter; exporter++) {
		bool is_named_by_output = !settings.format && !(*exporter)->is_default && fitness(*exporter);
		if (!can_write(*exporter) && is_named_by_output)
			unfit = *exporter;
		if (!can_write(*exporter))
			continue;
		FP_PUSH(&formats, (*exporter)->name);
		if (fitness(*exporter) > best) {
			best = fitness(*exporter);
			destination->exporter = *exporter;
		}
	}
	FP_AUTO_FREE char *names = join_strings(formats.items, formats.count, ", ");
	if (unfit && best <= 1)
		return fp_error_new("-o %s: this command writes no %s, but %s", settings.output, unfit->name, names);
	if (!destination->exporter && settings.format)
		return fp_error_new("--format %s: this command writes %s", settings.format, names);
	if (!destination->exporter)
		return fp_error_new("choose a --format: %s", names);
	if (destination->exporter->is_binary && !is_to_file() && isatty(STDOUT_FILENO))
		return fp_error_new("%s is not for a terminal: give -o FILE", destination->exporter->name);
	if (is_to_file() && is_same_file(settings.output, input_name))
		return fp_error_new("-o %s: that is the input, which is never overwritten", settings.output);
	settings.is_for_people = destination->exporter->is_for_people;
	return NULL;
}

static struct fp_error *open_file(struct destination *destination)
{
	struct stat status;
	// A pipe or a device cannot be replaced, only written to.
	if (starts_with(settings.output, "/dev/") || (stat(settings.output, &status) == 0 && !S_ISREG(status.st_mode))) {
		destination->output.file = fopen(settings.output, "we");
	} else {
		FP_TRY(atomic_file_open(&destination->atomic, settings.output));
		destination->output.file = fopen(destination->atomic.path, "we");
	}
	return destination->output.file ? NULL : fp_error_errno("cannot write %s", settings.output);
}

void warn_of(const struct trust *trust, enum fp_severity least)
{
	FP_AUTO(caveat_lines_deinit) struct caveat_lines lines;
	caveat_lines_choose(trust, false, NULL, &lines);
	FP_EACH (line, &lines.shown)
		if (line->severity >= least)
			console_say("%s: %s%s%s", line->severity == FP_NOTE ? "note" : "warning", line->text,
						line->fix ? "; fix: " : "", line->fix ? line->fix : "");
	if (lines.rest && least == FP_NOTE)
		console_say("%s", lines.rest);
}

struct fp_error *destination_open(struct destination *destination, const struct trust *trust)
{
	progress_clear();
	if (trust && !destination->exporter->holds_trust)
		warn_of(trust, FP_NOTE);
	if (is_to_file())
		return open_file(destination);
	destination->output.file = stdout;
	destination->output.width = terminal_width(STDOUT_FILENO);
	destination->output.has_colour = terminal_has_colour(STDOUT_FILENO);
	return NULL;
}

struct fp_error *destination_commit(struct destination *destination)
{
	FILE *file = destination->output.file;
	if (fflush(file) != 0 || ferror(file))
		return fp_error_errno("cannot write %s", is_to_file() ? settings.output : "the output");
	return destination->atomic.path ? atomic_file_commit(&destination->atomic) : NULL;
}

void destination_deinit(struct destination *destination)
{
	if (destination->output.file && destination->output.file != stdout)
		fclose(FP_MOVE(destination->output.file));
	atomic_file_deinit(&destination->atomic);
}

struct fp_error *destination_write(struct destination *destination, const struct document *document)
{
	FP_TRY(destination_open(destination, document->trust));
	destination->exporter->write_document(&destination->output, document);
	return destination_commit(destination);
}
