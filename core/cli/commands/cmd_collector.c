// Prints the board's script.
#include "base/io/files.h"
#include "cli/collector_script.h"
#include "cli/command.h"

#include <unistd.h>

static struct collector_choice choice;

static struct fp_error *run(struct invocation *invocation)
{
	(void)invocation;
	FP_AUTO_FREE char *script = NULL;
	FP_TRY(collector_script(choice, &script));
	return fp_error_wrap(write_all(STDOUT_FILENO, script, strlen(script)), "standard output");
}

const struct command collector_command = {
	.name = "collector",
	.rank = 90,
	.summary = "print the script that records on a board",
	.arguments = "",
	.details = "It is one sh file, and needs only the profiler and a stock BusyBox or toybox on the board.\n",
	.examples = "  fieldprof collector >fieldprof-collect\n"
				"  fieldprof collector --only perf --omit-known >fieldprof-collect\n",
	.options =
		(const struct option_spec[]){
			{"only", 0, OPTION_TEXT, &choice.only, "TOOL,...", "a smaller script, with these tools alone"},
			{"omit-known", 0, OPTION_FLAG, &choice.omit_known, NULL,
			 "have the board leave out the binaries that the store has now"},
			{0},
		},
	.run = run,
};
