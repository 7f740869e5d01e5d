// The search paths are everywhere that a module's files may be: the input, the user's --symbols and --sysroot, the
// store, and the host. Each access to the file system is recorded as a dependency, so that a cached index can tell when
// it may be out of date.
#pragma once

#include "base/text.h"
#include "symbols/paths/catalog.h"
#include "symbols/paths/kallsyms_source.h"

struct symbol_options {
	string_list symbols, sysroots;
	string_list debuginfod; // servers
	const char *kallsyms;
	bool ignore_mtime;
};

// The numbers are stored in indexes.
enum dependency_kind { DEPENDS_ON_FILE, DEPENDS_ON_IN_ROOT, DEPENDS_ON_TREE, DEPENDS_ON_SERVER };

// A dependency is a path that a search examined, and the signature that it had then.
struct cache_dependency {
	enum dependency_kind kind;
	const char *root, *path;
	const char *signature;
};

struct search_paths {
	const struct symbol_options *options;
	char *store; // or NULL
	struct catalog user_files, input;
	struct catalog input_texts; // kallsyms, and the maps of JITs
	struct kallsyms_source user_kallsyms, input_kallsyms, host_kallsyms;
	enum origin input_kallsyms_origin;

	struct catalog sysroot_files; // scanned only once a module has no path
	bool has_scanned_sysroots;
	struct catalog opened; // files reached by path
	struct fp_map opened_by_name;
	candidate_list damaged_in_store; // what look-ups have left out since the finder last emptied this
	FP_ARRAY(struct cache_dependency) dependencies;
	struct fp_map known_dependencies;
	struct fp_strings seen_builds;    // the build IDs of files that might have had skeleton units
	struct fp_strings unsplit_copies; // hashes of further files of those builds that had none
	bool wants_more; // some module could do with better files, so anything new in the --symbols trees matters
	struct fp_strings strings;
};

// Warns of ELF files that were given by name and cannot be used, since no module's search may come across them.
void warn_of_damaged_symbol_files(const struct symbol_options *options);

// Fails if an option names something that is not there. `options` must outlive the result.
struct fp_error *search_paths_create(const struct symbol_options *options, struct search_paths **paths);
void search_paths_destroy(struct search_paths **paths);

// Adds a file of the input that is being imported. `relative_path` is its path on the board, as far as that is known.
void search_paths_add_input_file(struct search_paths *paths, const char *name, const char *relative_path,
								 const struct blob *blob, struct fp_bytes head, int64_t mtime, enum origin origin);
// Drops the input's files, whose blobs are no longer valid.
void search_paths_forget_input(struct search_paths *paths);

// These append candidates, the most trusted first.
void search_paths_find_id(struct search_paths *paths, const char *build_id, candidate_list *found);
void search_paths_find_crc(struct search_paths *paths, uint32_t crc, candidate_list *found);
void search_paths_find_unit(struct search_paths *paths, uint64_t unit_id, candidate_list *found);
// Appends the candidates of that name, first those whose path is most like `board_path`.
void search_paths_find_name(struct search_paths *paths, const char *name, const char *board_path,
							candidate_list *found);
void search_paths_find_in_sysroots(struct search_paths *paths, const char *board_path, candidate_list *found);
// Appends the files of the sysroots that have this name, and any file that has it as its soname.
void search_paths_find_bare_name(struct search_paths *paths, const char *name, candidate_list *found);
void search_paths_find_on_host(struct search_paths *paths, const char *path, candidate_list *found);
// Asks a debuginfod server for a build's "debuginfo" or "executable". On success, search_paths_find_id finds it.
struct fp_error *search_paths_download(struct search_paths *paths, const char *server, const char *build_id,
									   const char *kind);

// Does what path_in_root does, and records the dependency.
char *search_paths_look_in_root(struct search_paths *paths, const char *root, const char *board_path);
// Records that the result depends on this candidate.
void search_paths_rely_on(struct search_paths *paths, const struct candidate *candidate);
// Returns the signature that the dependency has now. The caller frees it.
char *dependency_signature(const struct cache_dependency *dependency);

// Returns how many trailing components `relative_path` shares with `board_path`, ".debug" in either role aside.
unsigned path_likeness(const char *relative_path, const char *board_path);
