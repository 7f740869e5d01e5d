// The part of a sink that turns the events of scheduling traces into spans.
#pragma once

#include "index/sink/state.h"

// Ends what is still under way, and hands the last spans to the sample log. The sink need not have seen a trace.
void sink_trace_stop(struct fp_sink *sink);
