// A command is a tool if it writes JSON about inputs that its first arguments name. A call may give the options of that
// command which name no file, folder or server.
#include "cli/mcp/tools.h"

#include "cli/mcp/root.h"
#include "cli/settings.h"
#include "common/exporter.h"

#include <ctype.h>

#define MAX_BYTES "max_bytes"
#define USUAL_BYTES 16000
#define FEWEST_BYTES 1000
#define MOST_BYTES 1000000
// The server sets this option of `sql` itself, and caps the other.
#define TIME_LIMIT "timeout"
#define ROW_LIMIT "limit"
#define USUAL_SQL_ROWS 100
#define MOST_SQL_ROWS 10000

struct parameter {
	const char *name, *description;
	enum option_type type;
	const struct option_spec *option; // NULL for an argument
	bool is_path, is_required;
};

struct parameters {
	FP_ARRAY(struct parameter) all; // the arguments first, in order
	struct fp_strings strings;
};

static void parameters_deinit(struct parameters *parameters)
{
	FP_ARRAY_FREE(&parameters->all);
	fp_strings_deinit(&parameters->strings);
}

// `word` is one of a usage line's, such as "OLD" or "[QUERY]".
static struct parameter argument_of(struct fp_strings *strings, const char *word)
{
	static const struct {
		const char *word;
		struct parameter parameter;
	} paths[] = {
		{"INPUT", {"input", "a recording, as a path below the root", .is_required = true}},
		{"BUNDLE|STORE|INDEX", {"input", "what to check, as a path below the root", .is_required = true}},
		{"OLD", {"old", "the earlier recording, as a path below the root", .is_required = true}},
		{"NEW", {"new", "the later recording, as a path below the root"}},
		{"[FOLDER]", {"input", "a folder below the root (default: the root)"}},
	};
	for (size_t i = 0; i < FP_COUNT(paths); i++)
		if (text_equal(word, paths[i].word))
			return (struct parameter){paths[i].parameter.name, paths[i].parameter.description, OPTION_TEXT,
									  .is_path = true, .is_required = paths[i].parameter.is_required};
	FP_AUTO_FREE char *name = fp_strndup(word + (*word == '['), strcspn(word + (*word == '['), "]"));
	const char *description = fp_intern_format(strings, "the %s of the description", name);
	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return (struct parameter){fp_intern(strings, name), description, OPTION_TEXT, .is_required = *word != '['};
}

static bool names_a_place(const struct option_spec *option)
{
	static const char *const words[] = {"FILE", "DIR", "PATH", "URL"};
	for (size_t i = 0; option->value && i < FP_COUNT(words); i++)
		if (strstr(option->value, words[i]))
			return true;
	return false;
}

static void add_options(struct parameters *parameters, const struct option_spec *options)
{
	for (const struct option_spec *option = options; option && option->name; option++) {
		if (names_a_place(option) || text_equal(option->name, TIME_LIMIT))
			continue;
		const char *description = option->value
									  ? fp_intern_format(&parameters->strings, "%s: %s", option->value, option->help)
									  : option->help;
		FP_PUSH(&parameters->all, (struct parameter){option->name, description, option->type, option});
	}
}

static void parameters_of(const struct command *command, struct parameters *parameters)
{
	FP_AUTO_FREE char *usage = fp_strdup(command->arguments);
	for (char *rest = usage, *word; (word = strsep(&rest, " "));)
		FP_PUSH(&parameters->all, argument_of(&parameters->strings, word));
	add_options(parameters, command->options);
	for (const struct option_set *set = option_sets; set->options; set++)
		if (set->group & command->groups & (OPTIONS_FILTERS | OPTIONS_FRAMES | OPTIONS_NAMING))
			add_options(parameters, set->options);
}

static bool is_tool(const struct command *command)
{
	FP_AUTO(parameters_deinit) struct parameters parameters = {0};
	bool writes_json = false;
	for (const struct exporter *const *exporter = built_in_exporters; command->can_write && *exporter; exporter++)
		writes_json |= text_equal((*exporter)->name, "json") && command->can_write(*exporter);
	parameters_of(command, &parameters);
	return writes_json && parameters.all.count && parameters.all.items->is_path;
}

