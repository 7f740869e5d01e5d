// Prints the list of commands and each command's help, from the option tables.
#include "cli/options.h"
#include "cli/output.h"
#include "cli/settings.h"

#define HELP_COLUMN 26

static void print_options(const char *title, const struct option_spec *spec)
{
	printf("\n%s:\n", title);
	for (; spec->name; spec++) {
		int used = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");
		used += printf("--%s%s%s", spec->name, spec->value ? " " : "", spec->value ? spec->value : "");
		printf("%*s%s\n", FP_MAX(HELP_COLUMN - used, 2), "", spec->help);
	}
}

void print_command_help(const struct command *command)
{
	printf("Usage: fieldprof %s [OPTIONS] %s\n\n%c%s.\n", command->name, command->arguments, *command->summary & ~0x20,
		   command->summary + 1);
	if (command->details)
		printf("%s", command->details);
	if (command->options)
		print_options("Options", command->options);
	for (const struct option_set *set = option_sets; set->options; set++)
		if (!set->group || (set->group & command->groups))
			print_options(set->title, set->options);
	if (command->can_write)
		printf("\nFormats:\n");
	for (const struct exporter *const *exporter = built_in_exporters; command->can_write && *exporter; exporter++)
		if (command->can_write(*exporter))
			printf("  %-*s%s%s\n", HELP_COLUMN - 2, (*exporter)->name, (*exporter)->summary,
				   (*exporter)->is_default ? " (default)" : "");
	printf("\nExamples:\n%s", command->examples);
}

static int compare_ranks(const void *a, const void *b)
{
	return FP_COMPARE((*(const struct command *const *)a)->rank, (*(const struct command *const *)b)->rank);
}

void print_overview(void)
{
	FP_AUTO_ARRAY(const struct command *) commands = {0};
	for (const struct command *const *command = built_in_commands; *command; command++)
		FP_PUSH(&commands, *command);
	FP_SORT(&commands, compare_ranks);
	printf(
		"Usage: fieldprof [COMMAND] [OPTIONS] INPUT\n\n"
		"Reads profiles from embedded Linux boards, offline and on any host. INPUT is a bundle from fieldprof-collect,\n"
		"an index, a tool's own output, a folder or archive of such output, or - for standard input.\n\nCommands:\n");
	FP_EACH (command, &commands)
		printf("  %-11s%s\n", (*command)->name, (*command)->summary);
	printf("\nExamples:\n"
		   "  board$ sh fieldprof-collect perf --duration 10 --pid $(pidof app) -o slow.tar.gz\n"
		   "  host$  fieldprof slow.tar.gz --symbols rootfs-dbg/\n"
		   "  host$  fieldprof tree slow.tar.gz --symbols rootfs-dbg/ --bottom-up\n\n"
		   "`fieldprof COMMAND --help` lists a command's options, and `fieldprof --version` the format versions.\n"
		   "Exit status: 0 done, 1 a check failed, 2 wrong usage or an input that cannot be read.\n");
}
