/* A matrix in compressed sparse row or column form, as AnnData, 10x Genomics and MATLAB store one.
 *
 * A "line" is a row of the first form or a column of the second. The entries of line i are those from
 * pointers[i] up to pointers[i + 1]: `indices` has their places in the line, and `data` their values. */
#ifndef H5Q_TOOLKIT_DECODE_SPARSE_H
#define H5Q_TOOLKIT_DECODE_SPARSE_H

#include "toolkit/decode/convention.h"

typedef struct sparse_matrix {
    const h5q_object *data, *indices; /* both may be NULL if there are no entries */
    const h5q_object *pointers;
    unsigned line_axis; /* 0 if the lines are rows, and 1 if they are columns */
} sparse_matrix;

/* Make the view that of a matrix. Its type is that of `data`, or else float64. */
bool h5q_view_as_sparse(data_view *view, sparse_matrix matrix, const uint64_t dims[2], h5q_error *err);

/* Read a matrix's shape from an array, which may be NULL after a failure. */
bool h5q_read_matrix_shape(const h5q_object *array, uint64_t dims[2], h5q_error *err);

typedef struct {
    size_t count;
    const void *values;
    const uint64_t *ordinals; /* in the selection */
    uint64_t repeats;
} sparse_entries;

/* False stops the walk. */
typedef bool sparse_entries_fn(void *context, const sparse_entries *entries);

/* Visit the selected entries, and last one zero that is repeated for all other selected elements. Lists must
 * rise. */
bool h5q_each_sparse_entry(const data_view *view, const h5q_axis axes[2], sparse_entries_fn *visit,
                           void *context, h5q_error *err);

#endif
