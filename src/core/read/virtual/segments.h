/* A mapping's selection as a list of regular ones that follow each other in row-major order. */
#ifndef H5Q_CORE_READ_VIRTUAL_SEGMENTS_H
#define H5Q_CORE_READ_VIRTUAL_SEGMENTS_H

#include "core/read/virtual/mappings.h"

typedef struct {
    uint64_t ordinal, elements; /* its place among the elements of the whole selection */
    const h5q_hyperslab_dim *dims;
} h5q_segment;

typedef struct {
    unsigned rank;
    uint64_t elements;
    h5q_vector list; /* of h5q_segment; none is empty */
} h5q_segments;

/* Split one of the mapping's two regions, which selects from `shape`. The caller frees the list. */
bool h5q_split_region(const h5q_resolved_mapping *resolved, const h5q_region *region, const h5q_shape *shape,
                      h5q_arena *arena, h5q_segments *out, h5q_error *err);

#endif
