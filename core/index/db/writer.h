// Adds inputs to an index. It remembers modules between inputs, so a build that many bundles share is resolved once.
#pragma once

#include "base/facts.h"
#include "index/db/bulk.h"
#include "index/db/shared_rows.h"
#include "symbols/match/finder.h"

struct index_options {
	struct symbol_options symbols;
	fact_list for_importers;
	bool needs_sample_rows; // the SQL views must work, so even a cached index may not pack its samples
};

// The names that the tool itself gave a location. The numbers are stored in indexes.
enum tool_name { TOOL_NAME_NONE, TOOL_NAME_FUNCTION, TOOL_NAME_WITH_LINE };

struct stored_location {
	int64_t row;
	uint64_t address;
	uint8_t kind;      // enum fp_address_kind
	uint8_t status;    // enum symbol_status, of the files that named it
	uint8_t tool_name; // enum tool_name
	bool is_caller;
	bool is_new; // it gets its row in writer_resolve
};

struct stored_module {
	int64_t row;
	bool is_shared;  // it has an identity, so later inputs may add to it
	bool is_pending; // it awaits writer_resolve
	struct module_identity identity;
	struct module_files *files; // the best found by this writer
	enum symbol_status stored_status;
	unsigned unwind_tables; // that a late search found, as module_unwind_tables gives them
	FP_ARRAY(struct stored_location) locations;
	struct fp_map location_by_address; // of those that the tool gave no names for
	struct module_files *fresh;        // what the current input's own search found
};

struct writer {
	struct db *db;
	bool is_persistent; // the index is the user's own, and further inputs may be added to it later
	const struct index_options *options;
	struct search_paths *paths;
	bool owns_paths;
	struct fp_strings strings;
	FP_ARRAY(struct stored_module *) modules;
	struct fp_map module_by_row, module_by_build; // these give an index + 1
	struct shared_rows shared;                    // used in a persistent index only
	// Ids are those of the tables `function` and `source_file`.
	struct fp_strings functions, files;
};

// `db` and `options` must outlive the writer.
struct fp_error *writer_create(struct db *db, const struct index_options *options, struct writer **writer);
// Creates a writer for a second database, or for the same one after rows were removed. It borrows the search paths of
// `other`.
struct fp_error *writer_create_beside(const struct writer *other, struct db *db, struct writer **writer);
void writer_destroy(struct writer **writer);

// Returns the module with this identity (NULL for none), which is added if it is not there.
struct stored_module *writer_module(struct writer *writer, const char *key, const struct module_identity *identity);
// Loads a module with its identity and locations.
struct stored_module *writer_module_at(struct writer *writer, int64_t row);
// Stores the module's identity, completed with what the search learnt about the binary.
void writer_store_identity(struct writer *writer, const struct stored_module *module);
// Drops what a resolved module no longer needs.
void writer_release_module(struct stored_module *module);
// Rows reach the index when the result is destroyed.
struct bulk *writer_open_locations(struct writer *writer);
// `module`, `elf_address` and `range_start` may be BULK_NULL.
void writer_store_location(struct bulk *locations, int64_t module, struct stored_location *location,
						   int64_t elf_address, int64_t range_start);
