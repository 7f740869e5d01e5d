// Runs ssh with pipes, and forwards a request to stop.
#include "cli/ssh.h"

#include "base/io/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t stop_fd = -1, ssh_pid;

void ssh_ask_to_stop(void)
{
	int fd = stop_fd;
	stop_fd = -1;
	// A failure means that ssh has ended, which the reader finds out.
	if (fd >= 0 && write(fd, "\n", 1) < 0)
		return;
}

static void on_signal(int number)
{
	(void)number;
	int saved = errno;
	if (stop_fd < 0 && ssh_pid > 0)
		kill(ssh_pid, SIGKILL);
	ssh_ask_to_stop();
	errno = saved;
}

static void handle_signals(void (*handler)(int))
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

void ssh_put_word(FILE *command, const char *word)
{
	FP_AUTO_FREE char *quoted = shell_word(word);
	fprintf(command, " %s", quoted);
}

struct fp_error *ssh_connect(struct connection *connection, const char *ssh, const char *host, const char *command,
							 const char *input)
{
	FP_AUTO_FREE char *launcher = fp_format("exec %s \"$@\"", ssh);
	int to[2], from[2];
	if (pipe2(to, O_CLOEXEC) != 0 || pipe2(from, O_CLOEXEC) != 0 || (connection->ssh = fork()) < 0)
		return fp_error_errno("%s", ssh);
	if (!connection->ssh) {
		// Ctrl-C reaches ssh too, which must live to bring the bundle.
		signal(SIGINT, SIG_IGN);
		dup2(to[0], STDIN_FILENO);
		dup2(from[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", launcher, "sh", host, command, (char *)NULL);
		_exit(127);
	}
	close(to[0]);
	close(from[1]);
	stop_fd = -1;
	ssh_pid = connection->ssh;
	connection->to_board = to[1];
	connection->from_board = fdopen(from[0], "r");
	signal(SIGPIPE, SIG_IGN);
	handle_signals(on_signal);
	// If this fails ssh has ended, and says why.
	fp_error_free(write_all(connection->to_board, input, strlen(input)));
	stop_fd = connection->to_board;
	return NULL;
}

void ssh_disconnect(struct connection *connection)
{
	stop_fd = -1;
	close_fd(&connection->to_board);
	if (connection->from_board)
		fclose(connection->from_board);
	if (connection->ssh > 0)
		waitpid(connection->ssh, NULL, 0);
	ssh_pid = 0;
}
