/* Finding chunks, whichever of the six kinds of index a dataset has (specification VII). */
#ifndef H5Q_FORMAT_INDEX_INDEX_H
#define H5Q_FORMAT_INDEX_INDEX_H

#include "base/damage.h"
#include "format/address_space.h"
#include "format/message/layout.h"

/* A chunk's "position" is its coordinates on the grid of chunks. */
typedef struct {
    const h5q_address_space *space;
    const h5q_layout_message *layout;
    const h5q_shape *shape;
    uint64_t chunk_bytes;
    bool filtered;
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
void h5q_close_index(h5q_index *index);

/* After H5Q_LIMIT, there is no use in asking for more. */
bool h5q_find_chunk(h5q_index *index, const uint64_t *position, h5q_chunk_record *record, h5q_error *err);

typedef struct {
    bool (*visit)(void *context, const uint64_t *position, const h5q_chunk_record *record, h5q_error *err);
    void *context;
    h5q_damage *damage; /* if set, step over faults */
} h5q_chunk_visitor;

/* Visit the chunks that were written. */
bool h5q_walk_chunks(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err);

#endif
