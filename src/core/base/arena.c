#include "core/base/arena.h"

#include "core/base/checked.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct h5q_arena_block {
    struct h5q_arena_block *previous;
    uint64_t bytes[];
};

/* A small first block stays in malloc's per-thread cache, which matters with many small objects. */
enum { FIRST_BLOCK = 1008, LARGEST_BLOCK = 1 << 20 };

/* Under AddressSanitizer each piece is a block of its own, so that an overrun is seen. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_UNSAFE_FOR_PRODUCTION)
static const bool shares_blocks = false;
#else
static const bool shares_blocks = true;
#endif

static void *add_block(h5q_arena *arena, uint64_t size, h5q_error *err) {
    struct h5q_arena_block *block = h5q_alloc(h5q_add(sizeof *block, size), err);
    if (!block) return NULL;
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *h5q_arena_grow(h5q_arena *arena, uint64_t size, h5q_error *err) {
    uint64_t padded = h5q_arena_piece_size(size);
    if (padded > arena->budget - arena->used) {
        h5q_set_error(err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                      "metadata exceeds the header limit of %" PRIu64 " bytes", arena->budget);
        return NULL;
    }
    size_t block_size = h5q_min(h5q_max(arena->used / 2, FIRST_BLOCK), LARGEST_BLOCK);
    arena->used += padded;
    if (padded > block_size / 2 || !shares_blocks) return add_block(arena, size, err);
    uint8_t *block = add_block(arena, block_size, err);
    if (!block) return NULL;
    arena->next = block + padded;
    arena->room = block_size - padded;
    return block;
}

char *h5q_arena_copy(h5q_arena *arena, const void *bytes, size_t size, h5q_error *err) {
    char *copy = h5q_arena_alloc(arena, h5q_add(size, 1), err);
    if (!copy) return NULL;
    if (size) memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

void h5q_arena_free(h5q_arena *arena) {
    for (struct h5q_arena_block *block = arena->blocks, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *arena = (h5q_arena){.budget = arena->budget};
}
