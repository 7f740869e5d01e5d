// Parses a command's options, and describes them.
#pragma once

#include "cli/command.h"

// `argv[0]` is the command's name. Fills the options' targets, and `arguments` with the rest.
struct fp_error *options_parse(const struct command *command, int argc, char **argv, string_list *arguments);
void print_command_help(const struct command *command);
void print_overview(void);
