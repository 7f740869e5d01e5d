#pragma once

// Returns the text of core/board/fieldprof-collect.
const char *collector_script(void);
