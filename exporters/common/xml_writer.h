#pragma once

#include <stdio.h>

// Writes `text` printable, and fit for an element or a quoted attribute, between two pieces of markup.
void xml_write(FILE *file, const char *before, const char *text, const char *after);
