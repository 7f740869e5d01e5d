// The frames that fingerprints and exported suppressions rest on. Users keep both, so this rule never changes, and
// neither --own nor a better guess at own code affects it.
#pragma once

#include "analysis/frames/stack_frames.h"

// A frame counts unless it is in a runtime, a standard header, or a library of the distribution that has no lines.
bool frame_is_fingerprinted(const struct stack_frame *frame);
// Returns the first frame that counts, or failing that the best there is; zeroed if there is no frame.
struct stack_frame fingerprint_site(const stack_frames *frames);
