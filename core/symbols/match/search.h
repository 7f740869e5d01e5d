// One module's search, shared by the finder's parts.
#pragma once

#include "symbols/match/finder.h"

struct search {
	struct search_paths *paths;
	const struct module_identity *identity;
	struct module_files *files;
	const char *name;                        // what its files are called
	const struct candidate *names_candidate; // of the file with the best names so far
};

// Sets `binary`, `verified` and, where that file alone had to do, `debug`.
void search_binary(struct search *search);
// Sets `debug` if there is a file with better names than the binary's that belongs to the same build.
void search_debug_file(struct search *search);
// Sets `shared_debug`, `split` and `mini_debug`.
void search_debug_parts(struct search *search);
// Sets `kallsyms` and what goes with it, and drops ELF files whose addresses cannot be tied to the run's.
void search_kernel_names(struct search *search);
// Sets `segments` and `debug_bias`.
void search_layout(struct search *search);

void search_refuse(struct search *search, const char *file, bool is_other_build, const char *format, ...) FP_PRINTF(4);
// Opens the candidate and records that it is used, or else why not.
struct elf_file *search_adopt(struct search *search, const struct candidate *candidate, const char *why);
// Refuses a file that no module of this board could have.
bool search_accepts_kind(struct search *search, const struct candidate *candidate);
