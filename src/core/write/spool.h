/* A growing stretch of bytes on disk, with small reads and writes gathered into large ones. */
#ifndef H5Q_CORE_WRITE_SPOOL_H
#define H5Q_CORE_WRITE_SPOOL_H

#include "core/base/memory.h"
#include "core/io/new_file.h"

typedef struct {
    const h5q_new_file *file;
    bool is_scratch; /* it has a file of its own, which it makes only once the window overflows */
    int descriptor;
    uint64_t base; /* where it starts in the file */
    uint64_t size;

    uint8_t *window; /* written, but not yet in the file */
    uint64_t window_start;
    size_t window_size;
    uint64_t unsynced; /* bytes since the disk was last told to begin */

    struct h5q_spool_page *pages; /* read from the file */
} h5q_spool;

h5q_spool h5q_new_spool(const h5q_new_file *file, bool is_scratch);
void h5q_free_spool(h5q_spool *spool);

/* Add `size` zeros, and return where they start. */
static inline uint64_t h5q_spool_reserve(h5q_spool *spool, uint64_t size) {
    spool->size += size;
    return spool->size - size;
}

/* Start again from nothing. What is reserved from then on is no longer zeros. */
static inline void h5q_rewind_spool(h5q_spool *spool) {
    spool->size = spool->window_start = spool->window_size = 0;
}

bool h5q_spool_write(h5q_spool *spool, uint64_t offset, const void *bytes, size_t size, h5q_error *err);
bool h5q_spool_read(h5q_spool *spool, uint64_t offset, void *bytes, size_t size, h5q_error *err);
bool h5q_flush_spool(h5q_spool *spool, h5q_error *err);

static inline bool h5q_spool_append(h5q_spool *spool, const void *bytes, size_t size, uint64_t *offset,
                                    h5q_error *err) {
    *offset = h5q_spool_reserve(spool, size);
    return h5q_spool_write(spool, *offset, bytes, size, err);
}

#endif
