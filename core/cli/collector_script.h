#pragma once

// The text of core/board/fieldprof-collect.
const char *collector_script(void);
