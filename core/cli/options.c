// Feeds the option tables to getopt_long.
#include "cli/options.h"

#include "cli/settings.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>

// getopt_long's value for the option at index 0.
#define FIRST_VALUE 1000

typedef FP_ARRAY(const struct option_spec *) spec_list;

static void gather(const struct command *command, spec_list *specs)
{
	for (const struct option_spec *spec = command->options; spec && spec->name; spec++)
		FP_PUSH(specs, spec);
	for (const struct option_set *set = option_sets; set->options; set++)
		for (const struct option_spec *spec = set->options;
			 spec->name && (!set->group || (set->group & command->groups)); spec++)
			FP_PUSH(specs, spec);
}

static struct fp_error *apply(const struct option_spec *spec, const char *value)
{
	char *end = NULL;
	errno = 0;
	switch (spec->type) {
	case OPTION_FLAG:
		*(bool *)spec->target = true;
		break;
	case OPTION_TEXT:
		*(const char **)spec->target = value;
		break;
	case OPTION_LIST:
		FP_PUSH((string_list *)spec->target, value);
		break;
	case OPTION_COUNT:
		*(size_t *)spec->target = strtoull(value, &end, 10);
		break;
	case OPTION_REAL:
		*(double *)spec->target = strtod(value, &end);
		end += *end == '%';
		errno |= !isfinite(*(double *)spec->target);
		break;
	}
	if (end && (end == value || *end || errno || strchr(value, '-')))
		return fp_error_new("--%s %s: expected a %snumber from 0 up", spec->name, value,
							spec->type == OPTION_COUNT ? "whole " : "");
	return NULL;
}

// A command that a summary suggests must see the same input through the same filters.
static void note_for_repeating(const struct option_spec *spec, const char *value)
{
	bool is_needed = spec->target == &settings.plugins;
	for (const struct option_set *set = option_sets; set->options; set++)
		for (const struct option_spec *member = set->options; member->name; member++)
			is_needed |= member == spec && set->group && set->group != OPTIONS_OUTPUT;
	FP_AUTO_FREE char *word = value ? shell_word(value) : NULL;
	if (is_needed)
		settings.options_to_repeat = fp_intern_format(&settings.strings, "%s --%s%s%s", settings.options_to_repeat,
													  spec->name, word ? " " : "", word ? word : "");
}

static const struct option_spec *spec_of(const spec_list *specs, int value)
{
	FP_EACH (spec, specs)
		if (value == FIRST_VALUE + (spec - specs->items) || value == (*spec)->letter)
			return value ? *spec : NULL;
	return NULL;
}

struct fp_error *options_parse(const struct command *command, int argc, char **argv, string_list *arguments)
{
	FP_AUTO_FREE spec_list specs = {0};
	gather(command, &specs);
	FP_AUTO_FREE struct option *longs = fp_alloc(specs.count + 1, sizeof(*longs));
	FP_AUTO_FREE char *letters = fp_alloc(specs.count + 2, 2);
	char *end = stpcpy(letters, command->passes_options_on ? "+:" : "-:");
	for (size_t i = 0; i < specs.count; i++) {
		const struct option_spec *spec = specs.items[i];
		longs[i] = (struct option){spec->name, spec->type != OPTION_FLAG, NULL, FIRST_VALUE + (int)i};
		if (spec->letter)
			end = stpcpy(end, (char[]){spec->letter, spec->type == OPTION_FLAG ? '\0' : ':', '\0'});
	}
	for (int value; (value = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
		const struct option_spec *spec = spec_of(&specs, value == ':' || value == '?' ? optopt : value);
		if (value == 1)
			FP_PUSH(arguments, (const char *)optarg);
		else if (!spec && optopt)
			return fp_error_new("%s has no option -%c; see `fieldprof %s --help`", command->name, optopt,
								command->name);
		else if (!spec)
			return fp_error_new("%s has no option %s; see `fieldprof %s --help`", command->name, argv[optind - 1],
								command->name);
		else if (value == ':' || value == '?')
			return fp_error_new(value == ':' ? "--%s needs a value" : "--%s takes no value", spec->name);
		else
			FP_TRY(apply(spec, optarg));
		if (spec && value != 1)
			note_for_repeating(spec, spec->type == OPTION_FLAG ? NULL : optarg);
	}
	while (optind < argc)
		FP_PUSH(arguments, (const char *)argv[optind++]);
	return NULL;
}
