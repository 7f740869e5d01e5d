#pragma once

#define FIELDPROF_VERSION "0.1.0"

// Raised only with a reader, or a migration, for every earlier number.
#define BUNDLE_FORMAT 1
#define INDEX_FORMAT 1
