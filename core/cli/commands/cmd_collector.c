#include "base/embed.h"
#include "base/io/files.h"
#include "cli/collector_script.h"
#include "cli/command.h"

#include <unistd.h>

EMBED(embedded_collector, "core/board/fieldprof-collect");

const char *collector_script(void)
{
	return embedded_collector;
}

static struct fp_error *run(struct invocation *invocation)
{
	(void)invocation;
	return fp_error_wrap(write_all(STDOUT_FILENO, collector_script(), strlen(collector_script())), "standard output");
}

const struct command collector_command = {
	.name = "collector",
	.rank = 90,
	.summary = "print the script that records on a board",
	.arguments = "",
	.details = "It is one POSIX sh file, and needs only BusyBox and the profiler on the board.\n",
	.examples = "  fieldprof collector >fieldprof-collect\n",
	.run = run,
};
