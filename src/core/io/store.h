/* Where a file's bytes come from. Each kind of store starts its own struct with an h5q_store. */
#ifndef H5Q_CORE_IO_STORE_H
#define H5Q_CORE_IO_STORE_H

#include "core/base/error.h"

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
    /* NULL unless it can tell that the file was written: the result then changes. */
    uint64_t (*stamp)(h5q_store *store);
    /* NULL unless a read has a latency worth hiding. The extents will be read soon, in about this order.
     * It only notes them: the first read of one fetches it together with those that follow. */
    void (*prefetch)(h5q_store *store, const h5q_extent *extents, size_t count, h5q_content content);
};

/* The number of bytes that one read at `offset` may take. */
static inline uint64_t h5q_store_bytes_from(h5q_store *store, uint64_t offset) {
    if (store->bytes_from) return store->bytes_from(store, offset);
    return offset < store->size ? store->size - offset : 0;
}

static inline uint64_t h5q_store_stamp(h5q_store *store) {
    return store->stamp ? store->stamp(store) : 0;
}

static inline void h5q_close_store(h5q_store *store) {
    if (store) store->close(store);
}

/* Regular files only: opening a FIFO or a device could block for ever. */
h5q_store *h5q_file_store(const char *path, h5q_error *err);
h5q_store *h5q_memory_store(const void *bytes, size_t size, h5q_error *err);
h5q_store *h5q_custom_store(h5q_read_fn *read, void *context, uint64_t size, h5q_error *err);

#endif
