// Numbers the functions, sites and nodes that a page refers to, and writes them with their source lines.
#include "html/stack_table.h"

#include "analysis/cost/annotate.h"
#include "analysis/frames/distinct_names.h"
#include "analysis/trust.h"
#include "common/wording.h"

#define CONTEXT_LINES 12
#define LONGEST_LINE 400

uint32_t stack_table_function(struct stack_table *table, struct table_function function)
{
	// Module paths are numbered in the same map, under a subkey that no function has.
	uint32_t *path = fp_map_at(&table->function_ids, (uintptr_t)function.module, 0);
	if (!*path)
		*path = (uint32_t)table->function_ids.count + 1;
	uint32_t *id = fp_map_at(&table->function_ids, (uintptr_t)function.name, *path);
	if (!*id) {
		FP_PUSH(&table->functions, function);
		*id = (uint32_t)table->functions.count;
	}
	return *id;
}

static uint32_t module_id(struct stack_table *table, const struct module *module)
{
	if (!module->path)
		return 0;
	uint32_t *id = fp_map_at(&table->module_ids, (uintptr_t)module, 0);
	if (!*id) {
		FP_PUSH(&table->modules, module);
		*id = (uint32_t)table->modules.count;
	}
	return *id;
}

static uint32_t file_id(struct stack_table *table, const struct profile *profile, const struct stack_frame *frame)
{
	if (!frame->file)
		return 0;
	uint32_t *id = fp_map_at(&table->file_ids, (uintptr_t)frame->file, frame->module_id);
	if (!*id) {
		FP_PUSH(&table->files, (struct table_file){profile, frame->module_id, frame->file});
		*id = (uint32_t)table->files.count;
	}
	return *id;
}

static uint32_t site_id(struct stack_table *table, const struct profile *profile, const struct stack_frame *frame,
						bool is_truncation_mark)
{
	const struct module *module = &profile->modules.items[frame->module_id];
	struct table_site site = {
		stack_table_function(table, (struct table_function){frame->function, module->path, is_truncation_mark}),
		module_id(table, module),
		file_id(table, profile, frame),
		frame->line,
		frame->is_inlined,
		frame_is_own(frame)};
	// A file belongs to one module, so either of them says where the function is.
	uint32_t place = site.file ? site.file << 1 | 1 : site.module << 1;
	uint32_t *id = fp_map_at(&table->site_ids, fp_pair(site.function, site.line), place << 1 | site.is_inlined);
	if (!*id) {
		FP_PUSH(&table->sites, site);
		*id = (uint32_t)table->sites.count;
		if (site.file && site.line)
			FP_PUSH(&table->files.items[site.file - 1].lines, site.line);
	}
	return *id;
}

uint32_t stack_table_site(struct stack_table *table, const struct profile *profile, const struct stack_frame *frame)
{
	return site_id(table, profile, frame, false);
}

uint32_t stack_table_cost_site(struct stack_table *table, const struct profile *profile,
							   const struct stack_frame *frame)
{
	struct stack_frame titled = *frame;
	titled.function = stack_frame_title(frame);
	return stack_table_site(table, profile, &titled);
}

static uint32_t child_of(struct stack_table *table, uint32_t parent, uint32_t site)
{
	uint32_t *id = fp_map_at(&table->node_ids, parent, site);
	if (!*id) {
		packed_add(&table->node_sites, site);
		*id = (uint32_t)table->node_sites.count;
		packed_add(&table->node_parents, *id - parent);
	}
	return *id;
}

static uint32_t push_location(struct stack_table *table, const struct profile *profile, uint32_t node,
							  const struct location *location)
{
	for (uint32_t depth = location->frame_count; depth--;) {
		const struct frame *frame = frames_of(profile, location) + depth;
		const struct stack_frame spelt = {.function = frame_title(frame),
										  .file = frame->file,
										  .line = frame->line,
										  .module_id = location->module,
										  .is_inlined = depth + 1 < location->frame_count,
										  .code = code_of_frame(profile, location, depth)};
		node = child_of(table, node, site_id(table, profile, &spelt, location->kind == FP_AT_CUT));
	}
	return node;
}

uint32_t stack_table_node(struct stack_table *table, const struct profile *profile, uint32_t stack)
{
	if (!stack)
		return push_location(table, profile, 0, &profile->locations.items[0]);
	FP_AUTO_ARRAY(uint32_t) unplaced = {0};
	uint32_t node = 0;
	for (; stack; stack = profile->stacks.items[stack].parent) {
		node = fp_map_get(&table->node_of_stack, (uintptr_t)profile, stack);
		if (node)
			break;
		FP_PUSH(&unplaced, stack);
	}
	while (unplaced.count) {
		stack = unplaced.items[--unplaced.count];
		node = push_location(table, profile, node, leaf_of(profile, stack));
		*fp_map_at(&table->node_of_stack, (uintptr_t)profile, stack) = node;
	}
	return node;
}

