/* A selection that a file stores, for the package's Region. */
#ifndef H5Q_PYTHON_REGION_H
#define H5Q_PYTHON_REGION_H

#include "module.h"

/* A tuple of the kind, the rank, and as bytes the 64-bit numbers of its ranges, points or blocks. */
PyObject *describe_region(const h5q_region *region);

/* The reverse. The region points into `given`. */
bool parse_region(PyObject *given, h5q_region *region);

#endif
