// The frames of locations: plain rows in an index that a user keeps, and packed batches in the cache.
#pragma once

#include "index/db/bulk.h"

#define FRAME_BATCH_SCHEMA "CREATE TABLE frame_batch (packed BLOB NOT NULL);"

// Ids are the index's own, and 0 means none.
struct frame_row {
	uint32_t location, depth, function, file, line;
};

typedef void frame_visitor(void *context, const struct frame_row *row);

struct frame_rows {
	struct db *db;
	struct bulk *plain; // NULL if they are packed
	FP_ARRAY(uint8_t) packed;
};

struct frame_rows frame_rows_open(struct db *db);
// A location's frames are added together, from depth 0 up.
void frame_rows_add(struct frame_rows *rows, const struct frame_row *row);
// Must be called before a location that has frames is given others.
void frame_rows_replace(struct frame_rows *rows, int64_t location);
// Stores what is left.
void frame_rows_close(struct frame_rows *rows);
// Visits the frames by location, and then by depth. Their ids are not checked.
void frame_rows_scan(struct db *db, frame_visitor *visit, void *context);
