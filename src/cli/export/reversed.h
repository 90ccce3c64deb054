/* Scanning a slice that has a negative step, which a selection of the library cannot have. */
#ifndef H5Q_CLI_EXPORT_REVERSED_H
#define H5Q_CLI_EXPORT_REVERSED_H

#include "cli/args/slice.h"

/* As h5q_scan, but the slabs are in the slice's order. */
h5q_status scan_reversed(const h5q_object *const *arrays, size_t count, const slice *part,
                         const h5q_consumer *consumer, h5q_error *error);

#endif
