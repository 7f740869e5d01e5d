#pragma once

#include "html/payload.h"

// Writes page/page.html with the style, the script and the finished payload in it. The user's text is deflated and in
// base64, so nothing in it can be taken for markup.
struct fp_error *assemble_page(FILE *file, const struct payload *payload);
