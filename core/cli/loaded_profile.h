// Indexes, loads and filters an input. Every report starts here.
#pragma once

#include "cli/output.h"
#include "cli/settings.h"

struct loaded_profile {
	struct db *db;
	struct profile profile;
	struct selection selection;
	struct trust trust;
	struct filter_outcome filtered;
};

struct fp_error *loaded_profile_open(const char *path, const struct index_options *options, const struct filter *filter,
									 struct loaded_profile *loaded);
void loaded_profile_deinit(struct loaded_profile *loaded);

// Adds to the error that a function was not found, if much of the cost has no name. Accepts NULL.
struct fp_error *mention_missing_names(const struct loaded_profile *loaded, struct fp_error *error);

// print_report runs a command that prints a document about its first argument. `fill` adds the content below the
// heading and the caveats.
typedef struct fp_error *document_filler(struct document *document, const struct loaded_profile *loaded);
struct fp_error *print_report(const struct invocation *invocation, document_filler *fill);
