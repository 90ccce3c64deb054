/* Memory that is allocated piece by piece and freed all at once, within a budget. */
#ifndef H5Q_CORE_BASE_ARENA_H
#define H5Q_CORE_BASE_ARENA_H

#include "core/base/checked.h"
#include "core/base/memory.h"

#include <string.h>

typedef struct {
    struct h5q_arena_block *blocks;
    uint8_t *next;
    size_t room;
    uint64_t used, budget;
} h5q_arena;

/* An arena without a budget whose first pieces come from the caller's stack, for a call that is made very
 * often. */
enum { H5Q_ARENA_ROOM_WORDS = 128 };
static inline h5q_arena h5q_arena_on(uint64_t room[H5Q_ARENA_ROOM_WORDS]) {
    return (h5q_arena){
        .next = (uint8_t *)room, .room = H5Q_ARENA_ROOM_WORDS * sizeof *room, .budget = UINT64_MAX};
}

static inline uint64_t h5q_arena_piece_size(uint64_t size) {
    return h5q_round_up(h5q_max(size, 1), sizeof(uint64_t));
}

/* The part of h5q_arena_alloc for a piece that does not fit in the last block. */
void *h5q_arena_grow(h5q_arena *arena, uint64_t size, h5q_error *err);

/* Uninitialised, and aligned for pointers and 64-bit numbers. */
static inline void *h5q_arena_alloc(h5q_arena *arena, uint64_t size, h5q_error *err) {
    uint64_t padded = h5q_arena_piece_size(size);
    if (padded > arena->room || padded > arena->budget - arena->used) return h5q_arena_grow(arena, size, err);
    void *piece = arena->next;
    arena->next += padded;
    arena->room -= padded;
    arena->used += padded;
    return piece;
}

/* Zeroed. */
static inline void *h5q_arena_array(h5q_arena *arena, uint64_t count, size_t size, h5q_error *err) {
    void *array = h5q_arena_alloc(arena, h5q_mul(count, size), err);
    return array ? memset(array, 0, count * size) : NULL;
}

/* A copy of the bytes, followed by a NUL. */
char *h5q_arena_copy(h5q_arena *arena, const void *bytes, size_t size, h5q_error *err);
/* Leaves the arena empty and ready for use. */
void h5q_arena_free(h5q_arena *arena);

#endif
