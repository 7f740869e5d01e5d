// libarchive, set up for untrusted input.
#pragma once

#include <fieldprof/error.h>

#include <archive.h>
#include <archive_entry.h>

// Reads the usual archive formats and compressions; anything else reads as one member in ARCHIVE_FORMAT_RAW.
// Left out: formats that refer to host files (mtree) and filters that run programs.
struct archive *archive_reader_create(void);
struct fp_error *archive_error(struct archive *archive);
