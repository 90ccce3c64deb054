/* Where a file keeps the values of a dataset. */
#ifndef H5Q_CORE_MODEL_VALUE_EXTENTS_H
#define H5Q_CORE_MODEL_VALUE_EXTENTS_H

#include "core/io/extents.h"

/* Include the dataset's chunks or contiguous values. Chunks under a damaged index node are left out. */
void h5q_include_values(h5q_vector *extents, const h5q_object *dataset, h5q_error *err);

#endif
