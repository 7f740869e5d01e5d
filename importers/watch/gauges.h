// Turns the fields of a watch's log into gauges.
#pragma once

#include "watch/log.h"

void report_gauges(struct fp_sink *sink, const struct watch_log *log);
