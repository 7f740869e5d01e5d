// The build joins the collector's parts, each under a heading "## KIND NAME [needs NAME...]". A reduced script
// has the parts of kind "common", the chosen ones of kind "tool", and whatever those need.
#include "cli/collector_script.h"

#include "base/console.h"
#include "symbols/store/store.h"

#include <stdio.h>

// 64 bits tell builds apart, and keep the script short. common/binaries.sh compares as many.
#define ID_DIGITS 16
#define KNOWN_IDS_LINE "known_build_ids=''"

extern const char collector_text[];

struct part {
	struct fp_bytes kind, name, text;
	struct fp_cursor needs;
	bool is_chosen;
};

typedef FP_ARRAY(struct part) part_list;

static void find_parts(part_list *parts)
{
	const char *start = collector_text;
	for (const char *end; *start; start = end) {
		end = strstr(start + 1, "\n## ");
		end = end ? end : start + strlen(start);
		struct part part = {.text = {(const uint8_t *)start, (size_t)(end - start)}, .is_chosen = true};
		struct fp_cursor text = fp_cursor_over(part.text, false);
		if (fp_read_literal(&text, "\n## ")) {
			part.needs = fp_cursor_over(fp_read_until(&text, '\n'), false);
			part.kind = fp_read_token(&part.needs);
			part.name = fp_read_token(&part.needs);
			fp_read_literal(&part.needs, " needs");
			part.is_chosen = fp_bytes_equal(part.kind, "common");
		}
		FP_PUSH(parts, part);
	}
}

static void choose(part_list *parts, struct part *part)
{
	part->is_chosen = true;
	for (struct fp_bytes need; (need = fp_read_token(&part->needs)).size;) {
		FP_AUTO_FREE char *name = fp_bytes_dup(need);
		FP_EACH (other, parts)
			if (fp_bytes_equal(other->name, name))
				choose(parts, other);
	}
}

static struct fp_error *refuse_tool(const part_list *parts, const char *name)
{
	FP_AUTO_FREE char *names = fp_strdup("pack");
	FP_EACH (part, parts)
		if (fp_bytes_equal(part->kind, "tool")) {
			FP_AUTO_FREE char *before = names;
			names = fp_format("%s, %.*s", before, (int)part->name.size, part->name.data);
		}
	return fp_error_new("--only: the collector has no tool '%s'; it has %s", name, names);
}

// Every script can pack the output of its own tools. To name `pack` asks for the output of all.
static struct fp_error *choose_tool(part_list *parts, const char *name)
{
	bool is_pack = text_equal(name, "pack"), is_known = false;
	FP_EACH (part, parts)
		if (is_pack ? fp_bytes_equal(part->kind, "format")
					: (fp_bytes_equal(part->kind, "tool") || fp_bytes_equal(part->kind, "option")) &&
						  fp_bytes_equal(part->name, name)) {
			choose(parts, part);
			is_known = true;
		}
	return is_known ? NULL : refuse_tool(parts, name);
}

static void write_known_ids(FILE *script)
{
	FP_AUTO_FREE char *store = store_folder();
	FP_AUTO(path_list_deinit) path_list ids = {0};
	store_list_binaries(store, &ids);
	fputs("known_build_ids='", script);
	for (size_t i = 0; i < ids.count; i++)
		fprintf(script, "%s %.*s", i % 6 ? "" : "\n", ID_DIGITS, ids.items[i]);
	fputs("'\n", script);
	if (ids.count)
		console_say("the board will leave out the %zu binaries that are in %s", ids.count, store);
	else
		console_say("the store has no binaries, so the board will leave none out; `fieldprof store add` adds some");
}

// A reduced script is meant to be small, and so has no indentation, and no comments after its start.
static void write_part(FILE *script, const struct part *part, struct collector_choice choice)
{
	struct fp_cursor lines = fp_cursor_over(part->text, false), line;
	while (fp_read_line(&lines, &line)) {
		while (choice.only && fp_read_literal(&line, "\t"))
			continue;
		if (choice.only && part->kind.size && fp_bytes_start_with(fp_rest(&line), "#"))
			continue;
		if (choice.omit_known && fp_bytes_equal(fp_rest(&line), KNOWN_IDS_LINE))
			write_known_ids(script);
		else
			fprintf(script, "%.*s\n", (int)line.left, line.at);
	}
}

struct fp_error *collector_script(struct collector_choice choice, char **script)
{
	FP_AUTO_FREE part_list parts = {0};
	find_parts(&parts);
	FP_AUTO_FREE char *only = choice.only ? fp_strdup(choice.only) : NULL;
	for (char *rest = only; rest;)
		FP_TRY(choose_tool(&parts, strsep(&rest, ",")));
	size_t size;
	FILE *text = open_memstream(script, &size);
	FP_EACH (part, &parts)
		if (part->is_chosen || !choice.only)
			write_part(text, part, choice);
	fclose(text);
	return NULL;
}
