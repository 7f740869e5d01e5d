// Takes off a line whatever dmesg, a journal, syslog, pstore or a console has put in front of the kernel's words.
#pragma once

#include <fieldprof/cursor.h>

struct log_line {
	struct fp_cursor text;
	uint64_t uptime; // in microseconds; 0 if the line has no such stamp
	int64_t time;    // in seconds since 1970; 0 unless the line has a whole date with its zone
	bool is_stamped; // it is evidently the kernel's
};

struct log_line read_log_line(struct fp_cursor line);
