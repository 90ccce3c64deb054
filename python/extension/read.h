/* Reading a selection of a dataset or attribute into a NumPy array. */
#ifndef H5Q_PYTHON_READ_H
#define H5Q_PYTHON_READ_H

#include "conversion.h"
#include "index.h"
#include "node.h"

typedef struct {
    const node *owner;       /* pinned: the dataset, or the object that has the attribute */
    const h5q_object *array; /* the dataset or attribute */
    PyObject *dtype;
    const conversion *conversion; /* from the array's type to `dtype`; NULL if their bytes are the same */
    uint8_t *missing;             /* NULL, or room for a flag for each selected element of a decoded array */
} reader;

/* A new array, or the one element if the index is scalar, or an Empty for a null dataspace. */
PyObject *read_values(const reader *r, const parsed_index *index);

/* A tuple of a new array, an array of booleans that are true where its elements are lost, and the exception
 * for the first loss or None. The reader must have a conversion. */
PyObject *read_intact_values(const reader *r, const parsed_index *index);

/* `out` is a C-contiguous array of the reader's dtype, with an item for each selected element. */
bool read_into_array(const reader *r, const parsed_index *index, PyObject *out);

/* One raw element of a pinned dataset's type, such as its fill value, as an array of one item. */
PyObject *read_element(node *dataset, const void *element);

#endif
