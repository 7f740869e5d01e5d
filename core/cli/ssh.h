// One command run on a board through the user's own ssh. There is one connection at a time.
#pragma once

#include <fieldprof/error.h>

#include <stdio.h>
#include <sys/types.h>

// Starts with `to_board` at -1.
struct connection {
	pid_t ssh;
	int to_board;
	FILE *from_board;
};

// Adds a blank and `word`, quoted for the board's shell.
void ssh_put_word(FILE *command, const char *word);
// Runs `command` on `host` with `input` on its standard input, which stays open. From then on, the first SIGINT or
// SIGTERM calls ssh_ask_to_stop, and a later one ends the connection.
struct fp_error *ssh_connect(struct connection *connection, const char *ssh, const char *host, const char *command,
							 const char *input);
// Sends an empty line, at most once.
void ssh_ask_to_stop(void);
void ssh_disconnect(struct connection *connection);