uint32_t stack_table_node_of_frames(struct stack_table *table, const struct profile *profile,
									const stack_frames *frames)
{
	uint32_t node = frames->count ? 0 : stack_table_node(table, profile, 0);
	for (size_t i = frames->count; i--;)
		node = child_of(table, node, stack_table_cost_site(table, profile, &frames->items[i]));
	return node;
}

static void write_function(struct payload *payload, const struct table_function *function, struct distinct_names *names)
{
	FP_AUTO_FREE char *name = frame_name(function->name, function->module);
	const char *brief = distinct_name(names, name);
	json_open(&payload->json, NULL, '{');
	json_text(&payload->json, "name", name);
	json_text(&payload->json, "brief", brief);
	json_text(&payload->json, "module", function->module ? function->module : "");
	json_flag(&payload->json, "hasName", function->name != NULL);
	json_flag(&payload->json, "isCutMark", function->is_truncation_mark);
	json_close(&payload->json, '}');
}

static void write_module(struct payload *payload, const struct module *module)
{
	struct json *json = &payload->json;
	json_open(json, NULL, '{');
	json_text(&payload->json, "path", module->path);
	json_text(json, "buildId", module->build_id);
	json_text(json, "status", symbol_status_name(module->status));
	json_flag(json, "isVerified", module->verified);
	json_flag(json, "isCode", module->kind != FP_MODULE_OTHER);
	json_text(json, "file", module->file);
	json_text(json, "lacks", module->reason);
	json_text(json, "fix", module_fix(module));
	json_close(json, '}');
}

static int compare_lines(const void *a, const void *b)
{
	return FP_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

// The lines around each site, by number. `file->lines` is sorted.
static void write_excerpts(struct json *json, const struct table_file *file, const struct source_text *text)
{
	uint64_t next = 1;
	json_open(json, "lines", '{');
	FP_EACH (line, &file->lines) {
		next = FP_MAX(next, *line > CONTEXT_LINES ? *line - CONTEXT_LINES : 1);
		for (; next <= FP_MIN((uint64_t)*line + CONTEXT_LINES, text->lines.count); next++) {
			FP_AUTO_FREE char *number = fp_format("%zu", (size_t)next);
			FP_AUTO_FREE char *copy = source_line_text(source_line(text, next), LONGEST_LINE);
			json_text(json, number, copy);
		}
	}
	json_close(json, '}');
}

static void write_file(struct payload *payload, struct table_file *file, struct sources *sources)
{
	const struct source_text *text =
		sources && file->lines.count ? source_of_module(file->profile, sources, file->module, file->path) : NULL;
	json_open(&payload->json, NULL, '{');
	json_text(&payload->json, "path", file->path);
	if (text) {
		FP_SORT(&file->lines, compare_lines);
		json_flag(&payload->json, "hasChanged", text->has_changed || *FP_LAST(&file->lines) > text->lines.count);
		write_excerpts(&payload->json, file, text);
	}
	json_close(&payload->json, '}');
}

void stack_table_write(struct stack_table *table, struct payload *payload, struct sources *sources)
{
	struct json *json = &payload->json;
	json_flag(json, "hasSource", sources != NULL);
	json_open(json, "functions", '[');
	FP_AUTO(distinct_names_deinit) struct distinct_names names = {0};
	FP_EACH (function, &table->functions)
		distinct_names_add(&names, function->name);
	FP_EACH (function, &table->functions)
		write_function(payload, function, &names);
	json_close(json, ']');
	json_open(json, "modules", '[');
	FP_EACH (module, &table->modules)
		write_module(payload, *module);
	json_close(json, ']');
	json_open(json, "files", '[');
	FP_EACH (file, &table->files)
		write_file(payload, file, sources);
	json_close(json, ']');
	struct packed sites = {0};
	FP_EACH (site, &table->sites) {
		const uint32_t fields[] = {site->function, site->module, site->file, site->line,
								   (uint32_t)site->is_own << 1 | site->is_inlined};
		for (size_t i = 0; i < FP_COUNT(fields); i++)
			packed_add(&sites, fields[i]);
	}
	payload_take_column(payload, "sites", &sites);
	payload_take_column(payload, "nodeParents", &table->node_parents);
	payload_take_column(payload, "nodeSites", &table->node_sites);
}

void stack_table_deinit(struct stack_table *table)
{
	FP_EACH (file, &table->files)
		FP_ARRAY_FREE(&file->lines);
	FP_ARRAY_FREE(&table->functions);
	FP_ARRAY_FREE(&table->modules);
	FP_ARRAY_FREE(&table->files);
	FP_ARRAY_FREE(&table->sites);
	FP_ARRAY_FREE(&table->node_parents.bytes);
	FP_ARRAY_FREE(&table->node_sites.bytes);
	struct fp_map *maps[] = {&table->function_ids, &table->module_ids, &table->file_ids,
							 &table->site_ids,     &table->node_ids,   &table->node_of_stack};
	for (size_t i = 0; i < FP_COUNT(maps); i++)
		fp_map_deinit(maps[i]);
}
