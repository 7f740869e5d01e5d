// `fieldprof mcp` serves the commands that only read to editors and assistants.
#include "base/io/files.h"
#include "cli/mcp/server.h"
#include "cli/settings.h"

#include <unistd.h>

static const char *root;
static double sql_seconds = 10;

static struct fp_error *run(struct invocation *invocation)
{
	(void)invocation;
	if (!root)
		return fp_error_new("mcp needs --root DIR, the folder whose recordings it may read");
	if (settings.index.symbols.debuginfod.count)
		return fp_error_new("mcp never uses the network, so it takes no --debuginfod; fill the store first");
	if (sql_seconds <= 0)
		return fp_error_new("--sql-timeout must be more than 0");
	FP_TRY(fp_error_wrap(check_folder(root, R_OK | X_OK), "--root %s", root));
	FP_AUTO_FREE char *real_root = realpath(root, NULL);
	if (!real_root)
		return fp_error_errno("--root %s", root);
	return mcp_serve(&(struct tool_limits){real_root, sql_seconds});
}

const struct command mcp_command = {
	.name = "mcp",
	.rank = 60,
	.summary = "serve the commands that only read to an editor or assistant",
	.arguments = "--root DIR",
	.details =
		"It speaks the Model Context Protocol on standard input and output, and opens no socket. A call can read\n"
		"only the recordings below DIR. The options below hold for every call.\n",
	.examples = "  fieldprof mcp --root ~/recordings --symbols ~/releases --source ~/src/app\n",
	.groups = OPTIONS_SYMBOLS,
	.options =
		(const struct option_spec[]){
			{"root", 0, OPTION_TEXT, &root, "DIR", "the folder whose recordings calls may read"},
			{"sql-timeout", 0, OPTION_REAL, &sql_seconds, "SECONDS", "stop a query after so long (default: 10)"},
			{0},
		},
	.run = run,
};
