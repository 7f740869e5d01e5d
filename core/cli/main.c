// Finds the command, parses its options, runs it, and turns its result into an exit status.
#include "base/console.h"
#include "base/memory.h"
#include "base/version.h"
#include "cli/options.h"
#include "cli/settings.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const struct command *find_command(const char *name)
{
	for (const struct command *const *command = built_in_commands; *command; command++)
		if (strcmp((*command)->name, name) == 0)
			return *command;
	return NULL;
}

static struct fp_error *run_command(const struct command *command, int argc, char **argv, struct invocation *invocation)
{
	FP_TRY(options_parse(command, argc, argv, &invocation->arguments));
	if (settings.wants_help) {
		print_command_help(command);
		return NULL;
	}
	size_t count = invocation->arguments.count;
	if (count < command->least_arguments || count > command->most_arguments)
		return fp_error_new("usage: fieldprof %s [OPTIONS] %s; see `fieldprof %s --help`", command->name,
							command->arguments, command->name);
	// opreport's way to name an archive.
	FP_EACH (argument, &invocation->arguments)
		if (starts_with(*argument, "archive:") && access(*argument, F_OK) != 0)
			*argument += strlen("archive:");
	FP_TRY(settings_finish());
	return command->run(invocation);
}

static struct fp_error *run(int argc, char **argv, struct invocation *invocation)
{
	const char *word = argc > 1 ? argv[1] : "help";
	if (strcmp(word, "--version") == 0) {
		printf("fieldprof %s\nbundle format %d, index format %d, plugin interface %d\n", FIELDPROF_VERSION,
			   BUNDLE_FORMAT, INDEX_FORMAT, FP_IMPORTER_ABI);
		return NULL;
	}
	bool wants_help = strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
	if (wants_help && argc <= 2) {
		print_overview();
		invocation->status = argc > 1 ? EXIT_DONE : EXIT_UNUSABLE;
		return NULL;
	}
	const struct command *command = find_command(argv[1 + wants_help]);
	// `fieldprof INPUT` is `fieldprof summary INPUT`. Options may come first.
	if (!command && !wants_help && (access(word, F_OK) == 0 || strpbrk(word, "./:") || *word == '-'))
		return run_command(find_command("summary"), argc, argv, invocation);
	if (!command)
		return fp_error_new("there is no command %s%s; see `fieldprof --help`", argv[1 + wants_help],
							wants_help ? "" : ", and no such file");
	if (!wants_help)
		return run_command(command, argc - 1, argv + 1, invocation);
	print_command_help(command);
	return NULL;
}

int main(int argc, char **argv)
{
	struct invocation invocation = {0};
	heap_prefer_huge_pages();
	text_init();
	// `fieldprof top | head` must end quietly even if the parent ignored SIGPIPE. A file size limit becomes an ordinary
	// write error.
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	struct fp_error *error = run(argc, argv, &invocation);
	progress_clear();
	if (error) {
		console_say("%s", fp_error_message(error));
		invocation.status = EXIT_UNUSABLE;
	}
	fp_error_free(error);
	FP_ARRAY_FREE(&invocation.arguments);
	return (int)invocation.status;
}
