// Everywhere that files for a module may be: the input, the user's --symbols and --sysroot, the store, and the host. It
// remembers each look at the file system, so that a cached index can tell when the answer might have changed.
#pragma once

#include "base/text.h"
#include "symbols/paths/catalog.h"
#include "symbols/paths/kallsyms_source.h"

struct symbol_options {
	text_list symbols, sysroots;
	text_list debuginfod; // servers
	const char *kallsyms;
	bool ignore_mtime;
};

// The numbers are stored in indexes.
enum probe_kind { PROBE_FILE, PROBE_IN_ROOT, PROBE_TREE, PROBE_SERVER };

// A look at the file system, and what it saw.
struct probe {
	enum probe_kind kind;
	const char *root, *path;
	const char *stamp;
};

struct places {
	const struct symbol_options *options;
	char *store; // or NULL
	struct catalog offered, input;
	struct catalog input_texts; // kallsyms, and the maps of JITs
	struct kallsyms_source offered_kallsyms, input_kallsyms, host_kallsyms;
	enum origin input_kallsyms_origin;

	struct catalog opened; // files reached by path
	struct fp_map opened_by_name;
	FP_ARRAY(struct probe) probes;
	struct fp_map probed;
	bool wants_more; // some module could do with better files, so anything new in the offered trees matters
	struct fp_strings texts;
};

// Says which ELF files that were given by name cannot be used, as no module's search may come across them.
void warn_of_damaged_offers(const struct symbol_options *options);

// Fails if an option names something that is not there. `options` must outlive the result.
struct fp_error *places_create(const struct symbol_options *options, struct places **places);
void places_destroy(struct places **places);

// Offers a file of the input that is being imported. `place` is its board path, as far as that is known.
void places_add_input_file(struct places *places, const char *name, const char *place, const struct blob *blob,
						   struct fp_bytes head, int64_t mtime, enum origin origin);
// The input's blobs are no longer valid.
void places_forget_input(struct places *places);

// These append candidates, the most trusted first.
void places_find_id(struct places *places, const char *build_id, candidate_list *found);
void places_find_crc(struct places *places, uint32_t crc, candidate_list *found);
void places_find_unit(struct places *places, uint64_t unit_id, candidate_list *found);
// Those of that name, the ones whose path is most like `board_path` first.
void places_find_name(struct places *places, const char *name, const char *board_path, candidate_list *found);
void places_find_in_sysroots(struct places *places, const char *board_path, candidate_list *found);
void places_find_on_host(struct places *places, const char *path, candidate_list *found);
// Asks a debuginfod server for a build's "debuginfo" or "executable". On success, places_find_id finds it.
struct fp_error *places_download(struct places *places, const char *server, const char *build_id, const char *kind);

// As path_in_root, and remembers the look.
char *places_look_in_root(struct places *places, const char *root, const char *board_path);
// Remembers that an answer rests on this candidate.
void places_rely_on(struct places *places, const struct candidate *candidate);
// What the probe would see now. The caller frees it.
char *probe_stamp(const struct probe *probe);

// How many trailing components `place` shares with `board_path`, ".debug" in either role aside.
unsigned path_likeness(const char *place, const char *board_path);
