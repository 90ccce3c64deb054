#include "core/io/block_cache.h"

#include "core/base/checked.h"
#include "core/base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 16 << 10,
    SHORT_READ_MARGIN = 1 << 10,
    MOST_SHORT_READS = 2,
    MISSES_OF_RANDOM_READS = 32,
    SLOTS = 256,
    LARGEST_CACHED_READ = 8 << 10
};

/* A thread that finds a slot in use reads past the cache. As none waits, the inner store may call the
 * library, and a child of fork() only loses the slots that other threads were using. */
typedef struct {
    atomic_bool in_use;
    uint64_t start, end;        /* what it holds of one block; `end` is 0 if nothing */
    unsigned loads;             /* from that block */
    _Atomic uint64_t whole_end; /* `end` if it holds all of the block, else 0; read without `in_use` */
    bool is_checked;            /* the inner store has passed a check since the bytes were read */
    h5q_buffer bytes;
} slot;

typedef struct {
    h5q_store store;
    h5q_store *inner;
    atomic_uint misses; /* in a row, up to MISSES_OF_RANDOM_READS */
    slot slots[SLOTS];
} block_cache;

static bool read_inner(h5q_store *inner, uint64_t offset, void *buffer, size_t count, bool checks,
                       h5q_error *err) {
    if (checks || !inner->read_unchecked) return inner->read(inner, offset, buffer, count, err);
    return inner->read_unchecked(inner, offset, buffer, count, err);
}

/* The first reads in a block take little more than they need, so that scattered objects are cheap too: one
 * for a header, and one for its values. A read that goes on from the last takes the whole block, as does one
 * in a block that follows a whole one. After many misses in a row, as with random rows of a dataset, a short
 * read takes no more than it needs. */
static bool load(block_cache *cache, slot *s, uint64_t offset, size_t count, h5q_error *err) {
    h5q_store *inner = cache->inner;
    unsigned misses = atomic_load_explicit(&cache->misses, memory_order_relaxed);
    if (s->start <= offset && offset + count <= s->end) {
        if (misses) atomic_store_explicit(&cache->misses, 0, memory_order_relaxed);
        return true;
    }
    bool is_random = misses >= MISSES_OF_RANDOM_READS;
    if (!is_random) atomic_store_explicit(&cache->misses, misses + 1, memory_order_relaxed);
    uint64_t margin = is_random ? 0 : SHORT_READ_MARGIN;
    uint64_t block = offset - offset % BLOCK_SIZE, block_end = h5q_min(block + BLOCK_SIZE, inner->size);
    if (s->end <= block || s->end > block_end) s->loads = 0;
    bool goes_on = s->loads && s->start <= offset && offset <= s->end;
    const slot *before = &cache->slots[(block / BLOCK_SIZE + SLOTS - 1) % SLOTS];
    goes_on |= !is_random && block && atomic_load_explicit(&before->whole_end, memory_order_relaxed) == block;
    bool is_short = s->loads++ < MOST_SHORT_READS && !goes_on;
    atomic_store_explicit(&s->whole_end, is_short ? 0 : block_end, memory_order_relaxed);
    uint64_t end = is_short ? h5q_min(offset + count + margin, block_end) : block_end;
    s->start = is_short ? offset : block;
    s->end = 0;
    s->is_checked = !inner->read_unchecked;
    if (!h5q_buffer_reserve(&s->bytes, h5q_min(BLOCK_SIZE, inner->size), err) ||
        !read_inner(inner, s->start, s->bytes.data, end - s->start, false, err))
        return false;
    s->end = end;
    return true;
}

static bool read_in_block(block_cache *cache, uint64_t offset, void *buffer, size_t count, bool checks,
                          h5q_error *err) {
    slot *s = &cache->slots[offset / BLOCK_SIZE % SLOTS];
    if (atomic_exchange_explicit(&s->in_use, true, memory_order_acquire))
        return read_inner(cache->inner, offset, buffer, count, checks, err);
    bool loaded = load(cache, s, offset, count, err);
    if (loaded && checks && !s->is_checked) loaded = s->is_checked = h5q_check_store(cache->inner, err);
    /* For memcpy, gcc would use a string instruction that is slow to start, and most reads are tiny. */
    if (loaded) memmove(buffer, s->bytes.data + (offset - s->start), count);
    atomic_store_explicit(&s->in_use, false, memory_order_release);
    return loaded;
}

static bool read_blocks(block_cache *cache, uint64_t offset, void *buffer, size_t count, bool checks,
                        h5q_error *err) {
    if (count > LARGEST_CACHED_READ) return read_inner(cache->inner, offset, buffer, count, checks, err);
    size_t head = h5q_min(count, BLOCK_SIZE - offset % BLOCK_SIZE);
    return read_in_block(cache, offset, buffer, head, checks, err) &&
           (head == count ||
            read_in_block(cache, offset + head, (char *)buffer + head, count - head, checks, err));
}

static bool read_cached(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    return read_blocks((block_cache *)store, offset, buffer, count, true, err);
}

static bool read_unchecked(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    return read_blocks((block_cache *)store, offset, buffer, count, false, err);
}

static bool check_inner(h5q_store *store, h5q_error *err) {
    return h5q_check_store(((block_cache *)store)->inner, err);
}

static uint64_t inner_stamp(h5q_store *store) {
    return h5q_store_stamp(((block_cache *)store)->inner);
}

static h5q_store *cached_part(h5q_store *store, size_t index) {
    return index == 0 ? ((block_cache *)store)->inner : NULL;
}

static void close_cache(h5q_store *store) {
    block_cache *cache = (block_cache *)store;
    for (slot *s = cache->slots; s < cache->slots + SLOTS; s++)
        if (!s->in_use) h5q_buffer_free(&s->bytes);
    cache->inner->close(cache->inner);
    free(cache);
}

h5q_store *h5q_cached_store(h5q_store *inner, h5q_error *err) {
    block_cache *cache = h5q_alloc_zeroed(1, sizeof *cache, err);
    if (!cache) {
        inner->close(inner);
        return NULL;
    }
    cache->inner = inner;
    cache->store = (h5q_store){.size = inner->size,
                               .identity = {inner->identity[0], inner->identity[1]},
                               .read = read_cached,
                               .close = close_cache,
                               .part = cached_part,
                               .version = inner->version,
                               .stamp = inner_stamp,
                               .check = check_inner,
                               .read_unchecked = inner->read_unchecked ? read_unchecked : NULL};
    return &cache->store;
}
