/* Memory that is allocated piece by piece and freed all at once, within a budget. */
#ifndef H5Q_BASE_ARENA_H
#define H5Q_BASE_ARENA_H

#include "base/memory.h"

typedef struct {
    struct h5q_arena_block *blocks;
    uint8_t *next;
    size_t room;
    uint64_t used, budget;
} h5q_arena;

/* Uninitialised, and aligned for pointers and 64-bit numbers. */
void *h5q_arena_alloc(h5q_arena *arena, uint64_t size, h5q_error *err);
/* Zeroed. */
void *h5q_arena_array(h5q_arena *arena, uint64_t count, size_t size, h5q_error *err);
/* A copy of the bytes, followed by a NUL. */
char *h5q_arena_copy(h5q_arena *arena, const void *bytes, size_t size, h5q_error *err);
/* Leaves the arena empty and ready for use. */
void h5q_arena_free(h5q_arena *arena);

#endif
