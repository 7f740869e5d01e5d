// Writes what the jobs of writer_resolve have found to the index.
#pragma once

#include "index/resolve/job.h"

// Stores each module's locations, frames, identity and verdicts.
void store_names(struct writer *writer, const job_list *jobs);
