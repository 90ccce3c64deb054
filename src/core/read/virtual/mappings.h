/* The mappings of a virtual dataset, resolved against the sources that exist now. */
#ifndef H5Q_CORE_READ_VIRTUAL_MAPPINGS_H
#define H5Q_CORE_READ_VIRTUAL_MAPPINGS_H

#include "core/read/array.h"
#include "core/select/selection.h"

/* One source's part: a mapping with its names expanded and its unlimited dimension cut to size. */
typedef struct h5q_resolved_mapping {
    const h5q_mapping *stored;
    const char *file, *dataset;
    size_t source_number;   /* the same for mappings with the same source */
    size_t order;           /* later mappings cover earlier ones */
    uint64_t first, length; /* the positions that it takes of the target's unlimited dimension, if any */
    uint64_t low, high;     /* the coordinates of the first dimension that it may cover */
    uint64_t highest;       /* the greatest `high` up to this mapping; mappings are sorted by `low` */
    bool lacks_length;      /* its source is missing, or too damaged to tell `length` */
} h5q_resolved_mapping;

/* Set the array's resolved mappings, and its extent along unlimited dimensions. */
bool h5q_resolve_mappings(h5q_array *array, h5q_arena *arena, h5q_error *err);

/* Dimension `d` of a regular region of the mapping. */
h5q_hyperslab_dim h5q_mapping_dim(const h5q_resolved_mapping *resolved, const h5q_region *region, unsigned d);

#endif
