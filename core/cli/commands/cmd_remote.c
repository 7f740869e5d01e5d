// One ssh connection does it all, so a password is asked once. remote_board.sh is the other end.
#include "base/console.h"
#include "base/embed.h"
#include "base/io/atomic_file.h"
#include "base/io/files.h"
#include "bundle/container.h"
#include "cli/collector_script.h"
#include "cli/command.h"
#include "cli/ssh.h"

#include <unistd.h>

EMBED(remote_board, "core/cli/remote_board.sh");

static const char *ssh = "ssh", *board_folder = "", *output;
static struct collector_choice choice;

// What the board says once the collector has ended.
struct announcement {
	uint64_t status, size;
	char *path;
};

// The collector's -o names the file on this side.
static struct fp_error *take_output(const string_list *arguments, string_list *for_board)
{
	bool in_command = false;
	for (size_t i = 1; i < arguments->count; i++) {
		const char *word = arguments->items[i];
		in_command = in_command || strcmp(word, "--") == 0;
		if (!in_command && starts_with(word, "--split"))
			return fp_error_new("remote brings one file home: leave out --split");
		if (in_command || strcmp(word, "-o") != 0)
			FP_PUSH(for_board, word);
		else if (++i < arguments->count)
			output = arguments->items[i];
	}
	if (!for_board->count || !output || strcmp(output, "-") == 0)
		return fp_error_new("remote needs a tool and -o FILE; see `fieldprof remote --help`");
	return NULL;
}

// As on the board, @@@ counts up and nothing is overwritten.
static struct fp_error *choose_name(char **name)
{
	const char *counter = strstr(output, "@@@");
	for (unsigned number = 1;; number++) {
		free(*name);
		*name =
			counter ? fp_format("%.*s%03u%s", (int)(counter - output), output, number, counter + 3) : fp_strdup(output);
		if (access(*name, F_OK) != 0)
			return NULL;
		if (!counter)
			return fp_error_new("%s exists: choose another name, or put @@@ in it", output);
	}
}

static char *board_command(const string_list *words, const char *script)
{
	char *text = NULL;
	size_t size = 0;
	FILE *command = open_memstream(&text, &size);
	fputs("sh -c", command);
	ssh_put_word(command, remote_board);
	ssh_put_word(command, "sh");
	ssh_put_word(command, board_folder);
	fprintf(command, " %zu", strlen(script));
	ssh_put_word(command, ends_with(output, "gz")     ? ".tar.gz"
						  : ends_with(output, ".zst") ? ".tar.zst"
						  : ends_with(output, ".tar") ? ".tar"
													  : "");
	FP_EACH (word, words)
		ssh_put_word(command, *word);
	fclose(command);
	return text;
}

// Skips whatever the board's login scripts print.
static bool read_announcement(FILE *from_board, struct announcement *announced)
{
	char text[4096];
	while (fgets(text, sizeof(text), from_board)) {
		struct fp_cursor line = fp_cursor_over((struct fp_bytes){(const uint8_t *)text, strcspn(text, "\n")}, false);
		if (fp_read_literal(&line, "fieldprof-bundle ") && fp_read_number(&line, 10, &announced->status) &&
			fp_read_literal(&line, " ") && fp_read_number(&line, 10, &announced->size) && fp_read_literal(&line, " ")) {
			announced->path = fp_bytes_dup(fp_rest(&line));
			return true;
		}
	}
	return false;
}

static struct fp_error *fetch(FILE *from_board, uint64_t size, struct atomic_file *atomic)
{
	char block[1 << 16];
	for (uint64_t done = 0; done < size;) {
		size_t count = fread(block, 1, (size_t)FP_MIN(sizeof(block), size - done), from_board);
		if (!count)
			return fp_error_new("the connection ended after %ju of %ju bytes", (uintmax_t)done, (uintmax_t)size);
		FP_TRY(fp_error_wrap(write_all(atomic->fd, block, count), "%s", atomic->target));
		done += count;
		progress_show("fetching", done, size);
	}
	FP_AUTO(container_close) struct container *container = NULL;
	FP_TRY(container_open(atomic->path, CONTAINER_CHECK, &container));
	FP_TRY(container_finish(container));
	if (!container->is_bundle || container->damaged.count)
		return fp_error_new("what arrived does not match its checksums");
	if (fchmod(atomic->fd, 0600) != 0 || fsync(atomic->fd) != 0)
		return fp_error_errno("%s", atomic->target);
	if (access(atomic->target, F_OK) == 0)
		return fp_error_new("%s has appeared meanwhile", atomic->target);
	return atomic_file_commit(atomic);
}

static struct fp_error *run(struct invocation *invocation)
{
	const char *host = invocation->arguments.items[0];
	FP_AUTO_FREE string_list words = {0};
	FP_AUTO_FREE char *name = NULL;
	if (*host == '-')
		return fp_error_new("%s: expected USER@HOST", host);
	FP_TRY(take_output(&invocation->arguments, &words));
	FP_TRY(choose_name(&name));
	// Opened first, so that a bad name does not cost a recording.
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	FP_TRY(atomic_file_open(&atomic, name));

	FP_AUTO_FREE char *script = NULL;
	FP_TRY(collector_script(choice, &script));
	FP_AUTO_FREE char *command = board_command(&words, script);
	FP_AUTO(ssh_disconnect) struct connection connection = {.to_board = -1};
	FP_TRY(ssh_connect(&connection, ssh, host, command, script));

	struct announcement announced = {0};
	if (!read_announcement(connection.from_board, &announced))
		return fp_error_new("%s: the connection ended before the collector did", host);
	FP_AUTO_FREE char *board_path = announced.path;
	ssh_ask_to_stop();
	if (!announced.size)
		return announced.status ? fp_error_new("%s: the collector made no bundle", host) : NULL;
	FP_TRY(fp_error_wrap(fetch(connection.from_board, announced.size, &atomic), "%s keeps the bundle as %s", host,
						 board_path));
	FP_TRY(fp_error_wrap(write_all(connection.to_board, "remove\n", strlen("remove\n")), "%s is whole, but %s keeps %s",
						 name, host, board_path));
	console_say("%s is here and matches its checksums; the board's copy is removed", name);
	return NULL;
}

const struct command remote_command = {
	.name = "remote",
	.rank = 91,
	.summary = "record on a board over ssh, and bring the bundle home",
	.arguments = "USER@HOST TOOL ARGS...",
	.least_arguments = 2,
	.most_arguments = ANY_NUMBER,
	.details =
		"TOOL and ARGS are those of fieldprof-collect, and -o FILE names the bundle here. Nothing is installed on\n"
		"the board. Ctrl-C stops the recording early; a second one gives up and leaves the bundle there.\n",
	.examples = "  fieldprof remote root@robot perf --duration 10 --service planner -o slow.tar.gz\n"
				"  fieldprof remote --ssh 'ssh -p 2222' root@robot memcheck -o leak-@@@.tar.gz -- /usr/bin/app\n",
	.options =
		(const struct option_spec[]){
			{"ssh", 0, OPTION_TEXT, &ssh, "COMMAND", "the ssh to run, with its options (default: ssh)"},
			{"board-dir", 0, OPTION_TEXT, &board_folder, "DIR", "where the board keeps the recording (default: /tmp)"},
			{"omit-known", 0, OPTION_FLAG, &choice.omit_known, NULL, "leave out the binaries that the store has"},
			{0},
		},
	.passes_options_on = true,
	.run = run,
};
