// Inserts many rows of integers, a hundred per statement, which is three times as fast as one by one.
#pragma once

#include "index/db/database.h"

#define BULK_NULL INT64_MIN
#define BULK_ID(id) ((id) ? (int64_t)(id) : BULK_NULL)

// The one value that would read as NULL is stored as that value plus 1. Only damaged input has it.
#define BULK_NUMBER(value) ((int64_t)(value) + ((int64_t)(value) == BULK_NULL))

struct bulk;

// `into` is "table (column, ...)".
struct bulk *bulk_create(struct db *db, const char *into, size_t columns);
void bulk_add(struct bulk *bulk, const int64_t *values);
#define BULK_ADD(bulk, ...) bulk_add((bulk), (const int64_t[]){__VA_ARGS__})
// Inserts what is left. Accepts NULL.
void bulk_destroy(struct bulk *bulk);
