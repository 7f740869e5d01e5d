// The Model Context Protocol on standard input and output.
#pragma once

#include "cli/mcp/tools.h"

// Returns when standard input has ended and the calls that it held are answered.
struct fp_error *mcp_serve(const struct tool_limits *limits);
