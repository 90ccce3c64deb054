/* Finding chunks, whichever of the six kinds of index a dataset has (specification VII). */
#ifndef H5Q_CORE_FORMAT_INDEX_INDEX_H
#define H5Q_CORE_FORMAT_INDEX_INDEX_H

#include "core/base/damage.h"
#include "core/format/address_space.h"
#include "core/format/message/layout.h"

/* A chunk's cell is its coordinates on this grid: those of its first element, divided by its shape. */
typedef struct {
    const h5q_address_space *space;
    const h5q_layout_message *layout;
    const h5q_shape *shape;
    uint64_t chunk_bytes;
    bool filtered;
    uint64_t generation; /* changes whenever an editor moves the index or a chunk */
} h5q_chunk_grid;

typedef struct {
    uint64_t address; /* H5Q_NO_ADDRESS if the chunk was never written */
    uint64_t size;
    uint32_t mask;
} h5q_chunk_record;

/* For one thread at a time. */
typedef struct h5q_index h5q_index;

/* Fails if no chunk at all could be found. The grid must outlive the index. */
h5q_index *h5q_open_index(const h5q_chunk_grid *grid, h5q_error *err);
/* False once an editor has changed what the index has loaded. */
bool h5q_index_is_current(const h5q_index *index);
void h5q_close_index(h5q_index *index);

/* After H5Q_LIMIT, there is no use in asking for more. */
bool h5q_find_chunk(h5q_index *index, const uint64_t *cell, h5q_chunk_record *record, h5q_error *err);

/* Prefetch the parts of the index that finding these chunks will read, one level at a time. `cells` holds
 * `count` times rank coordinates, best in row-major order. */
void h5q_prefetch_index(h5q_index *index, const uint64_t *cells, size_t count);

typedef struct {
    bool (*visit)(void *context, const uint64_t *cell, const h5q_chunk_record *record, h5q_error *err);
    void *context;
    h5q_damage *damage; /* if set, step over faults */
} h5q_chunk_visitor;

/* Visit the chunks that were written. It prefetches the index itself. */
bool h5q_walk_chunks(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err);
/* The same, but also warn of flaws that only a writer would meet. The visitor must have `damage`. */
bool h5q_verify_chunks(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err);

#endif
