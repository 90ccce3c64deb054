/* Where a file's bytes come from. Each kind of source starts its own struct with an h5q_source. */
#ifndef H5Q_IO_SOURCE_H
#define H5Q_IO_SOURCE_H

#include "base/error.h"

typedef struct h5q_source h5q_source;

struct h5q_source {
    uint64_t size;        /* bytes present when it was opened */
    uint64_t identity[2]; /* equal for two sources of the same file */
    /* Fill the buffer from a range that h5q_source_bytes_from allows. Called from many threads at once. */
    bool (*read)(h5q_source *source, uint64_t offset, void *buffer, size_t count, h5q_error *err);
    void (*close)(h5q_source *source);
    /* NULL unless the source has gaps or may grow, so that `size` does not tell where its bytes end. */
    uint64_t (*bytes_from)(h5q_source *source, uint64_t offset);
};

/* The number of bytes that one read at `offset` may take. */
static inline uint64_t h5q_source_bytes_from(h5q_source *source, uint64_t offset) {
    if (source->bytes_from) return source->bytes_from(source, offset);
    return offset < source->size ? source->size - offset : 0;
}

static inline void h5q_close_source(h5q_source *source) {
    if (source) source->close(source);
}

/* Regular files only: opening a FIFO or a device could block for ever. */
h5q_source *h5q_file_source(const char *path, h5q_error *err);
h5q_source *h5q_memory_source(const void *bytes, size_t size, h5q_error *err);
h5q_source *h5q_custom_source(h5q_read_fn *read, void *context, uint64_t size, h5q_error *err);

#endif