const struct command *tool_named(const char *name)
{
	for (const struct command *const *command = built_in_commands; *command; command++)
		if (text_equal((*command)->name, name) && is_tool(*command))
			return *command;
	return NULL;
}

static json_t *schema_of(const struct parameter *parameter)
{
	static const char *const types[] = {[OPTION_FLAG] = "boolean",
										[OPTION_TEXT] = "string",
										[OPTION_LIST] = "array",
										[OPTION_COUNT] = "integer",
										[OPTION_REAL] = "number"};
	bool is_number = parameter->type == OPTION_COUNT || parameter->type == OPTION_REAL;
	return json_pack("{s:s, s:s, s:o*, s:o*}", "type", types[parameter->type], "description", parameter->description,
					 "items", parameter->type == OPTION_LIST ? json_pack("{s:s}", "type", "string") : NULL, "minimum",
					 is_number ? json_integer(0) : NULL);
}

static json_t *describe(const struct command *command)
{
	FP_AUTO(parameters_deinit) struct parameters parameters = {0};
	json_t *properties = json_object(), *required = json_array();
	parameters_of(command, &parameters);
	FP_EACH (parameter, &parameters.all) {
		json_object_set_new(properties, parameter->name, schema_of(parameter));
		if (parameter->is_required)
			json_array_append_new(required, json_string(parameter->name));
	}
	json_object_set_new(properties, MAX_BYTES,
						json_pack("{s:s, s:i, s:i, s:i, s:s}", "type", "integer", "minimum", FEWEST_BYTES, "maximum",
								  MOST_BYTES, "default", USUAL_BYTES, "description",
								  "lists are cut short until the result has no more bytes than this"));
	json_t *description =
		json_sprintf("Use this to %s.\n%s%s", command->summary, command->details ? command->details : "",
					 text_equal(command->name, "summary") ? "" : "On a new input, start with summary.");
	return json_pack("{s:s, s:o, s:{s:s, s:o, s:o, s:b}, s:{s:b, s:b, s:b, s:b}}", "name", command->name, "description",
					 description, "inputSchema", "type", "object", "properties", properties, "required", required,
					 "additionalProperties", false, "annotations", "readOnlyHint", true, "destructiveHint", false,
					 "idempotentHint", true, "openWorldHint", false);
}

static int compare_ranks(const void *left, const void *right)
{
	return FP_COMPARE((*(const struct command *const *)left)->rank, (*(const struct command *const *)right)->rank);
}

json_t *tools_describe(void)
{
	FP_AUTO_ARRAY(const struct command *) tools = {0};
	json_t *list = json_array();
	for (const struct command *const *command = built_in_commands; *command; command++)
		if (is_tool(*command))
			FP_PUSH(&tools, *command);
	FP_SORT(&tools, compare_ranks);
	FP_EACH (tool, &tools)
		json_array_append_new(list, describe(*tool));
	return list;
}

#define add_word(request, ...) FP_PUSH(&(request)->words, fp_intern_format(&(request)->strings, __VA_ARGS__))

// An option and its value are one word, so no value can pass for another option.
static struct fp_error *add_option(struct tool_request *request, const struct parameter *parameter, json_t *value)
{
	const char *name = parameter->name;
	enum option_type type = parameter->type;
	if (type == OPTION_FLAG && json_is_boolean(value)) {
		if (json_is_true(value))
			add_word(request, "--%s", name);
	} else if ((type == OPTION_TEXT || type == OPTION_LIST) && json_is_string(value)) {
		add_word(request, "--%s=%s", name, json_string_value(value));
	} else if (type != OPTION_FLAG && json_is_number(value)) {
		add_word(request, "--%s=%.15g", name, json_number_value(value));
	} else if (type == OPTION_LIST && json_is_array(value)) {
		for (size_t i = 0; i < json_array_size(value); i++)
			FP_TRY(add_option(request, &(struct parameter){name, .type = OPTION_TEXT}, json_array_get(value, i)));
	} else {
		return fp_error_new("%s has the wrong type; see the tool's schema", name);
	}
	return NULL;
}

