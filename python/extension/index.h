/* From what stands between square brackets to the library's selection. */
#ifndef H5Q_PYTHON_INDEX_H
#define H5Q_PYTHON_INDEX_H

#include "module.h"

typedef struct {
    h5q_selection selection;
    uint64_t elements;

    /* The shape of the result, which has no dimension for an integer index. */
    unsigned rank;
    uint64_t dims[H5Q_MAX_RANK];
    bool is_scalar; /* the result is the one element, and not an array of no dimensions */

    h5q_axis axes[H5Q_MAX_RANK];
    PyObject *lists; /* holds the bytes of index lists; or NULL */
} parsed_index;

/* Whether the key has only integers, slices and an ellipsis. */
bool is_basic_key(PyObject *key);

/* Each item of the key is for one dimension. Release the index afterwards, on failure too. */
bool parse_index(const h5q_shape *shape, PyObject *key, parsed_index *index);

/* `coordinates` is bytes, with a 64-bit number for each dimension of each point. It must outlive the index.
 */
bool parse_points(const h5q_shape *shape, PyObject *coordinates, parsed_index *index);

void select_all(const h5q_shape *shape, parsed_index *index);
void release_index(parsed_index *index);

#endif
