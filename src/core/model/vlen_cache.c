#include "core/model/vlen_cache.h"
#include "core/read/editing.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    FIRST_SLOT_BITS = 10, /* most files share few collections, and a large table takes time to clear */
    SLOT_BITS = 16,
    MOST_SHARED = (1 << SLOT_BITS) / 2,
    LEAST_BUDGET = 8 << 20,
    LARGE_BUFFER = 2 << 20
};

/* A hash table that only grows, so that looking in it takes no lock. When it is full the file starts
 * another, and the last heap that leaves the old one frees it. */
typedef struct h5q_collection_cache {
    size_t users; /* guarded by the file set's lock */
    atomic_size_t count;
    _Atomic uint64_t bytes;
    size_t slot_count; /* a power of two */
    _Atomic(h5q_loaded_collection *) slots[];
} collection_cache;

static bool holds(const h5q_loaded_collection *entry, const h5q_file *file, uint64_t address) {
    return entry && entry->file == file && entry->collection.address == address;
}

static size_t first_slot(const collection_cache *cache, uint64_t address) {
    return (address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)) & (cache->slot_count - 1);
}

static size_t next_slot(const collection_cache *cache, size_t slot) {
    return (slot + 1) & (cache->slot_count - 1);
}

static const h5q_loaded_collection *find_shared(collection_cache *cache, const h5q_file *file,
                                                uint64_t address) {
    if (!cache) return NULL;
    for (size_t i = first_slot(cache, address);; i = next_slot(cache, i)) {
        const h5q_loaded_collection *entry = cache->slots[i];
        if (!entry || holds(entry, file, address)) return entry;
    }
}

static void free_entry(h5q_loaded_collection *entry) {
    h5q_free_collection(&entry->collection);
    free(entry);
}

static void leave_cache(h5q_collections *c) {
    collection_cache *cache = c->shared;
    if (!cache) return;
    c->shared = NULL;
    h5q_take_lock(&c->set->lock);
    bool is_last = --cache->users == 0;
    if (is_last && c->set->collections == cache) c->set->collections = NULL;
    h5q_drop_lock(&c->set->lock);
    if (!is_last) return;
    for (size_t i = 0; i < cache->slot_count; i++)
        if (cache->slots[i]) free_entry(cache->slots[i]);
    free(cache);
}

static bool has_room(const h5q_file_set *set, const collection_cache *cache) {
    return cache && cache->count < cache->slot_count / 2 &&
           cache->bytes < h5q_max(set->options.memory / 2, LEAST_BUDGET);
}

/* A file that is being written may change between the opening of two heaps, so each heap then has its own
 * cache. */
static bool join_cache_with_room(h5q_collections *c, h5q_error *err) {
    if (has_room(c->set, c->shared)) return true;
    size_t slot_count = (size_t)1 << (c->shared ? SLOT_BITS : FIRST_SLOT_BITS);
    leave_cache(c);
    collection_cache *fresh = h5q_alloc_zeroed(1, sizeof *fresh + slot_count * sizeof *fresh->slots, err);
    if (!fresh) return false;
    fresh->slot_count = slot_count;
    bool shares = !c->set->root->space.info.left_open && !c->set->reloads;
    h5q_take_lock(&c->set->lock);
    if (shares && !has_room(c->set, c->set->collections)) c->set->collections = fresh;
    c->shared = shares ? c->set->collections : fresh;
    c->shared->users++;
    h5q_drop_lock(&c->set->lock);
    if (c->shared != fresh) free(fresh);
    return true;
}

static const h5q_loaded_collection *load_shared(h5q_collections *c, const h5q_file *file, uint64_t address,
                                                h5q_error *err) {
    /* A place is booked before loading, so that any number of threads leave half of the slots empty. */
    collection_cache *cache;
    do {
        if (!join_cache_with_room(c, err)) return NULL;
        cache = c->shared;
        const h5q_loaded_collection *found = find_shared(cache, file, address);
        if (found) return found;
    } while (cache->count++ >= cache->slot_count / 2);

    h5q_loaded_collection *entry = h5q_alloc_zeroed(1, sizeof *entry, err);
    if (!entry) return NULL;
    entry->file = file;
    if (!h5q_load_collection(&file->space, address, &entry->collection, err)) {
        free_entry(entry);
        return NULL;
    }
    for (size_t i = first_slot(cache, address);; i = next_slot(cache, i)) {
        h5q_loaded_collection *other = NULL;
        if (atomic_compare_exchange_strong(&cache->slots[i], &other, entry)) break;
        if (!holds(other, file, address)) continue;
        free_entry(entry); /* another thread was quicker */
        return other;
    }
    cache->bytes +=
        sizeof *entry + entry->collection.size + entry->collection.objects.capacity * sizeof(h5q_span);
    return entry;
}

static const h5q_loaded_collection *load_passing(h5q_collections *c, const h5q_file *file, uint64_t address,
                                                 h5q_error *err) {
    /* The buffers are used in rotation. A large buffer is reused at once, so that only one ever grows large.
     */
    if (c->passing[c->newest].collection.bytes.capacity <= LARGE_BUFFER)
        c->newest = (c->newest + 1) % H5Q_PASSING_COLLECTIONS;
    h5q_loaded_collection *entry = &c->passing[c->newest];
    if (entry->file && c->taken_from[c->newest] < entry->collection.size / 2) {
        if (c->wasted.count == MOST_SHARED) h5q_map_free(&c->wasted);
        if (!h5q_map_put(&c->wasted, entry->file->space.info.number, entry->collection.address, 1, err))
            return NULL;
    }
    c->taken_from[c->newest] = 0;
    entry->file = h5q_load_collection(&file->space, address, &entry->collection, err) ? file : NULL;
    return entry->file ? entry : NULL;
}

void h5q_forget_collections(h5q_collections *c) {
    leave_cache(c);
    for (size_t i = 0; i < H5Q_PASSING_COLLECTIONS; i++) c->passing[i].file = NULL;
    c->last = NULL;
    c->reloads = c->set->reloads;
}

const h5q_collection *h5q_get_collection(h5q_collections *c, const h5q_file *file, uint64_t address,
                                         h5q_error *err) {
    if (c->reloads != c->set->reloads) h5q_forget_collections(c);
    if (holds(c->last, file, address)) return &c->last->collection;
    const h5q_loaded_collection *found = find_shared(c->shared, file, address);
    for (size_t i = 0; i < H5Q_PASSING_COLLECTIONS; i++) {
        if (c->last == &c->passing[i]) c->taken_from[i] += c->taken;
        if (!found && holds(&c->passing[i], file, address)) found = &c->passing[i];
    }
    c->taken = 0;
    h5q_reading reading;
    if (!found && h5q_begin_reading(&file->space, &reading, err)) {
        found = h5q_map_get(&c->wasted, file->space.info.number, address)
                    ? load_shared(c, file, address, err)
                    : load_passing(c, file, address, err);
        h5q_end_reading(&reading);
    }
    assert(!found || holds(found, file, address));
    c->last = found;
    return found ? &found->collection : NULL;
}

void h5q_free_collections(h5q_collections *c) {
    leave_cache(c);
    for (size_t i = 0; i < H5Q_PASSING_COLLECTIONS; i++) h5q_free_collection(&c->passing[i].collection);
    h5q_map_free(&c->wasted);
}
