// Findings in SARIF 2.1.0, for code scanning and editors.
#include "base/version.h"
#include "common/exporter.h"
#include "common/finding_text.h"
#include "common/json_writer.h"
#include "common/wording.h"

#include <ctype.h>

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
	while (starts_with(path, "./"))
		path += 2;
	char *uri = fp_alloc(strlen(path) + sizeof("file://"), 3), *end = stpcpy(uri, *path == '/' ? "file://" : "");
	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		end += sprintf(end, (*at < 128 && isalnum(*at)) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
	return uri;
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

static void write_location(struct json *json, const char *key, const struct findings_report *report,
						   const struct stack_frame *frame)
{
	FP_AUTO_FREE char *function = frame_function_text(frame, false);
	FP_AUTO_FREE char *uri = frame->file ? uri_of(report, frame->file) : NULL;
	json_open(json, key, '{');
	if (uri)
		write_physical(json, uri, frame->line);
	json_open(json, "logicalLocations", '[');
	json_open(json, NULL, '{');
	json_text(json, "fullyQualifiedName", function);
	json_close(json, '}');
	json_close(json, ']');
	write_message(json, "message", function);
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
	if (finding_main_stack(finding))
		write_location(json, NULL, report, &finding->site);
	json_close(json, ']');
	json_open(json, "partialFingerprints", '{');
	json_text(json, "primaryLocationLineHash", hash);
	json_close(json, '}');
	write_flow(json, report, finding);
	write_stacks(json, report, finding, message);
	json_close(json, '}');
}

static void write_tool(struct json *json, const struct findings *findings)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings kinds = {0};
	FP_EACH (finding, &findings->all)
		fp_strings_id(&kinds, finding->kind);
	json_open(json, "tool", '{');
	json_open(json, "driver", '{');
	json_text(json, "name", "fieldprof");
	json_text(json, "version", FIELDPROF_VERSION);
	json_open(json, "rules", '[');
	FP_EACH (name, &kinds.texts) {
		json_break(json);
		json_open(json, NULL, '{');
		json_text(json, "id", *name);
		write_message(json, "shortDescription", finding_kind_named(*name)->summary);
		write_message(json, "fullDescription", finding_kind_named(*name)->summary);
		write_message(json, "help",
					  "Found by Valgrind in a real run. `fieldprof findings` shows all stacks with their source.");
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
	json_open(&json, NULL, '{');
	json_text(&json, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
	json_text(&json, "version", "2.1.0");
	json_open(&json, "runs", '[');
	json_open(&json, NULL, '{');
	write_tool(&json, report->findings);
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
