/* Where a file's bytes come from. Each kind of store starts its own struct with an h5q_store. */
#ifndef H5Q_CORE_IO_STORE_H
#define H5Q_CORE_IO_STORE_H

#include "core/base/error.h"

#include <stdatomic.h>

typedef struct h5q_store h5q_store;

/* Some bytes of a file. */
typedef struct {
    uint64_t offset, size;
} h5q_extent;

/* Metadata is small and is read again; raw data is large and mostly read once. */
typedef enum { H5Q_METADATA, H5Q_RAW_DATA } h5q_content;

struct h5q_store {
    uint64_t size;        /* bytes present when it was opened */
    uint64_t identity[2]; /* equal for two stores of the same file */
    /* Fill the buffer from a range that h5q_store_bytes_from allows. Called from many threads at once. */
    bool (*read)(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err);
    void (*close)(h5q_store *store);
    /* NULL unless the store has gaps or may grow, so that `size` does not tell where its bytes end. */
    uint64_t (*bytes_from)(h5q_store *store, uint64_t offset);

    /* What follows is for local files, which another program may write while they are open. A store that is
     * pinned gives only the bytes that the file had when it was pinned, or H5Q_CAUSE_FILE_CHANGED. */
    uint64_t version; /* equal for two stores that are pinned to the same contents; otherwise 0 */
    /* When the file was last written, as h5q_modification_time gives it. May be NULL. */
    uint64_t (*stamp)(h5q_store *store);
    /* Fail if the file has changed since it was pinned. May be NULL. */
    bool (*check)(h5q_store *store, h5q_error *err);
    /* As `read`, but the bytes count only if a later `check` passes. A check costs as much as a small read,
     * so many reads should share one. May be NULL. */
    bool (*read_unchecked)(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err);
    /* NULL unless the store follows a writer; see live.h. */
    atomic_bool *is_live;

    /* NULL unless a read has a latency worth hiding. The extents will be read soon, in about this order.
     * It only notes them: the first read of one fetches it together with those that follow. */
    void (*prefetch)(h5q_store *store, const h5q_extent *extents, size_t count, h5q_content content);
    /* NULL unless its bytes come from other stores. Returns one of those, or NULL past the last. */
    h5q_store *(*part)(h5q_store *store, size_t index);
};

/* The number of bytes that one read at `offset` may take. */
static inline uint64_t h5q_store_bytes_from(h5q_store *store, uint64_t offset) {
    if (store->bytes_from) return store->bytes_from(store, offset);
    return offset < store->size ? store->size - offset : 0;
}

static inline uint64_t h5q_store_stamp(h5q_store *store) {
    return store->stamp ? store->stamp(store) : 0;
}

/* A version that also depends on `number`. */
static inline uint64_t h5q_add_to_version(uint64_t version, uint64_t number) {
    uint64_t mixed = (version ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) | 1;
}

static inline bool h5q_check_store(h5q_store *store, h5q_error *err) {
    return !store->check || store->check(store, err);
}

static inline void h5q_close_store(h5q_store *store) {
    if (store) store->close(store);
}

/* Regular files only: opening a FIFO or a device could block for ever. */
h5q_store *h5q_file_store(const char *path, h5q_error *err);
/* The same for a file that is open. Takes the descriptor, and closes it on failure too. */
h5q_store *h5q_descriptor_store(int descriptor, h5q_error *err);
/* Pin a store of either kind before threads share it, and return it. Accepts NULL. */
h5q_store *h5q_pin_file_store(h5q_store *store);

h5q_store *h5q_memory_store(const void *bytes, size_t size, h5q_error *err);
h5q_store *h5q_custom_store(h5q_read_fn *read, void *context, uint64_t size, h5q_error *err);

#endif
