/* One column as a single Arrow array, for `__arrow_c_array__`. */
#ifndef H5Q_PYTHON_ARROW_COLUMN_H
#define H5Q_PYTHON_ARROW_COLUMN_H

#include "module.h"

/* From the capsule of a stream of one column in one batch, to the capsules of that column's schema and array.
 */
PyObject *arrow_column(PyObject *module, PyObject *capsule);

#endif
