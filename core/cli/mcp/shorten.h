// Makes a command's JSON fit a size.
#pragma once

#include <jansson.h>

// Returns a new object in which all lists are cut to the same length, the greatest that fits. Then a member `cut_short`
// says what was cut and how to get more. Returns NULL if even one item of each list is too much.
json_t *shortened(json_t *result, size_t max_bytes);