static void repeat_option(struct tool_request *request, const struct option_spec *option)
{
	if (option->type == OPTION_FLAG && *(bool *)option->target)
		add_word(request, "--%s", option->name);
	else if (option->type == OPTION_TEXT && *(const char **)option->target)
		add_word(request, "--%s=%s", option->name, *(const char **)option->target);
	else if (option->type == OPTION_COUNT && *(size_t *)option->target)
		add_word(request, "--%s=%zu", option->name, *(size_t *)option->target);
	else if (option->type == OPTION_LIST)
		FP_EACH (value, (string_list *)option->target)
			add_word(request, "--%s=%s", option->name, *value);
}

static void add_server_options(struct tool_request *request, const struct command *tool)
{
	for (const struct option_set *set = option_sets; set->options; set++)
		if (!set->group || (set->group & tool->groups & OPTIONS_SYMBOLS))
			for (const struct option_spec *option = set->options; option->name; option++)
				repeat_option(request, option);
}

// These come after the call's own options, and so prevail.
static void add_sql_limits(struct tool_request *request, json_t *arguments, const struct tool_limits *limits)
{
	json_t *wish = json_object_get(arguments, ROW_LIMIT);
	double rows = wish ? json_number_value(wish) : USUAL_SQL_ROWS;
	add_word(request, "--%s=%.0f", ROW_LIMIT, rows >= 1 && rows < MOST_SQL_ROWS ? rows : MOST_SQL_ROWS);
	add_word(request, "--%s=%g", TIME_LIMIT, limits->sql_seconds);
}

static struct fp_error *add_argument(struct tool_request *request, const struct parameter *parameter, json_t *value,
									 const char *root)
{
	const char *text = json_string_value(value);
	if (value ? !text : parameter->is_required)
		return fp_error_new("%s must be given, as a string", parameter->name);
	FP_AUTO_FREE char *path = NULL;
	if (parameter->is_path && (text || text_equal(parameter->name, "input")))
		FP_TRY(root_resolve(root, text ? text : ".", &path));
	if (path || text)
		add_word(request, "%s", path ? path : text);
	return NULL;
}

static struct fp_error *check_names(const struct command *tool, const struct parameters *parameters, json_t *arguments)
{
	const char *key;
	json_t *value;
	json_object_foreach(arguments, key, value)
	{
		bool is_known = text_equal(key, MAX_BYTES);
		FP_EACH (parameter, &parameters->all)
			is_known |= text_equal(key, parameter->name);
		if (!is_known)
			return fp_error_new("%s takes no %s in a call. A call writes no file, and symbols, sources and plugins are "
								"given when the server starts",
								tool->name, key);
	}
	return NULL;
}

struct fp_error *tool_request_make(const struct command *tool, json_t *arguments, const struct tool_limits *limits,
								   struct tool_request *request)
{
	FP_AUTO(parameters_deinit) struct parameters parameters = {0};
	parameters_of(tool, &parameters);
	FP_TRY(check_names(tool, &parameters, arguments));
	json_t *size = json_object_get(arguments, MAX_BYTES);
	if (size && (json_number_value(size) < FEWEST_BYTES || json_number_value(size) > MOST_BYTES))
		return fp_error_new("%s must be a number from %d to %d", MAX_BYTES, FEWEST_BYTES, MOST_BYTES);
	request->max_bytes = size ? (size_t)json_number_value(size) : USUAL_BYTES;
	add_word(request, "%s", tool->name);
	add_word(request, "--format=json");
	add_server_options(request, tool);
	FP_EACH (parameter, &parameters.all)
		if (parameter->option && json_object_get(arguments, parameter->name))
			FP_TRY(add_option(request, parameter, json_object_get(arguments, parameter->name)));
	if (text_equal(tool->name, "sql"))
		add_sql_limits(request, arguments, limits);
	add_word(request, "--");
	FP_EACH (parameter, &parameters.all)
		if (!parameter->option)
			FP_TRY(add_argument(request, parameter, json_object_get(arguments, parameter->name), limits->root));
	return NULL;
}

void tool_request_deinit(struct tool_request *request)
{
	FP_ARRAY_FREE(&request->words);
	fp_strings_deinit(&request->strings);
}
