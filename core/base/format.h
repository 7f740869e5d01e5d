// Counts, amounts and shares as people read them.
#pragma once

#include <fieldprof/importer.h>

struct formatted {
	char text[48];
};

// Formats a count such as "12,345".
struct formatted format_count(uint64_t count);
// Formats an amount such as "1.25 s", "3.4 MiB" or "12.3 M".
struct formatted format_amount(uint64_t amount, enum fp_unit unit);
// Rounds a computed amount, and keeps it in range.
uint64_t whole_amount(double amount);
// Formats a computed amount as format_amount does, and a small one with its fraction.
struct formatted format_estimate(double amount, enum fp_unit unit);
// Formats a time that may be long, such as "1.25 s", "40 minutes" or "3.5 days".
struct formatted format_duration(double seconds);
// Reads an amount as users type it in a limit: "64K" of bytes, "250ms" of time, or a count.
bool parse_amount(const char *text, enum fp_unit unit, double *amount);
// Formats a share such as "12.3%". A share that would round to zero becomes "<0.1%".
struct formatted format_share(double share);
// Formats a share for a sentence, such as "12%". Only the whole is "100%".
struct formatted format_percent(double share);

// Returns the ending of a regular plural.
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
