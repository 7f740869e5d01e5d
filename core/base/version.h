// The program's version, and the versions of the file formats that it writes.
//
#pragma once

#define FIELDPROF_VERSION "0.1.0"

// A format number may be raised only together with a reader or a migration for every earlier number.
#define BUNDLE_FORMAT 1
#define INDEX_FORMAT 2
