/* What a Reference holds. The class itself is Python's, but a read makes many, and need not run its code. */
#ifndef H5Q_PYTHON_REFERENCE_H
#define H5Q_PYTHON_REFERENCE_H

#include "module.h"

bool add_reference_type(PyObject *module);

/* `type` is that of the element. Needs the GIL. */
PyObject *new_reference(const h5q_type *type, const h5q_reference *reference);
/* False if the Reference is null. `file` and `region` are borrowed, and may be None. */
bool take_reference_apart(PyObject *reference, uint64_t *address, PyObject **file, PyObject **region);

#endif
