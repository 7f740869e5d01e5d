// Tells a load from a store. A core has the address of a fault, but not its direction.
#pragma once

#include "common/process/process.h"

// `code` starts at the instruction at which the thread stands.
enum fp_access memory_access_of(const struct process_thread *thread, struct fp_bytes code);
