/* The slab stream behind h5q_scan. */
#ifndef H5Q_CORE_READ_SCAN_H
#define H5Q_CORE_READ_SCAN_H

#include "core/read/array.h"
#include "core/select/selection.h"

bool h5q_scan_arrays(const h5q_array *const *arrays, size_t count, const h5q_checked_selection *selection,
                     const h5q_consumer *consumer, h5q_error *err);

#endif
