#pragma once

// Call once, before any thread starts. Page faults would otherwise be a quarter of a report's time.
void heap_prefer_huge_pages(void);
