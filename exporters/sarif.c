// Findings in SARIF 2.1.0, for code scanning and editors.
#include "base/console.h"
#include "base/version.h"
#include "common/exporter.h"
#include "common/finding_text.h"
#include "common/json_writer.h"
#include "common/wording.h"

#include <ctype.h>

// GitHub refuses a run with more.
#define MOST_RESULTS 25000

// In a message, single braces are placeholders and brackets may start a link.
static void write_message(struct json *json, const char *key, const char *text)
{
	FP_AUTO_FREE char *escaped = fp_alloc(strlen(text) + 1, 2);
	char *end = escaped;
	for (const char *at = text; *at; at++) {
		if (*at == '{' || *at == '}')
			*end++ = *at;
		else if ((*at == '[' || *at == ']') && strstr(text, "]("))
			*end++ = '\\';
		*end++ = *at;
	}
	json_open(json, key, '{');
	json_text(json, "text", escaped);
	json_close(json, '}');
}

static char *uri_of_path(const char *path)
{
	while (starts_with(path, "./"))
		path += 2;
	char *uri = fp_alloc(strlen(path) + sizeof("file://"), 3), *end = stpcpy(uri, *path == '/' ? "file://" : "");
	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		end += sprintf(end, (*at < 128 && isalnum(*at)) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
	return uri;
}

// Relative to the --source folder that holds the file, which code scanning takes for the repository's root.
static char *uri_of(const struct findings_report *report, const char *file)
{
	const char *path = source_path_here(report, file);
	FP_AUTO_FREE char *whole = path == file && *file != '/' ? NULL : realpath(path, NULL);
	FP_EACH (folder, &report->source_options->folders) {
		FP_AUTO_FREE char *root = realpath(*folder, NULL);
		if (whole && root && starts_with(whole, root) && whole[strlen(root)] == '/') {
			path = whole + strlen(root) + 1;
			break;
		}
	}
	return uri_of_path(path);
}

static void write_physical(struct json *json, const char *uri, uint32_t line)
{
	json_open(json, "physicalLocation", '{');
	json_open(json, "artifactLocation", '{');
	json_text(json, "uri", uri);
	json_close(json, '}');
	if (line) {
		json_open(json, "region", '{');
		json_unsigned(json, "startLine", line);
		json_close(json, '}');
	}
	json_close(json, '}');
}

static void write_function(struct json *json, const struct stack_frame *frame)
{
	FP_AUTO_FREE char *function = frame_function_text(frame, false);
	json_open(json, "logicalLocations", '[');
	json_open(json, NULL, '{');
	json_text(json, "fullyQualifiedName", function);
	json_close(json, '}');
	json_close(json, ']');
	write_message(json, "message", function);
}

static void write_location(struct json *json, const char *key, const struct findings_report *report,
						   const struct stack_frame *frame)
{
	FP_AUTO_FREE char *uri = frame->file ? uri_of(report, frame->file) : NULL;
	json_open(json, key, '{');
	if (uri)
		write_physical(json, uri, frame->line);
	write_function(json, frame);
	json_close(json, '}');
}

// Returns the frame that places a finding in the source: its site, or else the nearest frame of the user's own that
// has a file. Where there is none, it returns the site.
static struct stack_frame frame_in_source(const struct profile *profile, const struct finding *finding)
{
	FP_AUTO_FREE stack_frames frames = {0};
	if (finding->site.file)
		return finding->site;
	FP_EACH (stack, &finding->stacks) {
		stack_expand(profile, stack->stack, &frames);
		FP_EACH (frame, &frames)
			if (frame->file && frame_is_own(frame))
				return *frame;
	}
	return finding->site;
}

// GitHub refuses the whole file if one result lacks a physical location. A finding with no source is therefore put at
// the start of its binary, and one with no stack at that of the tool's output.
static void write_main_location(struct json *json, const struct findings_report *report, const struct finding *finding)
{
	const struct profile *profile = report->findings->profile;
	struct stack_frame frame = frame_in_source(profile, finding);
	const char *path = frame.module ? frame.module : profile->runs.items[finding->occurrences.items->run].source;
	path = path ? path + strspn(path, "/") : "";
	FP_AUTO_FREE char *uri = frame.file ? uri_of(report, frame.file) : uri_of_path(*path ? path : "unknown");
	json_open(json, NULL, '{');
	write_physical(json, uri, FP_MAX(frame.line, 1));
	if (finding_main_stack(finding))
		write_function(json, &frame);
	json_close(json, '}');
}

static void write_stacks(struct json *json, const struct findings_report *report, const struct finding *finding,
						 const char *message)
{
	FP_AUTO_FREE stack_frames frames = {0};
	json_open(json, "stacks", '[');
	FP_EACH (stack, &finding->stacks) {
		stack_expand(report->findings->profile, stack->stack, &frames);
		json_open(json, NULL, '{');
		write_message(json, "message", stack->title ? stack->title : message);
		json_open(json, "frames", '[');
		FP_EACH (frame, &frames) {
			json_open(json, NULL, '{');
			write_location(json, "location", report, frame);
			if (frame->module)
				json_text(json, "module", frame->module);
			json_close(json, '}');
		}
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

// The way from main to the finding, through the user's own source: GitHub shows this, and ignores stacks.
static void write_flow(struct json *json, const struct findings_report *report, const struct finding *finding)
{
	FP_AUTO_FREE stack_frames frames = {0};
	if (!finding->site.file || !frame_is_own(&finding->site))
		return;
	stack_expand(report->findings->profile, finding_main_stack(finding), &frames);
	static const char *const levels[] = {"codeFlows", "threadFlows", "locations"};
	for (size_t i = 0; i < FP_COUNT(levels); i++) {
		if (i)
			json_open(json, NULL, '{');
		json_open(json, levels[i], '[');
	}
	for (size_t i = frames.count; i--;)
		if (frames.items[i].file && frame_is_own(&frames.items[i])) {
			json_open(json, NULL, '{');
			write_location(json, "location", report, &frames.items[i]);
			json_close(json, '}');
		}
	json_close_all(json, "]}]}]");
}

static void write_result(struct json *json, const struct findings_report *report, const struct finding *finding)
{
	FP_AUTO_FREE char *message = finding_message(finding);
	FP_AUTO_FREE char *hash = fp_format("%s:%u", finding->fingerprint.text, finding->ordinal);
	json_break(json);
	json_open(json, NULL, '{');
	json_text(json, "ruleId", finding->kind);
	json_text(json, "level", level_name(finding->level));
	write_message(json, "message", message);
	if (finding->count)
		json_unsigned(json, "occurrenceCount", finding->count);
	json_open(json, "locations", '[');
	write_main_location(json, report, finding);
	json_close(json, ']');
	json_open(json, "partialFingerprints", '{');
	json_text(json, "primaryLocationLineHash", hash);
	json_close(json, '}');
	write_flow(json, report, finding);
	write_stacks(json, report, finding, message);
	json_close(json, '}');
}

static void write_tool(struct json *json, const struct findings_report *report)
{
	const struct findings *findings = report->findings;
	FP_AUTO(fp_strings_deinit) struct fp_strings kinds = {0};
	json_open(json, "tool", '{');
	json_open(json, "driver", '{');
	json_text(json, "name", "fieldprof");
	json_text(json, "version", FIELDPROF_VERSION);
	json_open(json, "rules", '[');
	FP_EACH (finding, &findings->all) {
		const struct fp_finding_kind *kind = finding->declaration;
		if (fp_strings_find(&kinds, kind->name))
			continue;
		fp_strings_id(&kinds, kind->name);
		FP_AUTO_FREE char *help = fp_format(
			"Found %s%s%sin a real run. `fieldprof %s` shows all stacks with their source.", kind->tool ? "by " : "",
			kind->tool ? kind->tool : "", kind->tool ? " " : "", report->command ? report->command : "findings");
		json_break(json);
		json_open(json, NULL, '{');
		json_text(json, "id", kind->name);
		write_message(json, "shortDescription", kind->summary ? kind->summary : kind->name);
		write_message(json, "fullDescription", kind->summary ? kind->summary : kind->name);
		write_message(json, "help", help);
		json_close(json, '}');
	}
	json_close_all(json, "]}}");
}

static void write_invocation(struct json *json, const struct trust *trust)
{
	json_open(json, "invocations", '[');
	json_open(json, NULL, '{');
	json_flag(json, "executionSuccessful", !trust->is_incomplete);
	json_open(json, "toolExecutionNotifications", '[');
	FP_EACH (caveat, &trust->caveats) {
		FP_AUTO_FREE char *sentence = caveat_sentence(caveat);
		json_break(json);
		json_open(json, NULL, '{');
		json_text(json, "level",
				  caveat->severity == FP_INCOMPLETE ? "error"
				  : caveat->severity == FP_LOSS     ? "warning"
													: "note");
		write_message(json, "message", sentence);
		json_close(json, '}');
	}
	json_close_all(json, "]}]");
}

static void write_findings(const struct output *output, const struct findings_report *report)
{
	struct json json = {.file = output->file};
	if (report->findings->all.count > MOST_RESULTS)
		console_say(
			"warning: there are %s findings, and GitHub takes at most %s; leave some out with --suppressions or --run",
			format_count(report->findings->all.count).text, format_count(MOST_RESULTS).text);
	json_open(&json, NULL, '{');
	json_text(&json, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
	json_text(&json, "version", "2.1.0");
	json_open(&json, "runs", '[');
	json_open(&json, NULL, '{');
	write_tool(&json, report);
	write_invocation(&json, report->trust);
	json_open(&json, "results", '[');
	FP_EACH (finding, &report->findings->all)
		write_result(&json, report, finding);
	json_close_all(&json, "]}]}");
	fputc('\n', output->file);
}

const struct exporter sarif_exporter = {
	.name = "sarif",
	.summary = "SARIF 2.1.0, for code scanning and editors",
	.extension = ".sarif",
	.write_findings = write_findings,
};
